"""A specification with its draws: the one object that every question is put to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..model import terms
from ..model.factor import FactorModel
from ..model.gauge import Gauge as Gauge
from ..model.gauge import gauge_of
from ..model.spec import Spec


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

    def as_normal(self, draws: np.ndarray) -> FactorModel:
        """Return the evened model, with rounding as noise and slips as labels lost."""
        models = self.evened(self.model(draws))
        variance = models.variance + self.spec.steps_of(models) ** 2 / 12
        return models._replace(variance=variance / (1 - models.slip_rate))

    def gauge(self, model: FactorModel) -> Gauge:
        return gauge_of(self.spec, model)

    @cached_property
    def _constants(self) -> dict[str, np.ndarray]:
        return terms.constants(self.spec)
