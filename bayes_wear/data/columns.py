"""Finding a frame's columns, and checking those that must hold numbers."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from .missing import NO_CODES, MissingCodes
from .names import as_text, show, show_all, storable_names

LIST_KEYWORDS = ("experts", "items", "features", "ignore")


def require_table(frame: Any) -> None:
    """Refuse anything but a DataFrame with rows."""
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(
            f"frame must be a pandas DataFrame; got {type(frame).__name__}. "
            "Use Panel.from_arrays for arrays and bayes_wear.read for files."
        )
    if frame.empty:
        raise ValueError("The table is empty.")


def as_list(names: Hashable | Iterable[Hashable]) -> list[Hashable]:
    """One column name or several, as a list."""
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def named_columns(**roles: Any) -> dict[str, list[Hashable]]:
    """The columns that each keyword names, leaving out keywords that hold None or data."""

    def takes_several(keyword: str, value: Any) -> bool:
        # A tuple names one column of several levels.
        return keyword in LIST_KEYWORDS or (
            keyword == "item" and isinstance(value, list | pd.Index)
        )

    return {
        keyword: as_list(value) if takes_several(keyword, value) else [value]
        for keyword, value in roles.items()
        if value is not None and not isinstance(value, pd.DataFrame | pd.Series)
    }


def require_columns(columns: pd.Index, roles: dict[str, list[Hashable]]) -> None:
    """Check that every named column exists once and has one role."""
    taken: dict[Hashable, str] = {}
    repeated = set(columns[columns.duplicated()])
    for keyword, names in roles.items():
        for name in names:
            if not isinstance(name, Hashable):
                raise TypeError(f"{keyword}= takes column names; got {type(name).__name__}.")
            if name not in columns:
                raise ValueError(
                    f"{keyword}= names the column {show(name)}, which the table lacks. "
                    f"Its columns are {show_all(columns, 50)}."
                )
            if name in repeated and keyword != "ignore":
                raise ValueError(f"The table has more than one column named {show(name)}.")
            # A part of an item's name, such as the system, may also describe it.
            is_part = {keyword, taken.get(name)} == {"item", "features"} and len(roles["item"]) > 1
            if name in taken and not is_part:
                raise ValueError(
                    f"The column {show(name)} is named twice, by {taken[name]}= and {keyword}=."
                )
            taken[name] = keyword


def numbers(
    column: pd.Series,
    subject: str,
    place: Callable[[int], str],
    advice: str = "",
    missing: MissingCodes = NO_CODES,
) -> np.ndarray:
    """A column as float64, with NaN where it is empty. The result may share the column's memory.

    Parameters
    ----------
    column : pandas.Series
    subject : str
        What the column is, for messages.
    place : callable
        Describes the row at a position, for messages.
    advice : str
        Added to the message about a value that is not a number.
    missing : MissingCodes
    """
    if column.dtype.kind not in "biuf":
        cells = column.astype(object)
        if missing.words:
            cells = cells.mask(cells.astype("str").str.strip().str.lower().isin(missing.words))
        column = pd.to_numeric(cells, errors="coerce")
        wrong = (column.isna() & cells.notna()).to_numpy()
        if column.dtype.kind == "c":
            wrong = cells.notna().to_numpy()
        if wrong.any():
            row = int(wrong.argmax())
            raise ValueError(
                f"{subject} has {show(cells.iloc[row])} for {place(row)}, "
                f"which is not a number.{advice}"
            )
    values = column.to_numpy(dtype=np.float64, na_value=np.nan)
    values = missing.blank(values)
    infinite = np.isinf(values)
    if infinite.any():
        raise ValueError(f"{subject} is infinite for {place(int(infinite.argmax()))}.")
    return values


def item_at(items: pd.Index) -> Callable[[int], str]:
    """Describe rows by their item, for `numbers`."""
    return lambda row: f"item {show(items[row])}"


def item_column(frame: pd.DataFrame, names: list[Hashable]) -> pd.Series:
    """The items' names: one column, or several joined by underscores."""
    if not names:
        raise ValueError("item= names no column.")
    if len(names) == 1:
        return frame[names[0]]
    for name in names:
        if (empty := frame[name].isna()).any():
            raise ValueError(
                f"The item column {show(name)} is empty in row {show(empty.idxmax())}."
            )
    codes, combinations = pd.MultiIndex.from_frame(frame[names]).factorize()
    joined = storable_names(combinations, "item")[codes]
    return pd.Series(joined, frame.index, name=as_text(tuple(names)))
