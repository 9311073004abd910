"""The cells of a spreadsheet: numbers where it stores numbers, and text elsewhere."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ..names import show_all
from .notation import BARE_FORMULA, Kind
from .table import Table
from .xlsx import SheetXml, require_modest_archive


def workbook_cells(path: Path, sheet: str | int | None, notes: list[str]) -> Table:
    """The cells of `sheet`, or of the first visible sheet with a table."""
    try:
        with ExitStack() as stack:
            archive = stack.enter_context(ZipFile(path)) if is_zipfile(path) else None
            if archive:
                require_modest_archive(archive)
            book = stack.enter_context(CalamineWorkbook.from_path(path))
            for name in _candidates(book, sheet):
                xml = SheetXml(archive, name)
                cells = _sheet_cells(book, name, xml, can_merge=path.suffix.lower() != ".ods")
                if sheet is not None or _has_table(cells):
                    if len(book.sheet_names) > 1:
                        notes.append(f"Took the sheet {name!r}, of {show_all(book.sheet_names)}.")
                    _name_hidden_parts(cells, xml, notes)
                    return cells
    except (CalamineError, BadZipFile) as error:
        raise ValueError(f"The file is empty, damaged, locked or no workbook: {error}") from error
    raise ValueError("The workbook is empty, or no sheet of it has a table with numbers.")


def _candidates(book: CalamineWorkbook, sheet: str | int | None) -> list[str]:
    names = book.sheet_names
    if sheet is None:
        return [
            entry.name
            for entry in book.sheets_metadata
            if entry.typ == SheetTypeEnum.WorkSheet and entry.visible == SheetVisibleEnum.Visible
        ]
    if isinstance(sheet, int) and 0 <= sheet < len(names):
        return [names[sheet]]
    matches = [name for name in names if name.casefold() == str(sheet).casefold()]
    if not matches:
        raise ValueError(f"sheet must be one of {show_all(names)}; got {sheet!r}.")
    return matches


def _sheet_cells(book: CalamineWorkbook, name: str, xml: SheetXml, *, can_merge: bool) -> Table:
    sheet = book.get_sheet_by_name(name, load_merged_cells=can_merge)
    # Without preserve_errors, #DIV/0! would pass for a missing label.
    rows: list = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    formulas = xml.bare_formulas()
    corners = [(len(rows) - 1, len(rows[0]) - 1 if rows else -1), *formulas]
    cells = np.full(np.max(corners, axis=0) + 1, "", dtype=object)
    for position, row in enumerate(rows):
        cells[position, : len(row)] = [_number_or_text(cell) for cell in row]
    for place, cell_name in formulas.items():
        cells[place] = BARE_FORMULA + cell_name
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if can_merge else []:
        merged = cells[top : bottom + 1, left : left + 1]
        merged[:] = merged[:1]
    return Table.of(cells, range(1, len(cells) + 1))


def _number_or_text(cell: Any) -> float | str:
    if type(cell) in (float, int):
        return int(cell) if cell % 1 == 0 else cell
    return cell.value if isinstance(cell, CellError) else str(cell)


def _has_table(cells: Table) -> bool:
    filled = cells.kinds != Kind.EMPTY
    n_rows, n_columns = filled.any(axis=1).sum(), filled.any(axis=0).sum()
    return min(n_rows, n_columns) >= 2 and bool(cells.holds_numbers().any())


def _name_hidden_parts(cells: Table, xml: SheetXml, notes: list[str]) -> None:
    filled = cells.kinds != Kind.EMPTY
    columns = np.intersect1d(xml.hidden_columns(), np.flatnonzero(filled.any(axis=0))).astype(int)
    if len(columns):
        headings = cells.texts(filled[:, columns].argmax(axis=0), columns)
        notes.append(
            f"The sheet hides the columns {show_all(headings)}, which were read like any other; "
            "ignore= leaves columns out."
        )
    rows = np.intersect1d(xml.hidden_rows(), cells.rows[filled.any(axis=1)]).astype(int)
    if len(rows):
        notes.append(
            f"The sheet hides the rows {show_all(rows)}, which were read like any other; "
            "rows= chooses among them."
        )
