"""Telling the user what was taken from a file."""

import numpy as np
import pandas as pd

from ..names import show, show_all
from ..panel import Panel
from .roles import Roles


def summary(file_name: str, panel: Panel, roles: Roles, unused: list, notes: list[str]) -> str:
    """A few lines on which column became what, followed by the notes."""

    def source(role: str) -> str:
        names = roles.get(role, [])
        return f" from the column{'s' * (len(names) > 1)} {show_all(names)}" if names else ""

    row = "a label" if "label" in roles else "an expert" if "items" in roles else "an item"
    features = [
        show(name) + (f" ({len(dtype.categories)} levels)" if dtype == "category" else "")
        for name, dtype in panel.features.dtypes.iloc[:20].items()
    ]
    if panel.features.shape[1] > len(features):
        features.append("...")
    item_source = source("item") or ", numbered in order" * ("items" not in roles)
    lines = {
        "items": f"{panel.n_items:,}{item_source}: {show_all(panel.items, 3)}",
        "experts": f"{panel.n_experts:,}{source('expert')}: {show_all(panel.experts)}",
        "labels": f"{panel.n_labels:,}{source('label')}",
        "features": ", ".join(features) or "none",
    }
    if n_gold := pd.notna(panel.gold).sum():
        lines["gold"] = f"{n_gold:,}{source('gold')}"
    repeats = (np.diff(panel.item_index) == 0) & (np.diff(panel.expert_index) == 0)
    if repeats.any():
        linked = f"linked by {show(roles['replicate'][0])}" if "replicate" in roles else "unlinked"
        lines["replicates"] = f"{repeats.sum():,} labels repeat an item and an expert; {linked}"
    if unused := roles.get("ignore", []) + unused:
        lines["not used"] = show_all(unused)
    rows = [f"{title:<11}{text}" for title, text in lines.items()]
    return "\n  ".join([f"Read {file_name}, with one row {row}:", *rows, *notes])
