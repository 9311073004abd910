"""Numbers as people write them: with a decimal point or comma, grouped digits and "n/a"."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from ..names import show

MISSING = ("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "-", "–", "—", ".", "?")

# Loose enough to recognise a column of numbers whose notation will then be refused by name.
NUMBER_LIKE = r"[-+−(]?[$€£]? ?[.,]?\d[\d.,'’ \xa0" "\u202f" r"]*([eE][-+]?\d+)?[-)%$€£]?"
_DOTTED_DATE = r"\d+\.\d\d?\.\d+"


def _notation(decimal: str, grouping: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{grouping} '’]\d{{3}})+)"
    return rf"[-+]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?"


_NOTATIONS = {".": _notation(".", ","), ",": _notation(",", ".")}


def text_cells(column: pd.Series) -> pd.Series:
    """The cells that are stored as text, which in a workbook may be only some."""
    if column.dtype == object:
        return column[[isinstance(cell, str) for cell in column]].astype("str")
    is_text = isinstance(column.dtype, pd.StringDtype)
    return column.dropna() if is_text else column.iloc[:0].astype("str")


def is_missing(column: pd.Series) -> pd.Series:
    """Which cells are empty or say that there is no value."""
    marked = text_cells(column).str.lower().isin(MISSING)
    return column.isna() | marked.reindex(column.index, fill_value=False)


def holds_numbers(column: pd.Series) -> bool:
    """Whether at least half of the filled cells are numbers, so that the rest are mistakes."""
    filled = column[~is_missing(column)]
    if filled.dtype != object and not isinstance(filled.dtype, pd.StringDtype):
        return len(filled) > 0 and filled.dtype.kind in "iuf"
    text = filled.astype("str").str
    n_numbers = (text.fullmatch(NUMBER_LIKE) & ~text.fullmatch(_DOTTED_DATE)).sum()
    return bool(n_numbers > 0 and 2 * n_numbers >= len(filled))


def parse_numbers(
    columns: pd.DataFrame, decimal: str | None, *, point_is_usual: bool
) -> pd.DataFrame:
    """The columns as float64, all read with one decimal mark.

    Parameters
    ----------
    columns : pandas.DataFrame
    decimal : {".", ",", None}
        None takes the mark that the cells themselves show.
    point_is_usual : bool
        Whether to read 1.234 as a fraction when no other cell settles it.
    """
    written = {name: _written_numbers(column) for name, column in columns.items()}
    decimal = decimal or _decimal_mark(written, point_is_usual)
    parsed = {}
    for name, text in written.items():
        wrong = ~text.str.fullmatch(_NOTATIONS[decimal])
        if wrong.any():
            raise ValueError(
                f"{_first(name, columns[name][text.index[wrong]])} is not a number. "
                "Correct it, or leave the cell empty."
            )
        column = columns[name]
        stored = column.drop(text_cells(column).index)
        if stored.dtype.kind in "mM":
            raise ValueError(f"The column {show(name)} holds dates or times, not numbers.")
        plain = text.str.replace(f"[^-0-9eE{decimal}]", "", regex=True).str.replace(",", ".")
        values = pd.Series(np.nan, index=column.index)
        values[stored.index] = stored.to_numpy(dtype=float, na_value=np.nan)
        values[text.index] = plain.astype("float64[pyarrow]").to_numpy(dtype=float)
        parsed[name] = values
    return pd.DataFrame(parsed, index=columns.index)


def _written_numbers(column: pd.Series) -> pd.Series:
    """The text cells that should be numbers, with plain digits, spaces and minus signs."""
    text = text_cells(column)
    text = text[~is_missing(text)]
    if text.str.isascii().all():
        return text
    # Not NFKC throughout, which would turn a footnote mark, as in 4², into a digit.
    plain = {0xFF00 + i: 0x20 + i for i in range(1, 95)} | str.maketrans("−–\xa0\u202f", "--  ")
    return text.str.translate(plain)


def _decimal_mark(written: dict[Hashable, pd.Series], point_is_usual: bool) -> str:
    shown: dict[str, str] = {}
    doubtful = None
    for name, text in written.items():
        point, comma = (text.str.fullmatch(_NOTATIONS[mark]) for mark in ".,")
        for mark, only in ((".", point & ~comma), (",", comma & ~point)):
            if only.any():
                shown.setdefault(mark, _first(name, text[only]))
        either = point & comma & text.str.contains("," if point_is_usual else "[.,]")
        if doubtful is None and either.any():
            doubtful = _first(name, text[either])
    if len(shown) == 2:
        raise ValueError(
            f"{shown['.']} has a decimal point. {shown[',']} has a decimal comma. "
            "Use one of them throughout."
        )
    if doubtful and not shown:
        raise ValueError(
            f"{doubtful} could have a decimal mark or a thousands mark. "
            "Give the decimal mark: decimal='.' or decimal=','."
        )
    return next(iter(shown), ".")


def _first(name: Hashable, cells: pd.Series) -> str:
    return f"The value {show(cells.iloc[0])} in row {cells.index[0]} of the column {show(name)}"
