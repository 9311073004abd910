"""The PyMC model of a panel: its terms, and then its labels."""

from collections.abc import Sequence
from dataclasses import replace

import pymc as pm
import pytensor
from pymc.printing import str_for_dist

from .distribution import observe_labels
from .parts import Parts
from .reported import DIMS, NAMES, coordinates, reported
from .spec import Choice, Spec
from .terms import TERMS, Term


def build_model(spec: Spec, own_terms: Sequence[Term] = ()) -> pm.Model:
    with (
        pytensor.config.change_flags(floatX="float64"),
        pm.Model(coords=coordinates(spec), model=None) as model,
    ):
        if own_terms:
            model.add_coord("item", spec.panel.items)
        parts = Parts(spec)
        for term in TERMS:
            term(parts)
        standard = tuple(model.named_vars)
        for term in own_terms:
            if term(parts) is not None:
                raise TypeError("A term returns nothing. Pass its effect to a method of parts.")
        if taken := sorted(model.named_vars.keys() & {*NAMES, "label"}):
            raise ValueError(f"A term's variable may not be called {taken[0]!r}, as a result is.")
        spec, params = parts.finished()
        if len(spec.label_row):
            spec = replace(spec, choices=tuple(map(_made_without_terms, spec.choices)))
        observe_labels(replace(spec, standard_variables=standard), params)
        for name, quantity in reported(spec, params.take(None)).items():
            pm.Deterministic(name, quantity[0], dims=DIMS.get(name))
    return model


def _made_without_terms(choice: Choice) -> Choice:
    if choice.detected and choice.keyword in ("expert_groups", "heavy_tails", "even_weights"):
        caution = "This was judged without your terms, which may explain it."
        return replace(choice, reason=f"{choice.reason} {caution}")
    return choice


def describe_priors(model: pm.Model) -> tuple[str, ...]:
    """Return a line for each variable and potential, other than the labels."""
    named = set(model.named_vars.values())
    lines = {
        rv.name: str_for_dist(rv, named_vars=named)
        for rv in model.free_RVs + model.observed_RVs
        if rv.name != "label"
    }
    for rv in model.free_RVs:  # PyMC would not show a Gamma's rate
        if (population := getattr(rv.tag, "population", None)) and population.precision in lines:
            shape, rate = population.gamma
            prior = f"Gamma(alpha={shape:g}, beta={rate:.3g})"
            lines[population.precision] = f"{population.precision} ~ {prior}"
    return (*lines.values(), *(f"{potential.name} ~ Potential" for potential in model.potentials))
