"""Let any scikit-learn regressor stand for f, without using an item's labels twice."""

import warnings
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..data.encoding import FeatureEncoder
from ..data.features import as_frame
from .composite import declines_weights, encodes, parts, reads_documents, weights_keyword

N_FOLDS = 5
LEAST_EFFICIENCY = 0.99
# The name of the one feature of a panel whose X was a sequence of texts.
RAW_TEXT = "raw text"


def untrained_copy(learner: Any) -> Any:
    """Copy a learner, and seed it where it is not: otherwise one seed would not give one answer."""
    from sklearn.base import clone, is_classifier, is_regressor

    is_estimator = hasattr(learner, "fit") and not isinstance(learner, type)
    # A stack has no predict until it is fitted.
    if not (is_estimator and (hasattr(learner, "predict") or is_regressor(learner))):
        raise TypeError(
            f"learner must be a scikit-learn regressor, such as Ridge(); got {learner!r}."
        )
    if is_classifier(learner):
        raise TypeError(f"learner must be a regressor; {learner!r} is a classifier.")
    copy = deepcopy(clone(learner))  # a frozen estimator's clone is itself
    for part in parts(copy):
        if hasattr(part, "get_params"):
            if part.get_params(deep=False).get("random_state", 0) is None:
                part.set_params(random_state=0)
        elif getattr(part, "random_state", 0) is None and getattr(part, "shuffle", True):
            part.random_state = 0
    return copy


def is_text(features: Any) -> bool:
    """Are these features one text an item, and not a table?"""
    one_axis = isinstance(features, list | tuple) or getattr(features, "ndim", 0) == 1
    return one_axis and all(isinstance(text, str) for text in features)


def learner_inputs(learner: Any, encoder: FeatureEncoder, features: Any) -> Any:
    """Return what a learner is fed. A pipeline gets categories and text as they are."""
    one_text = len(encoder.columns) == 1 and encoder.has_categories
    if one_text and (encoder.columns[0] == RAW_TEXT or reads_documents(learner)):
        if is_text(features):
            features = pd.DataFrame({encoder.columns[0]: list(features)})
        return _with_new_texts(encoder, features).select(features).iloc[:, 0].astype(str)
    if encoder.has_categories:
        if not encodes(learner):
            return encoder.encode(features)
        encoder = _with_new_texts(encoder, features)
    frame = encoder.select(features)
    if all(isinstance(dtype, pd.SparseDtype) for dtype in frame.dtypes):
        return frame.sparse.to_coo().tocsr()
    return frame if all(isinstance(name, str) for name in frame.columns) else frame.to_numpy()


def _with_new_texts(encoder: FeatureEncoder, features: Any) -> FeatureEncoder:
    """Admit texts that the panel lacked: whether they can be used is for the learner to say."""
    frame = as_frame(features, "features")
    if not isinstance(features, pd.DataFrame):
        frame = frame.rename(columns=dict(enumerate(encoder.columns)))
    categories = dict(encoder.categories)
    for name, column in frame.items():
        if name in categories and (known := categories[name].categories).dtype == "str":
            new = pd.Index([text for text in column.unique() if isinstance(text, str)], dtype="str")
            levels = known.append(new.difference(known))
            categories[name] = pd.CategoricalDtype(levels, categories[name].ordered)
    return replace(encoder, categories=categories)


def train(learner: Any, inputs: Any, target: np.ndarray, weight: np.ndarray) -> Any:
    """Fit a copy on the items of positive weight, passing the weights on if it takes them."""
    from sklearn import config_context
    from sklearn.base import clone
    from sklearn.utils import _safe_indexing

    used = np.flatnonzero(weight > 0)
    keyword = None if declines_weights(learner) else weights_keyword(learner)
    options = {keyword: weight[used] / weight[used].mean()} if keyword else {}
    # The weights are ours, so the user cannot be expected to have requested them for each step.
    with config_context(enable_metadata_routing=False):
        return clone(learner).fit(_safe_indexing(inputs, used), target[used], **options)


def warn_of_unused_weights(learner: Any, weight: np.ndarray) -> None:
    used = weight[weight > 0]
    # Equal weights on items of uneven precision are worth this share of the items.
    efficiency = 1 / (used.mean() * np.mean(1 / used))
    if efficiency < LEAST_EFFICIENCY and not (
        weights_keyword(learner) or declines_weights(learner)
    ):
        warnings.warn(
            "Some items' labels are more precise than others', but their weights were not used: "
            f"this {type(learner).__name__} cannot pass sample_weight to every regressor in it. "
            "A learner that can may predict better.",
            stacklevel=4,
        )


def predictions(fitted: Any, inputs: Any) -> np.ndarray:
    predicted = np.asarray(fitted.predict(inputs), float).reshape(inputs.shape[0])
    if not np.all(np.isfinite(predicted)):
        raise ValueError(f"The learner {fitted!r} predicted NaN or infinity.")
    return predicted


def cross_fit(
    learner: Any, inputs: Any, target: np.ndarray, weight: np.ndarray, original: np.ndarray
) -> np.ndarray:
    """Predict each row with a learner trained on the other folds, and on no copy of that row.

    ``original`` numbers the distinct items, as `copies.originals` does.
    """
    from sklearn.utils import _safe_indexing

    labelled = np.bincount(original, weight) > 0
    if labelled.sum() < N_FOLDS:
        raise ValueError(
            f"A learner needs at least {N_FOLDS} labelled items that differ, to cross-fit it."
        )
    # Sorting on whether an item is labelled spreads those evenly over the folds.
    order = np.lexsort((np.random.default_rng(0).random(len(labelled)), labelled))
    fold_of_row = np.argsort(order)[original] % N_FOLDS
    predicted = np.empty(len(target))
    for fold in range(N_FOLDS):
        held_out = fold_of_row == fold
        fitted = train(learner, inputs, target, np.where(held_out, 0, weight))
        predicted[held_out] = predictions(fitted, _safe_indexing(inputs, np.flatnonzero(held_out)))
    return predicted
