"""The groups of an ArviZ DataTree: the posterior, and those that are made on demand."""

from typing import Any

import numpy as np
import xarray as xr
from scipy import stats

from ..model import terms
from ..model.generate import generate
from ..model.moments import condition
from ..model.reported import DIMS
from ..model.rows import POINT, SLIP
from ..model.spec import Spec
from .draws import Posterior
from .quantities import quantities

# An array of draws × items or labels with more entries would take more than 4 GB.
MOST_ENTRIES = 500_000_000


def coordinates(spec: Spec) -> dict[str, Any]:
    return {
        "expert": spec.panel.experts.rename("expert"),
        "feature": spec.feature_names,
        "axis": np.arange(len(spec.feature_names)),
        "component": np.arange(len(spec.start.intercept)),
        "group": np.arange(len(spec.group_correlation)),
    }


def parameter_group(posterior: Posterior, found: dict[str, np.ndarray]) -> xr.Dataset:
    """Hold the reported quantities, then every free variable under its name in the PyMC model."""
    variables = {name: (DIMS.get(name), draws) for name, draws in found.items()}
    for parameter in terms.parameters(posterior.spec):
        if len(parameter.start):
            draws = posterior.values[parameter.name]
            variables[parameter.name] = parameter.dim, draws if parameter.dim else draws[:, 0]
    return _by_chain(posterior, variables, coordinates(posterior.spec))


def observed_group(spec: Spec) -> xr.Dataset:
    return xr.Dataset({"label": ("observation", spec.panel.values)}, _observations(spec))


def log_likelihood_group(posterior: Posterior) -> xr.Dataset:
    """Return the log density of each labelled item's labels and gold, in the user's units."""
    spec = posterior.spec
    labels = spec.labels.with_gold(spec.gold, spec.panel.n_experts)
    items = np.unique(labels.item)
    _refuse_if_huge(posterior.n_draws, len(items), "items")
    labels = labels.of_items(items)
    rows, source = spec.rows(labels, terms.starting_model(spec))
    unit = np.abs(np.r_[spec.units.expert_unit, spec.gold_units[1]])
    has_density = np.zeros(len(labels.value), bool)
    has_density[source[np.isin(rows.kind, (POINT, SLIP))]] = True
    jacobian = np.bincount(labels.item, has_density * np.log(unit)[labels.expert])
    density = np.empty((posterior.n_draws, len(items)))
    for draws in np.array_split(np.arange(posterior.n_draws), 20):
        models = posterior.model(draws)
        for k, draw in enumerate(draws):
            moments, likeliest = condition(models.take(k), rows), rows.case_start[:-1]
            by_row = moments.log_density
            density[draw] = (
                by_row if len(by_row) == len(items) else np.logaddexp.reduceat(by_row, likeliest)
            ) - jacobian
    names = {"item": spec.panel.items[items].rename("item")}
    return _by_chain(posterior, {"label": ("item", density)}, names)


def log_prior_group(posterior: Posterior) -> xr.Dataset:
    variables = {}
    for parameter in terms.parameters(posterior.spec):
        if len(parameter.start):
            draws = posterior.values[parameter.name]
            density = _prior(parameter, posterior.values).logpdf(draws)
            variables[parameter.name] = parameter.dim, density if parameter.dim else density[:, 0]
    return _by_chain(posterior, variables, coordinates(posterior.spec))


def predictive_group(posterior: Posterior, rng: np.random.Generator) -> xr.Dataset:
    spec = posterior.spec
    _refuse_if_huge(posterior.n_draws, spec.panel.n_labels, "labels")
    labels = np.empty((posterior.n_draws, spec.panel.n_labels))
    for draws in np.array_split(np.arange(posterior.n_draws), 20):
        for draw, values in zip(
            draws, generate(spec, spec.labels, posterior.model(draws), rng), strict=True
        ):
            labels[draw] = values
    return _by_chain(posterior, {"label": ("observation", labels)}, _observations(spec))


def prior_draws(spec: Spec, draws: int, rng: np.random.Generator) -> Posterior:
    if draws < 1:
        raise ValueError(f"draws must be at least 1; got {draws}.")
    values: dict[str, np.ndarray] = {}
    for parameter in terms.parameters(spec):
        size = (draws, len(parameter.start))
        values[parameter.name] = (
            _prior(parameter, values).rvs(size, random_state=rng) if size[1] else np.empty(size)
        )
    return Posterior(spec, values, chains=1)


def prior_groups(spec: Spec, draws: int, rng: np.random.Generator) -> dict[str, xr.Dataset]:
    prior = prior_draws(spec, draws, rng)
    return {
        "prior": parameter_group(prior, quantities(prior)),
        "prior_predictive": predictive_group(prior, rng),
    }


def _prior(parameter: terms.Parameter, values: dict[str, np.ndarray]) -> Any:
    """Return SciPy's form of a PyMC prior, which needs no compilation."""
    given: dict[str, Any] = {
        key: values[value] if isinstance(value, str) else value
        for key, value in parameter.arguments.items()
    }
    match parameter.family:
        case "Normal":
            return stats.norm(
                given["mu"], given["tau"] ** -0.5 if "tau" in given else given["sigma"]
            )
        case "HalfNormal":
            return stats.halfnorm(scale=given["sigma"])
        case "Gamma":
            return stats.gamma(given["alpha"], scale=1 / given["beta"])
    return stats.beta(given["alpha"], given["beta"])


def _observations(spec: Spec) -> dict[str, Any]:
    panel = spec.panel
    return {
        "observation": np.arange(panel.n_labels),
        "labelled_by": ("observation", panel.experts.to_numpy()[panel.expert_index]),
    }


def _by_chain(
    posterior: Posterior, variables: dict[str, tuple[str | None, np.ndarray]], names: dict[str, Any]
) -> xr.Dataset:
    shape = posterior.chains, posterior.n_draws // posterior.chains
    arrays = {
        name: (("chain", "draw", dim)[: draws.ndim + 1], draws.reshape(*shape, *draws.shape[1:]))
        for name, (dim, draws) in variables.items()
    }
    used = {dim for dim, _ in variables.values()} | {"labelled_by"}
    coords = {"chain": np.arange(shape[0]), "draw": np.arange(shape[1])}
    coords |= {dim: index for dim, index in names.items() if dim in used}
    return xr.Dataset(arrays, coords, {"sample_dims": ["chain", "draw"]})


def _refuse_if_huge(n_draws: int, size: int, unit: str) -> None:
    if n_draws * size > MOST_ENTRIES:
        raise ValueError(
            f"{n_draws:,} draws of {size:,} {unit} exceed the limit of {MOST_ENTRIES:,} numbers. "
            "Fit with fewer draws, or fit panel.subset(...) of the items."
        )
