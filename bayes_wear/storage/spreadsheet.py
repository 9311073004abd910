"""Tables as CSV files that a spreadsheet opens safely."""

import re
from collections.abc import Hashable
from os import PathLike

import pandas as pd

from .atomic import replacing

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


def write_csv(table: pd.DataFrame, path: str | PathLike) -> None:
    """Write a table whose index holds the user's names, none of which may run as a formula."""
    names = table.index.map(_as_text) if table.index.dtype == "str" else table.index
    with replacing(path) as draft:
        # Without the byte-order mark, Excel reads UTF-8 as the local code page.
        table.set_axis(names.rename(_as_text(names.name))).to_csv(draft, encoding="utf-8-sig")


def _as_text(name: Hashable) -> Hashable:
    if isinstance(name, str) and _FORMULA.match(name) and not _NEGATIVE_NUMBER.fullmatch(name):
        return f"'{name}"
    return name
