"""Compare the correlation of each two experts' residuals with what the model expects."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from ..integrate.labels import Labels
from ..integrate.layout import lay_out
from ..integrate.moments import condition
from ..integrate.parameters import Parameters

LEAST_OVERLAP = 10
# How often a panel that obeys the model may be called dependent.
FALSE_ALARM = 0.005


@dataclass(frozen=True)
class Pairs:
    """One entry for each two experts who share enough items and are not in one group."""

    first: np.ndarray
    second: np.ndarray
    overlap: np.ndarray
    correlation: np.ndarray  # of their leave-one-out residuals
    expected: np.ndarray  # negative, since each residual holds some of the other's noise
    z: np.ndarray  # the gap between those two, in standard errors

    @property
    def critical_z(self) -> float:
        """The z that chance exceeds in some pair with probability FALSE_ALARM."""
        return float(-special.ndtri(FALSE_ALARM / max(len(self.z), 1) / 2))

    @property
    def misfit(self) -> float:
        """The root mean square of the unexplained correlations, less chance; 0 if not clear."""
        n = len(self.z)
        if not n or special.chdtrc(n, np.sum(self.z**2)) > FALSE_ALARM:
            return 0.0
        gap = np.average((self.correlation - self.expected) ** 2, weights=self.overlap)
        return float(np.sqrt(gap * (1 - n / np.sum(self.z**2))))


def residual_pairs(params: Parameters, labels: Labels, group: np.ndarray) -> Pairs:
    """Measure every pair on labels of which there is one, and no slip, for an item and expert."""
    layout = lay_out(labels, group)
    moments = condition(params, layout, by_label=True)
    shape = (labels.n_items, len(group))

    def table(values: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array((values, labels.expert, layout.label_start), shape)

    present = table(np.ones(len(layout.value)))
    overlaps = sparse.triu(present.T @ present, 1, "coo")
    first, second = overlaps.coords
    apart = (group[first] < 0) | (group[first] != group[second])
    wanted = apart & (overlaps.data >= LEAST_OVERLAP)
    first, second, overlap = first[wanted], second[wanted], overlaps.data[wanted]
    if not wanted.any():
        return Pairs(first, second, overlap, overlap, overlap, overlap)

    def product(values: np.ndarray) -> np.ndarray:
        return (table(values).T @ table(values)).tocsr()[first, second]

    def both_totals(values: np.ndarray) -> np.ndarray:
        totals = (table(values).T @ present).tocsr()
        return totals[first, second] * totals[second, first] + 1e-300

    squares = both_totals(moments.score**2)
    correlation = product(moments.score) / np.sqrt(squares)
    coupling = moments.weight * np.sqrt(moments.variance[labels.item])
    expected = -product(coupling) / np.sqrt(both_totals(moments.information))
    # Items that are hard for everyone make a correlation less certain than Normal theory says.
    inflation = overlap * product(moments.score**2) / squares / (1 + 2 * correlation**2)
    seen, due = (np.arctanh(np.clip(r, -0.999, 0.999)) for r in (correlation, expected))
    z = (seen - due) * np.sqrt((overlap - 3) / np.maximum(inflation, 1))
    return Pairs(first, second, overlap, correlation, expected, z)
