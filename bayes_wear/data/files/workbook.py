"""The cells of a spreadsheet: numbers where it stores numbers, and text elsewhere."""

import re
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ..names import show_all
from . import limits
from .numerals import holds_numbers

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_DECLARED_CORNER = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</c>)')


def workbook_cells(path: Path, sheet: str | int | None, notes: list[str]) -> pd.DataFrame:
    """The cells of `sheet`, or of the first visible sheet with a table; "" where empty."""
    try:
        if zipfile.is_zipfile(path):
            _require_modest_archive(path)
        with CalamineWorkbook.from_path(path) as book:
            for name in _candidates(book, sheet):
                cells = _sheet_cells(book, name)
                if sheet is not None or _has_table(cells):
                    if len(book.sheet_names) > 1:
                        notes.append(f"Took the sheet {name!r}, of {show_all(book.sheet_names)}.")
                    return cells
    except (CalamineError, zipfile.BadZipFile) as error:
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


def _sheet_cells(book: CalamineWorkbook, name: str) -> pd.DataFrame:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    # Without preserve_errors, #DIV/0! would pass for a missing label.
    rows = sheet.to_python(preserve_errors=True)
    first_row = sheet.start[0] + 1 if sheet.start else 1
    return pd.DataFrame(
        [[_number_or_text(cell) for cell in row] for row in rows],
        index=pd.RangeIndex(first_row, first_row + len(rows)),
        dtype=object,
    )


def _number_or_text(cell: Any) -> float | str:
    if type(cell) in (float, int):
        return int(cell) if cell % 1 == 0 else cell
    return cell.value if isinstance(cell, CellError) else str(cell).strip()


def _has_table(cells: pd.DataFrame) -> bool:
    return min(cells.shape) >= 2 and any(holds_numbers(cells[column]) for column in cells)


def _require_modest_archive(path: Path) -> None:
    """Check sizes first: calamine allocates a sheet's whole rectangle, or aborts the process."""
    with zipfile.ZipFile(path) as archive:
        limits.require_bytes(sum(entry.file_size for entry in archive.infolist()), "unpacks to")
        for name in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                continue
            with archive.open(name) as part:
                corner = _DECLARED_CORNER.search(part.read(4096))
            if corner and int(corner[2]) * _column_number(corner[1]) <= limits.MAX_CELLS:
                continue
            # Formatting alone stretches the declared corner, so look at the filled cells.
            n_rows, letters = 0, {b"A"}
            for cell in _FILLED_CELL.finditer(archive.read(name)):
                n_rows = max(n_rows, int(cell[2]))
                letters.add(cell[1])
            limits.require_cells(n_rows, max(map(_column_number, letters)))


def _column_number(letters: bytes) -> int:
    """1 for column A, 27 for column AA."""
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
