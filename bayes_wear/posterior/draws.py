"""A specification with its draws: the one object that every question is put to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..model import terms
from ..model.factor import FactorModel
from ..model.spec import Spec


class Gauge(NamedTuple):
    """The true label, in the user's units, is ``shift[component] + stretch × z`` by draw.

    With gold it also has Normal error of variance ``unseen``, which no label reveals.
    """

    shift: np.ndarray  # (draws, components)
    stretch: np.ndarray  # (draws, 1)
    unseen: np.ndarray  # (draws, 1)


@dataclass(frozen=True, eq=False)
class Posterior:
    """``values`` holds each parameter as (draws, size), one chain after another."""

    spec: Spec
    values: dict[str, np.ndarray]
    chains: int

    @property
    def n_draws(self) -> int:
        return len(self.values["log_noise"])

    def thinned(self, most: int) -> np.ndarray:
        """Choose draws evenly from all the chains."""
        return np.linspace(0, self.n_draws - 1, min(most, self.n_draws)).round().astype(int)

    def model(self, draws: Any) -> FactorModel:
        """Return the factor model of some draws, with a leading axis for them."""
        values = {name: value[draws] for name, value in self.values.items()}
        return terms.assemble(values, self._constants)

    @cached_property
    def typical(self) -> FactorModel:
        """One set of parameters from the middle of the posterior."""
        return self.model(self.thinned(200)).average()

    def evened(self, model: FactorModel) -> FactorModel:
        """Return the model by which labels are combined: more even where the residuals misfit."""
        added = np.full(model.variance.shape[-1], self.spec.evening)
        added[self.spec.panel.n_experts :][: self.spec.has_gold] = 0
        return model._replace(variance=model.variance + added)

    def gauge(self, model: FactorModel) -> Gauge:
        """Tie z to the gold, else to the reference expert, else to the panel's average label."""
        spec, units = self.spec, self.spec.units
        nothing = 0 * model.item_variance
        if spec.has_gold or spec.reference is not None:
            j = spec.panel.n_experts if spec.reference is None else spec.reference
            centre, unit = (
                spec.gold_units if spec.has_gold else (units.expert_centre[j], units.expert_unit[j])
            )
            shift = centre + unit * model.offset[:, [j]] + 0 * model.intercept
            unseen = unit**2 * model.variance[:, [j]] if spec.has_gold else nothing
            return Gauge(shift, unit * model.loading[:, [j]], unseen)
        count = spec.n_labels * units.shared * spec.has_bias
        members = count[:, None] * (spec.component[:, None] == np.arange(model.intercept.shape[1]))
        bias = model.offset + (model.loading - 1) * model.intercept[:, spec.component]
        shift = bias @ (members / np.maximum(members.sum(axis=0), 1))
        return Gauge(units.centre + units.unit * shift, units.unit + nothing, nothing)

    def z_variance(self, model: FactorModel) -> np.ndarray:
        """Return the variance of z over the items of a component, features included, by draw."""
        return model.item_variance + model.coef**2 @ self.spec.rotation.strength[:, None]

    @cached_property
    def _constants(self) -> dict[str, np.ndarray]:
        return terms.constants(self.spec)
