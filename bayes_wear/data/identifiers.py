"""Recognising ids and summaries, which can be numbers but are nobody's labels."""

import re
from collections.abc import Hashable

import numpy as np

from .names import as_text

_IDENTIFIER = re.compile(
    r"(?i:(item|case|subject|patient|participant|sample|specimen|record|row|index|key|code|name"
    r"|image|id|no|nr|number|#)([ _.-]?(id|no|nr|number|name|#))?\.?"
    r"|.*[ _.-]id|id[ _.-]\D.*|unnamed: \d+|)|.*[a-z]I[dD]"
)

_SUMMARY = re.compile(
    r"(?i)((grand|sub|overall|row|column)[ _-]?)?(totals?|sum|mean|average|avg|median|sd|std|stdev)"
    r"([ _](score|rating|label))?[.:]?"
)

# A few labels can rise in steps of one by chance.
_SHORTEST_COUNTER = 8


def is_identifier_name(name: Hashable) -> bool:
    """Whether a heading is one that people give to a column of ids."""
    return _IDENTIFIER.fullmatch(as_text(name).strip()) is not None


def is_row_counter_name(name: Hashable) -> bool:
    """Whether a heading is the one that pandas and R give to the row numbers that they save."""
    return re.fullmatch(r"(Unnamed: \d+)?", as_text(name)) is not None


def is_summary_name(name: Hashable) -> bool:
    """Whether a name is one that people give to a row or a column of totals or means."""
    return _SUMMARY.fullmatch(as_text(name).strip()) is not None


def counts_rows(values: np.ndarray) -> bool:
    """Whether the values are whole numbers that rise by one from each row to the next."""
    return (
        len(values) >= _SHORTEST_COUNTER
        and values[0] % 1 == 0
        and values[-1] - values[0] == len(values) - 1
        and bool((np.diff(values) == 1).all())
    )
