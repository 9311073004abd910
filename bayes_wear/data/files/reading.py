"""From a table to a panel, by the steps that its shape needs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..columns import named_columns
from ..missing import NO_CODES, MissingCodes
from ..panel import Panel
from . import long_table, wide_table
from .footers import named_rows, without_footers
from .numerals import Numerals
from .questions import Questions
from .roles import Roles, as_keywords, headed_as, unused_columns
from .table import Table
from .values import measured_features, parsed_labels, parsed_names, require_stored_values
from .wide_table import BY_COLUMNS, BY_ROWS, Axes

_SHAPES = {
    "a row for each label": ("item", "expert", "label", "replicate"),
    "a column for each expert": ("item", "experts", "replicate"),
    "a row for each expert": ("expert", "items"),
}

# Among fewer, a few summaries make the columns differ as items would, until they are set aside.
_MANY_COLUMNS = 9


@dataclass(frozen=True)
class Reading:
    """What the user said about a table. Whatever they chose is not questioned."""

    given: Roles
    experts_in: str | None
    rows_chosen: bool
    numerals: Numerals
    missing: MissingCodes
    exact_names: bool
    notes: list[str]

    def panel(self, table: Table, extras: dict[str, Any]) -> tuple[Panel, Roles]:
        """The panel, and each column's role. ``extras`` are the features and the gold."""
        if len(table) == 0 or len(table.columns) == 0:
            raise ValueError("The table is empty.")
        axes = self._axes(table)
        table, roles = self._wide_roles(table, axes) if axes else self._long_roles(table)
        frame = self._frame(table, roles, axes)
        keywords = extras | as_keywords({k: v for k, v in roles.items() if k != "ignore"})
        if axes is None:
            return Panel.from_long(frame, **keywords), roles
        return (_by_rows if axes == BY_ROWS else _by_columns)(frame, keywords), roles

    def _axes(self, table: Table) -> Axes | None:
        """The orientation of a wide table, or None for one with a row for each label."""
        long, by_columns, by_rows = _SHAPES
        given = self.given.keys()
        if self.experts_in or "experts" in given:
            shape = by_rows if self.experts_in == "rows" else by_columns
        elif given & {"expert", "label", "replicate"}:
            shape = long
        else:
            shape = long if headed_as("expert", unused_columns(table, self.given)) else by_columns
        if strays := sorted(given - {*_SHAPES[shape], "features", "gold", "ignore"}):
            raise ValueError(
                f"A table with {shape} takes {'=, '.join(_SHAPES[shape])}=, but not {strays[0]}=. "
                "Give the keywords of one kind or the other."
            )
        return {by_columns: BY_COLUMNS, by_rows: BY_ROWS}.get(shape)

    def _long_roles(self, table: Table) -> tuple[Table, Roles]:
        roles = long_table.long_roles(table, self.given)
        table = self._named_rows(table, roles, "item")
        return table, long_table.with_repeats_explained(table, roles, self.given)

    def _wide_roles(self, table: Table, axes: Axes) -> tuple[Table, Roles]:
        names, columns = axes
        roles = wide_table.row_names(table, self.given, names)
        if names in roles:
            table = self._named_rows(table, roles, names)
        if self.experts_in is None and columns not in roles:
            wide_table.refuse_if_long(table, roles, self.given)
        wide_table.require_distinct_rows(table, roles, names)
        if columns not in roles:
            roles = roles | {columns: wide_table.label_columns(table, roles, axes)}
            self.notes.append(
                f"Took the other columns of numbers for {columns}; {columns}= chooses among them."
            )
        return table, roles

    def _named_rows(self, table: Table, roles: Roles, role: str) -> Table:
        if not self.rows_chosen and table.typed is None:
            table = without_footers(table, roles[role][0], self.notes)
        return named_rows(table, roles)

    def _frame(self, table: Table, roles: Roles, axes: Axes | None) -> pd.DataFrame:
        """The columns that have a role, parsed and indexed by row number."""
        used = [name for role, names in roles.items() if role != "ignore" for name in names]
        require_stored_values(table.select(used), roles.get("ignore", []))
        features, labels = roles.get("features", []), roles[axes[1] if axes else "label"]
        measured = [n for n in measured_features(table, features) if n not in roles.get("item", [])]
        numeric = table.select(labels + roles.get("gold", []) + measured)
        values = self.numerals.parse(numeric)
        n_labels, n_coded = len(labels), len(numeric.columns) - len(measured)

        def part(start: int, stop: int | None) -> tuple[Table, np.ndarray]:
            return numeric.take(columns=slice(start, stop)), values[:, start:stop]

        self._question(table, roles, axes, Questions(*part(0, n_labels), self.missing))
        Questions(*part(n_labels, n_coded), self.missing).ask(None)
        Questions(*part(n_coded, None), NO_CODES).ask(None)
        values[:, :n_coded] = parsed_labels(*part(0, n_coded), self.missing, self.notes)
        levels = sorted(set(features) - set(measured), key=features.index)
        names = parsed_names(table, roles, levels, self.notes, exact_names=self.exact_names)
        parts = pd.DataFrame(values, table.rows, numeric.columns), pd.DataFrame(names, table.rows)
        return pd.concat(parts, axis="columns")

    def _question(self, table: Table, roles: Roles, axes: Axes | None, ask: Questions) -> None:
        if axes is None:
            ask.ask(None)
            if not self.rows_chosen:
                values = self.missing.blank(ask.values[:, 0])
                long_table.refuse_derived_experts(table, roles, values)
            return
        names, columns = axes
        ignored = None if columns in self.given else roles.get("ignore", [])
        may_be_transposed = not (self.experts_in or self.given.keys() & axes)
        # The items go first: each has few labels, so they are the harder to judge.
        if axes == BY_ROWS and ignored is not None:
            ask.about_columns(ignored, "item")
        if not self.rows_chosen:
            ask.about_rows(wide_table.captions(table, roles, names), names)
        if may_be_transposed:
            ask.about_orientation(alone=len(roles[columns]) >= _MANY_COLUMNS)
        if axes == BY_COLUMNS and ignored is not None:
            ask.about_columns(ignored, "expert")
        if may_be_transposed:
            ask.about_orientation()
        ask.ask(ignored)


def _by_columns(frame: pd.DataFrame, keywords: dict[str, Any]) -> Panel:
    if "item" not in keywords and (
        "replicate" in keywords
        # Empty rows are gone, so positions no longer match those in another table.
        or any(isinstance(value, pd.DataFrame | pd.Series) for value in keywords.values())
    ):
        raise ValueError("Replicates, and features or gold from another table, need item=.")
    if "replicate" not in keywords:
        return Panel.from_wide(frame.reset_index(drop=True), **keywords)
    experts = keywords.pop("experts")
    long = frame.drop(columns=experts).iloc[np.repeat(np.arange(len(frame)), len(experts))]
    long = long.assign(_expert=experts * len(frame), _label=frame[experts].to_numpy().ravel())
    panel = Panel.from_long(long, expert="_expert", label="_label", **keywords)
    return replace(panel, experts=panel.experts.rename(None))


def _by_rows(frame: pd.DataFrame, keywords: dict[str, Any]) -> Panel:
    names = frame[keywords.pop("expert")] if "expert" in keywords else frame.index
    wide = frame[keywords.pop("items")].set_axis(pd.Index(names)).T
    named = {name for rows in named_columns(**keywords).values() for name in rows}
    return Panel.from_wide(wide, experts=[name for name in wide if name not in named], **keywords)
