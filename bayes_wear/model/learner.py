"""Let any scikit-learn regressor stand for f, without using an item's labels twice."""

from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from ..data.encoding import FeatureEncoder

N_FOLDS = 5


def untrained_copy(learner: Any) -> Any:
    """Copy a learner, and seed it where it is not: otherwise one seed would not give one answer."""
    from sklearn.base import clone, is_classifier

    if not all(hasattr(learner, name) for name in ("fit", "predict")) or isinstance(learner, type):
        raise TypeError(
            f"learner must be a scikit-learn regressor, such as Ridge(); got {learner!r}."
        )
    if is_classifier(learner):
        raise TypeError(f"learner must be a regressor; {learner!r} is a classifier.")
    unseeded = [
        name
        for name, value in learner.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    ]
    return clone(learner).set_params(**dict.fromkeys(unseeded, 0))


def learner_inputs(learner: Any, encoder: FeatureEncoder, features: Any) -> Any:
    """Return what a learner is fed. A pipeline gets categories as they are, to encode itself."""
    frame = encoder.select(features)
    if all(isinstance(dtype, pd.SparseDtype) for dtype in frame.dtypes):
        return frame.sparse.to_coo().tocsr()
    if encoder.has_categories and not _encodes(learner):
        return encoder.encode(frame)
    return frame if all(isinstance(name, str) for name in frame.columns) else frame.to_numpy()


def train(learner: Any, inputs: Any, target: np.ndarray, weight: np.ndarray) -> Any:
    """Fit a copy on the items of positive weight, passing the weights on if it takes them."""
    from sklearn.base import clone
    from sklearn.utils import _safe_indexing

    fitted = clone(learner)
    keyword, last = "sample_weight", fitted
    if hasattr(fitted, "steps"):
        keyword, last = f"{fitted.steps[-1][0]}__sample_weight", fitted.steps[-1][1]
    used = np.flatnonzero(weight > 0)
    takes_weights = "sample_weight" in signature(last.fit).parameters
    options = {keyword: weight[used] / weight[used].mean()} if takes_weights else {}
    return fitted.fit(_safe_indexing(inputs, used), target[used], **options)


def predictions(fitted: Any, inputs: Any) -> np.ndarray:
    predicted = np.asarray(fitted.predict(inputs), float).reshape(inputs.shape[0])
    if not np.all(np.isfinite(predicted)):
        raise ValueError(f"The learner {fitted!r} predicted NaN or infinity.")
    return predicted


def cross_fit(learner: Any, inputs: Any, target: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Predict each item with a learner that was trained on the other folds."""
    from sklearn.utils import _safe_indexing

    if np.count_nonzero(weight) < N_FOLDS:
        raise ValueError(f"A learner needs at least {N_FOLDS} labelled items, to cross-fit it.")
    # Sorting on whether an item is labelled spreads those evenly over the folds.
    order = np.lexsort((np.random.default_rng(0).random(len(target)), weight > 0))
    predicted = np.empty(len(target))
    for fold in range(N_FOLDS):
        held_out, others = order[fold::N_FOLDS], weight.copy()
        others[held_out] = 0
        fitted = train(learner, inputs, target, others)
        predicted[held_out] = predictions(fitted, _safe_indexing(inputs, held_out))
    return predicted


def _encodes(learner: Any) -> bool:
    """Does the learner hold a step that could deal with categories by name?"""
    parts = [learner, *learner.get_params().values()]
    names = [type(part).__name__ for part in parts]
    return any("Encoder" in name or name == "ColumnTransformer" for name in names)
