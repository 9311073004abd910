"""The cells of a CSV or TSV file."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from io import StringIO
from itertools import islice

import numpy as np

from . import limits
from .refusal import refusal
from .table import Table

# In order of preference: a file with semicolons often has a comma in every number too.
_SEPARATORS = "\t;,|"
_SAMPLE_ROWS = 200
_DIGITS = re.compile(r"\s*-?[\d.,]+\s*")


def delimited_cells(text: str, sep: str | None, quotes: bool | None) -> tuple[Table, str]:
    """The text's cells, and its separator."""
    if sep is not None and len(sep) != 1:
        raise ValueError(f"sep must be one character; got {sep!r}.")
    lines = StringIO(text, newline=None).readlines()
    quote = None if quotes is False else '"'
    cells: list[str] = []
    widths, ends = [], [0]
    with _cells_of_any_length():
        sep = sep or max(_SEPARATORS, key=lambda candidate: _regularity(lines, candidate))
        reader = csv.reader(lines, delimiter=sep, quotechar=quote, skipinitialspace=True)
        for record in reader:
            cells += record
            widths.append(len(record))
            ends.append(reader.line_num)
        if quotes is None and '"' in text:
            _refuse_stray_quotes(lines, sep, np.array(widths), np.array(ends))
    limits.require_cells(len(widths), max(widths))
    grid = np.full((len(widths), max(widths)), None)
    grid[np.arange(max(widths)) < np.array(widths)[:, None]] = cells
    return Table.of(grid, range(1, len(grid) + 1)), sep


@contextmanager
def _cells_of_any_length() -> Iterator[None]:
    usual = csv.field_size_limit(limits.MAX_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


def _regularity(lines: list[str], sep: str) -> float:
    """The largest share of the first rows that `sep` splits into the same number of cells."""
    records = filter(None, csv.reader(lines, delimiter=sep, skipinitialspace=True))
    widths = Counter(map(len, islice(records, _SAMPLE_ROWS)))
    return max((n / widths.total() for width, n in widths.items() if width > 1), default=0)


def _refuse_stray_quotes(lines: list[str], sep: str, widths: np.ndarray, ends: np.ndarray) -> None:
    """Refuse a quote that is never closed, or one that encloses what would be rows without it."""
    width = np.bincount(widths[widths > 1], minlength=1).argmax()

    def is_row(line: str) -> bool:
        cells = line.split(sep)
        return len(cells) == width and any(map(_DIGITS.fullmatch, cells))

    for row in np.flatnonzero((np.diff(ends) > 1) | (widths != width)):
        spanned = lines[ends[row] : ends[row + 1]]
        if '"' not in spanned[0]:
            continue
        swallows = sum(map(is_row, spanned)) > int(widths[row] == width)
        if swallows or (len(spanned) > 1 and not _is_closed(spanned, sep)):
            raise refusal(
                f"Row {row + 1} seems to have a stray or unclosed quote, which would make one cell "
                f"of everything up to line {ends[row + 1]:,}.",
                [
                    ("If quotes are ordinary text in this file", {"quotes": False}),
                    ("If they do enclose one cell", {"quotes": True}),
                ],
            )


def _is_closed(lines: list[str], sep: str) -> bool:
    try:
        next(csv.reader(lines, delimiter=sep, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True
