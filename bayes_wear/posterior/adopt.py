"""Make a `Posterior` of draws from any sampler, or from the prior."""

import numpy as np
import pymc as pm
import pytensor
import xarray as xr
from arviz_base import rc_context

from ..inference.evaluate import evaluate_at
from ..inference.nuts import USUAL_LAYOUT
from ..inference.sample import Draws, draws_in
from ..inference.target import log_densities
from ..integrate.parameters import Parameters
from ..model.build import describe_priors
from ..model.distribution import labels_of
from ..model.edits import check_edits
from ..model.reported import NAMES, reported
from .draws import Posterior

# Compiling would take far longer than this small graph takes in Python.
_UNCOMPILED = {"mode": "FAST_COMPILE"}


def posterior_of(model: pm.Model, draws: Draws, chains: int) -> Posterior:
    spec, params, _ = labels_of(model)
    derived = [variable for variable in model.deterministics if variable.name not in NAMES]
    with pytensor.config.change_flags(floatX="float64"):
        numbers, columns = evaluate_at(model, draws, [*params, *derived])
    at = dict(zip((variable.name for variable in derived), columns[len(params) :], strict=True))
    variables = _dataset(model, draws | {name: numbers[:, at[name]] for name in at}, chains)
    fields = Parameters(*columns[: len(params)])
    return Posterior(spec, variables, numbers, fields, describe_priors(model))


def adopted(model: pm.Model, idata: xr.DataTree) -> Posterior:
    draws = draws_in(idata, model)
    return posterior_of(model, draws, idata["posterior"].sizes["chain"])


def adopted_if_its_own(model: pm.Model, idata: xr.DataTree) -> Posterior:
    """Refuse draws that were evidently made for another model."""
    check_edits(model)
    posterior, given = adopted(model, idata), idata["posterior"].to_dataset()
    known = {*model.named_vars, *NAMES, *(value.name for value in model.value_vars)}
    if unknown := [name for name in given if name not in known]:
        raise ValueError(
            f"The posterior has {unknown[0]!r}, which the model lacks. Make the model with the "
            "terms and keywords that were sampled, or drop that variable if you added it yourself."
        )
    first, slack = given.isel(chain=0, draw=0), 1e-4 * posterior.spec.units.unit
    for name, values in reported(posterior.spec, posterior.parameters([0])).items():
        if name in first and not np.allclose(first[name], values[0], 1e-3, slack):
            raise ValueError(
                f"The posterior's {name!r} is not what its variables give in this model, so the "
                "draws are of another panel or other keywords."
            )
    return posterior


def prior_of(model: pm.Model, n_draws: int, rng: np.random.Generator) -> Posterior:
    if n_draws < 1:
        raise ValueError(f"draws must be at least 1; got {n_draws}.")
    names = [rv.name for rv in model.free_RVs]
    with rc_context(USUAL_LAYOUT):
        prior = pm.sample_prior_predictive(n_draws, model, names, rng, compile_kwargs=_UNCOMPILED)
    return adopted(model, xr.DataTree.from_dict({"posterior": prior["prior"].to_dataset()}))


def log_prior_of(model: pm.Model, posterior: Posterior) -> xr.Dataset:
    """Evaluate PyMC's log density of each prior. Its own function would first compile them."""
    draws = draws_in(xr.DataTree.from_dict({"posterior": posterior.variables}), model)
    with pytensor.config.change_flags(floatX="float64"):
        numbers, columns = evaluate_at(model, draws, log_densities(model, model.free_RVs))
    found = {name: numbers[:, at] for name, at in zip(draws, columns, strict=True)}
    return _dataset(model, found, posterior.chains)


def _dataset(model: pm.Model, draws: Draws, chains: int) -> xr.Dataset:
    panel, variables = labels_of(model)[0].panel, {}
    for name, values in draws.items():
        dims = model.named_vars_to_dims.get(name) or [f"{name}_dim_{k}" for k in range(values.ndim)]
        by_chain = values.reshape(chains, -1, *values.shape[1:])
        variables[name] = ("chain", "draw", *dims)[: by_chain.ndim], by_chain
    dataset = xr.Dataset(variables, attrs={"sample_dims": ["chain", "draw"]})
    named = {"expert": panel.experts, "item": panel.items}
    coords = {
        dim: named[dim].rename(dim) if dim in named else list(model.coords.get(dim) or range(size))
        for dim, size in dataset.sizes.items()
    }
    return dataset.assign_coords(coords)
