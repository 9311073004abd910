"""The user's names for items, experts, features and levels, in a form that netCDF can store."""

from collections.abc import Hashable, Iterable
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd


def show(name: Any) -> str:
    """A name or a value as a message quotes it."""
    if isinstance(name, pd.Timestamp | np.datetime64):
        return str(name)
    return repr(name.item() if isinstance(name, np.generic) else name)


def show_all(names: Iterable[Any], limit: int = 20) -> str:
    """Several names for a message, cut short after `limit`."""
    first = [show(name) for name in islice(names, limit + 1)]
    return (", ".join(first[:limit]) or "none") + " and others" * (len(first) > limit)


def as_text(name: Hashable) -> str:
    """A name as a string, with the parts of a multi-level name joined by underscores."""
    return "_".join(map(str, name)) if isinstance(name, tuple) else str(name)


def storable_names(names: pd.Index, role: str) -> pd.Index:
    """Check that names are present and unique, and make them strings, numbers or naive dates.

    Parameters
    ----------
    names : pandas.Index
    role : str
        What is named, such as "item", for messages.
    """
    if not isinstance(names, pd.MultiIndex) and names.hasnans:
        position = int(np.argmax(names.isna()))
        raise ValueError(f"The {role} at position {position} (counting from 0) has no name.")
    if not names.is_unique:
        repeated = show(names[names.duplicated()][0])
        raise ValueError(f"The {role} {repeated} appears more than once; names must be unique.")
    plain = _plain(names)
    if plain is None:
        plain = pd.Index([as_text(name) for name in names], dtype="str")
        if not plain.is_unique:
            clash = names[plain == plain[plain.duplicated()][0]]
            raise ValueError(
                f"The {role} names {show_all(clash)} are the same once written as text. "
                "Rename one of them."
            )
    return plain.rename(None if names.name is None else as_text(names.name))


def _plain(names: pd.Index) -> pd.Index | None:
    """The same names in a storable dtype, or None if only their text can be stored."""
    if isinstance(names, pd.MultiIndex):
        return None
    if isinstance(names, pd.RangeIndex):
        return names
    if isinstance(names, pd.CategoricalIndex):
        return _plain(names.astype(names.categories.dtype))
    if names.inferred_type == "string":
        return names.astype("str", copy=True)
    if names.inferred_type == "date":
        return pd.DatetimeIndex(names)
    values = names.infer_objects().to_numpy(copy=True)
    return pd.Index(values) if values.dtype.kind in "iufM" else None


def locate(names: pd.Index, among: pd.Index) -> np.ndarray:
    """The position in `among` of each name, or -1. Both come from `storable_names`."""
    if among.dtype == "str" and names.dtype != "str":
        # A mixed set of names became text, while a part of it may have stayed numbers.
        names = pd.Index([as_text(name) for name in names], dtype="str")
    return among.get_indexer(names)
