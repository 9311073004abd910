"""Run nutpie's NUTS on a problem."""

import sys
from dataclasses import dataclass

import numpy as np
import nutpie
import xarray as xr
from arviz_base import rc_context
from nutpie.compile_pymc import CompiledPyMCModel

from .coordinates import all_to_natural, coordinates_of
from .native import NativeDensity
from .problem import Problem

# Learning the posterior's correlations doubles the effective draws, but is slow for many variables.
MOST_FOR_LOW_RANK = 64
MOST_FOR_SMALL = 200


@dataclass(frozen=True)
class Run:
    """How long and how carefully to sample."""

    draws: int
    tune: int
    chains: int
    target_accept: float

    @classmethod
    def default(cls, problem: Problem, chains: int) -> "Run":
        # A crowd's posterior is near enough to Normal for long steps, which halve its time, and
        # the coordinates already have its scales, so warm-up has little to learn.
        crowd = problem.sizes.sum() > MOST_FOR_SMALL
        return cls(1000, 150, chains, 0.8) if crowd else cls(1000, 400, chains, 0.9)

    def longer(self, diverged: bool) -> "Run":
        """Return the run to try when this one fails its checks."""
        if diverged:
            return Run(4000, 1000, self.chains, 0.9 if self.target_accept < 0.9 else 0.98)
        return Run(4000, 600, self.chains, self.target_accept)


def sample(
    problem: Problem, run: Run, seed: int, cores: int | None, progressbar: bool
) -> tuple[dict[str, np.ndarray], xr.Dataset]:
    """Return each parameter's draws, one chain after another, and the sampler's statistics."""

    def announce() -> None:
        if progressbar:
            print("Compiling the model, once for this installation...", file=sys.stderr)

    coordinates = coordinates_of(problem.parameters)
    density, size = NativeDensity(problem, coordinates, announce), len(coordinates.link)
    model = CompiledPyMCModel(
        dims={},
        compiled_logp_func=density.evaluate,
        compiled_expand_func=density.copy,
        # The start is at 0, and a unit is about a posterior sd, so R-hat can still see trouble.
        initial_point_func=lambda seed: np.random.default_rng(seed).uniform(-2, 2, size),
        shared_data={},
        shared_var_keys={},
        user_data=density.table,
        n_expanded=size,
        shape_info=(["point"], [slice(size)], [(size,)]),
        logp_func=density,
        expand_func=None,
        _n_dim=size,
        _shapes={"point": (size,)},
        _coords={},
    )

    trace = nutpie.sample(
        model,
        draws=run.draws,
        tune=run.tune,
        chains=run.chains,
        cores=cores,
        seed=seed,
        target_accept=run.target_accept,
        progress_bar=progressbar,
        save_warmup=False,
        blocking=False,
        adaptation="low_rank" if size <= MOST_FOR_LOW_RANK else "diag",
    )
    try:
        # nutpie lays out its draws by ArviZ's settings, which the user may have changed.
        with rc_context({"data.index_origin": 0, "data.sample_dims": ("chain", "draw")}):
            result = trace.wait()
    except KeyboardInterrupt:  # half-finished chains are no posterior
        trace.cancel()
        raise
    points = np.ascontiguousarray(result["posterior"]["point"]).reshape(-1, size)
    all_to_natural(points, coordinates)
    return problem.split(points), result["sample_stats"].to_dataset()
