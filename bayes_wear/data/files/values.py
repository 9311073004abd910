"""Turning the cells of each column into what its role needs: numbers, names or levels."""

import pandas as pd

from ..names import show, show_all
from .numerals import holds_numbers, is_missing, parse_numbers, text_cells
from .roles import Roles
from .spelling import merge_spellings, parse_names


def parse_values(
    table: pd.DataFrame,
    roles: Roles,
    notes: list[str],
    *,
    decimal: str | None,
    point_is_usual: bool,
    exact_names: bool,
    typed: bool,
) -> pd.DataFrame:
    """The columns that have a role, parsed. With `typed`, names and features stay as stored."""
    features = roles.get("features", [])
    measured = [] if typed else [name for name in features if _is_measured(table[name])]
    labels = [name for role in ("experts", "label", "gold") for name in roles.get(role, [])]
    frame = parse_numbers(table[labels + measured], decimal, point_is_usual=point_is_usual)
    markers = {
        marker
        for name in labels
        for marker in text_cells(table[name][frame[name].isna()]).unique()
        if marker
    }
    if markers:
        notes.append(f"Read {show_all(sorted(markers))} as no label.")

    levels = [name for name in features if name not in measured]
    named = [name for role in ("item", "expert", "replicate") for name in roles.get(role, [])]
    if typed:
        return pd.concat([frame, table[named + levels]], axis="columns")
    parsed = {name: parse_names(table[name]) for name in named + levels}
    for name in levels:
        unknown = parsed[name][is_missing(parsed[name])].dropna().unique()
        if len(unknown):
            notes.append(f"Kept {show_all(unknown)} as a level of {show(name)}.")
        if not exact_names:
            parsed[name] = merge_spellings(parsed[name], None, notes)
    if "expert" in roles and not exact_names:
        (item,), (expert,) = roles["item"], roles["expert"]
        parsed[expert] = merge_spellings(parsed[expert], parsed[item], notes)
        parsed[item] = merge_spellings(parsed[item], parsed[expert], notes)
    return pd.concat([frame, pd.DataFrame(parsed, index=table.index)], axis="columns")


def _is_measured(column: pd.Series) -> bool:
    """Whether a feature is numeric. Codes with leading zeros, such as postcodes, are not."""
    return holds_numbers(column) and not text_cells(column).str.fullmatch(r"0\d+").any()
