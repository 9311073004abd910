"""The arrays that the integrator's compiled steps share, and the names of their columns."""

import math
from typing import NamedTuple

import numpy as np

from ..compiling.jit import jit
from .layout import Layout
from .parameters import GROUP, LOADING, LOG_2PI, OFFSET, SLIP_RATE, VARIANCE

# Of `Work.rows`, after OFFSET and LOADING: 1/variance, and the logs of the Normal's constant
# times P(no slip), and of P(slip).
PRECISION, LOG_CLEAN, LOG_SLIP = 2, 3, 4
# Of `Work.sums`, after the slopes in OFFSET, LOADING and VARIANCE: the labels of each sort.
N_CLEAN, N_SLIPS = 3, 4
# Of `Work.labels`, with D the covariance of the noise, r the residuals and b the loadings:
# r, D⁻¹r, D⁻¹b and diag D⁻¹. Then three columns that each sort of label uses in its own way,
# and the chance of being a slip.
RESIDUAL, WEIGHTED, WEIGHT, DIAGONAL, EXTRA, SLIPPED = 0, 1, 2, 3, 4, 7
N_NODES = 7


class Work(NamedTuple):
    """One pass's inputs, sums and scratch space. Allocating inside it would be slow."""

    table: np.ndarray  # (7, rows)
    items: np.ndarray  # (3, intercepts)
    coef: np.ndarray
    rows: np.ndarray  # (rows, 5) side by side, since a crowd's labels visit them at random
    sums: np.ndarray  # (rows, 5)
    table_slopes: np.ndarray
    item_slopes: np.ndarray
    coef_slopes: np.ndarray
    labels: np.ndarray  # (patterns × labels of a case, 8)
    patterns: np.ndarray  # (patterns of a case, 10) each one's `Conditional`
    inverse: np.ndarray  # (patterns of a case, factors, factors + 2) [M⁻¹, ΛᵀD⁻¹r, ΛᵀD⁻¹b]
    odds: np.ndarray  # (labels of a case + 1, N_NODES)
    chance: np.ndarray  # (4, intervals, grid) see `tabulate_intervals`
    mass: np.ndarray  # (intervals, grid) the posterior mass of each interval's labels
    tilted: np.ndarray  # (patterns of a case, grid)


class Conditional(NamedTuple):
    """z given a case's labels and one pattern."""

    log_density: float  # of the labels, with the pattern's chance
    prior_mean: float
    shift: float  # from that to the posterior's mean
    variance: float
    precision: float  # what the labels alone know about z
    evidence: float  # precision × their own estimate of z − prior_mean
    mean_slope: float  # of log_density, in prior_mean
    variance_slope: float  # and in z's prior variance
    first_node: float  # the part of the grid that was used, if any
    end_node: float


@jit
def new_work(table: np.ndarray, items: np.ndarray, coef: np.ndarray, layout: Layout) -> Work:
    n_labels, n_patterns, n_factors = 0, 0, 0
    for case in range(len(layout.weight)):
        n_labels = max(n_labels, layout.label_start[case + 1] - layout.label_start[case])
        n_patterns = max(n_patterns, layout.pattern_start[case + 1] - layout.pattern_start[case])
        n_factors = max(n_factors, layout.n_factors[case])
    rows = np.zeros((table.shape[1], 5))
    for j in range(len(rows)):
        noise, rate = table[VARIANCE, j], table[SLIP_RATE, j]
        for slot in range(3):
            noise += table[GROUP + slot, j] ** 2
        rows[j, OFFSET], rows[j, LOADING] = table[OFFSET, j], table[LOADING, j]
        rows[j, PRECISION] = 1 / noise
        rows[j, LOG_CLEAN] = -0.5 * (LOG_2PI + math.log(noise / (1 - rate) ** 2))
        rows[j, LOG_SLIP] = math.log(rate) if rate > 0 else -math.inf
    n_intervals, n_grid = len(layout.interval_row), len(layout.grid)
    return Work(
        table,
        items,
        coef,
        rows,
        np.zeros(rows.shape),
        np.zeros(table.shape),
        np.zeros(items.shape),
        np.zeros(len(coef)),
        np.empty((n_patterns * n_labels, 8)),
        np.empty((n_patterns, 10)),
        np.empty((n_patterns, n_factors, n_factors + 2)),
        np.empty((n_labels + 1, N_NODES)),
        np.empty((4, n_intervals, n_grid)),
        np.zeros((n_intervals, n_grid)),
        np.empty((n_patterns, n_grid)),
    )


class Place(NamedTuple):
    """One pattern of one case, and where its numbers are kept. Unsigned indices need no check."""

    case: np.uint64
    first: np.uint64  # the case's first label
    size: np.uint64
    pattern: int
    number: np.uint64  # of the pattern, within the case
    top: np.uint64  # its first line of `Work.labels`
    row_shift: np.uint64  # to the hard half of the labels' table, if the pattern is HARD
    intercept: np.uint64
