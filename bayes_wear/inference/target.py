"""A PyMC model on a tape, as a function of the sampler's coordinates."""

from dataclasses import dataclass, replace

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.distribution import support_point
from pytensor.graph import graph_replace
from pytensor.tensor.random.op import RandomVariable

from ..integrate.parameters import Parameters, Tensor
from ..model.distribution import labels_of
from ..model.terms.population import Population
from .coordinates import unconstrained
from .hints import Hint, hints
from .recorder import Recorder, Traced
from .tape import run_each
from .translate import NotOnTapeError, Translator


@dataclass(frozen=True)
class FreeVariable:
    """A free variable's graphs, in terms of its ``value`` on the unconstrained scale."""

    rv: Tensor
    value: Tensor
    natural: Tensor
    log_jacobian: Tensor

    @classmethod
    def of(cls, model: pm.Model, rv: Tensor) -> "FreeVariable":
        value, transform = model.rvs_to_values[rv].type(), model.rvs_to_transforms[rv]
        if not rv.dtype.startswith("float"):
            raise NotOnTapeError(f"the discrete variable {rv.name}")
        if transform is None:
            return cls(rv, value, value, pt.zeros(()))
        parents = rv.owner.inputs
        return cls(
            rv, value, transform.backward(value, *parents), transform.log_jac_det(value, *parents)
        )


class Target:
    """Everything of a model's density but its labels' part, and the tables which that part needs.

    Attributes
    ----------
    log_prior : Traced
        With any potentials and other observed variables, and the coordinates' Jacobian.
    params : Parameters
    variables : dict of Traced
        The free variables, by name.
    slices : dict
        Where each one's coordinates lie among the inputs.
    """

    def __init__(self, model: pm.Model, scales: dict[str, np.ndarray] | None = None) -> None:
        self.spec, params, label = labels_of(model)
        variables = [FreeVariable.of(model, rv) for rv in model.free_RVs]
        placed = {k: v for k, v in hints(self.spec).items() if k in self.spec.standard_variables}
        starts = _prior_starts(model, variables)
        populations = _populations(model)
        implied = {name for p in populations.values() for name in (p.precision, p.centre)}
        self.unhinted = [name for name in starts if name not in placed.keys() | implied]
        for name in self.unhinted:
            se = (scales or {}).get(name, 1.0)
            weak = (
                np.array(se > populations[name].spread / 2)
                if scales and name in populations
                else None
            )
            placed[name] = _with_one_known(Hint(starts[name], se, weak=weak))

        ends = np.cumsum([0, *(start.size for start in starts.values())])
        self.slices = {name: slice(*ends[k : k + 2]) for k, name in enumerate(starts)}
        self.shapes = {name: start.shape for name, start in starts.items()}
        self.recorder = Recorder(int(ends[-1]))
        points = {
            name: Traced(self.recorder, np.arange(ends[-1])[at].reshape(starts[name].shape))
            for name, at in self.slices.items()
        }
        values, log_jacobian = unconstrained(points, placed, populations)

        translate, terms = Translator(self.recorder), [log_jacobian]
        translate.observe(model)
        for variable in variables:
            translate.values[variable.value] = values[variable.rv.name]
            natural, log_jacobian = translate([variable.natural, variable.log_jacobian])
            translate.values[variable.rv] = natural
            terms.append(log_jacobian)
        terms += translate(log_densities(model, [rv for rv in model.basic_RVs if rv is not label]))
        self.log_prior = self.recorder.join(terms + translate(model.potentials)).sum()
        self.variables = {rv.name: translate.values[rv] for rv in model.free_RVs}
        self.params = Parameters(*map(self.recorder.traced, translate(params)))
        self.tables = [
            *map(self.recorder.traced, translate(params.tables(self.spec.has_hard_items, pt)))
        ]

    @property
    def size(self) -> int:
        return self.recorder.inputs.shape[0]

    def at(self, points: np.ndarray, wanted: list[Traced]) -> list[np.ndarray]:
        """Return each wanted array at each of the points."""
        found = run_each(self.recorder.tape(), points, self.recorder.join(wanted).places)
        parts = np.split(found, np.cumsum([part.places.size for part in wanted])[:-1], axis=1)
        return [p.reshape(len(points), *w.shape) for p, w in zip(parts, wanted, strict=True)]


def log_densities(model: pm.Model, rvs: list[Tensor]) -> list[Tensor]:
    """Return each one's log density at itself, in terms of the model's own random variables."""

    def log_density(rv: Tensor) -> Tensor:
        if isinstance(rv.owner.op, RandomVariable):
            return pm.logp(rv, rv, warn_rvs=False)
        # Deriving a composite distribution's density would copy its parents, so hide them.
        hidden = {other: other.type() for other in model.basic_RVs}
        value = hidden.pop(rv)
        density = pm.logp(graph_replace(rv, hidden, strict=False), value, warn_rvs=False)
        back = {stand_in: other for other, stand_in in hidden.items()}
        return graph_replace(density, back | {value: rv}, strict=False)

    return [log_density(rv) for rv in rvs]


def _prior_starts(model: pm.Model, variables: list[FreeVariable]) -> dict[str, np.ndarray]:
    """Return the middle of each variable's prior, on its unconstrained scale."""
    translate, starts = Translator(Recorder(0), may_draw=True), {}
    translate.observe(model)
    for rv in (variable.rv for variable in variables):
        given, transform = model.rvs_to_initial_values[rv], model.rvs_to_transforms[rv]
        middle = (
            support_point(rv) if given is None or isinstance(given, str) else pt.as_tensor(given)
        )
        value = middle if transform is None else transform.forward(middle, *rv.owner.inputs)
        translate.values[rv], start = translate([middle, value])
        starts[rv.name] = np.asarray(start, float)
    return starts


def _populations(model: pm.Model) -> dict[str, Population]:
    """Return the populations whose variables are all still free, and belong to no other."""
    free, found = {rv.name for rv in model.free_RVs if rv.ndim == 0}, {}
    for rv in model.free_RVs:
        if (population := getattr(rv.tag, "population", None)) and rv.ndim == 1:
            needed = {population.precision, population.centre} - {None}
            if needed <= free:
                found[rv.name], free = population, free - needed
    return found


def _with_one_known(hint: Hint) -> Hint:
    if hint.weak is None:
        return hint
    return replace(hint, weak=hint.weak & (np.arange(hint.weak.size) != np.argmin(hint.se)))
