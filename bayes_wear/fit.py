"""A fitted model: its answers, plots and files."""

from collections.abc import Hashable
from os import PathLike
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np
import xarray as xr

from .data.simulate import Simulation
from .posterior import workflow
from .posterior.answers import Answers, Seed
from .posterior.draws import Posterior
from .posterior.quantities import quantities

if TYPE_CHECKING:
    import pymc
    from matplotlib.figure import Figure


class Model(Protocol):
    """What a fit needs of an `ExpertModel`."""

    learner: Any

    @property
    def pymc(self) -> "pymc.Model": ...


class Fit(Answers):
    """The posterior of an `ExpertModel`. Make one with ``model.fit()`` or `bayes_wear.load`.

    Every ``ci_prob`` is the mass of an equal-tailed interval, and defaults to ArviZ's setting.
    """

    def __init__(
        self,
        posterior: Posterior,
        sample_stats: xr.Dataset,
        learner: Any = None,
        model: "pymc.Model | None" = None,
    ) -> None:
        super().__init__(posterior, sample_stats, learner)
        self._model = model

    @classmethod
    def from_idata(cls, model: Model, idata: xr.DataTree) -> Self:
        """Adopt the draws of ``model.pymc`` from any sampler.

        Parameters
        ----------
        model : ExpertModel
        idata : xarray.DataTree
            Its posterior must hold every free variable. Divergences and the energy are checked if
            its ``sample_stats`` has them.

        Examples
        --------
        >>> fit = Fit.from_idata(model, pm.sample(model=model.pymc))  # doctest: +SKIP
        """
        if not hasattr(model, "pymc"):
            raise TypeError(f"from_idata takes an ExpertModel first; got {type(model).__name__}.")
        posterior = _adopt().adopted_if_its_own(model.pymc, idata)
        stats = (
            idata["sample_stats"].to_dataset() if "sample_stats" in idata.children else xr.Dataset()
        )
        return cls(posterior, stats, model.learner, model.pymc)

    def compute_log_prior(self) -> xr.DataTree:
        """Add each free variable's log prior to `idata`, for ``az.psense``, and return it."""
        return self._add(
            log_prior=_adopt().log_prior_of(self._model_with_priors(), self._posterior)
        )

    def sample_prior_predictive(self, draws: int = 500, random_seed: Seed = None) -> xr.DataTree:
        """Add draws from the prior, and panels made from them, to `idata` and return it."""
        rng = np.random.default_rng(random_seed)
        prior = _adopt().prior_of(self._model_with_priors(), draws, rng)
        return self._add(
            prior=workflow.parameter_group(prior, quantities(prior)),
            prior_predictive=workflow.predictive_group(prior, rng),
        )

    def plot_experts(self, ci_prob: float | None = None) -> "Figure":
        """Plot each expert's ``error_sd``, best first."""
        return _plots().plot_experts(self, ci_prob)

    def plot_bias_scale(self, ci_prob: float | None = None) -> "Figure":
        """Plot each expert's bias against its scale."""
        return _plots().plot_bias_scale(self, ci_prob)

    def plot_labels(self, experts: list[Hashable] | None = None) -> "Figure":
        """Plot some experts' labels against the consensus."""
        return _plots().plot_labels(self, experts)

    def plot_residuals(self) -> "Figure":
        """Plot the unexplained residual correlation of each pair of experts."""
        return _plots().plot_residuals(self)

    def plot_agreement(self, first: Hashable, second: Hashable) -> "Figure":
        """Plot two experts' differences against their means, as Bland and Altman did."""
        return _plots().plot_agreement(self, first, second)

    def plot_recovery(self, simulation: Simulation, ci_prob: float | None = None) -> "Figure":
        """Plot the posterior against a simulation's truth."""
        return _plots().plot_recovery(self, simulation, ci_prob)

    def plot_trace(self, var_names: list[str] | None = None) -> "Figure":
        """Plot each chain's draws, with ArviZ."""
        return _plots().plot_trace(self, var_names)

    def plot_rank(self, var_names: list[str] | None = None) -> "Figure":
        """Plot each chain's ranks, with ArviZ."""
        return _plots().plot_rank(self, var_names)

    def save(self, path: str | PathLike) -> None:
        """Write one netCDF file, which `bayes_wear.load` and ArviZ both open."""
        from .storage import save

        save(path, self._posterior, self.idata, self.learner_)

    def report(self, path: str | PathLike) -> None:
        """Write the findings, tables and plots as one self-contained HTML page."""
        from .report import write_report

        write_report(self, path)

    def _model_with_priors(self) -> "pymc.Model":
        """A saved fit holds no code, so its model is built again, if that gives the same priors."""
        from .model.build import build_model, describe_priors

        model = self._model or build_model(self.spec)
        if describe_priors(model) != self._posterior.priors:
            raise ValueError(
                "This needs the model that was fitted, with your own terms or edits. Make it "
                "again, and use Fit.from_idata(model, fit.idata)."
            )
        return model

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_model": None}  # a PyMC model does not pickle


def _adopt() -> Any:
    from .posterior import adopt  # PyMC takes a while to import

    return adopt


def _plots() -> Any:
    from . import plots  # matplotlib takes a while to import

    return plots


def load(path: str | PathLike, *, trusted: list[str] | None = None) -> Fit:
    """Read a fit that `Fit.save` wrote, without sampling or training again.

    Parameters
    ----------
    path : str or path
    trusted : list of str, optional
        Full names of the learner's types that skops does not trust by default. The error for a
        file that needs any lists them.
    """
    from .storage.fit_file import read_saved

    posterior, idata, learner = read_saved(path, () if trusted is None else trusted)
    fit = Fit(posterior, idata["sample_stats"].to_dataset(), learner)
    fit.idata, fit.learner_ = idata, learner
    return fit
