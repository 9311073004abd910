"""The error for a file that has several readings, with keywords that can be pasted."""

from collections.abc import Iterable
from typing import Any

import numpy as np

type Keywords = dict[str, Any]

CODE_WORDS = "Words such as yes and no must first be coded as numbers."


def refusal(cause: str, readings: Iterable[tuple[str, Keywords]]) -> ValueError:
    """Follow the cause with a line for each reading: when it holds, and the keywords for it."""
    lines = [f"  {condition}: {pasteable(keywords)}" for condition, keywords in readings]
    return ValueError("\n".join([cause, *lines]))


def pasteable(keywords: Keywords) -> str:
    """Keywords as they are written in a call."""
    return ", ".join(f"{name}={value!r}" for name, value in keywords.items())


def runs(marked: np.ndarray) -> np.ndarray:
    """The start and the stop of each run of marked positions."""
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)


def row_ranges(kept: np.ndarray, rows: np.ndarray) -> str:
    """The `kept` ones among the row numbers, as ``rows=`` takes them: "2-21,25"."""
    ends = rows[runs(kept) - [0, 1]]
    return ",".join(f"{first}-{last}" if last > first else str(first) for first, last in ends)
