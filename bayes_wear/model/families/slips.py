"""Heavy tails: a label may be a slip, unrelated to its item, and an item may be hard for everyone.

Given which labels slipped, or that the item is hard, the rest is Normal, so z still integrates out
exactly. An item's density is a sum over those guesses. Nearly all of its terms are negligible, and
a beam search finds the others once, before sampling.
"""

from dataclasses import dataclass

import numpy as np
from pandas.util import hash_array
from scipy.special import logit

from ..factor import LOG_2PI, FactorModel
from ..moments import Moments, condition
from ..rows import POINT, SLIP, Rows, join, ranges, starts

# A guess is kept if it is at least this likely beside the item's best, up to MOST_GUESSES.
LEAST_ODDS = 0.005
MOST_GUESSES = 8
MOST_SIDES = 20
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

    def is_safe(self, value: np.ndarray) -> np.ndarray:
        return (value >= self.safe[0]) & (value <= self.safe[1])

    def log_density(self, expert: np.ndarray, value: np.ndarray) -> np.ndarray:
        # Experts whom the fit never saw get the typical width.
        width = np.append(self.width, np.median(self.width))[np.minimum(expert, len(self.width))]
        density = -np.log(np.pi * width) - np.log1p((value / width) ** 2)
        return np.where(self.is_safe(value), -np.inf, density)


def slip_width(noise_sd: np.ndarray) -> np.ndarray:
    """Return a scale that covers the spread of the labels, and far more than the noise."""
    return 1 + 6 * noise_sd


def with_slips(rows: Rows, slips: Slips, guess: FactorModel) -> tuple[Rows, np.ndarray]:
    """Give each item a row for every likely guess, its likeliest first.

    Returns the rows, with the cases in their first order, and each label's position in ``rows``.
    """
    if not slips.possible:
        return rows, np.arange(len(rows.value))
    search = _Search(rows, slips, guess)
    level = search.keep(rows, np.arange(rows.n_rows))
    children, item = search.one_more_slip(*level)
    doubtful = np.unique(item)
    search.keep(*_hard_rows(rows, doubtful))
    # One slip at a time never reaches the minority side of a split item, so start there too.
    sides, of_item = search.taking_sides(doubtful)
    level = search.keep(*search.unseen(join([children, sides]), np.r_[item, of_item]))
    while level[0].n_rows:
        level = search.keep(*search.unseen(*search.one_more_slip(*level)))
    return search.result()


def _hard_rows(rows: Rows, items: np.ndarray) -> tuple[Rows, np.ndarray]:
    exact = np.bincount(rows.row_of_label(), rows.kind != POINT, rows.n_rows) == 0
    items = items[exact[items] & (np.diff(rows.row_start)[items] > 1)]
    taken = rows.take(items)
    return taken._replace(hard=taken.hard + 1, n_factors=0 * taken.n_factors), items


class _Search:
    """The guesses tried so far, each a row with its item and its log density."""

    def __init__(self, rows: Rows, slips: Slips, model: FactorModel) -> None:
        self.rows, self.slips, self.model = rows, slips, model
        self.best = np.full(rows.n_rows, -np.inf)
        self.tried: list[tuple[Rows, np.ndarray, np.ndarray]] = []
        self.seen = np.empty(0, np.uint64)

    def keep(self, rows: Rows, item: np.ndarray) -> tuple[Rows, np.ndarray, Moments]:
        moments = condition(self.model, rows, by_label=True)
        np.maximum.at(self.best, item, moments.log_density)
        self.tried.append((rows, item, moments.log_density))
        return rows, item, moments

    def one_more_slip(
        self, rows: Rows, item: np.ndarray, moments: Moments
    ) -> tuple[Rows, np.ndarray]:
        """Marking a label multiplies a guess's density by that label's odds of being a slip."""
        at = np.flatnonzero(moments.score**2 > LEAST_SURPRISE**2 * moments.information)
        at = at[self._can_slip(rows, at)]
        parent = np.searchsorted(rows.row_start, at, "right") - 1
        # Several labels that are all far out show an unusual item, not several slips.
        size = rows.row_start[parent + 1] - rows.row_start[parent]
        slipped = np.searchsorted(rows.row_start, np.flatnonzero(rows.kind == SLIP), "right") - 1
        spare = (size == 1) | (np.bincount(slipped, minlength=rows.n_rows)[parent] < size - 1)
        at, parent = at[spare], parent[spare]
        information = np.maximum(moments.information[at], 1e-300)
        as_label = 0.5 * (np.log(information) - LOG_2PI - moments.score[at] ** 2 / information)
        as_slip = self.slips.log_density(rows.expert[at], rows.value[at])
        density = moments.log_density[parent] + as_slip - as_label
        density += logit(self.model.slip_rate[rows.expert[at]])
        np.maximum.at(self.best, item[parent], density)
        chosen = self._likeliest(item[parent], density)
        parent, children = parent[chosen], rows.take(parent[chosen])
        self._mark(children, children.row_start[:-1] + at[chosen] - rows.row_start[parent])
        return children, item[parent]

    def taking_sides(self, items: np.ndarray) -> tuple[Rows, np.ndarray]:
        """For each label of these items, guess that it is right and those far from it slipped."""
        rows, model = self.rows, self.model
        sizes = np.minimum(np.diff(rows.row_start)[items], MOST_SIDES)
        item, leader = np.repeat(items, sizes), ranges(0 * sizes, sizes)
        sides = rows.take(item)
        loading, noise = model.loading[sides.expert], model.noise_variance[sides.expert]
        centred = sides.value - model.offset[sides.expert]
        lead = (sides.row_start[:-1] + leader)[sides.row_of_label()]
        gap = centred * loading[lead] - centred[lead] * loading
        far = np.flatnonzero(gap**2 > 9 * (noise * loading[lead] ** 2 + noise[lead] * loading**2))
        self._mark(sides, far[self._can_slip(sides, far)])
        return sides, item

    def unseen(self, rows: Rows, item: np.ndarray) -> tuple[Rows, np.ndarray]:
        """Keep one row for each new, non-empty set of slips."""
        slipped = rows.kind == SLIP
        row, key = rows.row_of_label()[slipped], np.zeros(rows.n_rows, np.uint64)
        np.add.at(key, row, hash_array(self.rows.labels_of(item)[slipped] + 1))
        key, first = np.unique(key, return_index=True)
        new = first[(key != 0) & ~np.isin(key, self.seen)]
        self.seen = np.r_[self.seen, key]
        return rows.take(new), item[new]

    def result(self) -> tuple[Rows, np.ndarray]:
        levels, items, densities = zip(*self.tried, strict=True)
        item = np.concatenate(items)
        chosen = self._likeliest(item, np.concatenate(densities))
        cases = starts(np.bincount(item[chosen], minlength=self.rows.n_rows))
        guesses = join(list(levels)).take(chosen)
        guesses = guesses._replace(case_start=cases, case_weight=self.rows.case_weight)
        return guesses, self.rows.labels_of(item[chosen])

    def _likeliest(self, item: np.ndarray, density: np.ndarray) -> np.ndarray:
        """Return the positions of each item's likeliest guesses, sorted by item."""
        # A slack for rounding, as one guess's density is reached by two routes.
        least = self.best[item] + np.log(LEAST_ODDS) - 1e-6 * np.abs(self.best[item])
        likely = np.flatnonzero(density >= least)
        likely = likely[np.lexsort((-density[likely], item[likely]))]
        place = np.arange(len(likely)) - np.searchsorted(item[likely], item[likely])
        return likely[place < MOST_GUESSES]

    def _can_slip(self, rows: Rows, at: np.ndarray) -> np.ndarray:
        possible = self.model.slip_rate[rows.expert[at]] > 0
        return possible & (rows.kind[at] == POINT) & ~self.slips.is_safe(rows.value[at])

    def _mark(self, rows: Rows, at: np.ndarray) -> None:
        rows.value[at] = self.slips.log_density(rows.expert[at], rows.value[at])
        rows.kind[at] = SLIP
