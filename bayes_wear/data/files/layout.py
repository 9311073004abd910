"""Finding the table among a file's cells: below any title, and above any footnotes."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from ..identifiers import is_identifier_name
from ..names import show_all
from .notation import WORDED, Kind
from .numerals import usual_units
from .refusal import refusal, runs
from .spelling import tidy
from .table import ABSENT, Table

type Rows = str | Iterable[int]

_ROWS_SEARCHED = 100
_FOOTNOTE = re.compile(r"```|(\*|# |(notes?|source)\s*:).*", re.IGNORECASE | re.DOTALL)


def find_table(cells: Table, header: int | None, rows: Rows | None, notes: list[str]) -> Table:
    """The rows below the header, under its headings, without empty rows and columns."""
    filled = cells.kinds != Kind.EMPTY
    cells = cells.take(filled.any(axis=1), filled.any(axis=0))
    if len(cells) == 0:
        raise ValueError("The table is empty.")
    if len(cells.columns) == 1:
        raise ValueError("The file has only one column. If it should have more, give sep=.")
    body = chosen_rows(cells, rows)
    if header is None:
        header = _header_row(cells, body.rows[0])
    elif header not in cells.rows:
        raise ValueError(f"header must be a filled row, counting from 1; got {header!r}.")
    if header != cells.rows[0]:
        notes.append(f"Took the headings from row {header} and left out the rows above.")

    head, body = cells.take(cells.rows == header), body.take(body.rows > header)
    body = _without_more_headings(head, body, notes)
    if rows is None:
        body = _without_footnotes(body, notes)
    if len(body) == 0:
        raise ValueError("The table is empty: it has headings but no rows.")
    used = (head.kinds[0] != Kind.EMPTY) | (body.kinds != Kind.EMPTY).any(axis=0)
    head, body = head.take(columns=used), body.take(columns=used)
    headings = _headings(head, body)
    # A separator inside a value pushes numbers into a column with no heading.
    strays = (body.kinds == Kind.NUMBER) & body.holds_numbers() & (np.array(headings) == "")
    strays[:, 0] = False
    # A legend such as "1 = bad" may stand beside a table, where the header row has cells too.
    strays &= (usual_units(body) != WORDED) | (head.codes[0] == ABSENT)
    if strays.any():
        row, column = np.argwhere(strays)[0]
        raise ValueError(
            f"Row {body.rows[row]} has {show_all(body.texts(row, column))} in a column with no "
            "heading. Add the heading, or put quotes around values that contain the separator."
        )
    names = [name or f"Unnamed: {j}" for j, name in zip(body.columns, headings, strict=True)]
    return replace(body, columns=pd.Index(names, dtype="str"))


def chosen_rows(table: Table, rows: Rows | None) -> Table:
    """The rows with these numbers, given as integers or as text such as "2-21,25,30-"."""
    if rows is None:
        return table
    if isinstance(rows, str) and re.fullmatch(r"\d+(-\d*)?(, ?\d+(-\d*)?)*", rows):
        chosen = np.zeros(len(table), bool)
        for first, dash, last in (part.partition("-") for part in rows.split(",")):
            ends = int(first), (int(last) if last else np.inf if dash else int(first)) + 1
            chosen[slice(*np.searchsorted(table.rows, ends))] = True
    elif isinstance(rows, Iterable) and not isinstance(rows, str | tuple):
        chosen = np.isin(table.rows, list(rows))
    else:
        raise ValueError(
            f"rows must be text such as '2-21,25', or a list or range of numbers; got {rows!r}."
        )
    if not chosen.any():
        raise ValueError(f"rows= chooses no filled row; got {rows!r}.")
    return table.take(chosen)


def _header_row(cells: Table, first_chosen: int) -> int:
    """The first row that is about as wide as any, and heads every column well used below it."""
    # On a sheet of several tables, the headings are those of the table with the chosen rows.
    wordy = ~(cells.kinds == Kind.NUMBER).any(axis=1) & (cells.rows <= first_chosen)
    starts = np.flatnonzero(wordy & (np.diff(cells.rows, prepend=-1) > 1))
    start = starts[-1] if len(starts) else 0
    top = cells.take(slice(start, start + _ROWS_SEARCHED))

    filled = top.kinds != Kind.EMPTY
    counts = filled.sum(axis=1)
    n_below = np.arange(len(top))[::-1, None]
    well_used_below = 2 * (filled.sum(axis=0) - filled.cumsum(axis=0)) > n_below
    # pandas and R leave the first heading empty.
    heads_them = ~(well_used_below & ~filled)[:, 1:].any(axis=1)
    row = int(((2 * counts > counts.max()) & heads_them).argmax())
    if _could_be_headings(top, row):
        return int(top.rows[row])
    if row > 0 and all(_headings(top.take([row - 1]), top.take(slice(row, None)))[1:]):
        return int(top.rows[row - 1])
    raise refusal(
        f"Row {top.rows[row]} ({show_all(top.texts(row, slice(None)), 6)}) looks like data, and "
        "no row above it has a heading for every column. Add the headings.",
        [("If that row does hold the headings", {"header": int(top.rows[row])})],
    )


def _could_be_headings(cells: Table, row: int) -> bool:
    """Experts may be numbered, if they are in order or stand beside a heading for ids."""
    plain = (cells.kinds[row] == Kind.NUMBER) & (cells.vocabulary.unit[cells.codes[row]] == "")
    with_unit = (cells.kinds[row] == Kind.NUMBER) & ~plain
    numbers = cells.texts(row, plain)
    if not numbers:
        # "1 - Ann" can be a heading, but not if the same words are a label further down.
        return not (cells.codes[row + 1 :, with_unit] == cells.codes[row, with_unit]).any()
    if not all(map(str.isdecimal, numbers)) or len(set(numbers)) < len(numbers):
        return False
    counted = numbers == [str(n + 1) for n in range(max(len(numbers), 2))]
    return counted or any(map(is_identifier_name, cells.texts(row, slice(None))))


def _headings(head: Table, body: Table) -> list[str]:
    """Each column's heading. One that stands over three or more columns of numbers is numbered."""
    headings = [tidy(text) for text in head.texts(0, slice(None))]
    numeric = body.holds_numbers()
    blank = numeric & (head.kinds[0] == Kind.EMPTY) & (head.codes[0] != ABSENT)
    for start, stop in runs(blank):
        if stop - start >= 2 and start > 0 and numeric[start - 1] and headings[start - 1]:
            title = headings[start - 1]
            headings[start - 1 : stop] = [f"{title} {n + 1}" for n in range(stop - start + 1)]
    return headings


def _without_more_headings(head: Table, body: Table, notes: list[str]) -> Table:
    """Leave out repeats of the header, and the rows of questions or units just below it."""
    extra = (body.codes == head.codes).all(axis=1) & ~(head.kinds == Kind.NUMBER).any()
    for row in range(min(len(body) - 1, _ROWS_SEARCHED)):
        words = body.kinds[row] == Kind.WORDS
        if (body.kinds[row] == Kind.NUMBER).any():
            break
        # An expert's "skip" is no heading: it comes again, below or beside it.
        own = body.codes[row, words]
        is_new = not np.isin(own, body.codes[row + 1 :]).any()
        differ = len(set(own)) == len(own) or body.kinds[row, 0] == Kind.EMPTY
        numeric = body.take(slice(row + 1, None)).holds_numbers()[1:]
        if not (is_new and differ and numeric.sum() > 1 and words[1:][numeric].all()):
            break
        extra[row] = True
    if extra.any():
        notes.append(f"Left out the further headings in row {show_all(body.rows[extra])}.")
    return body.take(~extra)


def _without_footnotes(body: Table, notes: list[str]) -> Table:
    """Leave out the final rows of one cell each, from a blank line or a footnote's mark on."""
    start = len(body)
    for row in range(len(body) - 1, max(0, len(body) - _ROWS_SEARCHED), -1):
        texts = body.texts(row, body.kinds[row] != Kind.EMPTY)
        if len(texts) > 1:
            break
        after_gap = body.rows[row] - body.rows[row - 1] > 1
        if _FOOTNOTE.fullmatch(texts[0]) or (after_gap and " " in texts[0]):
            start = row
    if start < len(body):
        notes.append(f"Left out the footnote in row {show_all(body.rows[start:])}.")
    return body.take(slice(start))
