"""A specification with its draws: the one object that every question is put to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from ..integrate.moments import condition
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
        params = self.parameters(draws)
        params.variance[:, : self.spec.panel.n_experts] += self._variances_of_effects[0]
        return params._replace(
            item_variance=params.item_variance + variance_of_intercepts(self.spec, params)
        )

    def anchor_for_new_items(self, params: Parameters) -> Anchor:
        """An unknown effect on all of an item's labels is an error that none of them reveals."""
        shift, stretch, unseen = self.anchor(params)
        return Anchor(shift, stretch, unseen + stretch**2 * self._variances_of_effects[1])

    @cached_property
    def _variances_of_effects(self) -> tuple[np.ndarray | float, float]:
        """Split what terms add to the labels into each expert's own part and a common one."""
        if not len(self.spec.label_row):
            return 0.0, 0.0
        spec, labels = self.spec, self.spec.subsample
        params, sizes = self.parameters(self.thinned(20)), np.bincount(labels.item)
        z = condition(self.typical, spec.as_normal(labels)).mean[labels.item]
        offset, loading = (f[:, labels.row] - f[:, labels.expert] for f in params[:2])
        effects = offset + loading * z
        squares = np.mean(effects**2, axis=0)
        products = np.mean([np.sum(np.bincount(labels.item, e) ** 2) for e in effects])
        common = max(products - squares.sum(), 0) / max(int(sizes @ (sizes - 1)), 1)
        n = spec.panel.n_experts
        whole = np.bincount(labels.expert, squares, n) / np.bincount(labels.expert, None, n).clip(1)
        return np.maximum(whole - common, 0), float(common)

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

    def as_normal(self, params: Parameters) -> Parameters:
        """Return them with even weights, with rounding as noise and with slips as labels lost."""
        params = self.with_even_weights(params)
        variance = params.variance + self.spec.by_row(self.spec.intervals.step, params) ** 2 / 12
        return params._replace(variance=variance / (1 - params.slip_rate))

    def anchor(self, params: Parameters) -> Anchor:
        return anchor_of(self.spec, params)
