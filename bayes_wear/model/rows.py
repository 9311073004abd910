"""Labels laid out as the flat arrays that `condition` walks."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

# A label's kind is one of these, or else the number of its interval.
POINT, SLIP = -1, -2


@dataclass(frozen=True)
class Labels:
    """Standardised labels sorted by item, with what the model knows of each item."""

    item: np.ndarray
    expert: np.ndarray
    value: np.ndarray
    occasion: np.ndarray | None
    design: np.ndarray
    component: np.ndarray

    @property
    def n_items(self) -> int:
        return len(self.component)

    def where(self, keep: np.ndarray) -> Self:
        """Select labels, keeping every item."""
        occasion = None if self.occasion is None else self.occasion[keep]
        return replace(
            self,
            item=self.item[keep],
            expert=self.expert[keep],
            value=self.value[keep],
            occasion=occasion,
        )

    def of_items(self, items: np.ndarray) -> Self:
        """Select items, in the order given."""
        start, stop = (np.searchsorted(self.item, items, side) for side in ("left", "right"))
        return replace(
            self.where(ranges(start, stop - start)),
            item=np.repeat(np.arange(len(items)), stop - start),
            design=self.design[items],
            component=self.component[items],
        )

    def with_gold(self, gold: np.ndarray, expert: int) -> Self:
        """Add each known true label as a label from one more expert."""
        items = np.flatnonzero(~np.isnan(gold))
        if not items.size:
            return self
        at = np.searchsorted(self.item, items, "right")
        return replace(
            self,
            item=np.insert(self.item, at, items),
            expert=np.insert(self.expert, at, expert),
            value=np.insert(self.value, at, gold[items]),
            occasion=None if self.occasion is None else np.insert(self.occasion, at, -1),
        )


class Rows(NamedTuple):
    """A *row* is one set of labels that is jointly Normal; a *case* is a mixture of rows.

    At first each item is a case of one row. Slips give a case one row for each guess at which
    labels slipped, and compression replaces many cases by a few.
    """

    case_start: np.ndarray  # (cases + 1,) each case's first row
    case_weight: np.ndarray  # (cases,) how many identical items it stands for
    row_start: np.ndarray  # (rows + 1,) each row's first label
    one: np.ndarray  # (rows,) the intercept's regressor: 1 until compressed
    times: np.ndarray  # (rows,) how often the log-determinant counts: 1 until compressed
    component: np.ndarray  # (rows,) which intercept
    n_factors: np.ndarray  # (rows,) factors, besides z, that two or more labels share
    hard: np.ndarray  # (rows,) 1 if the row is the guess that its item is hard
    design: np.ndarray  # (rows, features)
    expert: np.ndarray  # (labels,)
    value: np.ndarray  # (labels,) for a slip, the log density of its value
    kind: np.ndarray  # (labels,) POINT, SLIP or an interval's number
    factor: np.ndarray  # (labels or 0, 3) group, cell, occasion: number in the row, or -1
    interval_expert: np.ndarray  # (intervals,)
    interval_ends: np.ndarray  # (intervals, 2)
    nodes: np.ndarray  # (nodes,) the even grid of z for labels that are intervals
    grouped: np.ndarray  # (experts,) each expert's group, or -1

    @property
    def n_rows(self) -> int:
        return len(self.one)

    def row_of_label(self) -> np.ndarray:
        return np.repeat(np.arange(self.n_rows), np.diff(self.row_start))

    def labels_of(self, rows: np.ndarray) -> np.ndarray:
        """Return the positions of these rows' labels, one row after another."""
        return ranges(self.row_start[rows], self.row_start[rows + 1] - self.row_start[rows])

    def likeliest_slips(self) -> np.ndarray:
        """Mark the labels that are slips in their case's first row."""
        return (self.kind == SLIP) & np.isin(self.row_of_label(), self.case_start)

    def take(self, rows: np.ndarray) -> "Rows":
        """Copy rows, each into a case of its own."""
        labels = self.labels_of(rows)
        return self._replace(
            case_start=np.arange(len(rows) + 1),
            case_weight=np.ones(len(rows)),
            row_start=starts(self.row_start[rows + 1] - self.row_start[rows]),
            factor=self.factor[labels] if len(self.factor) else self.factor,
            **{name: getattr(self, name)[rows] for name in _ROW_FIELDS},
            **{name: getattr(self, name)[labels] for name in _LABEL_FIELDS},
        )

    def take_cases(self, cases: np.ndarray) -> "Rows":
        sizes = self.case_start[cases + 1] - self.case_start[cases]
        taken = self.take(ranges(self.case_start[cases], sizes))
        return taken._replace(case_start=starts(sizes), case_weight=self.case_weight[cases])


_ROW_FIELDS = ("one", "times", "component", "n_factors", "hard", "design")
_LABEL_FIELDS = ("expert", "value", "kind")


def join(parts: list[Rows]) -> Rows:
    """Put several sets of cases, laid out for one model, one after another."""
    return parts[0]._replace(
        **{
            name: starts(np.concatenate([np.diff(getattr(part, name)) for part in parts]))
            for name in ("case_start", "row_start")
        },
        **{
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in ("case_weight", "factor", *_ROW_FIELDS, *_LABEL_FIELDS)
        },
    )


def lay_out(labels: Labels, group: np.ndarray, replicated: bool = False) -> Rows:
    """Give each item one row, with every label a point.

    ``group`` holds each expert's group or -1, with an entry for gold if the model has any.
    """
    n = labels.n_items
    factor, n_factors = _number_factors(labels, group, replicated)
    # Numba compiles again for each new dtype or read-only array, so fix them here.
    return Rows(
        case_start=np.arange(n + 1),
        case_weight=np.ones(n),
        row_start=starts(np.bincount(labels.item, minlength=n)),
        one=np.ones(n),
        times=np.ones(n),
        component=np.require(labels.component, np.int64, ["C", "W"]),
        n_factors=n_factors,
        hard=np.zeros(n, np.int8),
        design=np.require(labels.design, np.float64, ["C", "W"]),
        expert=labels.expert.astype(np.uint32),
        value=np.require(labels.value, np.float64, ["C", "W"]),
        kind=np.full(len(labels.value), POINT, np.int32),
        factor=factor,
        interval_expert=np.empty(0, np.int64),
        interval_ends=np.empty((0, 2)),
        nodes=np.empty(0),
        grouped=np.array(group, np.int64),
    )


def _number_factors(
    labels: Labels, group: np.ndarray, replicated: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Number each item's shared factors from 0. One that a single label has is only noise."""
    if not replicated and np.all(group < 0):
        return np.empty((0, 3), np.int32), np.zeros(labels.n_items, np.int64)
    names = np.full((len(labels.item), 3), -1)
    names[:, 0] = group[labels.expert]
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


def starts(sizes: np.ndarray) -> np.ndarray:
    """Return where each of several adjoining runs starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def ranges(first: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Join ``arange(first[k], first[k] + sizes[k])`` over k."""
    begins = starts(sizes)
    return np.repeat(first - begins[:-1], sizes) + np.arange(begins[-1])
