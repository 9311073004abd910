"""Equal-tailed credible intervals."""

from numbers import Real

import numpy as np
from arviz_base import rcParams


def tails(ci_prob: float | None) -> tuple[float, float]:
    """Return the two probabilities that bound an interval; by default, ArviZ's."""
    probability = rcParams["stats.ci_prob"] if ci_prob is None else ci_prob
    if not (isinstance(probability, Real) and 0 < float(probability) < 1):
        raise ValueError(f"ci_prob must lie between 0 and 1, such as 0.9; got {ci_prob!r}.")
    return (1 - float(probability)) / 2, (1 + float(probability)) / 2


def summarise(
    name: str, draws: np.ndarray, ci_prob: float | None, *, median: bool = False
) -> dict[str, np.ndarray]:
    """Return the columns NAME, NAME_lower and NAME_upper of draws along the first axis."""
    lower, upper = tails(ci_prob)
    ordered = np.sort(np.moveaxis(draws, 0, -1))
    low, middle, high = (ordered[..., round(p * (len(draws) - 1))] for p in (lower, 0.5, upper))
    return {
        name: middle if median else draws.mean(axis=0),
        f"{name}_lower": low,
        f"{name}_upper": high,
    }
