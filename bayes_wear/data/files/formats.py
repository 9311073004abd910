"""From a file of any format to its table."""

import math
from pathlib import Path
from typing import Any

import charset_normalizer

from . import limits
from .delimited import delimited_cells
from .layout import Rows, chosen_rows, find_table
from .parquet import parquet_table
from .records import records_table
from .table import Table
from .workbook import workbook_cells

_DELIMITED = ("", ".csv", ".tsv", ".tab", ".txt", ".dat", ".psv")
_JSON = (".json", ".jsonl", ".ndjson")
_WORKBOOK = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
SUFFIXES = _DELIMITED + _JSON + _WORKBOOK + _PARQUET

# A few names cannot tell one code page from a similar one: with all of them to choose from,
# Muñoz is read as Muńoz. These are the ones that do not pass for each other.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_MOST_CHAOS = 0.2


def read_table(
    path: Path, rows: Rows | None, notes: list[str], **options: Any
) -> tuple[Table, str | None]:
    """The file's table, and its separator if it has one.

    The options are those of `bayes_wear.read`: sheet, header, sep, quotes and encoding.
    """

    def allow(kind: str, *names: str) -> None:
        for name, value in options.items():
            if value is not None and name not in names:
                raise ValueError(f"{name}= does not apply to {kind}.")

    limits.require_bytes(path.stat().st_size, "is")
    suffix = path.suffix.lower()
    if suffix in _PARQUET:
        allow("a Parquet file")
        return chosen_rows(parquet_table(path), rows), None
    if suffix in _WORKBOOK:
        allow("a workbook", "sheet", "header")
        cells = workbook_cells(path, options["sheet"], notes)
        return find_table(cells, options["header"], rows, notes), None
    text = _text(path, options["encoding"], notes)
    if suffix in _JSON or text.lstrip().startswith(('{"', '[{"')):
        allow("a JSON file", "encoding")
        return chosen_rows(records_table(text), rows), None
    allow("a text file", "header", "sep", "quotes", "encoding")
    cells, sep = delimited_cells(text, options["sep"], options["quotes"])
    return find_table(cells, options["header"], rows, notes), sep


def _text(path: Path, encoding: str | None, notes: list[str]) -> str:
    if encoding is None:
        matches = charset_normalizer.from_path(path, cp_isolation=_ENCODINGS, threshold=math.inf)
        # Its own choice can pass over valid UTF-8 for a minus sign that looks out of place.
        match = min(matches, key=lambda m: (m.encoding != "utf_8", m.chaos), default=None)
        if match is None or (
            match.chaos > _MOST_CHAOS and not (match.bom or match.encoding == "utf_8")
        ):
            raise ValueError(
                "The file is not text in UTF-8, UTF-16 or Windows-1252. Save it as 'CSV UTF-8', "
                "or give its encoding, such as encoding='cp1251' or encoding='shift_jis'."
            )
        if match.encoding == "cp1252":
            notes.append("Read the text as Windows-1252. If a name looks wrong, give encoding=.")
        text = str(match)
    else:
        try:
            text = path.read_text(encoding)
        except (UnicodeError, LookupError) as error:
            raise ValueError(
                f"The file is not text in the encoding {encoding!r}: {error}"
            ) from None
    # Fixed-width exports pad with NUL, and files joined end to end keep each byte-order mark.
    text = text.replace("\0", "").replace("\ufeff", "")
    if not text.strip():
        raise ValueError("The file is empty.")
    return text
