"""Matching features and gold that come in their own tables to a panel's items."""

import numpy as np
import pandas as pd

from .columns import item_at, numbers
from .features import checked_features
from .names import locate, show_all, storable_names


def aligned_features(features: pd.DataFrame, items: pd.Index) -> pd.DataFrame:
    """Features for `items` in their order, followed by the items that only `features` has."""
    described = storable_names(features.index, "item of features=")
    if described.equals(items):
        return checked_features(features, items)
    rows = locate(items, described)
    if (rows < 0).any():
        raise ValueError(
            f"features= has no row for the items {show_all(items[rows < 0], 5)}. "
            f"It must be indexed by item; its index holds {show_all(described, 5)}."
        )
    unlabelled = np.setdiff1d(np.arange(len(described)), rows, assume_unique=True)
    rows = np.concatenate([rows, unlabelled])
    return checked_features(features.iloc[rows], described[rows].rename(items.name))


def aligned_gold(gold: pd.Series | None, items: pd.Index) -> np.ndarray:
    """Gold for `items` in their order, NaN where it is unknown."""
    aligned = np.full(len(items), np.nan)
    if gold is None:
        return aligned
    if not isinstance(gold, pd.Series):
        raise TypeError(f"gold must be a Series indexed by item; got {type(gold).__name__}.")
    names = storable_names(gold.index, "item of gold=")
    values = numbers(gold, "The gold", item_at(names))
    known = ~np.isnan(values)
    rows = locate(names[known], items)
    if (rows < 0).any():
        raise ValueError(
            f"gold= has values for unknown items: {show_all(names[known][rows < 0], 5)}. "
            f"It must be indexed by item; the items are {show_all(items, 5)}."
        )
    aligned[rows] = values[known]
    return aligned
