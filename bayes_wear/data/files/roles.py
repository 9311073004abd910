"""Which column is what: from the user's keywords first, then from headings and contents."""

import re
from collections.abc import Hashable
from typing import Any

import pandas as pd

from ..columns import named_columns, require_columns
from ..identifiers import is_identifier_name
from ..names import show, show_all
from .numerals import holds_numbers
from .spelling import loose, tidy

type Roles = dict[str, list[Hashable]]

_LONG_HEADINGS = {
    "expert": re.compile(
        r"(expert|rater|judge|annotator|worker|observer|reader|reviewer|assessor|coder|grader"
        r"|labell?er)([ _.-]?(id|name))?"
    ),
    "label": re.compile(r"label|rating|score|value|grade|measurement|answer|response|estimate"),
}

# Fewer whole numbers can be in rising order by chance.
_SHORTEST_SEQUENCE = 8


def given_roles(table: pd.DataFrame, keywords: dict[str, Any]) -> Roles:
    """The columns that the keywords name, whatever the case and spacing of their headings."""
    roles = {
        keyword: [_heading(name, table.columns) for name in names]
        for keyword, names in named_columns(**keywords).items()
    }
    if "experts" in roles and roles.keys() & {"expert", "label", "replicate"}:
        raise ValueError(
            "experts= is for a table with a column for each expert, and expert=, label= and "
            "replicate= are for one with a row for each label. Give one kind or the other."
        )
    require_columns(table, roles)
    return roles


def unused_columns(table: pd.DataFrame, roles: Roles) -> list[Hashable]:
    """The columns that have no role."""
    used = {name for names in roles.values() for name in names}
    return [name for name in table.columns if name not in used]


def is_long(table: pd.DataFrame, roles: Roles) -> bool:
    """Whether the table has one row a label."""
    if roles.keys() & {"experts", "expert", "label", "replicate"}:
        return "experts" not in roles
    return bool(_headed_as("expert", unused_columns(table, roles)))


def long_roles(table: pd.DataFrame, given: Roles) -> Roles:
    """Add whichever of the expert, label and item columns the user did not name."""
    roles = dict(given)
    for role in ("expert", "label", "item"):
        if role in roles:
            continue
        unused = unused_columns(table, roles)
        candidates = _headed_as(role, unused)
        if not candidates and role == "item":
            candidates = unused
        if len(candidates) != 1:
            raise ValueError(
                f"The table seems to have one row a label, but its {role} column is not clear. "
                f"Give {role}= as one of {show_all(candidates or unused)}. "
                "If it has one column an expert, list them in experts=."
            )
        roles[role] = candidates
    require_columns(table, roles)
    return roles


def wide_item(table: pd.DataFrame, given: Roles) -> Roles:
    """Add the item column, if the user named none and one stands out."""
    if "item" in given:
        return given
    unused = unused_columns(table, given)
    require_columns(table, {"item": [name for name in unused if is_identifier_name(name)][:1]})
    distinct = [name for name in unused if _could_name_items(name, table[[name]].iloc[:, 0])]
    headed = _headed_as("item", unused)
    # A heading for ids over repeated values comes last, to be reported as a repeated item.
    candidates = [name for name in headed if name in distinct] or headed or distinct
    return {**given, "item": candidates[:1]} if candidates else given


def wide_experts(table: pd.DataFrame, roles: Roles) -> list[Hashable]:
    """The remaining columns of numbers, other than ids."""
    experts = [
        name
        for name in unused_columns(table, roles)
        if not is_identifier_name(name) and holds_numbers(table[[name]].iloc[:, 0])
    ]
    require_columns(table, {"experts": experts})
    if len(experts) < 2:
        found = f"Only {show(experts[0])}" if experts else "No column"
        raise ValueError(
            f"{found} holds numbers that could be labels; the columns are "
            f"{show_all(table.columns)}. Give experts= if each expert has a column, or item=, "
            "expert= and label= if each label has a row."
        )
    return experts


def _heading(name: Hashable, headings: pd.Index) -> Hashable:
    if not isinstance(name, Hashable) or name in headings:
        return name
    matches = [heading for heading in headings if loose(heading) == loose(name)]
    return matches[0] if len(matches) == 1 else tidy(name)


def _headed_as(role: str, headings: list[Hashable]) -> list[Hashable]:
    """The headings that suggest a role: its own name, or else the usual other words for it."""
    exact = [heading for heading in headings if loose(heading) == role]
    if exact:
        return exact
    if role != "item":
        return [heading for heading in headings if _LONG_HEADINGS[role].fullmatch(loose(heading))]
    ids = [heading for heading in headings if is_identifier_name(heading)]
    # A saved row counter names the items only if nothing else does.
    return [heading for heading in ids if not loose(heading).startswith("unnamed")] or ids


def _could_name_items(name: Hashable, column: pd.Series) -> bool:
    """Whether the values are all different, and are text, codes such as 007, or a sequence."""
    text = column.astype("str").fillna("")
    text = text[text != ""]
    if 2 * len(text) <= len(column) or not text.is_unique:
        return False
    if is_identifier_name(name) or not holds_numbers(column):
        return True
    digits = text[text.str.fullmatch(r"\d{1,18}")]
    if 2 * len(digits) <= len(column):
        return False
    counts_up = (digits.astype("int64").diff().dropna() == 1).all()
    padded = digits.str.match(r"0\d").any()
    return bool(padded or (counts_up and len(digits) >= _SHORTEST_SEQUENCE))
