"""Metrics of yes-or-no decisions, for one set of true answers or many at once."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import rankdata


def classification_metrics(
    truth: ArrayLike,
    decisions: ArrayLike,
    scores: ArrayLike | None = None,
    *,
    false_positive_cost: float = 1.0,
    false_negative_cost: float = 1.0,
) -> pd.DataFrame:
    """Score decisions against each row of true answers.

    Parameters
    ----------
    truth : array of bool, shape (n_items,) or (n_draws, n_items)
    decisions : array of bool, shape (n_items,)
    scores : array of shape (n_items,), optional
        Higher for items more likely to be positive. By default, the decisions.
    false_positive_cost, false_negative_cost : float

    Returns
    -------
    pandas.DataFrame
        One row for each row of ``truth``: the counts ``tp``, ``fp``, ``fn`` and ``tn``;
        ``accuracy``, ``error``, ``recall``, ``precision``, ``specificity``, ``f1``; ``auc``, the
        area under the ROC curve; and the mean ``cost`` an item. A ratio of 0 to 0 is NaN.

    Examples
    --------
    >>> classification_metrics([1, 1, 0, 0], [1, 0, 0, 0])[["recall", "precision"]]
       recall  precision
    0     0.5        1.0
    """
    check_costs(false_positive_cost, false_negative_cost)
    positive = np.atleast_2d(_booleans(truth, "truth"))
    said = _booleans(decisions, "decisions")
    ranked = np.asarray(said if scores is None else scores, dtype=float)
    if not positive.shape[1:] == said.shape == ranked.shape:
        raise ValueError(
            "truth, decisions and scores must cover the same items; got shapes "
            f"{np.shape(truth)}, {said.shape} and {ranked.shape}."
        )
    if np.isnan(ranked).any():
        raise ValueError(f"scores is NaN at position {np.argmax(np.isnan(ranked))}.")

    n_items = len(said)
    n_positive = positive.sum(axis=1)
    n_negative = n_items - n_positive
    tp = positive[:, said].sum(axis=1)
    fp, fn = said.sum() - tp, n_positive - tp
    tn = n_negative - fp
    # Mann and Whitney's count of the (positive, negative) pairs in the right order.
    ordered_pairs = positive @ rankdata(ranked) - n_positive * (n_positive + 1) / 2
    with np.errstate(invalid="ignore", divide="ignore"):
        return pd.DataFrame(
            {
                "tp": tp,
                "fp": fp,
                "fn": fn,
                "tn": tn,
                "accuracy": (tp + tn) / n_items,
                "error": (fp + fn) / n_items,
                "recall": tp / n_positive,
                "precision": tp / (tp + fp),
                "specificity": tn / n_negative,
                "f1": 2 * tp / (2 * tp + fp + fn),
                "auc": ordered_pairs / (n_positive * n_negative),
                "cost": (false_positive_cost * fp + false_negative_cost * fn) / n_items,
            }
        )


def check_costs(false_positive_cost: float, false_negative_cost: float) -> None:
    """Refuse a cost that is not a positive number."""
    costs = {"false_positive_cost": false_positive_cost, "false_negative_cost": false_negative_cost}
    for name, cost in costs.items():
        if not 0 < cost < np.inf:
            raise ValueError(f"{name} must be positive and finite; got {cost!r}.")


def _booleans(values: ArrayLike, name: str) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype != bool and not np.isin(array, [0, 1]).all():
        raise ValueError(f"{name} must hold only True and False, or 1 and 0.")
    return array.astype(bool, copy=False)
