"""The regression case of Raykar et al. (2010, JMLR 11): y_ij ~ Normal(α + x_iᵀβ, v_j)."""

from dataclasses import dataclass

import numpy as np

from .wear import long_form, weighted_mean


@dataclass(frozen=True)
class RaykarEstimate:
    """The maximum-likelihood estimate.

    Attributes
    ----------
    intercept : float
    coef : ndarray of shape (n_features,)
    variances : ndarray of shape (n_experts,)
        Each expert's variance about the line, the paper's 1/λ_j. NaN for an expert with no label.
    labels : ndarray of shape (n_items,)
        The λ-weighted mean label. NaN for an item with no label.
    n_iter : int
    converged : bool
    collapsed : ndarray of bool, shape (n_experts,)
        Experts whose labels the line passes through exactly. The likelihood is unbounded there.
    """

    intercept: float
    coef: np.ndarray
    variances: np.ndarray
    labels: np.ndarray
    n_iter: int
    converged: bool
    collapsed: np.ndarray


def raykar(
    features: np.ndarray, labels: np.ndarray, *, tol: float = 1e-10, max_iter: int = 1000
) -> RaykarEstimate:
    """Maximise the likelihood by alternating two exact steps, starting from equal weights.

    (α, β) is the least-squares line through the λ-weighted mean label, each item weighted by
    the sum of its experts' λ. Then 1/λ_j is the mean of (y_ij − α − x_iᵀβ)².

    Parameters
    ----------
    features : ndarray of shape (n_items, n_features)
        Without a column of ones. Columns may be collinear or constant.
    labels : ndarray of shape (n_items, n_experts)
        NaN where an expert gave no label.
    tol : float
        Stop when no variance changes by more than this share of itself.
    max_iter : int
    """
    if max_iter < 1:
        raise ValueError(f"max_iter must be at least 1; got {max_iter}.")
    n_items, n_experts = labels.shape
    item_index, expert_index, values = long_form(labels)
    if values.size == 0:
        raise ValueError("Every label is missing.")

    # Centring keeps the residuals' digits when the labels lie far from 0.
    centre = values.mean()
    values = values - centre
    floor = np.finfo(float).eps * (values.var() or 1.0)
    counts = np.bincount(expert_index, minlength=n_experts)
    present = counts > 0

    variances = np.where(present, 1.0, np.nan)
    n_iter, converged = 0, False
    while n_iter < max_iter and not converged:
        precisions = 1 / variances
        target = weighted_mean(item_index, expert_index, values, precisions, n_items)
        item_weights = np.bincount(item_index, precisions[expert_index], minlength=n_items)
        intercept, coef = _weighted_least_squares(features, np.nan_to_num(target), item_weights)

        residuals = values - (intercept + features @ coef)[item_index]
        squares = np.bincount(expert_index, residuals**2, minlength=n_experts)
        previous = variances[present]
        variances[present] = np.maximum(squares[present] / counts[present], floor)
        converged = bool(np.max(np.abs(variances[present] / previous - 1)) <= tol)
        n_iter += 1

    return RaykarEstimate(
        intercept=float(centre + intercept),
        coef=coef,
        variances=variances,
        labels=centre + weighted_mean(item_index, expert_index, values, 1 / variances, n_items),
        n_iter=n_iter,
        converged=converged,
        collapsed=variances <= floor,
    )


def _weighted_least_squares(
    features: np.ndarray, target: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    feature_means = np.average(features, axis=0, weights=weights)
    target_mean = np.average(target, weights=weights)
    root = np.sqrt(weights / weights.max())
    # Columns of one size, so that lstsq does not take a small unit for a lack of rank.
    spread = np.ptp(features, axis=0)
    sizes = np.where(spread > 0, spread, np.inf)
    design = root[:, None] * (features - feature_means) / sizes
    coef = np.linalg.lstsq(design, root * (target - target_mean))[0] / sizes
    return target_mean - feature_means @ coef, coef
