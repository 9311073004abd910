"""Catching a column of numbers that would pass for an expert only because none were listed."""

import re

import pandas as pd

from ..identifiers import is_summary_name
from ..names import show, show_all
from .spelling import loose

_NOT_AN_EXPERT = re.compile(
    r"(age|sex|gender|weight|height|bmi|year|month|week|day|date|time|timestamp|duration|length"
    r"|size|site|group|batch|fold|order|visit|session|trial|round|rep|replicate|x|feature"
    r"|gold|truth|true|ground.?truth|actual|reference|target|consensus)([ _(].*|\d+)?"
)

# The range of a handful of labels says little about their scale.
_FEWEST_VALUES = 5


def require_plausible_experts(labels: pd.DataFrame) -> None:
    """Refuse a column whose heading, or whose scale beside the others, is not an expert's."""
    for name in labels.columns:
        if is_summary_name(name) or _NOT_AN_EXPERT.fullmatch(loose(name)):
            raise _doubt(name, "is headed like a feature, a summary or the gold", labels)

    ample = labels.loc[:, labels.count() >= _FEWEST_VALUES]
    lowest, highest, quartiles = ample.min(), ample.max(), ample.quantile([0.25, 0.75])
    for name in ample.columns if ample.shape[1] > 1 else []:
        low, high = lowest.drop(name).median(), highest.drop(name).median()
        lower, upper = quartiles[name]
        # The margin lets a strict or a generous expert through.
        margin = (high - low) / 4
        if lower > high + margin or upper < low - margin:
            reason = (
                f"runs from {lowest[name]:g} to {highest[name]:g}, "
                f"while the others run from about {low:g} to {high:g}"
            )
            raise _doubt(name, reason, labels)


def _doubt(name: str, reason: str, labels: pd.DataFrame) -> ValueError:
    return ValueError(
        f"The column {show(name)} {reason}, so it may not be an expert. List experts= from "
        f"{show_all(labels.columns)}, or name the other columns in item=, features= or gold=."
    )
