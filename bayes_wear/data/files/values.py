"""Turning the cells of each column into what its role needs: numbers, names or levels."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from ..missing import MissingCodes
from ..names import show, show_all
from .notation import BARE_FORMULA, MISSING, WORDED, Kind
from .numerals import require_one_unit, usual_units
from .refusal import Keywords, refusal, row_ranges
from .roles import Roles
from .spelling import merge_spellings
from .table import Table


def measured_features(table: Table, features: list[Hashable]) -> list[Hashable]:
    """The features that are numbers. Codes such as 01234 or "1 - male" are levels."""
    if table.typed is not None:
        return []
    part = table.select(features)
    is_code = part.is_zero_padded() | (usual_units(part) == WORDED)
    return part.columns[part.holds_numbers() & ~is_code].tolist()


def require_stored_values(table: Table, ignored: list[Hashable]) -> None:
    """Refuse a formula that no spreadsheet program has calculated."""
    bare = table.vocabulary.text.str.startswith(BARE_FORMULA).to_numpy()[table.codes]
    bare &= table.kinds == Kind.NUMBER
    if bare.any():
        row, column = np.argwhere(bare)[0]
        columns, kept = bare.any(axis=0), ~bare.any(axis=1)
        readings: list[tuple[str, Keywords]] = []
        if kept.any():
            readings += [("To leave out such rows", {"rows": row_ranges(kept, table.rows)})]
        if (~columns).sum() > 2:
            ignore = ignored + table.columns[columns].tolist()
            readings += [("To leave out such columns", {"ignore": ignore})]
        raise refusal(
            f"The workbook holds no value for {table.texts(row, column)[0]} (row {table.rows[row]} "
            f"of the column {show(table.columns[column])}). Open it in a spreadsheet program and "
            "save it again.",
            readings,
        )


def parsed_labels(
    table: Table, values: np.ndarray, missing: MissingCodes, notes: list[str]
) -> np.ndarray:
    """The values without the codes for "no label", with a note on each kind of cell so read."""
    blanked = missing.blank(values)
    require_one_unit(table, blanked)
    if units := sorted(set(usual_units(table)) - {""}):
        shown = ", ".join(unit if unit == WORDED else show(unit) for unit in units)
        notes.append(f"Took the number from each label with {shown}.")
    words = pd.Series(table.codes[table.kinds == Kind.MISSING]).value_counts()
    words = words.groupby(table.vocabulary.text.array[words.index]).sum()
    is_given = words.index.str.lower().isin(missing.words)
    if not is_given.all():
        notes.append(f"Read {show_all(words.index[~is_given])} as no label.")
    if missing.given:
        counts = {
            show(word): words[words.index.str.lower() == word].sum() for word in missing.words
        }
        counts |= {f"{number:g}": (values == number).sum() for number in missing.numbers}
        each = ", ".join(f"{count:,} of {code}" for code, count in counts.items())
        total = sum(counts.values())
        notes.append(f"missing= blanked {total:,} cell{'s' * int(total != 1)}: {each}.")
    return blanked


def parsed_names(
    table: Table, roles: Roles, levels: list[Hashable], notes: list[str], *, exact_names: bool
) -> dict[Hashable, pd.Series]:
    """The columns of names and of features' levels. A typed file's stay as they are stored."""
    named = [name for role in ("item", "expert", "replicate") for name in roles.get(role, [])]
    parsed = {name: table.names(name) for name in named + levels}
    if table.typed is not None:
        return parsed
    for name in levels:
        texts = parsed[name].dropna().drop_duplicates().astype("str")
        if len(unknown := texts[texts.str.lower().isin(MISSING)]):
            notes.append(f"Kept {show_all(unknown)} as a level of {show(name)}.")
        if not exact_names and name not in named:
            parsed[name] = merge_spellings(parsed[name], None, notes)
    if "label" in roles and not exact_names:
        key = roles["expert"] + roles["item"]
        for name in key:
            partners = pd.DataFrame({other: parsed[other] for other in key if other != name})
            parsed[name] = merge_spellings(parsed[name], partners, notes)
    return parsed
