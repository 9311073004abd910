"""Which patterns of slips an item's density sums over.

An item with up to six labels that can slip gets every pattern, so its density is exact. In a
larger one, a label that says little about z is summed at nodes. Of the others, the six most
doubtful get every pattern, and any more are taken for what they likeliest are.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from .labels import ranges, starts
from .layout import AT_NODES, HARD, POINT, Layout
from .moments import condition
from .parameters import LOG_2PI, Parameters

MOST_BITS = 6
# The flag of a label that is a slip in all of its item's patterns.
_LIKELY_SLIP = 1 << MOST_BITS
# With a larger share of what is known of z, a label's slip would move z beyond the nodes.
_MOST_SHARE_AT_NODES = 0.2


def with_patterns(layout: Layout, roughly: Parameters) -> Layout:
    """Return the cases with all their patterns. ``roughly`` matters only for the larger items."""
    case, n = layout.case_of_label(), layout.n_cases
    can_slip = (
        (layout.kind == POINT) & (layout.as_slip > -np.inf) & (roughly.slip_rate[layout.row] > 0)
    )
    kind, flag, gets_bit = layout.kind.copy(), np.zeros(len(case), np.uint8), can_slip.copy()
    large = np.flatnonzero(np.bincount(case, can_slip, n) > MOST_BITS)
    if len(large):
        theirs = ranges(layout.label_start[large], np.diff(layout.label_start)[large])
        found = _divide(layout.take(large), can_slip[theirs], roughly)
        kind[theirs], flag[theirs], gets_bit[theirs] = found
    n_bits = np.bincount(case, gets_bit, n).astype(np.int64)
    flag[gets_bit] = 1 << ranges(0 * n_bits, n_bits)

    has_hard = bool(roughly.hard_rate[0] > 0)
    n_patterns = (1 << n_bits) + has_hard
    always = _LIKELY_SLIP * (np.bincount(case, flag == _LIKELY_SLIP, n) > 0)
    pattern = ranges(always, n_patterns).astype(np.uint8)
    if has_hard:
        pattern[np.cumsum(n_patterns) - 1] = HARD
    return layout._replace(pattern_start=starts(n_patterns), pattern=pattern, kind=kind, flag=flag)


def _divide(
    layout: Layout, can_slip: np.ndarray, roughly: Parameters
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each label's kind and flag, and whether it is one of those that get a bit."""
    case = layout.case_of_label()
    chance, share = _rough_chances(layout, can_slip, roughly)
    is_alone = layout.factor.max(axis=1) < 0 if len(layout.factor) else True
    # The grid of an item with intervals takes the place of the nodes.
    is_exact = np.bincount(case, layout.kind)[case] == 0
    at_nodes = can_slip & is_alone & is_exact & (share < _MOST_SHARE_AT_NODES)
    doubt = np.where(can_slip & ~at_nodes, np.minimum(chance, 1 - chance) + (share > 0.5), -1)
    order = np.lexsort((-doubt, case))
    gets_bit = np.zeros(len(case), bool)
    gets_bit[order] = (np.arange(len(case)) - layout.label_start[case] < MOST_BITS) & (
        doubt[order] >= 0
    )
    return np.where(at_nodes, AT_NODES, layout.kind), _LIKELY_SLIP * (chance > 0.5), gets_bit


def _rough_chances(
    layout: Layout, can_slip: np.ndarray, roughly: Parameters
) -> tuple[np.ndarray, np.ndarray]:
    """Return each label's chance of being a slip, and its share of z's precision.

    They come from a few steps of EM, from each item's median, with the labels as independent.
    """
    case, row = layout.case_of_label(), layout.row
    loading, noise = roughly.loading[row], roughly.noise_variance[row]
    centred, own = layout.value - roughly.offset[row], loading**2 / noise
    prior = 1 / (roughly.item_variance * roughly.hard_widening**2)
    prior_mean = roughly.intercept[layout.intercept] + layout.design @ roughly.coef
    with np.errstate(divide="ignore", invalid="ignore"):
        z = pd.Series(centred / loading).groupby(case).median().fillna(0).to_numpy()
        log_odds = np.where(can_slip, logit(roughly.slip_rate[row]) + layout.as_slip, -np.inf)
    doubt = pd.Series(1 / (own + prior)).groupby(case).median().to_numpy()
    for _ in range(4):
        variance = noise + loading**2 * doubt[case]
        distance = (centred - loading * z[case]) ** 2 / variance
        chance = expit(log_odds + 0.5 * (distance + LOG_2PI + np.log(variance)))
        doubt = 1 / (np.bincount(case, (1 - chance) * own) + prior)
        z = doubt * (
            np.bincount(case, (1 - chance) * loading * centred / noise) + prior * prior_mean
        )
    return chance, own / (1 / doubt[case] + chance * own)


def pruned(layout: Layout, draws: list[Parameters], least: float) -> Layout:
    """Leave out each pattern, and each sum at nodes, that is this unlikely in every draw."""
    share, doubt = np.zeros(len(layout.pattern)), np.zeros(len(layout.value))
    for parameters in draws:
        moments = condition(parameters, layout, by_label=True)
        share = np.fmax(share, moments.share)
        doubt = np.fmax(doubt, np.abs(moments.slipped - (layout.flag == _LIKELY_SLIP)))
    case = layout.case_of_pattern()
    kept = share >= np.minimum(least, np.maximum.reduceat(share, layout.pattern_start[:-1]))[case]
    return layout._replace(
        pattern_start=starts(np.bincount(case[kept], minlength=layout.n_cases)),
        pattern=layout.pattern[kept],
        kind=np.where((layout.kind == AT_NODES) & (doubt < least), np.int32(POINT), layout.kind),
    )
