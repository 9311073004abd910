"""The roles in a table with one row an item and one column an expert, or the other way round."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from ..columns import require_columns
from ..identifiers import is_identifier_name, is_row_counter_name
from ..names import show, show_all
from .keys import crossed_columns, item_readings, long_readings, repeating_columns, smallest_key
from .notation import WORDED, Kind
from .numerals import usual_units
from .refusal import CODE_WORDS, Keywords, refusal
from .roles import Roles, as_keywords, headed_as, number_columns, unused_columns
from .table import Table

# The keywords for the column of names and for the columns of labels.
type Axes = tuple[str, str]
BY_COLUMNS, BY_ROWS = ("item", "experts"), ("expert", "items")

# Fewer whole numbers can be in rising order by chance.
_SHORTEST_SEQUENCE = 8
_MOST_COLUMNS = 50


def row_names(table: Table, given: Roles, role: str) -> Roles:
    """Add the column that names the rows, if the user named none and one stands out."""
    if role in given:
        return given
    unused = unused_columns(table, given)
    headed = headed_as(role, unused) or headed_as("item", unused)
    require_columns(table.columns, {role: headed[:1]})
    naming = _naming_columns(table, unused)
    distinct = [name for name in naming if _is_distinct(table, name)]
    # A saved row counter names the rows only if nothing else does.
    distinct.sort(key=is_row_counter_name)
    # Names that repeat come last, to be reported as such.
    headed = [name for name in headed if not is_row_counter_name(name)]
    candidates = [name for name in headed if name in distinct] or headed or distinct or naming
    return {**given, role: candidates[:1]} if candidates else given


def captions(table: Table, roles: Roles, role: str) -> pd.Series | None:
    """What the rows are called: their names or, where those are numbers, any distinct text."""
    named = [table.names(name) for name in roles.get(role, [])[:1]]
    if not named or named[0].dtype != "str":
        others = _naming_columns(table, unused_columns(table, roles))
        named = [table.names(name) for name in others if _is_distinct(table, name)] + named
    return next((names for names in named if names.dtype == "str"), named[-1] if named else None)


def label_columns(table: Table, roles: Roles, axes: Axes) -> list[Hashable]:
    """The remaining columns that have numbers, other than ids and prose with a number or two."""
    n_numbers = (table.kinds == Kind.NUMBER).sum(axis=0)
    words = np.sort(np.where(table.kinds == Kind.WORDS, table.codes, -1), axis=0)
    n_words = (np.diff(words, axis=0, prepend=-1) > 0).sum(axis=0)
    numeric = set(table.columns[(n_numbers > 0) & (10 * n_numbers >= n_words)])
    unused = unused_columns(table, roles)
    columns = [name for name in unused if name in numeric and not is_identifier_name(name)]
    require_columns(table.columns, {axes[1]: columns})
    if len(columns) < 2:
        found = f"Only {show(columns[0])}" if columns else "No column"
        raise ValueError(
            f"{found} holds numbers that could be labels; the columns are "
            f"{show_all(table.columns)}. Give {axes[1]}= if each {axes[1][:-1]} has a column, or "
            f"item=, expert= and label= if each label has a row. {CODE_WORDS}"
        )
    return columns


def refuse_if_long(table: Table, roles: Roles, given: Roles) -> None:
    """Refuse a table in which two columns of names cross, as items and experts do."""
    item = roles.get("item", [])
    is_named = bool(item) and table.n_distinct(*item) == len(table)
    pair = crossed_columns(table, unused_columns(table, given), 0.9 if is_named else 0.15)
    if not pair and not is_named and (given.get("item") or item):
        pair = item + repeating_columns(table, unused_columns(table, roles)[:_MOST_COLUMNS])[:1]
    readings = [
        ("With one row a label", as_keywords(found))
        for found in (long_readings(table, given) if len(pair) > 1 else [])
    ]
    if not readings:
        return
    others = [name for name in unused_columns(table, roles) if name not in pair]
    n_numbers = table.select(others).holds_numbers().sum()
    if n_numbers > 1:
        named: Keywords = {} if is_named or "item" in given else {"item": pair}
        wide = [("With one column an expert", named | {"experts_in": "columns"})]
        # Numbered conditions that do not name the items would next pass for experts.
        if not named and (codes := number_columns(table, [n for n in pair if n not in item])):
            without = {"ignore": given.get("ignore", []) + codes, "experts_in": "columns"}
            wide.insert(0, ("With one column an expert, other than these", without))
        readings = wide + readings if n_numbers > 3 else readings + wide
    raise refusal(
        f"The names in {show(pair[0])} and {show(pair[1])} repeat, so the table may have one row a "
        "label.",
        readings,
    )


def require_distinct_rows(table: Table, roles: Roles, role: str) -> None:
    """Refuse a name that two rows have, and say which other column tells them apart."""
    key = roles.get(role, []) + roles.get("replicate", [])
    if not key or table.n_distinct(*key) == len(table):
        return
    row = pd.Series(table.groups(*key)).duplicated().argmax()
    others = unused_columns(
        table, {k: v for k, v in roles.items() if k not in ("experts", "items")}
    )
    more = smallest_key(table, key, repeating_columns(table, others[:_MOST_COLUMNS]))
    readings: list[tuple[str, Keywords]] = []
    if role == "item" and len(more) == 1 and table.n_distinct(*key, *more) == len(table):
        ways = map(as_keywords, item_readings(table, key + more))
        condition = f"If {show(more[0])} tells such rows apart"
        readings += [(condition, way | {"experts_in": "columns"}) for way in ways]
    readings += [(f"If each row is another {role}", {"ignore": roles.get("ignore", []) + key})]
    raise refusal(
        f"Row {table.rows[row]} repeats the {role} {show(table.names(key[0]).iloc[row])} of the "
        f"column {show(key[0])}. Correct it, or give {role}= if another column has the names.",
        readings,
    )


def _naming_columns(table: Table, headings: list[Hashable]) -> list[Hashable]:
    """The columns of text with many values, or of ids, codes such as 007 or a sequence."""
    part = table.take(columns=table.columns.isin(headings) & ~table.columns.duplicated(keep=False))
    text, is_text = part.vocabulary.text, ~part.holds_numbers()
    n_numbers = (part.kinds == Kind.NUMBER).sum(axis=0)
    wholes = text.where(text.str.fullmatch(r"\d{1,15}")).astype(float).to_numpy()[part.codes]
    n_steps = (np.diff(np.where(np.isnan(part.stored), wholes, part.stored), axis=0) == 1).sum(0)
    could_be_names = (
        is_text
        | part.columns.map(is_identifier_name).to_numpy(bool)
        | part.is_zero_padded()
        | ((n_steps == n_numbers - 1) & (n_numbers >= _SHORTEST_SEQUENCE))
        | ((usual_units(part) == WORDED) & (n_numbers >= _SHORTEST_SEQUENCE))
    ) & (2 * (part.kinds != Kind.EMPTY).sum(axis=0) > len(part))
    return [
        part.columns[j]
        for j in np.flatnonzero(could_be_names)[:_MOST_COLUMNS]
        if _is_distinct(table, part.columns[j])
        or (is_text[j] and table.n_distinct(part.columns[j]) > max(1, len(table) / 3))
    ]


def _is_distinct(table: Table, heading: Hashable) -> bool:
    return table.n_distinct(heading) >= len(table) - max(table.names(heading).isna().sum() - 1, 0)
