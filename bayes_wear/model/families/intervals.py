"""Rounded and censored labels: each says only that the expert's number lay in an interval."""

from dataclasses import dataclass

import numpy as np

from ...integrate.layout import Layout
from ...integrate.parameters import Parameters
from .slips import Slips

MOST_NODES = 600


@dataclass(frozen=True)
class Intervals:
    """How labels are recorded, by expert and in standardised units.

    ``step`` is 0, and the bounds are infinite, for an expert whose labels are exact. ``mark`` is
    one of the rounded values, and ``nodes`` the grid on which z is integrated.
    """

    step: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    mark: float
    nodes: np.ndarray

    @property
    def applies(self) -> np.ndarray:
        """Which experts can give a label that is an interval."""
        return (self.step > 0) | np.isfinite(self.lower) | np.isfinite(self.upper)

    def ends(self, expert: np.ndarray, value: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the interval that each label stands for; both ends are equal for a point."""
        above, below, slack = value - self.lower[expert], self.upper[expert] - value, 1e-6
        # A label off the scale stays a point, so that it can be a slip.
        half = np.where(np.minimum(above, below) < -slack, 0, self.step[expert] / 2)
        return (
            np.where(np.abs(above) < slack, -np.inf, value - half),
            np.where(np.abs(below) < slack, np.inf, value + half),
        )

    def rounded(self, expert: np.ndarray, exact: np.ndarray) -> np.ndarray:
        step = self.step[expert]
        steps = np.round((exact - self.mark) / np.where(step > 0, step, 1))
        return np.where(step > 0, self.mark + steps * step, exact)

    def clipped(self, expert: np.ndarray, exact: np.ndarray) -> np.ndarray:
        return np.clip(exact, self.lower[expert], self.upper[expert])


def as_intervals(layout: Layout, expert: np.ndarray, intervals: Intervals, slips: Slips) -> Layout:
    """Mark the labels that are intervals, and list the distinct ones. ``expert`` is by label."""
    if not intervals.applies.any():
        return layout
    # Experts whom the fit never saw come last, and are exact.
    known = np.flatnonzero(expert < len(intervals.step))
    low, high = intervals.ends(expert[known], layout.value[known])
    wide = known[low < high]
    listed = np.column_stack([layout.row[known], low, high])[low < high]
    distinct, first, number = np.unique(listed, axis=0, return_index=True, return_inverse=True)
    chance = np.zeros(len(distinct))
    if slips.possible:  # a slip is rounded like any other label, but not clipped
        whose, value = expert[wide[first]], layout.value[wide[first]]
        half = intervals.step[whose] / 2
        chance = slips.cdf(whose, value + half) - slips.cdf(whose, value - half)
    kind = layout.kind.copy()
    kind[wide] = 1 + number
    return layout._replace(
        kind=kind,
        interval_row=distinct[:, 0].astype(np.int64),
        intervals=np.column_stack([distinct[:, 1:], chance]),
        grid=np.array(intervals.nodes),
    )


def grid(roughly: Parameters, layout: Layout, reach: float) -> np.ndarray:
    """Return nodes that span ``reach`` sds of z's prior and resolve its narrower posteriors."""
    means = roughly.intercept[layout.intercept] + layout.design @ roughly.coef
    margin = reach * np.sqrt(roughly.item_variance[0])
    return grid_between(means.min() - margin, means.max() + margin, roughly, layout)


def grid_between(low: float, high: float, roughly: Parameters, layout: Layout) -> np.ndarray:
    precision = (roughly.loading**2 / roughly.noise_variance)[layout.row]
    by_item = np.bincount(layout.case_of_label(), precision, layout.n_cases)
    # The trapezoid rule is exact to 1e-4 on a Normal whose sd is 0.7 steps.
    step = 0.8 / np.sqrt(np.quantile(by_item, 0.9) + 1 / roughly.item_variance[0])
    return np.linspace(low, high, min(int((high - low) / step) + 2, MOST_NODES))
