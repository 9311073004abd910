"""The numbers in some columns, all read with one decimal mark."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .notation import WORDED, Kind
from .refusal import refusal
from .table import Table


def _pattern(decimal: str, grouping: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{grouping} '’]\d{{3}})+)"
    return rf"[-+]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


@dataclass(frozen=True)
class Numerals:
    """How a file writes numbers.

    Attributes
    ----------
    decimal : {".", ",", None}
        None takes the mark that the cells themselves show.
    point_is_usual : bool
        Whether to read 1.234 as a fraction when no other cell settles it.
    """

    decimal: str | None
    point_is_usual: bool

    def parse(self, table: Table) -> np.ndarray:
        """Each cell's number, or NaN."""
        written = (table.kinds == Kind.NUMBER) & np.isnan(table.stored)
        digits = table.vocabulary.digits.iloc[pd.unique(table.codes[written])]
        fits = {mark: digits.str.fullmatch(pattern) for mark, pattern in _PATTERNS.items()}
        mark = self.decimal or self._shown_mark(table, digits, fits)
        plain = digits[fits[mark]].str.replace(f"[^-0-9eE{mark}]", "", regex=True)
        numbers = np.full(len(table.vocabulary.kind), np.nan)
        numbers[plain.index] = plain.str.replace(",", ".").astype("float64[pyarrow]")
        return np.where(written, numbers[table.codes], table.stored)

    def _shown_mark(self, table: Table, digits: pd.Series, fits: dict[str, pd.Series]) -> str:
        def first(among: pd.Series) -> str:
            return table.first(np.isin(table.codes, digits.index[among]))

        point, comma = fits["."] & ~fits[","], fits[","] & ~fits["."]
        if point.any() and comma.any():
            raise ValueError(
                f"{first(point)} has a decimal point. {first(comma)} has a decimal comma. "
                "Use one of them throughout."
            )
        if point.any() or comma.any():
            return "." if point.any() else ","
        either = fits["."] & digits.str.contains("," if self.point_is_usual else "[.,]")
        if either.any():
            raise refusal(
                f"{first(either)} could have a decimal mark or a thousands mark.",
                [(f"If decimals follow {mark!r}", {"decimal": mark}) for mark in ".,"],
            )
        return "."


def usual_units(table: Table) -> np.ndarray:
    """The unit that most of each column's numbers have."""
    unit = table.vocabulary.unit
    rows, columns = np.nonzero(table.kinds == Kind.NUMBER)
    shape = len(table.columns), len(unit.categories)
    cells = columns * shape[1] + unit.codes[table.codes[rows, columns]]
    counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    return unit.categories.to_numpy()[counts.argmax(axis=1)]


def require_one_unit(table: Table, values: np.ndarray) -> None:
    """Refuse a column that has, say, both 4/5 and 8/10, or both 50% and 0.5."""
    units = table.vocabulary.unit.categories.to_numpy()
    if len(units) == 1:
        return
    codes, usual = table.vocabulary.unit.codes[table.codes], usual_units(table)
    same = units[:, None] == usual
    # A sign of currency or a description may be left off without changing the number.
    optional = np.array([not unit.startswith(("%", "/")) for unit in units])
    bare = np.isin(units, ("", WORDED))
    usual_code = same.argmax(axis=0)
    same |= (bare[:, None] & optional[usual_code]) | (optional[:, None] & bare[usual_code])
    differs = ~np.take_along_axis(same, codes.astype(int), axis=0) & ~np.isnan(values)
    if differs.any():
        raise ValueError(
            f"{table.first(differs)} is not in the unit of the rest of its column. "
            "Write them all in one way."
        )
