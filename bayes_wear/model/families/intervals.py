"""Rounded and censored labels: each says only that the expert's number lay in an interval."""

from dataclasses import dataclass

import numpy as np

from ..factor import FactorModel
from ..rows import Rows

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

    def record(self, expert: np.ndarray, exact: np.ndarray) -> np.ndarray:
        """Round and clip exact numbers."""
        step = self.step[expert]
        steps = np.round((exact - self.mark) / np.where(step > 0, step, 1))
        rounded = np.where(step > 0, self.mark + steps * step, exact)
        return np.clip(rounded, self.lower[expert], self.upper[expert])


def as_intervals(rows: Rows, intervals: Intervals) -> Rows:
    """Mark the labels that are intervals, and list the distinct ones."""
    if not intervals.applies.any():
        return rows
    # Experts whom the fit never saw come last, and are exact.
    known = np.flatnonzero(rows.expert < len(intervals.step))
    low, high = intervals.ends(rows.expert[known], rows.value[known])
    wide = low < high
    listed = np.column_stack([rows.expert[known], low, high])[wide]
    distinct, number = np.unique(listed, axis=0, return_inverse=True)
    kind = rows.kind.copy()
    kind[known[wide]] = number
    return rows._replace(
        kind=kind,
        interval_expert=distinct[:, 0].astype(np.int64),
        interval_ends=np.ascontiguousarray(distinct[:, 1:]),
        nodes=np.array(intervals.nodes),
    )


def grid(guess: FactorModel, rows: Rows, reach: float) -> np.ndarray:
    """Return nodes that span ``reach`` sds of z's prior and resolve its narrower posteriors."""
    precision = (guess.loading**2 / guess.noise_variance)[rows.expert]
    by_row = np.bincount(rows.row_of_label(), precision, rows.n_rows)
    item_sd = np.sqrt(guess.item_variance[0])
    # The trapezoid rule is exact to 1e-4 on a Normal whose sd is 0.7 steps.
    step = 0.8 / np.sqrt(np.quantile(by_row, 0.9) + item_sd**-2)
    means = guess.intercept[rows.component] + rows.design @ guess.coef
    low, high = means.min() - reach * item_sd, means.max() + reach * item_sd
    return np.linspace(low, high, min(int((high - low) / step) + 2, MOST_NODES))
