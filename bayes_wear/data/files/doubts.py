"""The experts and items of a wide table that would pass for such only because none were listed.

Arrays here are items × experts, whichever way the file has them.
"""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from ..identifiers import is_summary_name
from .derived import could_summarise, derived_columns, summarises
from .spelling import loose

_NOT_AN_EXPERT = re.compile(
    r"(age|sex|gender|weight|height|bmi|year|month|week|day|date|time|timestamp|duration|length"
    r"|size|site|group|batch|fold|order|visit|session|trial|round|rep|replicate|x|feature"
    r"|gold|truth|true|ground.?truth|actual|reference|target|consensus)([ _(].*|\d+)?"
)

# A handful of labels says little about their scale, and can be alike or in order by chance.
_FEWEST_VALUES = 5
_MOST_SUMMARY_ROWS = 12
_LONG = 2000


def doubtful_experts(values: np.ndarray, names: pd.Index, units: np.ndarray) -> dict[int, str]:
    """Why each column that may be no expert's is in doubt, by its position."""
    reasons = {j: f"is the {name} of others" for j, name in derived_columns(values).items()}
    usual_unit = pd.Series(units).value_counts().idxmax()
    for j, name in enumerate(names):
        if _is_named_otherwise(name):
            reasons.setdefault(j, "is named like a feature, a summary or the gold")
        elif units[j] != usual_unit:
            reasons.setdefault(j, "is written in another unit than the others")

    is_ample = (~np.isnan(values)).sum(axis=0) >= _FEWEST_VALUES
    rest = np.setdiff1d(np.flatnonzero(is_ample), list(reasons))
    if len(rest) > 1:
        reasons |= {rest[j]: reason for j, reason in _odd_values(values[:, rest]).items()}
    return reasons


def _is_named_otherwise(name: Hashable) -> bool:
    return is_summary_name(name) or _NOT_AN_EXPERT.fullmatch(loose(name)) is not None


def _odd_values(values: np.ndarray) -> dict[int, str]:
    """The columns that are far off the others' scale, that number the rows, or that never vary."""
    lowest, lower, _, upper, highest = _quantiles(values)
    low, high = _median_of_others(lowest), _median_of_others(highest)
    margin = (high - low) / 4  # it lets a strict or a generous expert through
    reasons = {
        int(j): f"runs from {lowest[j]:g} to {highest[j]:g}, "
        f"while the others run from about {low[j]:g} to {high[j]:g}"
        for j in np.flatnonzero((lower > high + margin) | (upper < low - margin))
    }
    reasons |= dict.fromkeys(_id_columns(values), "holds distinct whole numbers, like an id")

    # An export puts its constants at either end. Amid the experts, one is a lazy expert.
    is_constant = (values == values[0]).all(axis=0)
    varying = np.setdiff1d(np.flatnonzero(~is_constant), list(reasons))
    for j in np.flatnonzero(is_constant) if len(varying) else []:
        if not varying[0] < j < varying[-1] and (values[:, varying] == lowest[j]).mean() < 0.5:
            reasons[int(j)] = f"is always {lowest[j]:g}"
    return reasons


def _id_columns(values: np.ndarray) -> list[int]:
    """The columns of distinct whole numbers that count the rows, or are unrelated to the others."""
    steps = np.diff(np.sort(values, axis=0), axis=0)
    is_distinct = (values % 1 == 0).all(axis=0) & (steps > 0).all(axis=0)
    if len(values) < _FEWEST_VALUES or not is_distinct.any():
        return []
    is_sorted, is_dense = (np.diff(values, axis=0) > 0).all(axis=0), steps.mean(axis=0) < 1.5
    ranks = pd.DataFrame(values).rank(pct=True).fillna(0.5).to_numpy()
    ranks = ranks - ranks.mean(axis=0)
    others = ranks.sum(axis=1, keepdims=True) - ranks
    size = np.linalg.norm(ranks, axis=0) * np.linalg.norm(others, axis=0)
    is_unrelated = ((ranks * others).sum(axis=0) < size / 2) & (len(values) >= 2 * _FEWEST_VALUES)
    is_first = np.arange(values.shape[1]) == 0
    like_id = (is_dense & is_sorted) | (is_unrelated & (is_dense | is_sorted | is_first))
    return np.flatnonzero(is_distinct & like_id).tolist()


def _quantiles(values: np.ndarray) -> np.ndarray:
    """Each column's extremes and quartiles. NumPy's own would loop over the columns."""
    last = (~np.isnan(values)).sum(axis=0) - 1
    ranks = np.rint(np.linspace(0, 1, 5)[:, None] * last).astype(int)
    return np.take_along_axis(np.sort(values, axis=0), ranks, axis=0)


def _median_of_others(values: np.ndarray) -> np.ndarray:
    ordered, rank = np.sort(values), values.argsort().argsort()
    middle = np.array([[(len(values) - 2) // 2], [(len(values) - 1) // 2]])
    return ordered[middle + (middle >= rank)].mean(axis=0)


def seems_transposed(values: np.ndarray) -> bool:
    """Whether the columns differ and the rows hardly do, as when each row is an expert."""
    if min(values.shape) < 3 or np.isnan(values).mean() > 0.5:
        return False
    # Ranks and trimming, so that a summary or an expert in other units does not decide.
    values = values[:: 1 + len(values) // 1000]
    frame = pd.DataFrame(pd.Series(values.ravel()).rank().to_numpy().reshape(values.shape))
    columns = frame.mean()
    rows = (frame - columns).mean(axis="columns")
    noise = (frame - columns).sub(rows, axis="index").to_numpy()

    def spread(deviations: Any) -> float:
        size = np.abs(deviations - np.nanmedian(deviations))
        return np.nanmean(np.minimum(size, np.nanquantile(size, 0.7)))

    return bool(spread(columns) > max(spread(noise), 2 * spread(rows)))


def doubtful_items(
    values: np.ndarray, names: pd.Series | None, is_apart: np.ndarray, *, are_headings: bool
) -> dict[int, str]:
    """Why each row, at either end or after a run of items, that may be no item is in doubt.

    One sign is not enough, unless it is a match beyond chance: an item can equal a median, have
    an unusual name, or stand apart. But a survey's own columns have little else to show, so
    where the names ``are_headings``, an unusual one is enough.
    """
    n = len(values)
    is_odd = np.zeros(n, bool) if names is None else _has_odd_name(names)
    signs = is_odd * (1 + are_headings) + is_apart
    is_named = _is_named_otherwise if are_headings else is_summary_name

    def examine(block: np.ndarray, others: np.ndarray) -> dict[int, str]:
        """The block's rows, if one has two signs and the rest are nearly as suspect."""
        low, high = np.fmin.reduce(others), np.fmax.reduce(others)
        reasons, counts = {}, []
        for row in block.tolist():
            statistic, is_sure = summarises(values[row], others)
            is_off = ((values[row] < 2 * low - high) | (values[row] > 2 * high - low)).all()
            is_constant = are_headings and (values[row] == values[row, 0]).all()
            count = signs[row] + int(statistic is not None or is_constant) + is_sure
            count += int(is_off and len(others) >= _FEWEST_VALUES) * (1 + are_headings)
            counts.append(count + 2 * (names is not None and is_named(names.iloc[row])))
            reasons[row] = f"is the {statistic} of others" if is_sure else "is unlike the others"
            if counts.count(0) > sum(count > 1 for count in counts):
                return {}
        decisive = block[np.argmax(np.array(counts) > 1)]
        return reasons if max(counts) > 1 and signs[block[0]] >= signs[decisive] else {}

    # Each block costs a pass over the table, so in a long one the hopeless are passed over.
    could_start = np.ones(n, bool)
    if n > _LONG:
        ends = np.arange(-_MOST_SUMMARY_ROWS, _MOST_SUMMARY_ROWS)
        could_start[ends] = could_summarise(values[ends], np.delete(values, ends, axis=0))
    reasons: dict[int, str] = {}
    for order in (np.arange(n), np.arange(n)[::-1]):  # at the foot, and then at the head
        order = order[~np.isin(order, list(reasons))]
        for size in range(min(_MOST_SUMMARY_ROWS, len(order) - 2), 0, -1):
            is_hopeful = could_start[order[-size]] or signs[order[-size]]
            if is_hopeful and (found := examine(order[-size:], values[order[:-size]])):
                reasons |= found
                break
    odd = np.flatnonzero(is_odd)[: 10 * _MOST_SUMMARY_ROWS]
    for start, row in zip([0, *odd + 1], odd, strict=False):
        if row - start > 1 and summarises(values[row], values[start:row])[1]:
            reasons.setdefault(int(row), "is a subtotal")
    return reasons


def _has_odd_name(names: pd.Series) -> np.ndarray:
    """Which names break a pattern that most follow, such as a word and a number."""
    shapes = names.astype("str").fillna("").str.replace(r"\d+", "0", regex=True)
    shapes = shapes.str.replace(r"[^0]+", "a", regex=True)
    counts = shapes.value_counts()
    return (shapes != counts.index[0]).to_numpy() & (2 * counts.iloc[0] > len(names))
