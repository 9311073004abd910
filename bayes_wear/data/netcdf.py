"""A panel as an xarray Dataset that survives a netCDF file unchanged.

The user's names are only ever data, never the names of variables, which netCDF restricts.
"""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from .panel import Panel


def panel_to_dataset(panel: Panel) -> xr.Dataset:
    """Lay a panel out as plain arrays, for `panel_from_dataset` to read back."""
    variables = {
        "item": _from_index("item", panel.items),
        "expert": _from_index("expert", panel.experts),
        "item_index": xr.Variable("label", panel.item_index),
        "expert_index": xr.Variable("label", panel.expert_index),
        "value": xr.Variable("label", panel.values),
        "gold": xr.Variable("item", panel.gold),
    }
    if panel.replicate_index is not None:
        variables["replicate_index"] = xr.Variable("label", panel.replicate_index)
    if panel.features.shape[1]:
        variables |= _feature_variables(panel.features)
    return xr.Dataset(variables)


def panel_from_dataset(dataset: xr.Dataset) -> Panel:
    """Rebuild the panel that `panel_to_dataset` laid out. It does not keep the file open."""
    items = _to_index(dataset["item"])
    linked = "replicate_index" in dataset
    return Panel(
        items=items,
        experts=_to_index(dataset["expert"]),
        item_index=dataset["item_index"].to_numpy(),
        expert_index=dataset["expert_index"].to_numpy(),
        values=dataset["value"].to_numpy(),
        replicate_index=dataset["replicate_index"].to_numpy() if linked else None,
        features=_features(dataset, items) if "column" in dataset else pd.DataFrame(index=items),
        gold=dataset["gold"].to_numpy(),
    )


def _from_index(dimension: str, index: pd.Index) -> xr.Variable:
    attrs = {"pandas_dtype": str(index.dtype)}
    if index.name is not None:
        attrs["pandas_name"] = index.name
    # Dates go in as counts of their own unit, which xarray would not keep.
    values = index.to_numpy().view(np.int64) if index.dtype.kind == "M" else index.to_numpy()
    return xr.Variable(dimension, values, attrs)


def _to_index(array: xr.DataArray) -> pd.Index:
    index = pd.Index(array.to_numpy(), name=array.attrs.get("pandas_name"))
    return index.astype(array.attrs["pandas_dtype"])


def _feature_variables(features: pd.DataFrame) -> dict[str, xr.Variable]:
    """Group the columns by dtype, since thousands of variables make a file slow."""
    variables = {"column": _from_index("column", features.columns)}
    groups: dict[str, list[Any]] = {}
    group_of_column = []
    for position, (_, column) in enumerate(features.items()):
        array = column.array
        if isinstance(array, pd.Categorical):
            group = f"categorical_{position}"
            variables[group] = xr.Variable("item", array.codes, {"ordered": int(array.ordered)})
            variables[f"{group}_level"] = _from_index(f"{group}_level", array.categories)
        else:
            is_sparse = isinstance(column.dtype, pd.SparseDtype)
            group = f"sparse_{array.dtype.subtype}" if is_sparse else f"dense_{column.dtype}"
            groups.setdefault(group, []).append(array)
        group_of_column.append(group)
    variables["column_group"] = xr.Variable("column", group_of_column)

    for group, arrays in groups.items():
        if group.startswith("dense"):
            variables[group] = xr.Variable((f"{group}_column", "item"), np.stack(arrays))
            continue
        entry = f"{group}_entry"
        rows = [array.sp_index.to_int_index().indices for array in arrays]
        variables[group] = xr.Variable(entry, np.concatenate([a.sp_values for a in arrays]))
        variables[f"{group}_row"] = xr.Variable(entry, np.concatenate(rows))
        variables[f"{group}_count"] = xr.Variable(f"{group}_column", [len(r) for r in rows])
    return variables


def _features(dataset: xr.Dataset, items: pd.Index) -> pd.DataFrame:
    groups = dataset["column_group"].to_numpy().tolist()
    arrays = {group: iter(_group_arrays(dataset, group, len(items))) for group in set(groups)}
    columns = {position: next(arrays[group]) for position, group in enumerate(groups)}
    return pd.DataFrame(columns, index=items).set_axis(_to_index(dataset["column"]), axis="columns")


def _group_arrays(dataset: xr.Dataset, group: str, n_items: int) -> list[Any]:
    values = dataset[group].to_numpy()
    if group.startswith("dense"):
        return list(values)
    if group.startswith("categorical"):
        levels = _to_index(dataset[f"{group}_level"])
        return [pd.Categorical.from_codes(values, levels, bool(dataset[group].attrs["ordered"]))]
    ends = np.cumsum(dataset[f"{group}_count"].to_numpy())[:-1]
    rows = np.split(dataset[f"{group}_row"].to_numpy(), ends)
    return [
        pd.arrays.SparseArray.from_spmatrix(
            sparse.csc_array((stored, row, [0, len(row)]), shape=(n_items, 1))
        )
        for stored, row in zip(np.split(values, ends), rows, strict=True)
    ]
