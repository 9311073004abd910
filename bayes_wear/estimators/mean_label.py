"""The baseline: a learner trained on the plain mean of the labels."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..classical.wear import long_form, weighted_mean
from .base import LearnerRegressor


class MeanLabelRegressor(LearnerRegressor):
    """Train a learner on each item's mean label.

    Parameters
    ----------
    estimator : scikit-learn regressor, optional
        Least squares by default.

    Attributes
    ----------
    labels_ : ndarray of shape (n_items,)
        The mean labels. NaN for an item with no label, which the learner does not see.
    experts_ : ndarray of shape (n_experts,)
        The names of Y's columns, or their positions.
    estimator_ : the trained learner

    Examples
    --------
    >>> MeanLabelRegressor().fit([[0], [1]], [[1, 3], [4, np.nan]]).labels_
    array([2., 4.])
    """

    def __init__(self, estimator: Any = None) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit on features X and labels y, items × experts with NaN for no label."""
        X, labels = self._checked_input(X, y)
        n_items, n_experts = labels.shape
        self.labels_ = weighted_mean(*long_form(labels), np.ones(n_experts), n_items)
        self._train_learner(X, self.labels_)
        return self
