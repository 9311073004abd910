"""What a learner made of pipelines, searches and ensembles holds, and how to reach inside it."""

from collections.abc import Iterator, Mapping
from inspect import signature
from typing import Any


def parts(value: Any) -> Iterator[Any]:
    """Yield a learner and its estimators and splitters, at any depth, outermost first."""
    if isinstance(value, type | str):
        return
    if hasattr(value, "get_params") or hasattr(value, "get_n_splits"):
        yield value
    if hasattr(value, "get_params"):
        value = value.get_params(deep=False)
    if isinstance(value, Mapping):
        value = list(value.values())
    for inner in value if isinstance(value, list | tuple) else ():
        yield from parts(inner)


def encodes(learner: Any) -> bool:
    """Does the learner hold a step that could deal with categories or text itself?"""
    names = (type(part).__name__ for part in parts(learner))
    return any(word in name for name in names for word in ("Encoder", "Vectorizer", "ColumnTrans"))


def reads_documents(learner: Any) -> bool:
    """Does the learner's first step take a sequence of texts, and not a table?"""
    from sklearn.compose import ColumnTransformer
    from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer

    for part in parts(learner):
        is_step = hasattr(part, "fit") and len(list(parts(part))) == 1
        if is_step or isinstance(part, ColumnTransformer):
            return isinstance(part, CountVectorizer | HashingVectorizer)
    return False


def declines_weights(learner: Any) -> bool:
    """Has the user called ``set_fit_request(sample_weight=False)`` on a regressor in it?"""
    from sklearn.base import is_regressor

    return any(
        is_regressor(part) and part._metadata_request.fit.requests.get("sample_weight") is False
        for part in parts(learner)
        if hasattr(part, "_metadata_request")
    )


def weights_keyword(learner: Any) -> str | None:
    """Return the keyword of ``fit`` that takes weights to the regressor, with routing off."""
    from sklearn import compose, ensemble, feature_selection, linear_model

    if hasattr(learner, "steps"):
        name, last = learner.steps[-1]
        keyword = weights_keyword(last)
        return keyword and f"{name}__{keyword}"
    if isinstance(learner, compose.TransformedTargetRegressor):
        return "sample_weight" if learner.regressor is None else weights_keyword(learner.regressor)
    if isinstance(learner, feature_selection.RFE) and not hasattr(learner, "cv"):
        return weights_keyword(learner.estimator)
    if hasattr(learner, "param_grid") or hasattr(learner, "param_distributions"):
        keywords = {weights_keyword(candidate) for candidate in _candidates(learner)}
        return keywords.pop() if len(keywords) == 1 else None
    if isinstance(learner, ensemble.StackingRegressor | ensemble.VotingRegressor):
        members = [*dict(learner.estimators).values(), getattr(learner, "final_estimator", None)]
        takes = all(m in (None, "drop") or weights_keyword(m) == "sample_weight" for m in members)
    elif isinstance(learner, linear_model.RANSACRegressor):
        takes = learner.estimator is None or weights_keyword(learner.estimator) == "sample_weight"
    else:
        takes = hasattr(learner, "fit") and "sample_weight" in signature(learner.fit).parameters
    return "sample_weight" if takes else None


def _candidates(search: Any) -> Iterator[Any]:
    """Yield a search's estimator, and the same with each step that the search may swap in."""
    from sklearn.base import clone

    grids = getattr(search, "param_grid", None) or getattr(search, "param_distributions", [])
    swaps = [
        {name: value}
        for grid in ([grids] if isinstance(grids, Mapping) else grids)
        for name, values in grid.items()
        for value in (values if isinstance(values, list | tuple) else ())
        if hasattr(value, "fit")
    ]
    yield search.estimator
    yield from (clone(search.estimator).set_params(**swap) for swap in swaps)
