"""Sample a PyMC model of a panel."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor
import xarray as xr
from arviz_base import rc_context
from scipy.stats import norm, zscore

from ..model.edits import check_edits
from .density import density, needs_pilot
from .native import NativeDensity
from .nuts import USUAL_LAYOUT, Run, run_nuts
from .target import Target
from .translate import NotOnTapeError

type Draws = dict[str, np.ndarray]  # by variable, one chain after another

_PILOT = Run(draws=24, tune=100, chains=2, target_accept=0.8)
# Each try prunes the slips by the next of these, until a run shows that the error is small.
_LEAST_SHARES = (0.08, 0.08, 0.08, 0.08, 0.03, 0.01, 0.003, 0.0)
# The aims for the sd of that error in the log density, with a few variables, and for how far it
# moves any one mean, in posterior sds. A whole run is repeated only at twice these.
_MOST_ERROR, _MOST_MOVE = 0.5, 0.05
# A large panel's posterior is narrow, so a few points describe it.
_LABELS_TO_SPEND = 1_000_000


def sampler_for(model: pm.Model) -> "TapeSampler | PymcSampler":
    check_edits(model)
    try:
        with pytensor.config.change_flags(floatX="float64"):
            return TapeSampler(model)
    except NotOnTapeError:
        return PymcSampler(model)


class TapeSampler:
    """NUTS in the package's coordinates, on a density that needs no compiling."""

    def __init__(self, model: pm.Model) -> None:
        self.target = Target(model)
        self._prune(np.zeros((1, self.target.size)), 0)
        self.is_well_scaled = not self.target.unhinted
        if not np.isfinite(self.density(np.zeros(self.target.size))[0]):
            raise NotOnTapeError("a start that the model rules out")
        if self.target.unhinted:
            self.target = Target(model, _scales(self.target, self.density))
            self._prune(np.zeros((1, self.target.size)), 0)

    def default_run(self, chains: int) -> Run:
        return Run.default(self.target.size, chains, self.is_well_scaled)

    def __call__(
        self, run: Run, seed: int, cores: int | None, progressbar: bool
    ) -> tuple[Draws, xr.Dataset]:
        points, stats = self.points(run, seed, cores, progressbar)
        values = self.target.at(points, list(self.target.variables.values()))
        return dict(zip(self.target.variables, values, strict=True)), stats

    def points(
        self, run: Run, seed: int, cores: int | None, progressbar: bool
    ) -> tuple[np.ndarray, xr.Dataset]:
        """Return the draws in the sampler's coordinates."""
        rng, is_pilot = np.random.default_rng(seed), self._least_share > 0
        while True:
            shown = progressbar and not is_pilot
            options = int(rng.integers(2**63)), cores, shown
            points, stats = run_nuts(
                self.density, self.target.size, _PILOT if is_pilot else run, *options
            )
            is_accurate = not self._least_share or self._error(points) < (1 if is_pilot else 2)
            if is_accurate and not is_pilot:
                return points, stats
            self._prune(self._some(points, 24), self._tries + (not is_accurate))
            is_pilot = is_pilot and not is_accurate

    def _prune(self, points: np.ndarray, tries: int) -> None:
        self._tries = tries
        self._least_share = _LEAST_SHARES[tries] if needs_pilot(self.target) else 0.0
        self.density = density(self.target, points, self._least_share)

    def _error(self, points: np.ndarray) -> float:
        """Return the pruned density's error at points that it has not seen, over the aim."""
        full, points = density(self.target, self._some(points, 8)), self._some(points, 100)
        errors = np.array([full(point)[0] - self.density(point)[0] for point in points])
        # To first order, a mean moves by its covariance with the error.
        moves = np.abs((errors - errors.mean()) @ zscore(points)) / len(points)
        by_chance = norm.isf(0.02 / len(moves)) * errors.std() / np.sqrt(len(points))
        allowed = _MOST_ERROR * max(1, np.sqrt(self.target.size / 40))
        return max(errors.std() / allowed, (moves.max() - by_chance) / _MOST_MOVE)

    def _some(self, points: np.ndarray, most: int) -> np.ndarray:
        n = np.clip(_LABELS_TO_SPEND // self.target.spec.panel.n_labels, 4, most)
        return points[np.unique(np.linspace(0, len(points) - 1, n).astype(int))]


class PymcSampler:
    """`pm.sample`, for a model that PyTensor has to compile."""

    def __init__(self, model: pm.Model) -> None:
        self.model = model

    def default_run(self, chains: int) -> Run:
        return Run(1000, 1000, chains, 0.9)

    def __call__(
        self, run: Run, seed: int, cores: int | None, progressbar: bool
    ) -> tuple[Draws, xr.Dataset]:
        options: dict[str, Any] = vars(run) | {"cores": cores, "progressbar": progressbar}
        names = [rv.name for rv in self.model.free_RVs]
        with rc_context(USUAL_LAYOUT):
            idata = pm.sample(
                model=self.model,
                var_names=names,
                random_seed=seed % 2**32,
                compute_convergence_checks=False,
                **options,
            )
        return draws_in(idata, self.model), idata["sample_stats"].to_dataset()


def draws_in(idata: xr.DataTree, model: pm.Model) -> Draws:
    """Take the free variables of ``model`` from any sampler's output."""
    if not isinstance(idata, xr.DataTree) or "posterior" not in idata.children:
        raise TypeError(
            "idata must be an xarray.DataTree with a posterior group, as pm.sample returns."
        )
    posterior, draws = idata["posterior"].to_dataset(), {}
    for rv in model.free_RVs:
        if rv.name not in posterior:
            raise ValueError(
                f"The posterior lacks {rv.name!r}. It needs every free variable of model.pymc."
            )
        array = posterior[rv.name]
        dims = model.named_vars_to_dims.get(rv.name, ())
        for dim in set(dims) & set(array.indexes):
            if model.coords[dim] is not None and list(map(str, array.indexes[dim])) != list(
                map(str, model.coords[dim])
            ):
                raise ValueError(
                    f"The posterior's {rv.name!r} has other values of {dim!r} than the model."
                )
        values = array.transpose("chain", "draw", ...).to_numpy()
        draws[rv.name] = values.reshape(-1, *values.shape[2:])
    return draws


def _scales(target: Target, log_density: NativeDensity) -> dict[str, np.ndarray]:
    """Estimate each unhinted variable's sd from the curvature at the start."""
    rng, step, scales = np.random.default_rng(0), 1e-6, {}
    at_start = log_density(np.zeros(target.size))[1]
    for name in target.unhinted:
        at = target.slices[name]
        n = at.stop - at.start
        # Random signs give a matrix's diagonal on average, in far fewer tries than it has rows.
        moves = np.eye(n) if n <= 32 else rng.choice([-1.0, 1.0], (32, n))
        points = np.zeros((len(moves), target.size))
        points[:, at] = step * moves
        change = np.array([(log_density(point)[1] - at_start)[at] for point in points]) / step
        curvature = np.abs(np.sum(change * moves, axis=0)) / np.sum(moves**2, axis=0)
        is_known = np.isfinite(curvature) & (curvature > 1e-12)
        scales[name] = np.where(is_known, curvature, 1) ** -0.5
    return {name: se.reshape(target.shapes[name]) for name, se in scales.items()}
