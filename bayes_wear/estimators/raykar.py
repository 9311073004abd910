"""Raykar's maximum-likelihood linear regression."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from ..classical.raykar import raykar
from ..classical.wear import inverse_variance_weights
from ..data.names import show_all
from .base import PanelRegressor


class RaykarRegressor(PanelRegressor):
    """Fit a line and each expert's variance about it together (Raykar et al. 2010, JMLR 11).

    Parameters
    ----------
    tol : float, default 1e-10
        Stop when no variance changes by more than this share of itself.
    max_iter : int, default 1000

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
    intercept_ : float
    variances_ : ndarray of shape (n_experts,)
        Each is the expert's noise variance plus all that the line cannot predict about the true
        label. NaN for an expert with no label.
    weights_ : ndarray of shape (n_experts,)
        Proportional to 1/``variances_``. They sum to 1.
    labels_ : ndarray of shape (n_items,)
        The weighted mean labels. NaN for an item with no label.
    experts_ : ndarray of shape (n_experts,)
        The names of Y's columns, or their positions.
    n_iter_ : int

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(3000, 1))
    >>> Y = 2 * X + rng.normal(size=(3000, 2)) * [1, 3]
    >>> RaykarRegressor().fit(X, Y).coef_.round(1)
    array([2.])
    """

    def __init__(self, *, tol: float = 1e-10, max_iter: int = 1000) -> None:
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit on dense numeric features X and labels y, items × experts with NaN for no label."""
        features = validate_data(self, X, dtype=np.float64)
        _, labels = self._checked_input(X, y)
        estimate = raykar(features, labels, tol=self.tol, max_iter=self.max_iter)
        self.coef_, self.intercept_ = estimate.coef, estimate.intercept
        self.variances_ = estimate.variances
        self.weights_ = inverse_variance_weights(estimate.variances)
        self.labels_ = estimate.labels
        self.n_iter_ = estimate.n_iter
        if estimate.collapsed.any() and np.any(self.weights_[~estimate.collapsed] > 0):
            warnings.warn(
                "The line passes exactly through the labels of the experts "
                f"{show_all(self.experts_[estimate.collapsed])}, so they take all the weight. "
                "An expert with few labels, or a constant one, can have this effect.",
                stacklevel=2,
            )
        if not estimate.converged:
            warnings.warn(
                f"The variances were still changing after max_iter={self.max_iter} iterations.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict the true label of each row of X, as an array of shape (n_items,)."""
        check_is_fitted(self, "coef_")
        return self.intercept_ + validate_data(self, X, dtype=np.float64, reset=False) @ self.coef_
