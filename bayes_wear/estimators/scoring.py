"""Scores of predictions against held-out labels, for scikit-learn's searches."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import make_scorer
from sklearn.utils import check_array, check_consistent_length, column_or_1d

from ..classical.common_target import Target, calibrate
from .labels import checked_labels


def gold_free_mse(
    Y: ArrayLike, predictions: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Estimate the mean squared error against the true label, from noisy labels alone.

    The labels are combined into one target that does not depend on the predictions, and the
    target's noise variance is subtracted. Error that the experts share cannot be subtracted. The
    estimate can fall below 0 by chance. With one expert it is the ordinary mean squared error.

    Parameters
    ----------
    Y : array of shape (n_items, n_experts) or (n_items,)
        Labels that the predictor was not trained on. NaN for no label.
    predictions : array of shape (n_items,)
    sample_weight : array of shape (n_items,), optional

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> truth = rng.normal(0, 5, size=5000)
    >>> Y = truth[:, None] + rng.normal(0, 2, size=(5000, 3))
    >>> round(gold_free_mse(Y, truth + 1), 1)
    1.0
    """
    target, predicted = _target_and_predictions(Y, predictions, sample_weight)
    return target.average(target.squared_errors(predicted))


def gold_free_r2(
    Y: ArrayLike, predictions: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Estimate the share of the true label's variance that the predictions explain.

    This is 1 − `gold_free_mse` of the predictions ÷ `gold_free_mse` of the best constant, and
    takes the same arguments. It is NaN if the labels vary no more than their noise explains.
    """
    target, predicted = _target_and_predictions(Y, predictions, sample_weight)
    constant = np.full_like(predicted, target.average(target.values))
    variance = target.average(target.squared_errors(constant))
    if variance <= 0:
        return np.nan
    return 1 - target.average(target.squared_errors(predicted)) / variance


#: Minus `gold_free_mse`, for the ``scoring=`` of ``GridSearchCV`` and ``cross_validate``.
gold_free_scorer = make_scorer(gold_free_mse, greater_is_better=False)


def _target_and_predictions(
    Y: ArrayLike, predictions: ArrayLike, sample_weight: ArrayLike | None
) -> tuple[Target, np.ndarray]:
    labels = checked_labels(Y)
    predicted = check_array(predictions, ensure_2d=False, dtype=float, input_name="predictions")
    check_consistent_length(labels, predicted, sample_weight)
    target = calibrate(labels).target(labels)
    if sample_weight is not None:
        weights = column_or_1d(sample_weight, dtype=float)
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError("sample_weight must be finite and not negative.")
        target = replace(target, weights=target.weights * weights)
    return target, column_or_1d(predicted)
