"""A panel's fields from a table with one row a label."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from .align import aligned_features, aligned_gold
from .columns import item_column, named_columns, numbers, require_columns, require_table
from .features import checked_features
from .missing import MissingCodes
from .names import show, storable_names


def long_fields(
    frame: pd.DataFrame,
    item: Hashable | list[Hashable],
    expert: Hashable,
    label: Hashable,
    replicate: Hashable | None,
    features: Any,
    gold: Any,
    missing: MissingCodes,
) -> dict[str, Any]:
    """The fields for `Panel.from_long`."""
    require_table(frame)
    roles = named_columns(
        item=item, expert=expert, label=label, replicate=replicate, features=features, gold=gold
    )
    require_columns(frame.columns, roles)
    item_index, items = _factorize(item_column(frame, roles["item"]), "item")
    expert_index, experts = _factorize(frame[expert], "expert")

    def place(row: int) -> str:
        return f"item {show(items[item_index[row]])} and expert {show(experts[expert_index[row]])}"

    values = numbers(frame[label], f"The label column {show(label)}", place, missing=missing)
    rows = np.flatnonzero(~np.isnan(values))
    if len(rows) == 0:
        raise ValueError(f"The table has no labels: the column {show(label)} is empty.")
    cells = item_index[rows] * len(experts) + expert_index[rows]
    if replicate is None:
        rows, replicate_index = rows[np.argsort(cells, kind="stable")], None
    else:
        codes, replicates = _factorize(frame[replicate].iloc[rows], "replicate")
        order = np.lexsort((codes, cells))
        rows, replicate_index = rows[order], codes[order]
        repeated = (np.diff(cells[order]) == 0) & (np.diff(replicate_index) == 0)
        if repeated.any():
            first = int(repeated.argmax())
            raise ValueError(
                f"The replicate {show(replicates[replicate_index[first]])} appears more than once "
                f"for {place(rows[first])}."
            )

    if isinstance(features, pd.Series):
        features = features.to_frame()
    if isinstance(features, pd.DataFrame):
        features = aligned_features(features, items)
    else:
        names = roles.get("features", [])
        by_item = {name: _once_an_item(frame[name], item_index, items) for name in names}
        features = checked_features(pd.DataFrame(by_item, index=items), items)
    if "gold" in roles:
        known = numbers(frame[gold], f"The gold column {show(gold)}", place, missing=missing)
        gold = _once_an_item(pd.Series(known, name=gold), item_index, items)
    return {
        "items": features.index,
        "experts": experts,
        "item_index": item_index[rows],
        "expert_index": expert_index[rows],
        "values": values[rows],
        "replicate_index": replicate_index,
        "features": features,
        "gold": aligned_gold(gold, features.index),
    }


def _factorize(column: pd.Series, role: str) -> tuple[np.ndarray, pd.Index]:
    """Each row's code, and the names in order of first appearance."""
    codes, names = column.factorize()
    if (codes < 0).any():
        row = show(column.index[codes.argmin()])
        raise ValueError(f"The {role} column {show(column.name)} is empty in row {row}.")
    if not isinstance(names, pd.MultiIndex):
        names = names.rename(column.name)
    return codes.astype(np.int64, copy=False), storable_names(names, role)


def _once_an_item(column: pd.Series, item_index: np.ndarray, items: pd.Index) -> pd.Series:
    """Each item's value, which any of its rows may give and on which they must agree."""
    filled = np.flatnonzero(column.notna())
    source = np.empty(len(items), dtype=np.int64)
    source[item_index] = np.arange(len(column))
    source[item_index[filled]] = filled
    comparable = np.asarray(column) if column.dtype.kind in "biuf" else column.factorize()[0]
    differs = comparable[filled] != comparable[source[item_index[filled]]]
    if differs.any():
        row = filled[differs.argmax()]
        raise ValueError(
            f"The column {show(column.name)} must be the same in all of an item's rows, but item "
            f"{show(items[item_index[row]])} has both {show(column.iloc[row])} and "
            f"{show(column.iloc[source[item_index[row]]])}."
        )
    return column.iloc[source].set_axis(items)
