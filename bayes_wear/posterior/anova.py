"""Analyses of variance of a panel's raw labels, with what each item adds to them.

The two-way analysis is Henderson's third method (Biometrics 9, 1953): items are adjusted for
experts and experts for items. On a complete table it is the textbook one.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import cg

from ..data.panel import Panel


@dataclass(frozen=True)
class Estimate:
    """A variance. Its error is about the sum of ``influence``, one independent term an item."""

    value: float
    influence: np.ndarray

    @classmethod
    def of(cls, squares: np.ndarray, share: np.ndarray, freedom: float | None = None) -> "Estimate":
        """Divide the sum of ``squares``, each expected in proportion to ``share``, by ``freedom``.

        By default the freedom is the shares' sum.
        """
        total = share.sum() or 1.0
        freedom = freedom or total
        return cls(squares.sum() / freedom, (squares - squares.sum() * share / total) / freedom)

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value + other.value, self.influence + other.influence)

    def __mul__(self, factor: float) -> "Estimate":
        return Estimate(factor * self.value, factor * self.influence)


@dataclass(frozen=True)
class MeanSquare:
    """Its expectation is the error's variance plus ``size`` times that of its own effect."""

    estimate: Estimate
    size: float
    freedom: float  # of the χ² that it follows if everything is Normal
    leverage: float  # fitted effects absorb part of the influences, whose squares need this factor


@dataclass(frozen=True)
class Anova:
    """A one-way analysis has no ``experts``. Their mean square's influence is by expert."""

    items: MeanSquare
    error: MeanSquare
    experts: MeanSquare | None = None


class Cells:
    """The mean label of each item by each expert, both numbered among those with labels."""

    def __init__(self, panel: Panel) -> None:
        self._panel = panel
        # The labels are sorted by item, then expert.
        first = np.diff(panel.item_index * panel.n_experts + panel.expert_index, prepend=-1) > 0
        self._cell = np.cumsum(first) - 1
        self.item, self.expert = (
            (np.cumsum(np.bincount(index) > 0) - 1)[index[first]]
            for index in (panel.item_index, panel.expert_index)
        )
        # Fourth powers of labels in very large or small units would leave the range of a float.
        values = (panel.values - np.median(panel.values)) / (np.ptp(panel.values) or 1.0)
        self.value = _means(self._cell, values)
        self._deviation = values - self.value[self._cell]
        self.n_of_item, self.n_of_expert = np.bincount(self.item), np.bincount(self.expert)

    def one_way(self) -> Anova | None:
        """Analyse by item alone; None if the labels cannot tell items from error."""
        count, n = self.n_of_item, len(self.value)
        n_items = len(count)
        if not 1 < n_items < n:
            return None
        means = _means(self.item, self.value)
        within = np.bincount(self.item, (self.value - means[self.item]) ** 2)
        leverage = n_items / (n_items - 1)
        error = MeanSquare(Estimate.of(within, count - 1.0), 0, n - n_items, leverage)
        squares = count * (means - self.value.mean()) ** 2
        weight = count * (1 - count / n)
        return Anova(_effect(squares, weight, n_items - 1, leverage, error), error)

    def two_way(self) -> Anova | None:
        """Analyse by item and expert; None if the labels cannot tell them from error."""
        item, expert, n_items = self.item, self.expert, len(self.n_of_item)
        size = n_items + len(self.n_of_expert)
        links = sparse.coo_array((np.ones(len(item)), (item, n_items + expert)), (size, size))
        n_sets = connected_components(links, directed=False)[0]
        freedom = len(item) - size + n_sets
        if not freedom:
            return None
        residual = self._residuals**2
        # The part of a label's variance that is left about its item's mean, and its expert's.
        off_item, off_expert = 1 - 1 / self.n_of_item[item], 1 - 1 / self.n_of_expert[expert]
        squares, share = np.bincount(item, residual), np.bincount(item, off_item * off_expert)
        leverage = (len(item) - n_items) / freedom
        error = MeanSquare(Estimate.of(squares, share, freedom), 0, freedom, leverage)

        def adjusted(own: np.ndarray, other: np.ndarray, left: np.ndarray) -> MeanSquare:
            gain = (self.value - _means(other, self.value)[other]) ** 2 - residual
            gain, weight = np.bincount(own, gain), np.bincount(own, left)
            levels = len(weight)
            return _effect(gain, weight, levels - n_sets, (len(own) - levels) / freedom, error)

        return Anova(adjusted(item, expert, off_expert), error, adjusted(expert, item, off_item))

    def averaged_away(self) -> tuple[Estimate, Estimate]:
        """Return the variance that one label has beyond its cell's mean, in two parts.

        The experts share the first, if their replicates are linked by occasion, and not the second.
        """
        spread = _means(self._cell, self._deviation**2)
        whole = Estimate.of(np.bincount(self.item, spread), self.n_of_item)
        occasion = self._panel.replicate_index
        if occasion is None or not whole.value:
            return whole * 0, whole
        item, occasion = self.item[self._cell], np.unique(occasion, return_inverse=True)[1]
        visit = np.unique(item * (occasion.max() + 1) + occasion, return_inverse=True)[1]

        def products(values: np.ndarray) -> np.ndarray:
            """Sum, by item, over the pairs of labels from one occasion."""
            return np.bincount(item, values * (np.bincount(visit, values)[visit] - values))

        residual = self._residuals[self._cell]
        gain = products(residual + self._deviation) - products(residual)
        shared = Estimate.of(gain, products(np.ones(len(item))))
        return shared, whole + shared * -1

    @cached_property
    def _residuals(self) -> np.ndarray:
        """Fit item + expert by least squares, solving for one with the other eliminated."""
        # Eliminating a level links every two of its cells, so choose the side with fewer pairs.
        gone, kept = sorted(
            (self.item, self.expert), key=lambda side: np.sum(np.bincount(side) ** 2)
        )
        count = np.bincount(kept).astype(float)
        links = sparse.csr_array((np.bincount(gone)[gone] ** -0.5, (gone, kept)))
        system = (sparse.diags_array(count) - links.T @ links).tocsr()

        def centred(values: np.ndarray, by: np.ndarray) -> np.ndarray:
            return values - _means(by, values)[by]

        # The system is singular, so its right side must hold no rounding error of large biases.
        rest = centred(centred(self.value, self.expert), gone)
        tolerance, scaling = 1e-10 * np.linalg.norm(rest), sparse.diags_array(1 / count)
        effect = cg(system, np.bincount(kept, rest), rtol=0, atol=tolerance + 1e-14, M=scaling)[0]
        return rest - centred(effect[kept], gone)


def _means(index: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(index, values) / np.bincount(index)


def _effect(
    squares: np.ndarray, weight: np.ndarray, freedom: int, leverage: float, error: MeanSquare
) -> MeanSquare:
    """Make a mean square from each level's squares and its ``weight`` on the effect's variance."""
    size, noise, seen = weight.sum() / freedom, error.estimate.value, weight > 0
    variance = max(squares.sum() / freedom - noise, 0) / size
    expected = weight * variance + seen * noise * freedom / seen.sum() + 1e-100 * seen
    # Satterthwaite: levels with many labels count for more, which leaves fewer degrees of freedom.
    even = expected.sum() ** 2 / np.sum(expected**2) / seen.sum()
    return MeanSquare(
        Estimate.of(squares, expected, freedom), size, max(even * freedom, 1), leverage
    )
