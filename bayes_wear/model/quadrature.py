"""The part of the likelihood's loop for labels that are intervals: z on an even grid."""

import math

import numpy as np

from .factor import LOG_2PI
from .jit import jit

# No interval is less likely than this, so that one wild label cannot zero an item's density.
LEAST_PROBABILITY = 1e-9


@jit
def interval_chances(
    own: np.ndarray, expert: np.ndarray, ends: np.ndarray, nodes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Tabulate P(label in interval | z), and its log's slopes for the label's mean and variance."""
    chance = np.empty((len(expert), len(nodes)))
    slopes = np.empty((2, len(expert), len(nodes)))
    for interval in range(len(expert)):
        j = expert[interval]
        inverse_sd = math.sqrt(own[j, 2])
        for node in range(len(nodes)):
            mean = own[j, 0] + own[j, 1] * nodes[node]
            inside, by_mean, by_variance = LEAST_PROBABILITY, 0.0, 0.0
            for side in range(2):
                sign, t = 2 * side - 1, (ends[interval, side] - mean) * inverse_sd
                if t > 7.5:
                    inside += sign
                elif t > -7.5:
                    inside += sign * 0.5 * math.erfc(-t * math.sqrt(0.5))
                    height = sign * math.exp(-0.5 * (t * t + LOG_2PI))
                    by_mean -= height * inverse_sd
                    by_variance -= 0.5 * height * t * own[j, 2]
            chance[interval, node] = inside
            slopes[0, interval, node] = by_mean / inside
            slopes[1, interval, node] = by_variance / inside
    return chance, slopes


@jit
def tilt(
    mean: float,
    variance: float,
    chance: np.ndarray,
    nodes: np.ndarray,
    kind: np.ndarray,
    begin: int,
    size: int,
    tilted: np.ndarray,
) -> tuple[int, int, float, float, float]:
    """Multiply Normal(mean, variance) by the chances of a row's intervals, on the grid.

    Returns the nodes used, the log of the product's integral, how far the mean moved and the new
    variance, and leaves the posterior in ``tilted``. Each moment is taken relative to the same
    sum without the intervals, so that the grid's error cancels where z is already well known.
    """
    step = nodes[1] - nodes[0]
    resolved = max(variance, step**2 / 16)
    centre = min(max(mean, nodes[0]), nodes[-1])
    if not math.isfinite(centre + resolved):
        return 0, 0, math.nan, math.nan, math.nan
    reach = min(7 * math.sqrt(resolved), nodes[-1] - nodes[0])
    low = max(int((centre - reach - nodes[0]) / step), 0)
    high = min(int((centre + reach - nodes[0]) / step) + 2, len(nodes))
    window = tilted[low:high]

    # On an even grid, each Normal height follows from the last by two products.
    gap = nodes[low] - centre
    height = math.exp(-0.5 * gap**2 / resolved)
    ratio, bend = math.exp(-(gap + step / 2) * step / resolved), math.exp(-(step**2) / resolved)
    for node in range(len(window)):
        window[node] = height
        height, ratio = height * ratio, ratio * bend
    _, plain_first, plain_second = _normalise(window, gap, step)

    log_chance, pending = 0.0, 0
    for k in range(size):
        if kind[begin + k] >= 0:
            chances = chance[kind[begin + k], low:high]
            for node in range(len(window)):
                window[node] *= chances[node]
            pending += 1
            if pending == 24:  # before the product can underflow
                log_chance, pending = log_chance + math.log(_normalise(window, gap, step)[0]), 0
    total, first, second = _normalise(window, gap, step)
    moved = first - plain_first
    tilted_variance = max(variance + second - plain_second - moved**2, 1e-6 * variance)
    return low, high, log_chance + math.log(total), moved, tilted_variance


@jit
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


@jit
def add_mass(
    mass: np.ndarray,
    tilted: np.ndarray,
    weight: float,
    low: int,
    high: int,
    kind: np.ndarray,
    begin: int,
    size: int,
) -> None:
    window = tilted[low:high]
    for k in range(size):
        if kind[begin + k] >= 0:
            into = mass[kind[begin + k], low:high]
            for node in range(len(window)):
                into[node] += weight * window[node]
