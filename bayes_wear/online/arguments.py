"""Checks of the scalar arguments that the online learners take."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..data.names import show

type Seed = int | np.random.Generator | None


def checked_count(name: str, value: Any) -> int:
    """A whole number of at least 1."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise ValueError(f"{name} must be a whole number of at least 1; got {show(value)}.")
    return int(value)


def checked_number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, closed: bool = False
) -> float:
    """A number between `low` and `high`, which are allowed themselves only if `closed`."""
    # float and int come first because the check against Real is slow.
    number = float(value) if isinstance(value, (float, int, np.bool_, Real)) else math.nan
    if low < number < high or (closed and low <= number <= high):
        return number
    interval = f"[{low:g}, {high:g}]" if closed else f"({low:g}, {high:g})"
    raise ValueError(f"{name} must be a number in {interval}; got {show(value)}.")
