"""What calamine does not report of an .xlsx file: sizes, hidden parts and bare formulas."""

import re
from pathlib import PurePosixPath
from xml.etree import ElementTree
from zipfile import ZipFile

from . import limits

_DECLARED_CORNER = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</c>)')
_HIDDEN = rb'<(?:\w+:)?%b (?=[^>]*hidden="(?:1|true)")(?=[^>]*\b%b="(\d+)")(?=[^>]*\b%b="(\d+)")'
_FORMULA = re.compile(
    rb'<c r="([A-Z]+)(\d+)"([^>]*)>\s*<f\b[^>]*(?:/>|>[^<]*</f>)\s*(?:<v>([^<]*)</v>)?'
)


def require_modest_archive(archive: ZipFile) -> None:
    """Check sizes first: calamine allocates a sheet's whole rectangle, or aborts the process."""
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


class SheetXml:
    """One sheet's XML, or none if the archive is of another format."""

    def __init__(self, archive: ZipFile | None, name: str) -> None:
        self._xml, self._never_calculated = b"", False
        if archive is None or "xl/workbook.xml" not in archive.namelist():
            return
        book = archive.read("xl/workbook.xml")
        sheets = ElementTree.fromstring(book).iterfind(".//{*}sheet")
        sheet = next(entry for entry in sheets if entry.get("name") == name)
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(entry.attrib["Target"] for entry in links if entry.get("Id") == link)
        self._xml = archive.read(str(PurePosixPath("/xl", target)).lstrip("/"))
        self._never_calculated = b'fullCalcOnLoad="1"' in book

    def hidden_columns(self) -> list[int]:
        """Their positions, from 0."""
        spans = re.findall(_HIDDEN % (b"col", b"min", b"max"), self._xml)
        return [j for first, last in spans for j in range(int(first) - 1, int(last))]

    def hidden_rows(self) -> list[int]:
        """Their numbers, from 1."""
        return [int(row) for row, _ in re.findall(_HIDDEN % (b"row", b"r", b"r"), self._xml)]

    def bare_formulas(self) -> dict[tuple[int, int], str]:
        """The names of the cells with a formula and no value, by row and column from 0."""
        formulas = _FORMULA.findall(self._xml)
        # XlsxWriter stores 0 for every formula, and asks the spreadsheet to calculate them.
        zeros = self._never_calculated and all(value in (b"", b"0") for *_, value in formulas)
        return {
            (int(row) - 1, _column_number(letters) - 1): (letters + row).decode()
            for letters, row, attributes, value in formulas
            if (zeros and value) or (not value and b't="str"' not in attributes)
        }


def _column_number(letters: bytes) -> int:
    """1 for column A, 27 for column AA."""
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
