"""One refusal for everything that is in doubt about a table's labels, so that one answer serves."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..missing import MissingCodes
from ..names import show
from .doubts import doubtful_experts, doubtful_items, seems_transposed
from .notation import Kind
from .numerals import usual_units
from .refusal import CODE_WORDS, Keywords, refusal, row_ranges
from .table import Table

ORIENTATIONS = ("rows", "columns")
_MOST_LISTED = 50
_MOST_CODES = 20
_MOST_NAMED = 8


@dataclass
class Questions:
    """Each method sets aside the cells that it doubts, and the next looks at the rest.

    Attributes
    ----------
    labels : Table
    values : ndarray
        The labels' numbers, before any code for "no label" is blanked.
    missing : MissingCodes
    """

    labels: Table
    values: np.ndarray
    missing: MissingCodes
    _causes: list[str] = field(default_factory=list)
    _without: Keywords = field(default_factory=dict)
    _keeping: Keywords = field(default_factory=dict)
    _otherwise: list[tuple[str, Keywords]] = field(default_factory=list)

    def about_rows(self, names: pd.Series | None, role: str) -> None:
        """Are some rows summaries? ``role`` is what the others are: "item" or "expert"."""
        rows, values = self.labels.rows, self.missing.blank(self.values)
        names = None if names is None else names.loc[rows]
        if role == "item":
            gaps = np.flatnonzero(np.diff(rows) > 1)
            is_apart = np.arange(len(rows)) > (gaps[0] if len(gaps) == 1 else len(rows))
            reasons = doubtful_items(values, names, is_apart, are_headings=False)
        else:
            index = pd.Index(rows if names is None else names)
            reasons = doubtful_experts(values.T, index, np.zeros(len(rows)))
        if reasons:
            kept = ~np.isin(np.arange(len(rows)), list(reasons))
            places = {
                k: f"Row {rows[k]}" + ("" if names is None else f" ({show(names.iloc[k])})")
                for k in reasons
            }
            self._blame(places, reasons, role)
            self._without["rows"] = row_ranges(kept, rows)
            self._keeping["rows"] = f"{rows[0]}-{rows[-1]}"
            self.labels, self.values = self.labels.take(kept), self.values[kept]

    def about_columns(self, ignored: list[Hashable], role: str) -> None:
        """Are some columns ids, summaries or features?"""
        columns, values = self.labels.columns, self.missing.blank(self.values)
        if role == "expert":
            reasons = doubtful_experts(values, columns, usual_units(self.labels))
        else:
            is_apart = np.zeros(len(columns), bool)
            reasons = doubtful_items(values.T, columns.to_series(), is_apart, are_headings=True)
        if reasons:
            kept = ~np.isin(np.arange(len(columns)), list(reasons))
            self._blame({j: f"The column {show(columns[j])}" for j in reasons}, reasons, role)
            if 0 < kept.sum() <= _MOST_LISTED:
                self._without[f"{role}s"] = columns[kept].tolist()
            else:
                self._without["ignore"] = ignored + columns[~kept].tolist()
            self._keeping[f"{role}s"] = columns.tolist()
            self.labels, self.values = self.labels.take(columns=kept), self.values[:, kept]

    def _blame(self, places: dict[int, str], reasons: dict[int, str], role: str) -> None:
        named = [f"{places[k]} {reasons[k]}." for k in sorted(reasons)[:_MOST_NAMED]]
        subject = "It" if len(reasons) == 1 else f"These {len(reasons):,}"
        self._causes += [
            *named,
            f"{subject} may not be {'an ' + role if len(reasons) == 1 else role + 's'}.",
        ]

    def about_orientation(self, *, alone: bool = True) -> None:
        """Is each row an expert? That would change every other question.

        Unless asked ``alone``, it is one more answer to whatever else turns out to be in doubt.
        """
        if seems_transposed(self.missing.blank(self.values)):
            readings = [(f"With one {x[:-1]} an expert", {"experts_in": x}) for x in ORIENTATIONS]
            if alone:
                raise refusal(
                    "The columns differ far more than the rows do, so each row may be an expert.",
                    readings,
                )
            self._otherwise += readings[:1]

    def ask(self, ignored: list[Hashable] | None) -> None:
        """Raise the refusal, if anything is in doubt or a label is not a number.

        ``ignored`` is None if the user chose the columns.
        """
        wrong = (self.labels.kinds > Kind.MISSING) & np.isnan(self.values)
        readings = [("To leave these out", self._without), ("To keep them", self._keeping)]
        readings += self._otherwise
        if not wrong.any():
            if self._causes:
                raise refusal(" ".join(self._causes), readings)
            return

        if np.isnan(self.values).all():
            raise ValueError(
                f"{self.labels.first(wrong)} is not a number, nor is any other. {CODE_WORDS}"
            )
        words = self.labels.vocabulary.text.iloc[pd.unique(self.labels.codes[wrong])]
        are_codes = len(words) <= _MOST_CODES and int(words.str.len().max()) < 80
        codes = {"missing": [*self.missing.given, *words.unique()]} if are_codes else {}
        if not self._causes:
            readings = [("If such cells mean that there is no label", {})] * are_codes
        readings = [(condition, keywords | codes) for condition, keywords in readings]
        wordy = self.labels.columns[wrong.any(axis=0)].tolist()
        if ignored is not None and len(wordy) < len(self.labels.columns) - 1 and not self._causes:
            readings += [("If their columns hold no labels", {"ignore": ignored + wordy})]
        cause = f"{self.labels.first(wrong)} is not a number. Correct it, or leave the cell empty."
        raise refusal(" ".join([*self._causes, cause]), readings)
