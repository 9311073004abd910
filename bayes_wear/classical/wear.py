"""WEAR (Santos and Izbicki 2023, arXiv:2305.07430), as published, on labels in long form.

Long form is three arrays of one length: expert ``expert_index[k]`` gave item ``item_index[k]``
the label ``values[k]``.
"""

from collections.abc import Callable

import numpy as np

type Predict = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def long_form(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return ``item_index, expert_index, values`` of an items × experts array, less its NaNs."""
    item_index, expert_index = np.nonzero(~np.isnan(labels))
    return item_index, expert_index, labels[item_index, expert_index]


def holdout_risks(
    item_index: np.ndarray,
    expert_index: np.ndarray,
    values: np.ndarray,
    n_experts: int,
    validation: np.ndarray,
    predict: Predict,
) -> np.ndarray:
    """Estimate each expert's risk, R̂_j = mean of (y_ij − r̂_j(x_i))² over the validation items.

    r̂_j is trained on expert j's labels of the other items. R̂_j estimates the expert's noise
    variance plus everything about the true label that the learner cannot predict.

    Parameters
    ----------
    item_index, expert_index, values : ndarray of shape (n_labels,)
    n_experts : int
    validation : ndarray of bool, shape (n_items,)
        Which items are held out.
    predict : callable
        ``predict(train_items, train_values, test_items)`` trains a learner and returns its
        predictions for ``test_items``. Items are given by position.

    Returns
    -------
    ndarray of shape (n_experts,)
        NaN for an expert who lacks training labels or validation labels.
    """
    by_expert = np.argsort(expert_index, kind="stable")
    ends = np.cumsum(np.bincount(expert_index, minlength=n_experts))
    risks = np.full(n_experts, np.nan)
    for expert, rows in enumerate(np.split(by_expert, ends[:-1])):
        held_out = validation[item_index[rows]]
        train, test = rows[~held_out], rows[held_out]
        if not (train.size and test.size):
            continue
        try:
            predictions = predict(item_index[train], values[train], item_index[test])
        except ValueError as error:
            error.add_note(
                f"The learner was given the {train.size} training labels of the expert at "
                f"position {expert} (counting from 0)."
            )
            raise
        risks[expert] = np.mean((values[test] - predictions) ** 2)
    return risks


def inverse_variance_weights(variances: np.ndarray) -> np.ndarray:
    """Return w_j = (1/v_j) / Σ_k (1/v_k), with weight 0 where v_j is NaN.

    Experts of variance 0 share all the weight but a rounding error. The others keep their
    proportions within that remainder, so they still decide the items that only they labelled.
    """
    known = ~np.isnan(variances)
    if not known.any():
        raise ValueError("No expert has a known variance, so there is nothing to weight by.")
    smallest_positive = np.min(variances, where=variances > 0, initial=np.inf)
    floor = np.finfo(float).eps * smallest_positive if np.isfinite(smallest_positive) else 1.0
    precisions = np.where(known, floor / np.maximum(variances, floor), 0.0)
    return precisions / precisions.sum()


def weighted_mean(
    item_index: np.ndarray,
    expert_index: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    n_items: int,
) -> np.ndarray:
    """Return Σ_j w_j y_ij / Σ_j w_j for each item, over the experts who labelled it.

    Parameters
    ----------
    item_index, expert_index, values : ndarray of shape (n_labels,)
    weights : ndarray of shape (n_experts,)
        They need not sum to 1. NaN counts as 0.
    n_items : int

    Returns
    -------
    ndarray of shape (n_items,)
        NaN for an item with no label of positive weight.
    """
    label_weights = np.where(np.isnan(weights), 0.0, weights)[expert_index]
    totals = np.bincount(item_index, label_weights, minlength=n_items)
    sums = np.bincount(item_index, label_weights * values, minlength=n_items)
    return np.divide(sums, totals, out=np.full(n_items, np.nan), where=totals > 0)
