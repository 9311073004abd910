"""The cells of a CSV or TSV file, as text."""

import csv
from collections import Counter
from io import StringIO
from pathlib import Path

import pandas as pd

from . import limits

# In order of preference: a file with semicolons often has a comma in every number too.
_SEPARATORS = "\t;,|"
_SAMPLE_LINES = 200


def delimited_cells(path: Path, encoding: str, sep: str | None) -> tuple[pd.DataFrame, str]:
    """The file's cells, "" where empty, and its separator."""
    if sep is not None and len(sep) != 1:
        raise ValueError(f"sep must be one character; got {sep!r}.")
    try:
        # Fixed-width exports pad with NUL, at which the parser would cut a cell short.
        text = path.read_text(encoding).replace("\0", "")
    except UnicodeError as error:
        raise ValueError(
            f"The file is not text in the encoding {encoding!r}. Save it as 'CSV UTF-8', or give "
            "its encoding, such as encoding='cp1252' or encoding='utf-16'."
        ) from error
    except LookupError as error:
        raise ValueError(f"encoding must be one that Python knows; got {encoding!r}.") from error
    if not text.strip():
        raise ValueError("The file is empty.")

    sample = [line for line in text.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES] if line.strip()]
    try:
        sep = sep or max(_SEPARATORS, key=lambda candidate: _regular_rows(sample, candidate))
        width = max(_widths(sample, sep), default=1)
        limits.require_cells(text.count("\n"), width)
        cells = pd.read_csv(
            StringIO(text),
            sep=sep,
            names=range(width),
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (csv.Error, pd.errors.ParserError) as error:
        raise ValueError(
            f"The file has a stray separator or an unclosed quote: {str(error).strip()}"
        ) from error
    stripped = {position: column.str.strip() for position, column in cells.items()}
    return pd.DataFrame(stripped).set_axis(pd.RangeIndex(1, len(cells) + 1)), sep


def _widths(lines: list[str], sep: str) -> Counter[int]:
    return Counter(map(len, csv.reader(lines, delimiter=sep, skipinitialspace=True)))


def _regular_rows(lines: list[str], sep: str) -> int:
    """The most lines that `sep` splits into one and the same number of cells."""
    return max((count for width, count in _widths(lines, sep).items() if width > 1), default=0)
