"""One compiled pass over the cases: the log density, its gradient and z's posterior."""

import math

import numpy as np

from ..compiling.jit import inlined, jit, jit_without_allocation
from .gaussian import add_slopes, condition_on_points, score_and_information
from .interval_quadrature import (
    add_interval_slopes,
    add_mass,
    chance_slipped,
    condition_on_intervals,
    tabulate_intervals,
)
from .layout import AT_NODES, HARD, POINT, Layout
from .parameters import GROUP, ITEM_VARIANCE, SLIP_RATE, VARIANCE
from .shared_noise import add_shared_slopes
from .slip_quadrature import sum_slips_at_nodes
from .workspace import N_CLEAN, N_SLIPS, SLIPPED, WEIGHT, Conditional, Place, Work, new_work

_ONE = np.uint64(1)


@jit
def integrate(
    table: np.ndarray,
    items: np.ndarray,
    coef: np.ndarray,
    layout: Layout,
    n_plain: int,
    by_pattern: np.ndarray,
    by_label: np.ndarray,
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """Return the total log density, and its slopes in the first three arguments.

    The first ``n_plain`` cases hold only independent Normal labels. If ``by_pattern`` is not empty,
    it and ``by_label`` are filled as `Moments` describes, and the slopes are left at 0.
    """
    w = new_work(table, items, coef, layout)
    total = _plain_cases(w, layout, n_plain) + _other_cases(
        w, layout, n_plain, by_pattern, by_label
    )
    for j in range(table.shape[1]):
        for field in range(3):
            w.table_slopes[field, j] = w.sums[j, field]
            w.table_slopes[GROUP + field, j] += 2 * table[GROUP + field, j] * w.sums[j, VARIANCE]
        rate, slips = table[SLIP_RATE, j], w.sums[j, N_SLIPS]
        by_slips = slips / rate if rate > 0 else 0.0
        w.table_slopes[SLIP_RATE, j] = by_slips - w.sums[j, N_CLEAN] / (1 - rate)
    return total, w.table_slopes, w.item_slopes, w.coef_slopes


@inlined
def _place(w: Work, layout: Layout, case: int, number: int, pattern: int) -> Place:
    index, is_hard = np.uint64(case), pattern == HARD
    first = np.uint64(layout.label_start[index])
    size = np.uint64(layout.label_start[index + _ONE]) - first
    row_shift = np.uint64(is_hard * (len(w.rows) // 2))
    intercept = np.uint64(layout.intercept[index] + is_hard * (w.items.shape[1] // 2))
    top = np.uint64(number) * size
    return Place(index, first, size, pattern, np.uint64(number), top, row_shift, intercept)


@jit_without_allocation
def _plain_cases(w: Work, layout: Layout, n_plain: int) -> float:
    total, shrinks = 0.0, 1.0
    for case in range(n_plain):
        at = _place(w, layout, case, 0, 0)
        z = condition_on_points(w, layout, at, True)
        add_slopes(w, layout, at, z, 1.0, True)
        total += z.log_density
        shrink = 1 / (1 + w.items[ITEM_VARIANCE, at.intercept] * z.precision)
        if layout.times[at.case] == 1 and shrinks > 1e-100:
            shrinks *= shrink  # one logarithm serves many cases
        elif layout.times[at.case]:
            total += 0.5 * (layout.times[at.case] * math.log(shrink) + math.log(shrinks))
            shrinks = 1.0
    return total + 0.5 * math.log(shrinks)


@jit_without_allocation
def _other_cases(
    w: Work, layout: Layout, n_plain: int, by_pattern: np.ndarray, by_label: np.ndarray
) -> float:
    tabulate_intervals(w, layout)
    total = 0.0
    for case in range(n_plain, len(layout.weight)):
        first = layout.pattern_start[case]
        n_patterns = layout.pattern_start[case + 1] - first
        density = _condition_on_each(w, layout, case, first, n_patterns)
        total += layout.weight[case] * density
        for number in range(n_patterns):
            at, z = (
                _place(w, layout, case, number, layout.pattern[first + number]),
                _kept(w, number),
            )
            share = math.exp(z.log_density - density) if n_patterns > 1 else 1.0
            if by_pattern.shape[1]:
                _report(w, layout, at, z, share, by_pattern[:, first + number], by_label)
            elif share > 1e-12:
                share *= layout.weight[case]
                add_slopes(w, layout, at, z, share, False)
                if z.end_node:
                    add_mass(w, layout, at, z, share)
                if layout.n_factors[case]:
                    add_shared_slopes(w, layout, at, z, share)
    add_interval_slopes(w, layout)
    return total


@inlined
def _condition_on_each(w: Work, layout: Layout, case: int, first: int, n_patterns: int) -> float:
    """Keep each pattern's `Conditional`, and return the case's log density."""
    lowest, highest = POINT, POINT
    for label in range(layout.label_start[case], layout.label_start[case + 1]):
        lowest, highest = min(lowest, layout.kind[label]), max(highest, layout.kind[label])
    largest = -math.inf
    for number in range(n_patterns):
        at = _place(w, layout, case, number, layout.pattern[first + number])
        z = condition_on_points(w, layout, at, False)
        if highest > POINT:
            z = condition_on_intervals(w, layout, at, z)
        elif lowest == AT_NODES and at.pattern != HARD:
            z = sum_slips_at_nodes(w, layout, at, z)
        for k in range(len(z)):
            w.patterns[number, k] = z[k]
        largest = max(largest, z.log_density)
    if n_patterns == 1:
        return w.patterns[0, 0]
    heights = 0.0
    for number in range(n_patterns):
        heights += math.exp(w.patterns[number, 0] - largest)
    return largest + math.log(heights)


@inlined
def _kept(w: Work, number: int) -> Conditional:
    z = w.patterns[number]
    return Conditional(z[0], z[1], z[2], z[3], z[4], z[5], z[6], z[7], z[8], z[9])


@inlined
def _report(
    w: Work,
    layout: Layout,
    at: Place,
    z: Conditional,
    share: float,
    out: np.ndarray,
    by_label: np.ndarray,
) -> None:
    out[0], out[1], out[2], out[3] = z.log_density, share, z.prior_mean + z.shift, z.variance
    out[4], out[5] = z.precision, z.evidence + z.precision * z.prior_mean
    for k in range(at.size if by_label.shape[1] else np.uint64(0)):
        label, line = at.first + k, at.top + k
        score, information = score_and_information(w, line, z)
        slipped = w.labels[line, SLIPPED]
        if layout.kind[label] > POINT:
            slipped = chance_slipped(w, layout.kind[label] - 1, at, z)
        by_label[0, label] += share * score
        by_label[1, label] += share * information
        by_label[2, label] += share * w.labels[line, WEIGHT]
        by_label[3, label] += share * slipped
