"""The roles in a table with one row a label."""

import numpy as np

from ..columns import require_columns
from ..names import show, show_all
from .derived import derived_columns
from .keys import item_readings, long_readings, repeating_columns, smallest_key
from .refusal import Keywords, refusal, row_ranges
from .roles import Roles, as_keywords, headed_as, number_columns, unused_columns
from .table import Table

_MOST_CELLS_COMPARED = 1_000_000
_MOST_COLUMNS = 200


def long_roles(table: Table, given: Roles) -> Roles:
    """Add whichever of the expert, label and item columns the user did not name."""
    roles, unclear = dict(given), []
    for role, find in (("expert", _expert), ("label", _label), ("item", _item)):
        if role not in roles:
            candidates = find(table, roles)
            require_columns(table.columns, {role: candidates[:1]})
            if len(candidates) == 1:
                roles[role] = candidates
            else:
                unclear.append(role)
    if not unclear:
        return roles

    readings = [
        ("With one row a label", as_keywords(found)) for found in long_readings(table, roles)
    ]
    numbers = number_columns(table, unused_columns(table, given))
    if len(numbers) > 1 and not given.keys() & {"expert", "label"}:
        by_rows: tuple[str, Keywords] = "With one row an expert", {"experts_in": "rows"}
        readings += [("With one column an expert", {"experts_in": "columns"})]
        if table.n_distinct(*roles.get("expert", [])) == len(table) > 1:
            readings = [by_rows, readings[-1]]
    if not readings and unclear == ["item"]:
        readings = [
            ("If each item has one label", {"item": name}) for name in unused_columns(table, roles)
        ]
    raise refusal(
        f"The table seems to have one row a label, but it is not clear which column is the "
        f"{' or the '.join(unclear)}. The columns are {show_all(table.columns)}."
        + f" Give {' and '.join(f'{role}=' for role in unclear)}."
        * (not readings),
        readings,
    )


def with_repeats_explained(table: Table, roles: Roles, given: Roles) -> Roles:
    """Refuse to take for replicates the rows that an unused column tells apart."""
    unused = unused_columns(table, roles)
    base = [name for role in ("item", "expert", "replicate") for name in roles.get(role, [])]
    if not unused or table.n_distinct(*base) == len(table):
        return roles
    if "replicate" not in roles and len(replicate := headed_as("replicate", unused)) == 1:
        return with_repeats_explained(table, roles | {"replicate": replicate}, given)
    n_cells = table.n_distinct(*base)
    telling = [
        name for name in repeating_columns(table, unused) if table.n_distinct(*base, name) > n_cells
    ]
    if not telling:
        return roles
    key = smallest_key(table, roles["expert"], roles["item"] + telling)
    if "item" in given:
        key = roles["item"] + smallest_key(table, base, telling)
    ways = [{"item": key}] if "replicate" in roles else list(item_readings(table, key))
    if len(ways) == 1 and "replicate" not in roles and len(key) == len(roles["item"]) + 1:
        ways += [{"replicate": [name]} for name in key if name not in roles["item"]]
    raise refusal(
        f"Some rows have the same item and expert, but differ in {show_all(telling)}.",
        [
            *(
                (f"If that is {'the occasion' if 'replicate' in way else 'another item'}", keywords)
                for way, keywords in zip(ways, map(as_keywords, ways), strict=True)
            ),
            ("If they are plain replicates", {"ignore": given.get("ignore", []) + telling}),
        ],
    )


def refuse_derived_experts(table: Table, roles: Roles, values: np.ndarray) -> None:
    """Refuse an expert whose labels are a statistic of the others', as in a melted table."""
    items, experts = table.groups(*roles["item"]), table.groups(*roles["expert"])
    n_experts = experts.max() + 1
    wide = np.full((min(items.max() + 1, _MOST_CELLS_COMPARED // n_experts), n_experts), np.nan)
    compared = items < len(wide)
    wide[items[compared], experts[compared]] = values[compared]
    # Only of all the others: a forecaster may fairly combine a few of them.
    found = derived_columns(wide[(~np.isnan(wide)).sum(axis=1) > 2], of_all=True)
    if found:
        is_derived = np.isin(experts, list(found))
        names = table.names(roles["expert"][0])[is_derived].unique()
        raise refusal(
            f"The labels of {show(names[0])} are the {found[min(found)]} of the other experts'.",
            [
                (f"To leave out {show_all(names)}", {"rows": row_ranges(~is_derived, table.rows)}),
                ("To keep them", {"rows": f"{table.rows[0]}-{table.rows[-1]}"}),
            ],
        )


def _expert(table: Table, roles: Roles) -> list:
    return headed_as("expert", unused_columns(table, roles))


def _label(table: Table, roles: Roles) -> list:
    unused = unused_columns(table, roles)
    numbers = number_columns(table, unused)
    return headed_as("label", numbers) or headed_as("label", unused) or numbers


def _item(table: Table, roles: Roles) -> list:
    """A column that is distinct in every row is a row id, unless there is only one expert."""
    unused, expert = unused_columns(table, roles), roles.get("expert", [])
    if not expert:
        return headed_as("item", unused)
    most = len(table) - (table.n_distinct(*expert) > 1)
    counts = {name: table.n_distinct(name) for name in unused[:_MOST_COLUMNS]}
    repeating = [name for name, count in counts.items() if count <= most]
    varying = [name for name in repeating if counts[name] > 1] or repeating
    if headed := headed_as("item", varying):
        return headed
    numbers = number_columns(table, varying)
    varying = [name for name in varying if name not in numbers] or varying
    # Beside other columns, one with few values may only describe the items.
    is_key = len(unused) == 1 or 2 * table.n_distinct(*varying[:1], *expert) > len(table)
    return varying if is_key else []
