"""Which columns tell a table's rows apart, and so could be its items, experts or replicates."""

from collections.abc import Hashable, Iterator
from itertools import combinations

import numpy as np

from .roles import Roles, headed_as, number_columns, unused_columns
from .table import Table

_MOST_COLUMNS = 12
_MOST_READINGS = 4


def repeating_columns(table: Table, headings: list[Hashable]) -> list[Hashable]:
    """The columns whose values vary and come again, unlike a constant, a row id or a time."""
    return [name for name in headings if 1 < table.n_distinct(name) <= 2 * len(table) / 3]


def smallest_key(table: Table, base: list[Hashable], among: list[Hashable]) -> list[Hashable]:
    """A few of the columns that, with `base`, tell as many rows apart as all of them do."""
    most = table.n_distinct(*base, *among)
    numbers = number_columns(table, among)
    # The likeliest names stay: ids before text before numbers, and the fewer values the better.
    ranks = {
        name: (bool(headed_as("item", [name])), name not in numbers, -table.n_distinct(name))
        for name in among
    }
    key = among
    for name in sorted(among, key=ranks.__getitem__):
        rest = [other for other in key if other != name]
        if table.n_distinct(*base, *rest) == most:
            key = rest
    return key


def item_readings(table: Table, key: list[Hashable]) -> Iterator[Roles]:
    """The ways to take a key: all of it for the item, or with its counter for the replicate."""
    counters = [name for name in key if _counts_from_start(table, name)]
    if counters and len(key) > 1:
        counter = min(counters, key=table.n_distinct)
        if table.n_distinct(counter) < max(map(table.n_distinct, key)):
            yield {"item": [name for name in key if name != counter], "replicate": [counter]}
    yield {"item": key}


def long_readings(table: Table, known: Roles) -> list[Roles]:
    """The likeliest ways to complete the roles, if the table has one row a label."""
    unused = unused_columns(table, known)[: 2 * _MOST_COLUMNS]
    repeating, numbers = repeating_columns(table, unused), number_columns(table, unused)
    irregular = [name for name in numbers if not _is_regular(table, name)]
    labels = known.get("label") or headed_as("label", numbers) or irregular or numbers
    labels = sorted(labels, key=lambda name: _counts_from_start(table, name))
    readings: dict[tuple[int, int, bool], list[Roles]] = {}
    for label in labels[:_MOST_READINGS]:
        names = [name for name in repeating if name != label][:_MOST_COLUMNS]
        for expert in known.get("expert") or sorted(names, key=table.n_distinct):
            others = [name for name in names if name != expert]
            key = known.get("item") or smallest_key(table, [expert], others)
            if key:
                is_unlikely = expert in numbers or bool(headed_as("item", [expert]))
                rank = -table.n_distinct(expert, *key), len(key), is_unlikely
                ways = [{"item": key}] if "item" in known else item_readings(table, key)
                rest = {"expert": [expert], "label": [label]}
                readings.setdefault(rank, []).extend(way | rest for way in ways)
    return readings[min(readings)][:_MOST_READINGS] if readings else []


def crossed_columns(table: Table, headings: list[Hashable], share: float) -> list[Hashable]:
    """Two columns of names that together tell at least this share of the rows apart, if any do."""
    headings = headings[: 2 * _MOST_COLUMNS]
    numbers = number_columns(table, headings)
    names = [name for name in headings if name not in numbers or _is_regular(table, name)]
    for pair in combinations(repeating_columns(table, names), 2):
        n_pairs = table.n_distinct(*pair)
        if n_pairs >= max(share * len(table), 1.5 * max(map(table.n_distinct, pair)), 6):
            return list(pair)
    return []


def _is_regular(table: Table, name: Hashable) -> bool:
    """Whether each value comes equally often, or in one run, which no expert's labels do."""
    groups = table.groups(name)
    counts = np.bincount(groups)
    return bool(counts.min() > 1 and (np.ptp(counts) == 0 or (np.diff(groups) >= 0).all()))


def _counts_from_start(table: Table, name: Hashable) -> bool:
    """Whether the values are 1, 2, 3 and so on, or start from 0."""
    levels = table.names(name).dropna().drop_duplicates()
    return levels.dtype.kind in "iu" and levels.min() in (0, 1) and np.ptp(levels) < len(levels)
