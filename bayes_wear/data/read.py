"""A panel from a file as people save it."""

from collections.abc import Hashable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from .columns import require_table
from .files import limits, parquet, workbook
from .files.account import account
from .files.delimited import delimited_cells
from .files.impostors import require_plausible_experts
from .files.layout import find_table, without_summary_rows
from .files.roles import (
    Roles,
    given_roles,
    is_long,
    long_roles,
    unused_columns,
    wide_experts,
    wide_item,
)
from .files.values import parse_values
from .names import show
from .panel import Panel


def read(
    path: str | PathLike[str],
    *,
    experts: Sequence[Hashable] | None = None,
    item: Hashable | None = None,
    expert: Hashable | None = None,
    label: Hashable | None = None,
    replicate: Hashable | None = None,
    features: Sequence[Hashable] | pd.DataFrame | None = None,
    gold: Hashable | pd.Series | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    exact_names: bool = False,
    quiet: bool = False,
) -> Panel:
    """Read a panel from a CSV, TSV, Excel, OpenDocument or Parquet file, wide or long.

    It prints which column it took for what. Where a file can be read in two ways, the error
    names the place and the keyword that settles it.

    Parameters
    ----------
    path : str or path
        At most 500 MB, also once unpacked, and 50 million cells.
    experts, item, expert, label, replicate, features, gold : optional
        As in `Panel.from_wide` and `Panel.from_long`, in any letter case. The items, experts and
        labels are found from the headings if not given; features and gold never are.
    sheet : str or int, optional
        A workbook's sheet, by name or by position from 0. By default, the first with a table.
    header : int, optional
        The row of the headings, counting from 1 as a spreadsheet does.
    sep : str, optional
        A text file's separator. By default a comma, semicolon, tab or bar, whichever fits.
    decimal : {".", ","}, optional
        The decimal mark, needed only if no number shows which it is.
    encoding : str, optional
        A text file's encoding. By default UTF-8, with or without a byte-order mark.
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
    path = Path(path).expanduser()
    limits.require_bytes(path.stat().st_size, "is")
    notes: list[str] = []
    typed = path.suffix.lower() in parquet.SUFFIXES
    if typed:
        _refuse_options("a Parquet file", sheet=sheet, header=header, sep=sep, encoding=encoding)
        table = parquet.parquet_table(path)
    elif path.suffix.lower() in workbook.SUFFIXES:
        _refuse_options("a workbook", sep=sep, encoding=encoding)
        table = find_table(workbook.workbook_cells(path, sheet, notes), header, notes)
    else:
        _refuse_options("a text file", sheet=sheet)
        cells, sep = delimited_cells(path, encoding or "utf-8-sig", sep)
        table = find_table(cells, header, notes)
    require_table(table)

    extras = {"features": features, "gold": gold}
    keywords = {"item": item, "expert": expert, "label": label, "replicate": replicate}
    roles = given_roles(table, {"experts": experts, **keywords, **extras})
    roles = long_roles(table, roles) if is_long(table, roles) else wide_item(table, roles)
    if "item" in roles and not typed:
        table = without_summary_rows(table, roles["item"][0], notes)
    experts_assumed = not roles.keys() & {"experts", "expert"}
    if experts_assumed:
        roles["experts"] = wide_experts(table, roles)
        notes.append("Took the other columns of numbers for experts; experts= chooses among them.")

    frame = parse_values(
        table,
        roles,
        notes,
        decimal=decimal,
        point_is_usual=sep != ";",
        exact_names=exact_names,
        typed=typed,
    )
    if experts_assumed:
        require_plausible_experts(frame[roles["experts"]])
    panel = _panel(frame, roles, extras)
    if not quiet:
        print(account(path.name, panel, roles, unused_columns(table, roles), notes))
    return panel


def _refuse_options(kind: str, **options: Any) -> None:
    for name, value in options.items():
        if value is not None:
            raise ValueError(f"{name}= does not apply to {kind}.")


def _panel(frame: pd.DataFrame, roles: Roles, extras: dict[str, Any]) -> Panel:
    keywords: dict[str, Any] = extras | {
        role: names if role in ("experts", "features") else names[0]
        for role, names in roles.items()
    }
    if "expert" in roles:
        return Panel.from_long(frame, **keywords)
    if "item" not in roles:
        # Empty rows are gone, so positions no longer match those in another table.
        if any(isinstance(extra, pd.DataFrame | pd.Series) for extra in extras.values()):
            raise ValueError("Features or gold from another table need item= to match them by.")
    else:
        names = frame[keywords["item"]]
        if names.hasnans:
            row = names.isna().idxmax()
            raise ValueError(f"The item column {show(names.name)} is empty in row {row}.")
        if not names.is_unique:
            row = names.duplicated().idxmax()
            raise ValueError(
                f"Row {row} repeats the item {show(names[row])} of the column {show(names.name)}. "
                "Give item= if another column names the items, or expert= and label= if each "
                "label has a row."
            )
    return Panel.from_wide(frame.reset_index(drop=True), **keywords)
