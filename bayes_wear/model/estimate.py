"""A rough value of each of the plain model's parameters."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..integrate.parameters import Parameters

LEAST_ITEM_SD = 0.05


@dataclass(frozen=True)
class Estimate:
    """Point values in standardised units. The arrays before ``spreads`` are by expert."""

    offset: np.ndarray
    loading: np.ndarray
    noise_sd: np.ndarray
    anchor: np.ndarray  # the weights ω with Σ ω offset = 0 and Σ ω loading = 1 in each component
    spreads: np.ndarray  # between experts: of log noise_sd, offset and loading
    item_sd: float
    total_sd: float  # of z, including what the features explain
    intercept: np.ndarray
    coef: np.ndarray
    slip_rate: float  # over all the labels
    expert_slip_rate: np.ndarray
    hard_rate: float = 0.0
    hard_sd: float = 0.0

    def parameters(self) -> Parameters:
        return Parameters.independent(
            self.offset,
            self.loading,
            self.noise_sd**2,
            np.array([self.item_sd**2]),
            self.intercept,
            self.coef,
        )

    def anchored(self, component: np.ndarray) -> Self:
        """Shift and stretch z so that the anchor's two sums hold, which changes no prediction."""
        shift = np.bincount(component, self.anchor * self.offset)
        stretch = np.bincount(component, self.anchor * self.loading)
        stretch = np.where(np.abs(stretch) > 1e-3, stretch, 1)
        loading = self.loading / stretch[component]
        # Components share item_sd and the coefficients, so the largest, the first, stretches them.
        return replace(
            self,
            offset=self.offset - loading * shift[component],
            loading=loading,
            intercept=shift + stretch * self.intercept,
            coef=stretch[0] * self.coef,
            item_sd=abs(stretch[0]) * self.item_sd,
            total_sd=abs(stretch[0]) * self.total_sd,
        )
