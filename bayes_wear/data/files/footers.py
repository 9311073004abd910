"""Rows that have no item: totals and statistics below a table."""

from collections.abc import Hashable

import numpy as np

from ..identifiers import is_summary_name
from ..names import show, show_all
from .notation import Kind
from .refusal import refusal, row_ranges
from .table import Table


def without_footers(table: Table, names: Hashable, notes: list[str]) -> Table:
    """Leave out the final rows that are called a total or a mean, or stand apart with no name."""
    column = table.columns.get_indexer_for([names])[0]
    is_nameless = table.kinds[:, column] == Kind.EMPTY
    end = len(table)
    for row in range(len(table) - 1, 0, -1):
        has_caption = is_nameless[row] and (table.kinds[row] == Kind.WORDS).any()
        titles = table.texts(row, slice(None) if is_nameless[row] else column)
        is_apart = table.rows[row] - table.rows[row - 1] > 1
        if (end == row + 1 and any(map(is_summary_name, titles))) or (has_caption and is_apart):
            end = row
        elif not has_caption:
            break
    if end < len(table):
        notes.append(f"Left out the summary in row {show_all(table.rows[end:])}.")
    return table.take(slice(end))


def named_rows(table: Table, roles: dict[str, list[Hashable]]) -> Table:
    """Leave out the rows with neither a name nor a value, and refuse others that lack a name."""
    columns = {name: role for role in ("item", "expert") for name in roles.get(role, [])}
    empty = table.select(list(columns)).kinds == Kind.EMPTY
    is_blank = empty.any(axis=1) & (table.kinds <= Kind.MISSING).all(axis=1)
    if is_blank.any():
        table, empty = table.take(~is_blank), empty[~is_blank]
    if empty.any():
        row, column = np.argwhere(empty)[0]
        name, named = list(columns)[column], ~empty.any(axis=1)
        raise refusal(
            f"The {columns[name]} column {show(name)} is empty in row {table.rows[row]}. "
            "Fill it in.",
            [("To leave out such rows", {"rows": row_ranges(named, table.rows)})]
            * bool(named.any()),
        )
    return table
