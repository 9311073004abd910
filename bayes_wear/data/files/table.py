"""A file's cells, in a form that costs the same for each cell, however wide or long the file."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ..names import show
from .notation import Kind, Vocabulary
from .spelling import parse_names

# The code of a cell past the end of a short row. It reads as "", as an empty cell does.
ABSENT = 0


@dataclass(frozen=True)
class Table:
    """A rectangle of cells.

    Attributes
    ----------
    rows : ndarray of int, shape (n_rows,)
        The row numbers in the file, so that every message can point to a row.
    columns : pandas.Index
        The headings, or the positions in the file until the headings are found.
    codes : ndarray of int, shape (n_rows, n_columns)
        Each cell's position in `vocabulary`.
    stored : ndarray of float, shape (n_rows, n_columns)
        The numbers that the file stores as numbers, and NaN elsewhere.
    vocabulary : Vocabulary
    typed : pandas.DataFrame or None
        The columns with the file's own types, if it has any, indexed by row number.
    """

    rows: np.ndarray
    columns: pd.Index
    codes: np.ndarray
    stored: np.ndarray
    vocabulary: Vocabulary
    typed: pd.DataFrame | None = None
    _names: dict[Hashable, pd.Series] = field(default_factory=dict, init=False)
    _levels: dict[Hashable, np.ndarray] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, cells: np.ndarray, rows: Iterable[int]) -> Self:
        """From an array of strings, numbers and, past the end of a row, None."""
        codes, distinct = pd.factorize(cells.ravel())
        codes = codes.reshape(cells.shape) + 1
        texts, numbers = ["", *distinct], np.full(len(distinct) + 1, np.nan)
        if pd.api.types.infer_dtype(distinct) != "string":
            for code, cell in enumerate(texts):
                if not isinstance(cell, str):
                    texts[code], numbers[code] = str(cell).removesuffix(".0"), cell
        vocabulary = Vocabulary.of(pd.Series(texts, dtype="str"))
        columns = pd.RangeIndex(cells.shape[1])
        return cls(np.fromiter(rows, int), columns, codes, numbers[codes], vocabulary)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def kinds(self) -> np.ndarray:
        """Each cell's `Kind`."""
        return self.vocabulary.kind[self.codes]

    def take(self, rows: Any = slice(None), columns: Any = slice(None)) -> Self:
        """Some rows and columns, by position or by mask."""
        return replace(
            self,
            rows=self.rows[rows],
            columns=self.columns[columns],
            codes=self.codes[rows][:, columns],
            stored=self.stored[rows][:, columns],
        )

    def select(self, headings: list[Hashable]) -> Self:
        """Some columns, by heading."""
        return self.take(columns=self.columns.get_indexer_for(headings))

    def texts(self, rows: Any, columns: Any) -> list[str]:
        """The text of some cells, by position."""
        return self.vocabulary.text.array[np.ravel(self.codes[rows, columns])].tolist()

    def names(self, heading: Hashable) -> pd.Series:
        """A column read as names, missing where it is empty, and indexed by row number."""
        if heading not in self._names:
            if self.typed is not None:
                names = self.typed[heading].loc[self.rows]
            else:
                column = self.columns.get_indexer_for([heading])[0]
                positions, codes = pd.factorize(self.codes[:, column])
                names = parse_names(self.vocabulary.text.iloc[codes]).iloc[positions]
            self._names[heading] = names.set_axis(self.rows).rename(heading)
        return self._names[heading]

    def n_distinct(self, *headings: Hashable) -> int:
        """How many different rows these columns have."""
        return int(self.groups(*headings).max()) + 1

    def groups(self, *headings: Hashable) -> np.ndarray:
        """A code for each row, the same for rows that agree in these columns."""
        groups = np.zeros(len(self), np.int64)
        for heading in headings:
            if heading not in self._levels:
                names = self.names(heading)
                names = names.astype("str") if names.dtype == object else names  # it may hold lists
                self._levels[heading] = names.factorize(use_na_sentinel=False)[0]
            groups = pd.factorize(groups * len(self) + self._levels[heading])[0]
        return groups

    def is_zero_padded(self) -> np.ndarray:
        """Whether each column has a code such as 01234."""
        return self.vocabulary.text.str.fullmatch(r"0\d+").to_numpy()[self.codes].any(axis=0)

    def holds_numbers(self) -> np.ndarray:
        """For each column, whether at least half of its values are numbers."""
        n_numbers = (self.kinds == Kind.NUMBER).sum(axis=0)
        return (n_numbers > 0) & (n_numbers >= (self.kinds == Kind.WORDS).sum(axis=0))

    def first(self, cells: np.ndarray) -> str:
        """Point to the first cell of a mask."""
        row, column = np.unravel_index(cells.argmax(), cells.shape)
        (text,) = self.texts(row, column)
        return (
            f"The value {show(text[:80])} in row {self.rows[row]} of the column "
            f"{show(self.columns[column])}"
        )
