"""Read from the labels' values how they were recorded: on what grid, and within what bounds."""

from dataclasses import dataclass

import numpy as np

from ..integrate.labels import Labels

LEAST_PILE_SHARE = 0.05
LEAST_PILE = 10
MOST_LEVELS = 12


@dataclass(frozen=True)
class Resolution:
    """Facts about a set of labels, in their own units."""

    n_levels: int
    step: float  # of the grid that holds nearly all of them, or 0
    lower: float  # a value that is the least and is piled up, or -inf
    upper: float
    safe: np.ndarray  # on a coarse or piled scale, the range of its ordinary labels; else empty


def resolution_of(values: np.ndarray) -> Resolution:
    """Describe labels that are all in the same units."""
    levels, counts = np.unique(values, return_counts=True)
    common = levels[counts >= 0.01 * len(values)]
    coarse = len(values) >= 3 * len(levels) and len(levels) <= MOST_LEVELS
    safe = np.array([np.inf, -np.inf])
    # Disagreement on such a scale is not Normal, but neither is it a slip.
    if len(common) and (coarse or counts.max() > 0.25 * len(values) > LEAST_PILE):
        low, high = min(common[0], np.quantile(values, 0.01)), np.quantile(values, 0.99)
        if len(common) > 1:  # one pile says nothing of the scale's width
            low, high = max(low, 2 * common[0] - common[-1]), min(high, 2 * common[-1] - common[0])
        high = max(high, common[-1])
        safe = np.array([2 * low - high, 2 * high - low])
    return Resolution(
        len(levels),
        _step(levels, counts),
        levels[0] if _piled(levels, counts) else -np.inf,
        levels[-1] if _piled(-levels[::-1], counts[::-1]) else np.inf,
        safe,
    )


def tie_resolution(labels: Labels) -> float:
    """Return the typical gap between an item's differing labels, if most experts often tie.

    Such ties come from a common source or a habit, not from precision, so they are no
    evidence of noise below that gap. Returns 0 if ties are rare.
    """
    if len(labels.value) < 2:
        return 0.0
    order = np.lexsort((labels.value, labels.item))
    neighbours = np.diff(labels.item[order]) == 0
    gap = np.diff(labels.value[order])
    tied = neighbours & (gap == 0)
    count = np.bincount(labels.expert)
    ties = np.bincount(labels.expert[order], np.r_[tied, False] | np.r_[False, tied])
    often = ties > 0.3 * count
    if often.sum() < 4 or count[often].sum() < count.sum() / 2 or not np.any(neighbours & ~tied):
        return 0.0
    return float(np.median(gap[neighbours & ~tied]))


def _step(levels: np.ndarray, counts: np.ndarray) -> float:
    if len(levels) < 2 or counts.sum() < 3 * len(levels):
        return 0.0
    step = float(np.quantile(np.diff(levels), 0.25, method="lower"))
    steps = (levels - levels[counts.argmax()]) / step
    on_grid = np.abs(steps - np.round(steps)) < 0.01
    return step if counts[on_grid].sum() >= 0.99 * counts.sum() else 0.0


def _piled(levels: np.ndarray, counts: np.ndarray) -> bool:
    """Is the first level far commoner than each of the next few, and close to them?"""
    if len(counts) < 3 or counts[0] < max(LEAST_PILE, LEAST_PILE_SHARE * counts.sum()):
        return False
    # A pile far from every other label is a code for "missing", not a bound.
    others = np.repeat(levels[1:], counts[1:])
    reach = max(np.ptp(np.quantile(others, [0.25, 0.75])) / 2, 1.01 * np.diff(levels[1:]).min())
    if others[min(max(2, counts[0] // 20), len(others) // 10)] - levels[0] > reach:
        return False
    beside = counts[1 : max(2, len(counts) // 4)].max()
    return bool(counts[0] > 2 * beside + 3 * np.sqrt(beside))
