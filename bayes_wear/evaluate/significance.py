"""Tests of whether two methods' scores differ."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats


@dataclass(frozen=True)
class TTestResult:
    """A t statistic, its degrees of freedom and its two-sided p-value."""

    statistic: float
    df: int
    pvalue: float


def welch_test(first: ArrayLike, second: ArrayLike) -> TTestResult:
    """Test whether two independent sets of scores have the same mean.

    With n scores each, t = (μ₁ − μ₂)√n / √(σ₁² + σ₂²) and
    ν = ⌊(σ₁² + σ₂²)²(n − 1) / (σ₁⁴ + σ₂⁴)⌋. SciPy's ``ttest_ind(equal_var=False)`` has the same t
    but does not round ν down. Scores from shared splits are not independent: for those, use
    `corrected_paired_test`.

    Parameters
    ----------
    first, second : arrays of at least two scores, of any lengths

    Examples
    --------
    >>> result = welch_test([1, 2, 3, 4], [3, 5, 7, 9])
    >>> round(result.statistic, 3), result.df
    (-2.425, 4)
    """
    a, b = _checked_scores(first, "first"), _checked_scores(second, "second")
    sizes = np.array([len(a), len(b)])
    variances = np.array([a.var(ddof=1), b.var(ddof=1)]) / sizes
    shares = variances / variances.sum() if variances.any() else np.full(2, 0.5)
    # The allowance keeps a whole number from being rounded down to the one below.
    df = int(1 / np.sum(shares**2 / (sizes - 1)) + 1e-9)
    return _t_test(a.mean() - b.mean(), np.sqrt(variances.sum()), df)


def corrected_paired_test(
    first: ArrayLike, second: ArrayLike, *, test_train_ratio: float
) -> TTestResult:
    """Test whether two methods scored on the same splits have the same mean.

    Nadeau and Bengio's correction widens the paired t-test for the overlap between training
    sets. With differences d over k splits, t = mean(d) / √((1/k + n_test/n_train) var(d)), on
    k − 1 degrees of freedom.

    Parameters
    ----------
    first, second : arrays of shape (n_splits,)
    test_train_ratio : float
        n_test/n_train, which is 1/(k − 1) for k folds. 0 gives the ordinary paired test.

    Examples
    --------
    >>> round(corrected_paired_test([2, 4, 6], [1, 2, 3], test_train_ratio=1 / 2).statistic, 3)
    2.191
    """
    a, b = _checked_scores(first, "first"), _checked_scores(second, "second")
    if len(a) != len(b):
        raise ValueError(f"Paired scores must be equal in number; got {len(a)} and {len(b)}.")
    if not 0 <= test_train_ratio < np.inf:
        raise ValueError(f"test_train_ratio must be 0 or more; got {test_train_ratio!r}.")
    # Two routes to one prediction differ by rounding, which is steady enough to look significant.
    differences = np.zeros(len(a)) if np.allclose(a, b, rtol=1e-12, atol=0) else a - b
    return _t_test(differences.mean(), corrected_se(differences, test_train_ratio), len(a) - 1)


def corrected_se(scores: np.ndarray, test_train_ratio: float) -> float:
    """Return the standard error of the mean of scores whose training sets overlap."""
    return float(np.sqrt((1 / len(scores) + test_train_ratio) * scores.var(ddof=1)))


def holm(pvalues: np.ndarray) -> np.ndarray:
    """Adjust p-values so that the chance of any false rejection stays below the level used."""
    order = np.argsort(pvalues)
    adjusted = np.empty(len(pvalues))
    adjusted[order] = np.maximum.accumulate(pvalues[order] * np.arange(len(pvalues), 0, -1))
    return np.minimum(adjusted, 1)


def _t_test(difference: float, standard_error: float, df: int) -> TTestResult:
    with np.errstate(divide="ignore"):
        statistic = float(np.divide(difference, standard_error)) if difference else 0.0
    return TTestResult(statistic, df, float(2 * stats.t.sf(abs(statistic), df)))


def _checked_scores(scores: ArrayLike, name: str) -> np.ndarray:
    checked = np.asarray(scores, dtype=float)
    if checked.ndim != 1 or len(checked) < 2:
        raise ValueError(f"{name} must be a list of at least 2 scores; got shape {checked.shape}.")
    if not np.isfinite(checked).all():
        position = np.argmin(np.isfinite(checked))
        raise ValueError(f"{name} has the score {checked[position]} at position {position}.")
    return checked
