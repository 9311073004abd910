"""Integrate over z on an even grid, for labels that are known only to lie in an interval."""

import math

import numpy as np

from ..compiling.jit import inlined
from .gaussian import tilted
from .layout import POINT, Layout
from .parameters import ITEM_VARIANCE, LOADING, LOG_2PI, OFFSET, SLIP_RATE, VARIANCE
from .workspace import N_CLEAN, N_SLIPS, PRECISION, Conditional, Place, Work

# No interval is less likely than this, so that one wild label cannot zero an item's density.
LEAST_PROBABILITY = 1e-9
# Of `Work.chance`: P(label in interval | z), its log's slopes in the label's mean and variance,
# and the chance that such a label is a slip.
_INSIDE, _BY_MEAN, _BY_VARIANCE, _SLIPPED = range(4)


@inlined
def tabulate_intervals(w: Work, layout: Layout) -> None:
    for interval in range(len(layout.interval_row)):
        j = layout.interval_row[interval]
        inverse_sd, rate = math.sqrt(w.rows[j, PRECISION]), w.table[SLIP_RATE, j]
        slipped = rate * layout.intervals[interval, 2]
        for node in range(len(layout.grid)):
            mean = w.rows[j, OFFSET] + w.rows[j, LOADING] * layout.grid[node]
            inside, by_mean, by_variance = 0.0, 0.0, 0.0
            for side in range(2):
                sign, t = 2 * side - 1, (layout.intervals[interval, side] - mean) * inverse_sd
                if t > 7.5:
                    inside += sign
                elif t > -7.5:
                    inside += sign * 0.5 * math.erfc(-t * math.sqrt(0.5))
                    height = sign * math.exp(-0.5 * (t * t + LOG_2PI))
                    by_mean -= height * inverse_sd
                    by_variance -= 0.5 * height * t * w.rows[j, PRECISION]
            inside = (1 - rate) * (inside + LEAST_PROBABILITY) + slipped
            w.chance[_INSIDE, interval, node] = inside
            w.chance[_BY_MEAN, interval, node] = (1 - rate) * by_mean / inside
            w.chance[_BY_VARIANCE, interval, node] = (1 - rate) * by_variance / inside
            w.chance[_SLIPPED, interval, node] = slipped / inside


@inlined
def condition_on_intervals(w: Work, layout: Layout, at: Place, z: Conditional) -> Conditional:
    """Multiply ``z`` by the chances of the case's intervals, and leave the result in `Work.tilted`.

    Each moment is taken relative to the same sum without the intervals, so that the grid's error
    cancels where z is already well known.
    """
    grid = layout.grid
    step = grid[1] - grid[0]
    resolved = max(z.variance, step**2 / 16)
    centre = min(max(z.prior_mean + z.shift, grid[0]), grid[-1])
    if not math.isfinite(z.shift + z.prior_mean + z.variance):
        return z
    reach = min(7 * math.sqrt(resolved), grid[-1] - grid[0])
    low = max(int((centre - reach - grid[0]) / step), 0)
    high = min(int((centre + reach - grid[0]) / step) + 2, len(grid))
    window = w.tilted[at.number, low:high]

    # On an even grid, each Normal height follows from the last by two products.
    gap = grid[low] - centre
    height = math.exp(-0.5 * gap**2 / resolved)
    ratio, bend = math.exp(-(gap + step / 2) * step / resolved), math.exp(-(step**2) / resolved)
    for node in range(len(window)):
        window[node] = height
        height, ratio = height * ratio, ratio * bend
    _, plain_first, plain_second = _normalise(window, gap, step)

    log_ratio, pending = 0.0, 0
    for label in range(at.first, at.first + at.size):
        if layout.kind[label] > POINT:
            chances = w.chance[_INSIDE, layout.kind[label] - 1, low:high]
            for node in range(len(window)):
                window[node] *= chances[node]
            pending += 1
            if pending == 24:  # before the product can underflow
                log_ratio, pending = log_ratio + math.log(_normalise(window, gap, step)[0]), 0
    total, first, second = _normalise(window, gap, step)
    moved = first - plain_first
    variance = max(z.variance + second - plain_second - moved**2, 1e-6 * z.variance)
    z = tilted(
        z, w.items[ITEM_VARIANCE, at.intercept], log_ratio + math.log(total), moved, variance
    )
    return Conditional(z[0], z[1], z[2], z[3], z[4], z[5], z[6], z[7], float(low), float(high))


@inlined
def _normalise(window: np.ndarray, first_gap: float, step: float) -> tuple[float, float, float]:
    """Scale to sum 1; return the former sum and the first two moments of the nodes' gaps."""
    total, first, second = 0.0, 0.0, 0.0
    for node in range(len(window)):
        gap = first_gap + node * step
        total += window[node]
        first += window[node] * gap
        second += window[node] * gap * gap
    for node in range(len(window)):
        window[node] /= total
    return total, first / total, second / total


@inlined
def add_mass(w: Work, layout: Layout, at: Place, z: Conditional, share: float) -> None:
    """Add the pattern's posterior of z to each of its intervals."""
    low, high = int(z.first_node), int(z.end_node)
    window = w.tilted[at.number, low:high]
    for label in range(at.first, at.first + at.size):
        if layout.kind[label] > POINT:
            into = w.mass[layout.kind[label] - 1, low:high]
            for node in range(len(window)):
                into[node] += share * window[node]


@inlined
def chance_slipped(w: Work, interval: int, at: Place, z: Conditional) -> float:
    chance = 0.0
    for node in range(int(z.first_node), int(z.end_node)):
        chance += w.tilted[at.number, node] * w.chance[_SLIPPED, interval, node]
    return chance


@inlined
def add_interval_slopes(w: Work, layout: Layout) -> None:
    """Turn the mass at each interval and node into slopes."""
    for interval in range(len(layout.interval_row)):
        j = layout.interval_row[interval]
        for node in range(len(layout.grid)):
            mass, slipped = w.mass[interval, node], w.chance[_SLIPPED, interval, node]
            w.sums[j, OFFSET] += mass * w.chance[_BY_MEAN, interval, node]
            w.sums[j, LOADING] += mass * w.chance[_BY_MEAN, interval, node] * layout.grid[node]
            w.sums[j, VARIANCE] += mass * w.chance[_BY_VARIANCE, interval, node]
            w.sums[j, N_CLEAN] += mass * (1 - slipped)
            w.sums[j, N_SLIPS] += mass * slipped
