"""The roles that the user's keywords and the headings give to columns."""

import re
from collections import defaultdict
from collections.abc import Hashable
from typing import Any

from ..columns import LIST_KEYWORDS, named_columns, require_columns
from ..identifiers import is_identifier_name, is_row_counter_name
from .refusal import Keywords
from .spelling import loose, tidy
from .table import Table

type Roles = dict[str, list[Hashable]]

_HEADINGS = {
    "expert": re.compile(
        r"(expert|rater|judge|annotator|worker|observer|reader|reviewer|assessor|coder|grader"
        r"|labell?er)([ _.-]?(id|name))?"
    ),
    "label": re.compile(r"label|rating|score|value|grade|measurement|answer|response|estimate"),
}


def given_roles(table: Table, keywords: dict[str, Any]) -> Roles:
    """The columns that the keywords name, whatever the case and spacing of their headings."""
    alike = defaultdict(list)
    for heading in table.columns:
        alike[loose(heading)].append(heading)

    def heading_of(name: Hashable) -> Hashable:
        if not isinstance(name, Hashable) or name in table.columns:
            return name
        return alike[loose(name)][0] if len(alike[loose(name)]) == 1 else tidy(name)

    roles = {
        keyword: [heading_of(name) for name in names]
        for keyword, names in named_columns(**keywords).items()
    }
    require_columns(table.columns, roles)
    return roles


def as_keywords(roles: Roles) -> Keywords:
    """The keywords that give these roles."""
    return {
        role: names if role in LIST_KEYWORDS or len(names) > 1 else names[0]
        for role, names in roles.items()
    }


def unused_columns(table: Table, roles: Roles) -> list[Hashable]:
    """The columns that have no role."""
    used = {name for names in roles.values() for name in names}
    return [name for name in table.columns.tolist() if name not in used]


def headed_as(role: str, headings: list[Hashable]) -> list[Hashable]:
    """The headings that suggest a role: its own name, or else the usual other words for it."""
    exact = [heading for heading in headings if loose(heading) == role]
    if exact or role == "replicate":
        return exact
    if role != "item":
        return [heading for heading in headings if _HEADINGS[role].fullmatch(loose(heading))]
    ids = [heading for heading in headings if is_identifier_name(heading)]
    # A saved row counter names the items only if nothing else does.
    return [heading for heading in ids if not is_row_counter_name(heading)] or ids


def number_columns(table: Table, headings: list[Hashable]) -> list[Hashable]:
    """Those of the columns that hold numbers, other than ids."""
    numeric = set(table.columns[table.holds_numbers()])
    return [name for name in headings if name in numeric and not is_identifier_name(name)]
