"""How reliable are the raw labels? Shrout and Fleiss's (1979) intraclass correlations.

They depend on the panel alone, and on no model that was fitted to it.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special
from scipy.stats import qmc

from ..data.panel import Panel
from .anova import Anova, Cells, Estimate, MeanSquare
from .intervals import tails

# A few items say little about their own tails, so up to this many Normal theory has more say.
FEW_ITEMS = 15
_POINTS = 2**13
_GRID = np.linspace(-5, 5, 201)  # χ²'s quantiles are slow, so they are interpolated


def reliability(panel: Panel, ci_prob: float | None) -> pd.DataFrame:
    """Return forms 1 to 3, for one label and for an item's mean over its k experts."""
    ends, cells = tails(ci_prob), Cells(panel)
    k = 1 / np.mean(1 / cells.n_of_item)
    one_way, two_way, (shared, private) = cells.one_way(), cells.two_way(), cells.averaged_away()
    rows: dict[str, list[float]] = {}
    for name, count in (("1", 1), ("k", k)):
        for forms, anova in (("1", one_way), ("23", two_way)):
            if anova is None:
                rows |= {f"ICC({form},{name})": [np.nan] * 3 for form in forms}
                continue
            item, expert, error = _variances(anova, *((shared, private) * (name == "1")))
            for form in forms:
                icc = _correlation(item, (error + expert * (form == "2")) / count)
                lower, upper = np.quantile(icc[1:], ends)
                rows[f"ICC({form},{name})"] = [icc[0], min(lower, icc[0]), max(upper, icc[0])]
    return pd.DataFrame(rows, ["mean", "lower", "upper"]).T.sort_index()


def _correlation(signal: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Return signal/(signal + noise), which a negative estimate of the signal can put below −1."""
    noise = np.maximum(noise, 0)
    signal = np.maximum(signal, -noise / 2)
    with np.errstate(invalid="ignore"):  # labels that do not vary have no correlation
        return np.where(signal + noise > 1e-26, signal / (signal + noise), np.nan)


def _variances(
    anova: Anova, shared: Estimate | None = None, private: Estimate | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the variance of items, experts and error: first the estimate, then plausible values.

    ``shared`` and ``private`` turn an analysis of cells' means into one of single labels.
    """
    items, error = anova.items, anova.error
    if shared is not None and private is not None:
        items = replace(items, estimate=items.estimate + private + shared * items.size)
        error = replace(error, estimate=error.estimate + private)
    points = qmc.Sobol(3, scramble=False).random(_POINTS) + 0.5 / _POINTS
    normal = special.ndtri(points.T)
    between, within = _plausible([items, error], normal[:2], jackknife=True)
    expert = np.zeros(len(within))
    if anova.experts is not None:
        of_cells = within * anova.error.estimate.value / (error.estimate.value or 1.0)
        # One prolific, biased expert can be half of this mean square, and a jackknife overreacts.
        (experts,) = _plausible([anova.experts], normal[2:], jackknife=False)
        expert = (experts - of_cells) / anova.experts.size
    return (between - within) / items.size, expert, within


def _plausible(
    squares: list[MeanSquare], normal: np.ndarray, *, jackknife: bool
) -> list[np.ndarray]:
    """Return each mean square, followed by values that its expectation may have.

    Those are MS·ν/χ²_ν, which for Normal labels gives the exact F interval. Heavy tails make a
    mean square less certain, and a slip or an odd scale moves two of them together, so ν and their
    correlation come from how much each item sways them.
    """
    relative = np.array([s.estimate.influence / (s.estimate.value or 1.0) for s in squares])
    # How far the log of each mean square moves without an item: in full, or to first order.
    moves = np.log1p(-np.minimum(relative, 0.9)) if jackknife else relative
    moves = moves * [[s.leverage**0.5] for s in squares]
    theory = np.diag([2 / s.freedom for s in squares])
    trust = (np.count_nonzero(moves.any(axis=0)) / FEW_ITEMS) ** 2
    covariance = (trust * moves @ moves.T + theory) / (trust + 1)
    sd = np.sqrt(np.diag(covariance))
    normal = np.linalg.cholesky(covariance / np.outer(sd, sd)) @ normal
    found = []
    for square, nu, z in zip(squares, np.maximum(2 / sd**2, 1), normal, strict=True):
        factor = np.interp(z, _GRID, nu / special.chdtri(nu, special.ndtr(_GRID)))
        found.append(square.estimate.value * np.r_[1, factor])
    return found
