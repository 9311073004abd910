"""Find the rows that are copies of one item, as a bootstrap makes, so that no split parts them."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

# Features that more rows share are a category, in which one copy tells a learner little.
MOST_ALIKE = 30


def originals(features: Any, item: np.ndarray, expert: np.ndarray, value: np.ndarray) -> np.ndarray:
    """Number the rows from 0 in order of first appearance, giving copies the same number.

    Copies have the same features and the same labels, which are given in long form. With coarse
    features and labels, different items also match. Holding those out together would push the
    predictions away from their labels, so there are no copies if chance explains the matches.
    """
    by_features = _row_keys(features)
    n_rows = len(by_features)
    by_labels = _entry_keys(item, expert, value, n_rows)
    by_both = _hashed(pd.DataFrame({"features": by_features, "labels": by_labels}))
    labelled = np.bincount(item, minlength=n_rows) > 0
    rows = np.flatnonzero(labelled & (_others_alike(by_features) < MOST_ALIKE))
    alike, matches = (_others_alike(keys[rows]).sum() for keys in (by_features, by_both))
    # Of the pairs with the same features, this many would have the same labels by chance.
    chance = alike * _others_alike(by_labels[labelled]).sum() / max(labelled.sum() ** 2, 1)
    if matches <= min(2 * chance, (chance + alike) / 2):
        return np.arange(n_rows)
    keys = np.arange(n_rows, dtype=np.uint64)
    keys[rows] = by_both[rows]
    return pd.factorize(keys)[0]


def _others_alike(keys: np.ndarray) -> np.ndarray:
    codes = pd.factorize(keys)[0]
    return np.bincount(codes)[codes] - 1


def _row_keys(features: Any) -> np.ndarray:
    """Hash each row of whatever a learner may be fed."""
    if sparse.issparse(features):
        entries = sparse.coo_array(features)
        return _entry_keys(entries.row, entries.col, entries.data, features.shape[0])
    if isinstance(features, list | tuple):
        features = pd.Series(features, dtype=object)
    if not isinstance(features, pd.DataFrame):
        array = np.asarray(features)
        features = pd.DataFrame(array.reshape(len(array), -1))
    if any(pd.api.types.is_object_dtype(dtype) for dtype in features.dtypes):
        features = features.map(repr)  # a cell may be a record, or a list of words
    return _hashed(features)


def _entry_keys(row: np.ndarray, column: np.ndarray, value: np.ndarray, n_rows: int) -> np.ndarray:
    keys = np.zeros(n_rows, np.uint64)
    np.add.at(keys, row, _hashed(pd.DataFrame({"column": column, "value": value})))
    return keys


def _hashed(frame: pd.DataFrame) -> np.ndarray:
    if frame.empty:
        return np.zeros(len(frame), np.uint64)
    return pd.util.hash_pandas_object(frame, index=False, categorize=False).to_numpy()
