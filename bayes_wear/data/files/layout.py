"""Finding the table among a file's cells: below any title, above any totals and footnotes."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from ..identifiers import is_identifier_name, is_summary_name
from ..names import show, show_all
from .numerals import NUMBER_LIKE, holds_numbers, is_missing
from .spelling import tidy

_ROWS_SEARCHED = 100
_FOOTNOTE = re.compile(r"```|(\*|# |(notes?|source)\s*:).*", re.IGNORECASE | re.DOTALL)


def find_table(cells: pd.DataFrame, header: int | None, notes: list[str]) -> pd.DataFrame:
    """The rows below the header, under its headings, without empty rows and columns."""
    filled = cells != ""
    cells = cells.loc[filled.any(axis="columns"), filled.any(axis="index")]
    if cells.empty:
        raise ValueError("The table is empty.")
    if cells.shape[1] == 1:
        raise ValueError("The file has only one column. If it should have more, give sep=.")
    if header is None:
        header = _header_row(cells.head(_ROWS_SEARCHED) != "")
        _require_headings(cells.loc[header])
    elif header not in cells.index:
        raise ValueError(f"header must be a filled row, counting from 1; got {header!r}.")
    if header != cells.index[0]:
        notes.append(f"Took the headings from row {header} and left out the rows above.")

    body = _without_footnotes(cells.loc[header + 1 :], notes)
    if body.empty:
        raise ValueError("The table is empty: it has headings but no rows.")
    headings = cells.loc[header].map(tidy)
    headings = headings[(headings != "") | (body != "").any()]
    for position in headings.index[1:][headings.iloc[1:] == ""]:
        # A separator inside a value pushes numbers into such a column.
        if holds_numbers(body[position]):
            row = (body[position] != "").idxmax()
            raise ValueError(
                f"Row {row} has {show(body.at[row, position])} in a column with no heading. "
                "Add the heading, or put quotes around values that contain the separator."
            )
    names = [heading or f"Unnamed: {position}" for position, heading in headings.items()]
    return body[headings.index].set_axis(names, axis="columns")


def without_summary_rows(table: pd.DataFrame, item: Hashable, notes: list[str]) -> pd.DataFrame:
    """Leave out the totals and means at the foot, and rows with neither an item nor a value."""
    end = len(table)
    while end > 1:
        row = table.iloc[end - 1]
        titles = row if row[item] == "" else [row[item]]
        if not any(map(is_summary_name, titles)):
            break
        end -= 1
    if end < len(table):
        notes.append(f"Left out the summary in row {show_all(table.index[end:])}.")
    table = table.iloc[:end]
    nameless = table[table[item] == ""]
    blank = [is_missing(column) for _, column in nameless.items()]
    return table.drop(nameless.index[np.all(blank, axis=0)])


def _header_row(filled: pd.DataFrame) -> int:
    """The first row that is about as wide as any and heads every column well used below it."""
    counts = filled.sum(axis="columns")
    # pandas and R leave the first heading empty.
    upwards = filled.iloc[::-1, 1:]
    well_used_below = upwards.expanding().mean().shift() > 0.5
    heads_them = ~(well_used_below & ~upwards).any(axis="columns").iloc[::-1]
    suitable = (2 * counts > counts.max()) & heads_them
    return int(suitable.idxmax())


def _require_headings(row: pd.Series) -> None:
    """Refuse a row of data. Experts may be numbered, if in order or beside a heading for ids."""
    headings = [tidy(cell) for cell in row]
    numbers = [heading for heading in headings if re.fullmatch(NUMBER_LIKE, heading)]
    if not numbers:
        return
    if all(map(str.isdecimal, numbers)) and len(set(numbers)) == len(numbers):
        counted = numbers == [str(n + 1) for n in range(max(len(numbers), 2))]
        if counted or any(map(is_identifier_name, headings)):
            return
    raise ValueError(
        f"Row {row.name} ({show_all(headings, 6)}) looks like data, and no row above it has a "
        "heading for every column. Add the headings, or give their row with header=."
    )


def _without_footnotes(body: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Leave out the final rows of one cell each, from a blank line or a footnote's mark on."""
    start = len(body)
    for position in range(len(body) - 1, max(0, len(body) - _ROWS_SEARCHED), -1):
        texts = [cell for cell in body.iloc[position] if cell != ""]
        if len(texts) > 1:
            break
        after_gap = body.index[position] - body.index[position - 1] > 1
        if _FOOTNOTE.fullmatch(str(texts[0])) or (after_gap and " " in str(texts[0])):
            start = position
    if start < len(body):
        notes.append(f"Left out the footnote in row {show_all(body.index[start:])}.")
    return body.iloc[:start]
