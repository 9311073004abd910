"""Checking features: every column ends up numeric or categorical, with no gaps."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .names import show, storable_names


def as_frame(table: Any, name: str) -> pd.DataFrame:
    """A DataFrame from a frame, a 2-D array or a SciPy sparse matrix, which stays sparse."""
    if isinstance(table, pd.DataFrame):
        return table
    if sparse.issparse(table):
        matrix = sparse.csc_array(table, dtype=np.float64, copy=True)
        matrix.sum_duplicates()
        # By column, which always gives a fill value of zero rather than pandas' default, NaN.
        columns = {
            j: pd.arrays.SparseArray.from_spmatrix(matrix[:, j : j + 1])
            for j in range(matrix.shape[1])
        }
        return pd.DataFrame(columns, index=pd.RangeIndex(matrix.shape[0]))
    array = np.asarray(table, dtype=object if isinstance(table, list) else None)
    if array.ndim != 2:
        raise ValueError(f"{name} must have 2 dimensions, one row an item; got {array.shape}.")
    return pd.DataFrame(array, copy=False).infer_objects()


def checked_features(frame: pd.DataFrame, items: pd.Index) -> pd.DataFrame:
    """A private copy of `frame`, whose rows are `items`, with text made categorical."""
    names = storable_names(frame.columns, "feature").rename(None)
    columns = {
        position: checked_column(column, name, items)
        for position, (name, column) in enumerate(frame.items())
    }
    checked = pd.DataFrame(columns, index=items, copy=False)
    return checked.set_axis(names, axis="columns") if columns else pd.DataFrame(index=items)


def checked_column(column: pd.Series, name: Hashable, items: pd.Index) -> Any:
    """One feature as a new NumPy, sparse or categorical array."""
    if isinstance(column.dtype, pd.SparseDtype):
        array = column.array
        stored = array.sp_values
        if stored.dtype.kind in "biuf" and array.fill_value == 0 and np.isfinite(stored).all():
            return array.copy()
        column = column.sparse.to_dense()
    missing = column.isna().to_numpy()
    if missing.any():
        raise ValueError(
            f"The feature {show(name)} has no value for item {show(items[missing.argmax()])}. "
            "Fill it in, or leave out the item or the feature."
        )
    if column.dtype == object:
        column = column.infer_objects()
    if isinstance(column.dtype, pd.CategoricalDtype) or pd.api.types.is_string_dtype(column):
        levels = pd.Categorical(column)
        names = storable_names(levels.categories, f"level of {show(name)}").rename(None)
        return pd.Categorical.from_codes(levels.codes.copy(), names, ordered=levels.ordered)
    values = column.to_numpy(copy=True)
    if values.dtype.kind not in "biuf":
        row = next((i for i, v in enumerate(values) if not isinstance(v, int | float)), 0)
        raise ValueError(
            f"The feature {show(name)} must be all numbers or all text, but has "
            f"{show(column.iloc[row])} for item {show(items[row])}. "
            "Convert it to numbers or to a categorical."
        )
    infinite = np.isinf(values)
    if infinite.any():
        item = show(items[infinite.argmax()])
        raise ValueError(f"The feature {show(name)} is infinite for item {item}.")
    return values
