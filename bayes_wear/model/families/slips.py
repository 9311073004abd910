"""Heavy tails: now and then a label is a slip, a number that has nothing to do with its item.

Given which labels slipped, the rest are Normal, so z still integrates out exactly. An item's
density is a sum over those guesses. Nearly all of its terms are negligible, and a beam search
finds the others once, before sampling.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from ..factor import FactorModel
from ..moments import LOG_2PI, condition
from ..rows import POINT, SLIP, Rows, join, starts

# A guess is kept if it is at least this likely beside the item's best, up to MOST_GUESSES.
LEAST_ODDS = 0.003
MOST_GUESSES = 8
# Whether a label this few standard deviations from the others slipped makes no difference.
LEAST_SURPRISE = 2.0


@dataclass(frozen=True)
class Slips:
    """The distribution of a slip: Cauchy about the labels' centre, in standardised units.

    ``width`` is its scale for each expert, or empty if no label slips. A label inside the
    ``safe`` range is never taken for one.
    """

    width: np.ndarray
    safe: np.ndarray

    @property
    def possible(self) -> bool:
        return len(self.width) > 0

    def log_density(self, expert: np.ndarray, value: np.ndarray) -> np.ndarray:
        # Experts whom the fit never saw get the typical width.
        width = np.append(self.width, np.median(self.width))[np.minimum(expert, len(self.width))]
        density = -np.log(np.pi * width) - np.log1p((value / width) ** 2)
        return np.where((value >= self.safe[0]) & (value <= self.safe[1]), -np.inf, density)


def slip_width(noise_sd: np.ndarray) -> np.ndarray:
    """Return a scale well beyond both the labels' spread and the expert's own noise."""
    return 2 + 6 * noise_sd


def with_slips(rows: Rows, slips: Slips, guess: FactorModel) -> tuple[Rows, np.ndarray]:
    """Give each item a row for every likely guess at which of its labels slipped.

    Returns the rows, with the cases in their first order, and each label's position in ``rows``.
    """
    if not slips.possible:
        return rows, np.arange(len(rows.value))
    level, item = rows, np.arange(rows.n_rows)
    best = np.full(rows.n_rows, -np.inf)
    levels, items, densities = [], [], []
    while level.n_rows:
        moments = condition(guess, level, by_label=True)
        np.maximum.at(best, item, moments.log_density)
        levels.append(level)
        items.append(item)
        densities.append(moments.log_density)

        # Marking one more label multiplies a guess's density by that label's odds of slipping.
        at = np.flatnonzero(moments.score**2 > LEAST_SURPRISE**2 * moments.information)
        at = at[(level.kind[at] == POINT) & (guess.slip_rate[level.expert[at]] > 0)]
        as_slip = slips.log_density(level.expert[at], level.value[at])
        information = np.maximum(moments.information[at], 1e-300)
        as_label = 0.5 * (np.log(information) - LOG_2PI - moments.score[at] ** 2 / information)
        parent = np.searchsorted(level.row_start, at, "right") - 1
        density = moments.log_density[parent] + as_slip - as_label
        density += logit(guess.slip_rate[level.expert[at]])
        np.maximum.at(best, item[parent], density)
        # Two orders of marking reach each guess, so let more through before dropping twins.
        keep = _likeliest(item[parent], density, best, 2 * MOST_GUESSES)
        level, item = _mark(level, parent[keep], at[keep], as_slip[keep]), item[parent[keep]]
        distinct = _distinct(level, item)
        level, item = level.take(distinct), item[distinct]

    item = np.concatenate(items)
    keep = _likeliest(item, np.concatenate(densities), best, MOST_GUESSES)
    guesses = (
        join(levels)
        .take(keep)
        ._replace(
            case_start=starts(np.bincount(item[keep], minlength=rows.n_rows)),
            case_weight=rows.case_weight,
        )
    )
    return guesses, rows.labels_of(item[keep])


def _likeliest(item: np.ndarray, density: np.ndarray, best: np.ndarray, most: int) -> np.ndarray:
    """Return the positions of each item's likeliest guesses, sorted by item."""
    likely = np.flatnonzero(density >= best[item] + np.log(LEAST_ODDS))
    likely = likely[np.lexsort((-density[likely], item[likely]))]
    place = np.arange(len(likely)) - np.searchsorted(item[likely], item[likely])
    return likely[place < most]


def _mark(rows: Rows, parent: np.ndarray, label: np.ndarray, log_density: np.ndarray) -> Rows:
    children = rows.take(parent)
    at = children.row_start[:-1] + label - rows.row_start[parent]
    children.kind[at], children.value[at] = SLIP, log_density
    return children


def _distinct(rows: Rows, item: np.ndarray) -> np.ndarray:
    """Return one row for each set of slips. Every row has the same number of them."""
    if not rows.n_rows:
        return item
    slipped = np.flatnonzero(rows.kind == SLIP).reshape(rows.n_rows, -1)
    keys = np.column_stack([item, slipped - rows.row_start[:-1, None]])
    return np.unique(keys, axis=0, return_index=True)[1]
