"""The labels that several experts gave to a set of items."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .align import aligned_gold
from .long import long_fields
from .missing import Codes, MissingCodes
from .names import show, show_all
from .wide import array_fields, wide_fields


@dataclass(frozen=True, eq=False, repr=False)
class Panel:
    """Numeric labels from several experts, with the items' features and any gold.

    Build one with `from_wide`, `from_long`, `from_arrays` or `bayes_wear.read`, which check and
    copy their input. The labels are sorted by item, then expert, then replicate.

    Attributes
    ----------
    items, experts : pandas.Index
        Unique names in order of first appearance, including those with no label.
    item_index, expert_index : ndarray of int64, shape (n_labels,)
        Each label's position in `items` and `experts`.
    values : ndarray of float64, shape (n_labels,)
        The labels, all finite. A missing label has no entry.
    replicate_index : ndarray of int64, shape (n_labels,), or None
        Each label's occasion, where replicates are linked across experts.
    features : pandas.DataFrame
        Numeric or categorical columns, indexed by `items`. It may have no columns.
    gold : ndarray of float64, shape (n_items,)
        The true label, NaN where it is unknown.
    """

    items: pd.Index
    experts: pd.Index
    item_index: np.ndarray
    expert_index: np.ndarray
    values: np.ndarray
    replicate_index: np.ndarray | None
    features: pd.DataFrame
    gold: np.ndarray

    @classmethod
    def from_wide(
        cls,
        frame: pd.DataFrame,
        *,
        experts: Sequence[Hashable] | None = None,
        features: Sequence[Hashable] | pd.DataFrame | None = None,
        gold: Hashable | pd.Series | None = None,
        item: Hashable | list[Hashable] | None = None,
        missing: Codes = (),
    ) -> Self:
        """Build a panel from a table with one row an item and one column an expert.

        Parameters
        ----------
        frame : pandas.DataFrame
            An empty cell is a missing label.
        experts : list of column names, optional
            By default, every column that no other keyword names. A column of text or one that
            looks like an id is then an error.
        features : list of column names, or DataFrame indexed by item, optional
            Items that only this DataFrame has join the panel without labels.
        gold : column name, or Series indexed by item, optional
            The true label, for any number of the items.
        item : column name or list of them, optional
            The items' names, with several columns joined by "_". By default, the frame's index.
        missing : list of numbers or words, optional
            Codes that mean "no label", such as -999 or "skip", among the labels and the gold.

        Examples
        --------
        >>> frame = pd.DataFrame({"ann": [1.0, 2.0], "bo": [1.5, None]})
        >>> Panel.from_wide(frame)
        <Panel: 2 items, 2 experts, 3 labels>
        """
        return cls(**wide_fields(frame, experts, features, gold, item, MissingCodes.of(missing)))

    @classmethod
    def from_long(
        cls,
        frame: pd.DataFrame,
        *,
        item: Hashable | list[Hashable] = "item",
        expert: Hashable = "expert",
        label: Hashable = "label",
        replicate: Hashable | None = None,
        features: Sequence[Hashable] | pd.DataFrame | None = None,
        gold: Hashable | pd.Series | None = None,
        missing: Codes = (),
    ) -> Self:
        """Build a panel from a table with one row a label.

        Parameters
        ----------
        frame : pandas.DataFrame
            Rows that repeat an item and an expert are replicates.
        item, expert, label : column names
            ``item`` may list several columns, whose values are joined by "_".
        replicate : column name, optional
            The occasion of each label, where the experts labelled an item on the same occasions.
        features : list of column names, or DataFrame indexed by item, optional
            Items that only this DataFrame has join the panel without labels.
        gold : column name, or Series indexed by item, optional
            As with a feature column, an item's rows must agree wherever they are filled in.
        missing : list of numbers or words, optional
            Codes that mean "no label", such as -999 or "skip", among the labels and the gold.

        Examples
        --------
        >>> frame = pd.DataFrame({"item": [1, 1], "expert": ["ann", "bo"], "label": [3, 4]})
        >>> Panel.from_long(frame)
        <Panel: 1 item, 2 experts, 2 labels>
        """
        codes = MissingCodes.of(missing)
        return cls(**long_fields(frame, item, expert, label, replicate, features, gold, codes))

    @classmethod
    def from_arrays(cls, Y: ArrayLike, X: Any = None, gold: ArrayLike | None = None) -> Self:
        """Build a panel from arrays whose rows line up by position.

        Parameters
        ----------
        Y : array or DataFrame, shape (n_items, n_experts)
            NaN for no label. One dimension means one expert. A DataFrame names the experts, and
            the items too if its index is unique.
        X : array, DataFrame or SciPy sparse matrix, shape (n_items, n_features), optional
        gold : array, shape (n_items,), optional
            NaN where unknown.
        """
        return cls(**array_fields(Y, X, gold))

    @property
    def n_items(self) -> int:
        """The number of items, labelled or not."""
        return len(self.items)

    @property
    def n_experts(self) -> int:
        """The number of experts."""
        return len(self.experts)

    @property
    def n_labels(self) -> int:
        """The number of labels, counting every replicate."""
        return len(self.values)

    def to_wide(self) -> pd.DataFrame:
        """The labels as items × experts, with replicates averaged and NaN for no label."""
        cells = self.item_index * self.n_experts + self.expert_index
        size = self.n_items * self.n_experts
        with np.errstate(invalid="ignore"):
            means = np.bincount(cells, self.values, size) / np.bincount(cells, minlength=size)
        shape = (self.n_items, self.n_experts)
        return pd.DataFrame(means.reshape(shape), self.items, self.experts, copy=False)

    def to_long(self) -> pd.DataFrame:
        """The labels in the columns item, expert, label and, if they are linked, replicate."""
        columns = {
            "item": self.items[self.item_index],
            "expert": self.experts[self.expert_index],
            "label": self.values,
        }
        if self.replicate_index is not None:
            columns["replicate"] = self.replicate_index
        return pd.DataFrame(columns)

    def subset(self, items: ArrayLike) -> Self:
        """The panel of some items, with all the experts.

        Parameters
        ----------
        items : array of positions, or boolean mask of shape (n_items,)
            Positions set the order of the result, and may not repeat.
        """
        chosen = np.asarray(items)
        if chosen.ndim != 1 or (chosen.size and chosen.dtype.kind not in "biu"):
            raise ValueError(
                "subset takes a list of positions or a boolean mask. "
                "For names, pass panel.items.isin(names)."
            )
        positions = np.arange(self.n_items)[chosen if chosen.size else slice(0)]
        names = self.items[positions]
        if not names.is_unique:
            raise ValueError(f"The item {show(names[names.duplicated()][0])} is chosen twice.")
        new_position = np.full(self.n_items, -1)
        new_position[positions] = np.arange(len(positions))
        item_index = new_position[self.item_index]
        kept = np.flatnonzero(item_index >= 0)
        kept = kept[np.argsort(item_index[kept], kind="stable")]
        return replace(
            self,
            items=names,
            item_index=item_index[kept],
            expert_index=self.expert_index[kept],
            values=self.values[kept],
            replicate_index=None if self.replicate_index is None else self.replicate_index[kept],
            features=self.features.iloc[positions],
            gold=self.gold[positions],
        )

    def with_gold(self, gold: pd.Series | None) -> Self:
        """The same panel with its gold replaced by a Series indexed by item, or removed."""
        return replace(self, gold=aligned_gold(gold, self.items))

    def _sizes(self) -> str:
        counts = {"item": self.n_items, "expert": self.n_experts, "label": self.n_labels}
        extras = {"feature": self.features.shape[1], "gold item": np.isfinite(self.gold).sum()}
        counts |= {noun: count for noun, count in extras.items() if count}
        return ", ".join(f"{n:,} {noun}{'s' * int(n != 1)}" for noun, n in counts.items())

    def __repr__(self) -> str:
        return f"<Panel: {self._sizes()}>"

    def _repr_html_(self) -> str:
        names = {"Items": self.items, "Experts": self.experts, "Features": self.features.columns}
        rows = "".join(
            f"<tr><th>{title}</th><td>{escape(show_all(index, 8))}</td></tr>"
            for title, index in names.items()
        )
        return f"<p><b>Panel</b>: {self._sizes()}</p><table class='tex2jax_ignore'>{rows}</table>"
