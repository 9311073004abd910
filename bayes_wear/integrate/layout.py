"""Labels laid out as the flat arrays that the integrator walks."""

from typing import NamedTuple

import numpy as np

from .labels import Labels, ranges, starts

# A label's kind: an exact number; one whose chance of being a slip is summed at nodes of z;
# or else, from 1 upwards, the number of its interval.
POINT, AT_NODES = 0, -1
# The pattern of a hard item. In any other, the labels with a flag among its bits are slips.
HARD = 128


class Layout(NamedTuple):
    """A *case* is an item's labels or, once compressed, stands for many items.

    Its density is a sum over *patterns*. Each says which labels slipped, or that the item is
    hard, and leaves the other labels jointly Normal.
    """

    label_start: np.ndarray  # (cases + 1,)
    pattern_start: np.ndarray  # (cases + 1,)
    weight: np.ndarray  # (cases,) how many identical items it stands for
    one: np.ndarray  # (cases,) the intercept's regressor: 1 until compressed
    times: np.ndarray  # (cases,) how often the log-determinant counts: 1 until compressed
    intercept: np.ndarray  # (cases,) which one
    n_factors: np.ndarray  # (cases,) factors, besides z, that two or more labels share
    design: np.ndarray  # (cases, features)
    pattern: np.ndarray  # (patterns,)
    row: np.ndarray  # (labels,)
    value: np.ndarray  # (labels,)
    kind: np.ndarray  # (labels,)
    flag: np.ndarray  # (labels,)
    as_slip: np.ndarray  # (labels,) the log density of its value among slips
    factor: np.ndarray  # (labels or 0, 3) group, cell, occasion: its number in the case, or -1
    interval_row: np.ndarray  # (intervals,)
    intervals: np.ndarray  # (intervals, 3) the two ends, and the chance that a slip falls inside
    grid: np.ndarray  # the even nodes of z for labels that are intervals

    @property
    def n_cases(self) -> int:
        return len(self.weight)

    def case_of_label(self) -> np.ndarray:
        return np.repeat(np.arange(self.n_cases), np.diff(self.label_start))

    def case_of_pattern(self) -> np.ndarray:
        return np.repeat(np.arange(self.n_cases), np.diff(self.pattern_start))

    def is_normal(self) -> np.ndarray:
        """Mark the cases whose labels are simply Normal."""
        normal = (np.diff(self.pattern_start) == 1) & (self.pattern[self.pattern_start[:-1]] == 0)
        normal[np.searchsorted(self.label_start, np.flatnonzero(self.kind), "right") - 1] = False
        return normal

    def take(self, cases: np.ndarray) -> "Layout":
        n_labels, n_patterns = (start[cases + 1] - start[cases] for start in self[:2])
        labels = ranges(self.label_start[cases], n_labels)
        return self._replace(
            label_start=starts(n_labels),
            pattern_start=starts(n_patterns),
            pattern=self.pattern[ranges(self.pattern_start[cases], n_patterns)],
            factor=self.factor[labels] if len(self.factor) else self.factor,
            **{name: getattr(self, name)[cases] for name in _CASE_FIELDS},
            **{name: getattr(self, name)[labels] for name in _LABEL_FIELDS},
        )


_CASE_FIELDS = ("weight", "one", "times", "intercept", "n_factors", "design")
_LABEL_FIELDS = ("row", "value", "kind", "flag", "as_slip")


def join(parts: list[Layout]) -> Layout:
    """Put several sets of cases, taken from one layout, one after another."""
    return parts[0]._replace(
        **{
            name: starts(np.concatenate([np.diff(getattr(part, name)) for part in parts]))
            for name in ("label_start", "pattern_start")
        },
        **{
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in ("pattern", "factor", *_CASE_FIELDS, *_LABEL_FIELDS)
        },
    )


def lay_out(labels: Labels, group: np.ndarray, replicated: bool = False) -> Layout:
    """Give each item a case of one pattern, in which every label is a point and none slipped.

    ``group`` holds each expert's group or -1. Any further experts, such as gold, are in none.
    """
    n, n_labels = labels.n_items, len(labels.value)
    factor, n_factors = _number_factors(labels, group, replicated)
    # Numba compiles again for each new dtype or read-only array, so fix them here.
    return Layout(
        label_start=starts(np.bincount(labels.item, minlength=n)),
        pattern_start=np.arange(n + 1),
        weight=np.ones(n),
        one=np.ones(n),
        times=np.ones(n),
        intercept=np.require(labels.intercept, np.int64, ["C", "W"]),
        n_factors=n_factors,
        design=np.require(labels.design, np.float64, ["C", "W"]),
        pattern=np.zeros(n, np.uint8),
        row=labels.row.astype(np.uint32),
        value=np.require(labels.value, np.float64, ["C", "W"]),
        kind=np.zeros(n_labels, np.int32),
        flag=np.zeros(n_labels, np.uint8),
        as_slip=np.zeros(n_labels),
        factor=factor,
        interval_row=np.empty(0, np.int64),
        intervals=np.empty((0, 3)),
        grid=np.empty(0),
    )


def _number_factors(
    labels: Labels, group: np.ndarray, replicated: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Number each item's shared factors from 0. One that a single label has is only noise."""
    if not replicated and np.all(group < 0):
        return np.empty((0, 3), np.int32), np.zeros(labels.n_items, np.int64)
    names = np.full((len(labels.item), 3), -1)
    names[:, 0] = np.append(group, -1)[np.minimum(labels.expert, len(group))]
    if replicated:
        names[:, 1] = labels.expert
    if labels.occasion is not None:
        names[:, 2] = labels.occasion
    label, slot = np.nonzero(names >= 0)
    span = 3 * (names.max(initial=0) + 1)
    keys = labels.item[label] * span + 3 * names[label, slot] + slot
    distinct, which, uses = np.unique(keys, return_inverse=True, return_counts=True)
    shared, item = uses > 1, distinct // span
    n_factors = np.bincount(item[shared], minlength=labels.n_items)
    number = np.where(shared, np.cumsum(shared) - 1 - starts(n_factors)[item], -1)
    factor = np.full(names.shape, -1, np.int32)
    factor[label, slot] = number[which]
    return factor, n_factors
