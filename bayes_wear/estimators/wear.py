"""WEAR as published, around any learner."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.model_selection import train_test_split
from sklearn.utils import _safe_indexing

from ..classical.wear import holdout_risks, inverse_variance_weights, long_form, weighted_mean
from ..data.names import show_all
from ..learning.copies import originals
from .base import LearnerRegressor


class WEARRegressor(LearnerRegressor):
    """Weight each expert by how well a learner predicts that expert's held-out labels.

    The method of Santos and Izbicki (2023, arXiv:2305.07430). A learner is trained on each
    expert's labels, and its mean squared error on the validation items is the expert's risk.
    The final learner is trained on the mean of the labels weighted by 1/risk.

    Parameters
    ----------
    estimator : scikit-learn regressor, optional
        The final learner. Least squares by default.
    expert_estimator : scikit-learn regressor, optional
        The learner for each expert's labels. By default, the same as ``estimator``.
    validation_size : float or int, default 1/3
        The share, or number, of items on which risks are measured. Rows that are copies of one
        item count once, and stay on one side.
    shuffle : bool, default True
        If false, the validation items are the last rows.
    refit : bool, default False
        Train the final learner on the validation items too. The paper does not.
    random_state : int or RandomState, optional
        Seeds the split, but not the learners.

    Attributes
    ----------
    variances_ : ndarray of shape (n_experts,)
        The risks. Each is the expert's noise variance plus all that the learner cannot predict
        about the true label. NaN for an expert who lacks training or validation labels.
    weights_ : ndarray of shape (n_experts,)
        They sum to 1, and are renormalised for each item over the experts who labelled it.
    labels_ : ndarray of shape (n_items,)
        The weighted means. NaN for an item with no weighted label, which the learner does not see.
    validation_ : ndarray of bool, shape (n_items,)
    experts_ : ndarray of shape (n_experts,)
        The names of Y's columns, or their positions.
    estimator_ : the trained final learner

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(3000, 1))
    >>> Y = X + rng.normal(size=(3000, 2)) * [1, 3]
    >>> WEARRegressor(random_state=0).fit(X, Y).weights_.round(1)
    array([0.9, 0.1])
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        expert_estimator: Any = None,
        validation_size: float = 1 / 3,
        shuffle: bool = True,
        refit: bool = False,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.expert_estimator = expert_estimator
        self.validation_size = validation_size
        self.shuffle = shuffle
        self.refit = refit
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit on features X and labels y, items × experts with NaN for no label."""
        X, labels = self._checked_input(X, y)
        n_items, n_experts = labels.shape
        long = long_form(labels)
        learner = self._learner() if self.expert_estimator is None else self.expert_estimator

        def predict(train: np.ndarray, values: np.ndarray, test: np.ndarray) -> np.ndarray:
            trained = clone(learner).fit(_safe_indexing(X, train), values)
            return np.ravel(trained.predict(_safe_indexing(X, test)))

        self.validation_ = self._choose_validation(originals(X, *long))
        self.variances_ = holdout_risks(*long, n_experts, self.validation_, predict)
        if np.isnan(self.variances_).all():
            raise ValueError(
                "No expert has labels among both the training and the validation items, so WEAR "
                "cannot weight anyone. BayesWEARRegressor needs no such split."
            )
        self.weights_ = inverse_variance_weights(self.variances_)
        self.labels_ = weighted_mean(*long, self.weights_, n_items)
        self._warn_of_degenerate_weights(labels)
        self._train_learner(
            X, self.labels_ if self.refit else np.where(self.validation_, np.nan, self.labels_)
        )
        return self

    def _choose_validation(self, original: np.ndarray) -> np.ndarray:
        try:
            _, held_out = train_test_split(
                np.unique(original),
                test_size=self.validation_size,
                shuffle=self.shuffle,
                random_state=self.random_state,
            )
        except ValueError as error:
            error.add_note(f"The split's test_size is validation_size={self.validation_size!r}.")
            raise
        return np.isin(original, held_out)

    def _warn_of_degenerate_weights(self, labels: np.ndarray) -> None:
        given = ~np.isnan(labels)
        unweighted = np.isnan(self.variances_) & given.any(axis=0)
        if unweighted.any():
            lost_items = np.sum(given.any(axis=1) & np.isnan(self.labels_))
            warnings.warn(
                f"The experts {show_all(self.experts_[unweighted])} lack training or validation "
                f"labels and get no weight. Items left with no label as a result: {lost_items}.",
                stacklevel=3,
            )
        exact = self.variances_ <= np.finfo(float).eps * np.nanvar(labels)
        if exact.any() and np.any(self.weights_[~exact] > 0):
            warnings.warn(
                f"The learner predicts the validation labels of the experts "
                f"{show_all(self.experts_[exact])} exactly, so they take all the weight. "
                "An expert who always gives one label has this effect.",
                stacklevel=3,
            )
