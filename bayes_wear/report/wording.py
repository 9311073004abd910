"""How the findings and the report's tables write their numbers."""

import pandas as pd

from ..posterior.answers import Answers
from ..posterior.experts import with_interval

MOST_NAMED = 4


def percent(probability: float) -> str:
    """Write a probability that draws estimate, and so never as 0% or 100%."""
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


def estimate(table: pd.DataFrame, name: str, position: int) -> str:
    """Write one row's value of ``name`` with its interval."""
    return with_interval(*table[[name, f"{name}_lower", f"{name}_upper"]].iloc[position])


def items_sd(fit: Answers) -> float:
    """Return how much the items differ."""
    return float(fit.idata["posterior"]["total_sd"].mean())
