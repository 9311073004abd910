"""A panel from a file as people save it."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from .files.formats import SUFFIXES, read_table
from .files.layout import Rows
from .files.numerals import Numerals
from .files.questions import ORIENTATIONS
from .files.reading import Reading
from .files.roles import given_roles, unused_columns
from .files.summary import summary
from .missing import Codes, MissingCodes
from .panel import Panel


def read(
    path: str | PathLike[str],
    *,
    experts: Sequence[Hashable] | None = None,
    item: Hashable | list[Hashable] | None = None,
    expert: Hashable | None = None,
    label: Hashable | None = None,
    replicate: Hashable | None = None,
    features: Sequence[Hashable] | pd.DataFrame | None = None,
    gold: Hashable | pd.Series | None = None,
    missing: Codes = (),
    experts_in: Literal["rows", "columns"] | None = None,
    items: Sequence[Hashable] | None = None,
    ignore: Sequence[Hashable] | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
    rows: Rows | None = None,
    sep: str | None = None,
    quotes: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    exact_names: bool = False,
    quiet: bool = False,
) -> Panel:
    """Read a panel from a CSV, TSV, JSON, JSON Lines, Excel, OpenDocument or Parquet file.

    It prints which column it took for what. Where a file can be read in two ways, the error
    gives the keywords for each.

    Parameters
    ----------
    path : str or path
        At most 500 MB, also once unpacked, and 50 million cells.
    experts, item, expert, label, replicate, features, gold, missing : optional
        As in `Panel.from_wide` and `Panel.from_long`, in any letter case. The items, experts and
        labels are found from the table if not given; features and gold never are.
    experts_in : {"rows", "columns"}, optional
        With "rows", each row is an expert, as in a survey. ``expert`` then names the column of
        their names, and ``gold`` a row.
    items : list of column names, optional
        The items' columns, if each row is an expert.
    ignore : list of column names, optional
        Columns to leave out.
    sheet : str or int, optional
        A workbook's sheet, by name or by position from 0. By default, the first with a table.
    header : int, optional
        The row of the headings, counting from 1 as a spreadsheet does.
    rows : str, list or range, optional
        The rows that hold labels, counted in the same way: "2-21,25" or ``range(2, 22)``.
    sep : str, optional
        A text file's separator. By default a comma, semicolon, tab or bar, whichever fits.
    quotes : bool, optional
        Whether a double quote encloses a cell, needed only if one seems to be stray.
    decimal : {".", ","}, optional
        The decimal mark, needed only if no number shows which it is.
    encoding : str, optional
        A text file's encoding, needed only if it is not UTF-8, UTF-16 or Windows-1252.
    exact_names : bool
        Keep names such as "Ann" and "ann" apart.
    quiet : bool
        Print nothing.

    Examples
    --------
    >>> panel = read("ratings.xlsx", experts=["ann", "bo"], features=["age"])  # doctest: +SKIP
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ','; got {decimal!r}.")
    if experts_in not in (None, *ORIENTATIONS):
        raise ValueError(f"experts_in must be 'rows' or 'columns'; got {experts_in!r}.")
    path, codes = Path(path).expanduser(), MissingCodes.of(missing)
    notes: list[str] = []
    options = {"sheet": sheet, "header": header, "sep": sep, "quotes": quotes, "encoding": encoding}
    extras: dict[str, Any] = {"features": features, "gold": gold}
    by_rows = experts_in == "rows" or items is not None
    columns = {"item": item, "expert": expert, "label": label, "replicate": replicate}
    columns |= {"experts": experts, "items": items, "ignore": ignore} | ({} if by_rows else extras)
    try:
        table, sep = read_table(path, rows, notes, **options)
        table = replace(table, vocabulary=table.vocabulary.with_missing(codes.words))
        reading = Reading(
            given=given_roles(table, columns),
            experts_in="rows" if by_rows and experts_in is None else experts_in,
            rows_chosen=rows is not None,
            numerals=Numerals(decimal, point_is_usual=sep != ";"),
            missing=codes,
            exact_names=exact_names,
            notes=notes,
        )
        panel, roles = reading.panel(table, extras)
    except ValueError as error:
        if path.suffix.lower() in SUFFIXES or options["sep"]:
            raise
        raise ValueError(
            f"The format {path.suffix!r} is not one of {', '.join(filter(None, SUFFIXES))}. "
            f"Save the table as one of those. Reading it as plain text failed too: {error}"
        ) from error
    if not quiet:
        print(summary(path.name, panel, roles, unused_columns(table, roles), notes))
    return panel
