"""A panel's fields from a table with one row an item and one column an expert."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from .align import aligned_features, aligned_gold
from .columns import item_at, item_column, named_columns, numbers, require_columns, require_table
from .features import as_frame, checked_features
from .identifiers import counts_rows, is_identifier_name
from .missing import NO_CODES, MissingCodes
from .names import show, storable_names

_NAME_THE_ROLES = " If it is not an expert, name it in item= or features=, or list experts=."


def wide_fields(
    frame: pd.DataFrame, experts: Any, features: Any, gold: Any, item: Any, missing: MissingCodes
) -> dict[str, Any]:
    """The fields for `Panel.from_wide`."""
    require_table(frame)
    roles = named_columns(item=item, gold=gold, features=features, experts=experts)
    if roles.get("item") == list(frame.index.names) and roles["item"][0] not in frame.columns:
        del roles["item"]
    if experts is None:
        named = {name for names in roles.values() for name in names if isinstance(name, Hashable)}
        roles["experts"] = [name for name in frame.columns if name not in named]
    require_columns(frame.columns, roles)
    names = pd.Index(item_column(frame, roles["item"])) if "item" in roles else frame.index
    items = storable_names(names, "item")
    labels = _label_fields(frame[roles["experts"]], items, missing, assumed=experts is None)

    if isinstance(features, pd.Series):
        features = features.to_frame()
    if isinstance(features, pd.DataFrame):
        features = aligned_features(features, items)
    else:
        features = checked_features(frame[roles.get("features", [])], items)
    if "gold" in roles:
        known = numbers(
            frame[gold], f"The gold column {show(gold)}", item_at(items), missing=missing
        )
        gold = np.concatenate([known, np.full(len(features) - len(items), np.nan)])
    else:
        gold = aligned_gold(gold, features.index)
    return {"items": features.index, "features": features, "gold": gold, **labels}


def array_fields(Y: Any, X: Any, gold: Any) -> dict[str, Any]:
    """The fields for `Panel.from_arrays`."""
    if not isinstance(Y, pd.DataFrame) and np.ndim(Y) == 1:
        Y = Y.to_frame() if isinstance(Y, pd.Series) else np.asarray(Y)[:, None]
    table = as_frame(Y, "Y")
    require_table(table)
    # Resampled rows repeat their names, and position is what aligns them here.
    index = table.index if table.index.is_unique else pd.RangeIndex(len(table))
    items = storable_names(index, "item")
    features = pd.DataFrame(index=items) if X is None else as_frame(X, "X")
    if len(features) != len(items):
        raise ValueError(f"X has {len(features)} rows, but Y has {len(items)}.")
    if gold is None:
        gold = np.full(len(items), np.nan)
    if np.shape(gold) != (len(items),):
        raise ValueError(f"gold must have shape ({len(items)},), like Y; got {np.shape(gold)}.")
    return {
        "items": items,
        "features": checked_features(features, items),
        "gold": numbers(pd.Series(gold), "The gold", item_at(items)).copy(),
        **_label_fields(table, items, NO_CODES, assumed=False),
    }


def _label_fields(
    table: pd.DataFrame, items: pd.Index, codes: MissingCodes, *, assumed: bool
) -> dict[str, Any]:
    """Flatten the experts' columns; `assumed` says that the user did not list them."""
    n_items, n_experts = table.shape
    if n_experts == 0:
        raise ValueError("No column is left for the experts.")
    experts = storable_names(table.columns, "expert")
    advice = _NAME_THE_ROLES if assumed else ""
    columns = []
    for name, column in table.items():
        columns.append(numbers(column, f"The column {show(name)}", item_at(items), advice, codes))
        if assumed and (is_identifier_name(name) or counts_rows(columns[-1])):
            raise ValueError(f"The column {show(name)} looks like an id.{advice}")

    # Row-major order is already by item and then by expert, so nothing needs sorting.
    values = np.stack(columns, axis=1).ravel()
    missing = np.isnan(values)
    if missing.all():
        raise ValueError("The table has no labels: every expert's column is empty.")
    if missing.any():
        cells = np.flatnonzero(~missing)
        item_index = cells // n_experts
        expert_index, values = cells - item_index * n_experts, values[cells]
    else:
        item_index = np.repeat(np.arange(n_items), n_experts)
        expert_index = np.tile(np.arange(n_experts), n_items)
    return {
        "experts": experts,
        "item_index": item_index,
        "expert_index": expert_index,
        "values": values,
        "replicate_index": None,
    }
