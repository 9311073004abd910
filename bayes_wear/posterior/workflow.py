"""The groups of an ArviZ DataTree: the posterior, and those that are made on demand.

PyMC can make the log likelihood and the predictive draws too, but must first compile them.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr

from ..integrate.moments import log_density_by_case
from ..integrate.parameters import Parameters
from ..integrate.patterns import pruned
from ..model.draw import draw_labels
from ..model.observed import layout_by_item, observed_labels
from ..model.reported import DIMS, coordinates
from ..model.spec import Spec
from .draws import Posterior

# An array of draws × items or labels with more entries would take more than 4 GB.
MOST_ENTRIES = 500_000_000


def parameter_group(posterior: Posterior, found: dict[str, np.ndarray]) -> xr.Dataset:
    """Hold the reported quantities, then every free variable under its name in the PyMC model."""
    variables = {name: (DIMS.get(name), draws) for name, draws in found.items()}
    return _by_chain(posterior, variables, coordinates(posterior.spec)).assign(posterior.variables)


def observed_group(spec: Spec) -> xr.Dataset:
    return xr.Dataset({"label": ("observation", spec.panel.values)}, _observations(spec))


def log_likelihood_group(posterior: Posterior) -> xr.Dataset:
    """Return the log density of each labelled item's labels and gold, in the user's units."""
    spec, labels = posterior.spec, observed_labels(posterior.spec)
    _refuse_if_huge(posterior.n_draws, len(np.unique(labels.item)), "items")
    items, layout, to_own_units = layout_by_item(spec, labels, posterior.typical)
    if spec.slips.possible:
        layout = pruned(layout, posterior.parameters(posterior.thinned(10)).each(), 1e-4)
    density = np.empty((posterior.n_draws, len(items)))
    for draw, params in enumerate(_each_draw(posterior)):
        density[draw] = log_density_by_case(params, layout) + to_own_units
    names = {"item": spec.panel.items[items].rename("item")}
    return _by_chain(posterior, {"label": ("item", density)}, names)


def predictive_group(posterior: Posterior, rng: np.random.Generator) -> xr.Dataset:
    spec = posterior.spec
    _refuse_if_huge(posterior.n_draws, spec.panel.n_labels, "labels")
    labels = np.empty((posterior.n_draws, spec.panel.n_labels))
    for draw, values in enumerate(draw_labels(spec, spec.labels, _each_draw(posterior), rng)):
        labels[draw] = values
    return _by_chain(posterior, {"label": ("observation", labels)}, _observations(spec))


def _each_draw(posterior: Posterior) -> Iterator[Parameters]:
    for draws in np.array_split(np.arange(posterior.n_draws), 20):  # a crowd's are large
        yield from posterior.parameters(draws).each()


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
