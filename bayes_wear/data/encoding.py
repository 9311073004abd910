"""Turning numeric and categorical features into a matrix, the same way for new items."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from .columns import item_at, numbers
from .features import as_frame, checked_column
from .names import as_text, locate, show, show_all


@dataclass(frozen=True, eq=False)
class FeatureEncoder:
    """The feature columns and levels that a model was fitted on.

    Attributes
    ----------
    columns : pandas.Index
        The features, in order.
    categories : dict
        The dtype, and so the levels, of each categorical feature.

    Examples
    --------
    >>> features = pd.DataFrame({"age": [30, 40], "site": pd.Categorical(["north", "south"])})
    >>> FeatureEncoder.from_frame(features).names
    ['age', 'site[north]', 'site[south]']
    """

    columns: pd.Index
    categories: dict[Hashable, pd.CategoricalDtype]

    @classmethod
    def from_frame(cls, features: pd.DataFrame) -> Self:
        """The encoder for a panel's `features`."""
        dtypes = features.dtypes.items()
        categories = {name: kind for name, kind in dtypes if isinstance(kind, pd.CategoricalDtype)}
        encoder = cls(features.columns, categories)
        names = pd.Index(encoder.names)
        if not names.is_unique:
            clash = show(names[names.duplicated()][0])
            raise ValueError(f"The feature {clash} has the name of another's level. Rename it.")
        return encoder

    @property
    def has_categories(self) -> bool:
        """Whether any feature is categorical."""
        return bool(self.categories)

    @property
    def names(self) -> list[str]:
        """The encoded columns: one for a numeric feature, one for every level of the others."""
        names = []
        for name in self.columns:
            if name in self.categories:
                names += [f"{name}[{level}]" for level in self.categories[name].categories]
            else:
                names.append(str(name))
        return names

    def select(self, features: Any) -> pd.DataFrame:
        """Check new items' features, and return the fitted columns in the fitted order.

        Parameters
        ----------
        features : DataFrame, 2-D array or SciPy sparse matrix
            A DataFrame is matched by name, and its other columns are ignored. Arrays are matched
            by position.
        """
        frame = as_frame(features, "features")
        if isinstance(features, pd.DataFrame):
            frame = frame.iloc[:, self._positions(frame.columns)]
        elif frame.shape[1] != len(self.columns):
            raise ValueError(
                f"features must have {len(self.columns)} columns ({show_all(self.columns)}); "
                f"got {frame.shape[1]}."
            )
        checked = {
            name: self._conform(column, name)
            for name, (_, column) in zip(self.columns, frame.items(), strict=True)
        }
        return pd.DataFrame(checked, index=frame.index, copy=False)

    def encode(self, features: Any) -> np.ndarray:
        """Check features as `select` does, and return them as float64 of shape (n, len(names))."""
        frame = self.select(features)
        # Column-major, because it is filled a column at a time.
        matrix = np.zeros((len(frame), len(self.names)), order="F")
        start = 0
        for name, column in frame.items():
            if name in self.categories:
                matrix[np.arange(len(frame)), start + column.array.codes.astype(np.int64)] = 1
                start += len(self.categories[name].categories)
            else:
                matrix[:, start] = column.to_numpy()
                start += 1
        return matrix

    def _positions(self, given: pd.Index) -> np.ndarray:
        # By text, because a panel stores mixed and multi-level names as text.
        offered = pd.Index([as_text(name) for name in given])
        wanted = pd.Index([as_text(name) for name in self.columns])
        missing = ~wanted.isin(offered)
        if missing.any():
            raise ValueError(
                f"The features lack the columns {show_all(self.columns[missing])}. "
                f"They have {show_all(given)}."
            )
        repeated = wanted.intersection(offered[offered.duplicated()])
        if len(repeated):
            raise ValueError(f"The features have more than one column named {show(repeated[0])}.")
        return offered.get_indexer_for(wanted)

    def _conform(self, column: pd.Series, name: Hashable) -> Any:
        items = column.index
        if name not in self.categories:
            if column.dtype.kind not in "biuf":
                column = pd.Series(numbers(column, f"The feature {show(name)}", item_at(items)))
            return checked_column(column, name, items)
        given = checked_column(column.astype("category"), name, items)
        levels = self.categories[name].categories
        codes = locate(given.categories, levels)[given.codes]
        if (codes < 0).any():
            row = int(codes.argmin())
            raise ValueError(
                f"The feature {show(name)} has the unseen level {show(given[row])} for item "
                f"{show(items[row])}. The fitted levels are {show_all(levels)}."
            )
        return pd.Categorical.from_codes(codes, dtype=self.categories[name])
