"""Recognising, by their values, the columns and rows that summarise the others.

Labels are few and coarse, so one can equal a mean by chance. A match counts only where ordinary
labels would hardly ever make it.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

_BY_CHANCE = 1e-3
_ROWS_COMPARED = 100
_MOST_SUMMARIES = 8
_SHORT_SCALE = 10
# With decimals to go by, a few labels may have been changed since the summary was made.
_STILL_EQUAL = 0.8
# These are known only up to a factor, such as 100 or 1.96.
_RESCALED = ("rescaled mean", "width of an interval", "difference")


def derived_columns(values: np.ndarray, *, of_all: bool = False) -> dict[int, str]:
    """The positions of the columns that are a statistic of other columns, with its name.

    With ``of_all``, a statistic of a minority of the columns does not count.
    """
    if len(values) < 2:
        return {}
    values = values[np.linspace(0, len(values) - 1, min(len(values), _ROWS_COMPARED), dtype=int)]
    slack = _rounding(values)
    # A constant equals the count of some few columns too easily.
    highest = np.fmax.reduce(values)
    varies = (highest > np.fmin.reduce(values)) | (highest > _MOST_SUMMARIES)
    found: dict[int, str] = {}
    for sources in _likely_sources(values, slack):
        is_other = varies.copy()
        is_other[sources] = is_other[list(found)] = False
        others = np.flatnonzero(is_other)
        most_others = min(len(sources) - 1 if of_all else np.inf, 4 * _MOST_SUMMARIES)
        if not 0 < len(others) <= most_others or np.isin(list(found), sources).any():
            continue
        labels, columns = values[:, sources], values[:, others]
        # There are many small groups to try, so whole numbers match one of them far more easily.
        is_weak = (slack[others] > 0.1) & (len(others) > max(len(sources), _MOST_SUMMARIES))
        may_differ = np.where(slack[others] < 0.01, 1 - _STILL_EQUAL, 0)
        for name, statistic in _statistics(labels).items():
            expected = _rescaled(name, statistic[:, None], columns)
            is_far = np.abs(columns - expected) > _reach(name, columns, slack[others])
            for k in np.flatnonzero(is_far.mean(axis=0) <= may_differ):
                j = int(others[k])
                chance = _chance(columns[:, k], expected[:, k], slack[j], labels, name)
                if chance < _BY_CHANCE ** (3 if is_weak[k] else 1):
                    found.setdefault(j, name)
    rest = np.setdiff1d(np.arange(values.shape[1]), list(found))
    if not of_all and _ends_in_weighted_sum(values[:, rest], slack[rest[-1]]):
        found[int(rest[-1])] = "weighted mean or sum"
    return found


def _ends_in_weighted_sum(values: np.ndarray, slack: float) -> bool:
    """Whether the last column is, to its decimals, a weighted sum of two or more others."""
    values = values[np.isfinite(values).all(axis=1)]
    labels, cells = values[:, :-1], values[:, -1]
    # Each weight that is fitted uses up a row, and whole numbers are too coarse to tell.
    if slack > 0.1 or labels.shape[1] < 2 or len(values) < 2 * values.shape[1]:
        return False
    weights = np.linalg.lstsq(labels, cells)[0]
    error = np.abs(labels @ weights - cells).max()
    nearest = np.abs(labels - cells[:, None]).mean(axis=0).min()
    return bool(error <= 2 * slack < nearest / 2 and (weights > 0.02).sum() > 1)


def summarises(row: np.ndarray, above: np.ndarray) -> tuple[str | None, bool]:
    """The statistic of the rows `above` that most of a row's cells equal, and if beyond chance."""
    filled = ~np.isnan(row) & ~np.isnan(above).all(axis=0)
    # Among whole numbers, a few decimals come from summary columns, and prove nothing of the row.
    is_whole = filled & (row % 1 == 0)
    filled = is_whole if 2 * is_whole.sum() > filled.sum() else filled
    row, labels = row[filled], above.T[filled]
    slack, likeliest = _rounding(row[:, None])[0], None
    for name, statistic in _statistics(labels).items() if len(row) else ():
        expected = _rescaled(name, statistic[:, None], row[:, None])[:, 0]
        # A row's cells share their item, so whole numbers are far weaker evidence than they seem.
        if _chance(row, expected, slack, labels, name) < _BY_CHANCE ** (2 if slack > 0.1 else 1):
            return name, True
        if name not in _RESCALED and (np.abs(row - expected) <= slack).mean() > 0.6:
            likeliest = likeliest or name
    return likeliest, False


def could_summarise(rows: np.ndarray, bulk: np.ndarray) -> np.ndarray:
    """Which rows come near a statistic of a great many others, which a few more would not move."""
    statistics = _statistics(np.ascontiguousarray(bulk.T))
    reach = _rounding(rows.T)[:, None] + 0.05 * statistics["standard deviation"]
    with np.errstate(invalid="ignore"):
        is_far = [np.abs(rows - s) > reach + 0.05 * np.abs(s) for s in statistics.values()]
    return (np.mean(is_far, axis=2) < 0.4).any(axis=0)


def _statistics(values: np.ndarray) -> dict[str, np.ndarray]:
    """Each row's statistics, over its filled cells."""
    ordered, count = np.sort(values), (~np.isnan(values)).sum(axis=1)

    def ranked(rank: np.ndarray) -> np.ndarray:
        return ordered[np.arange(len(ordered)), rank]

    total = np.nansum(values, axis=1)
    with np.errstate(all="ignore"):
        squares = np.nansum((values - (total / count)[:, None]) ** 2, axis=1)
        error = np.sqrt(squares / (count - 1) / count)
        return {
            "mean": total / count,
            "sum": total,
            "standard deviation": np.sqrt(squares / (count - 1)),
            "population standard deviation": np.sqrt(squares / count),
            "variance": squares / (count - 1),
            "population variance": squares / count,
            "standard error": error,
            "count": count,
            "median": (ranked((count - 1) // 2) + ranked(count // 2)) / 2,
            "minimum": ordered[:, 0],
            "maximum": ranked(count - 1),
            "range": ranked(count - 1) - ordered[:, 0],
            "rescaled mean": total / count,
            "width of an interval": error,
        } | ({"difference": values[:, 0] - values[:, 1]} if values.shape[1] == 2 else {})


def _likely_sources(values: np.ndarray, slack: np.ndarray) -> Iterator[np.ndarray]:
    """Sets of columns that a summary may be of: all but the summaries, then runs, longest first."""
    positions = np.arange(values.shape[1])
    if len(positions) < 3:
        return
    # A summary often has more decimals than the labels, and a mean is also the mean of everything.
    finer = slack < np.median(slack)
    distance = np.nanmax(np.abs(values - _statistics(values)["mean"][:, None]), axis=0, initial=0)
    yield from (positions[~finer], np.delete(positions, distance.argmin()))
    cuts = np.flatnonzero(finer)[:_MOST_SUMMARIES]
    ends = {*positions[: _MOST_SUMMARIES + 1], *cuts, *cuts + 1, *positions[-_MOST_SUMMARIES:]}
    runs = combinations(sorted(ends | {len(positions)}), 2)
    for start, stop in sorted(runs, key=lambda run: run[0] - run[1]):
        if stop - start > 1:
            yield positions[start:stop]


def _chance(
    cells: np.ndarray, expected: np.ndarray, slack: float, labels: np.ndarray, name: str
) -> float:
    """How likely labels are to equal a statistic of each row of `labels` as these cells do."""
    known = ~np.isnan(cells) & ~np.isnan(expected)
    cells, expected, labels = cells[known], expected[known, None], labels[known]
    is_fitted, reach = name in _RESCALED, _reach(name, cells, slack)[:, None]
    n_equal = int((np.abs(cells[:, None] - expected) <= reach).sum())
    if n_equal < max(2, len(cells) * (_STILL_EQUAL if slack < 0.01 else 1)):
        return 1
    if name == "rescaled mean" and slack > 0.1 and np.ptp(cells) <= _SHORT_SCALE:
        return 1  # any precise expert is some multiple of the mean, to the nearest point
    alike = np.abs(labels - expected) <= reach
    if name != "count" and alike.sum(axis=0).max() >= n_equal:
        return 1  # the cells are a copy of one source
    chance = (alike.sum() + 1) / (np.count_nonzero(~np.isnan(labels)) + 2)
    if is_fitted or (slack > 0.1 and name != "count"):  # they also agree if they hardly vary
        shifted = [np.roll(cells, shift)[:, None] for shift in range(1, min(len(cells), 10))]
        chance = max(chance, (np.abs(shifted - expected) <= reach).mean())
    return chance ** (n_equal - is_fitted)  # a fitted factor uses up one cell


def _reach(name: str, cells: np.ndarray, slack: float | np.ndarray) -> np.ndarray:
    """How far rounding can put cells from a statistic. A fitted factor is itself a little off."""
    return slack * (1.5 if name in _RESCALED else 1) + 1e-5 * np.abs(cells)


def _rescaled(name: str, statistic: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The statistic as each column would hold it."""
    if name not in _RESCALED:
        return np.broadcast_to(statistic, columns.shape)
    with np.errstate(all="ignore"):
        return (
            statistic * np.nansum(columns * statistic, 0) / np.nansum(statistic**2 + 0 * columns, 0)
        )


def _rounding(values: np.ndarray) -> np.ndarray:
    """For each column, half of the last decimal place that it shows."""
    slack = np.full(values.shape[1], 1e-6)
    for decimals in range(5, -1, -1):
        shown = ~(np.abs(values - values.round(decimals)) > 1e-9).any(axis=0)
        slack[shown] = 0.5 * 10.0**-decimals + 1e-9
    return slack
