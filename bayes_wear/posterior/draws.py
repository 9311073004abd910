"""A specification with its draws: the one object that every question is put to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from ..integrate.parameters import Parameters
from ..model.anchor import Anchor, anchor_of
from ..model.reported import variance_of_intercepts
from ..model.spec import Spec


@dataclass(frozen=True, eq=False)
class Posterior:
    """The draws of a model. They hold no code, so a fit with the user's terms can be saved.

    Attributes
    ----------
    spec : Spec
    variables : xarray.Dataset
        The PyMC model's free variables, and the user's deterministic ones.
    numbers : ndarray, shape (draws, n)
        Each distinct number of the labels' `Parameters`, one chain after another.
    columns : Parameters
        Which columns of ``numbers`` make each field.
    priors : tuple of str
        The model's priors and potentials, in words.
    """

    spec: Spec
    variables: xr.Dataset
    numbers: np.ndarray
    columns: Parameters
    priors: tuple[str, ...]

    @property
    def n_draws(self) -> int:
        return len(self.numbers)

    @property
    def chains(self) -> int:
        return self.variables.sizes["chain"]

    def own_variables(self) -> dict[str, np.ndarray]:
        """Return the draws of the variables that the user added, one chain after another."""
        own = self.variables.drop_vars(self.spec.standard_variables, errors="ignore")
        return {
            str(name): array.to_numpy().reshape(self.n_draws, -1) for name, array in own.items()
        }

    def thinned(self, most: int) -> np.ndarray:
        """Choose draws evenly from all the chains."""
        return np.linspace(0, self.n_draws - 1, min(most, self.n_draws)).round().astype(int)

    def parameters(self, draws: Any) -> Parameters:
        """Return those of some draws, with a leading axis for them."""
        numbers = self.numbers[draws]
        return Parameters(*(numbers.take(columns, axis=1) for columns in self.columns))

    def for_new_items(self, draws: Any) -> Parameters:
        """Return them with what a term explains as noise, since it is unknown for a new item."""
        spec, params = self.spec, self.parameters(draws)
        if len(spec.label_row):
            own, example, count = np.unique(spec.label_row, return_index=True, return_counts=True)
            expert = spec.panel.expert_index[example]
            gap = params.offset[:, own] - params.offset[:, expert]
            np.add.at(params.variance.T, expert, (gap**2 * count / spec.n_labels[expert]).T)
        return params._replace(
            item_variance=params.item_variance + variance_of_intercepts(spec, params)
        )

    @cached_property
    def typical(self) -> Parameters:
        """One set of parameters from the middle of the posterior."""
        return self.parameters(self.thinned(200)).average()

    def with_even_weights(self, params: Parameters) -> Parameters:
        """Return those by which labels are combined: more even where the residuals misfit."""
        spec = self.spec
        added = np.full(params.variance.shape[-1], spec.even_variance)
        added[spec.panel.n_experts :][: spec.has_gold] = 0
        return params._replace(variance=params.variance + added)

    def as_normal(self, draws: np.ndarray) -> Parameters:
        """Return them with even weights, with rounding as noise and with slips as labels lost."""
        params = self.with_even_weights(self.parameters(draws))
        variance = params.variance + self.spec.by_row(self.spec.intervals.step, params) ** 2 / 12
        return params._replace(variance=variance / (1 - params.slip_rate))

    def anchor(self, params: Parameters) -> Anchor:
        return anchor_of(self.spec, params)
