"""What the estimators share: checking X and Y, scoring, and handing X to a learner."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.linear_model import LinearRegression
from sklearn.utils import Tags, _safe_indexing, get_tags, indexable
from sklearn.utils.validation import check_is_fitted, validate_data

from .labels import checked_labels, expert_names
from .scoring import gold_free_r2


class PanelRegressor(RegressorMixin, BaseEstimator):
    """A regressor that is fitted on several experts' labels and predicts one true label."""

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Estimate R² against the true label from held-out labels, as `gold_free_r2` does.

        ``y`` is items × experts. Given one column, such as gold, this is the ordinary R².
        """
        return gold_free_r2(y, self.predict(X), sample_weight=sample_weight)

    def _checked_input(self, X: Any, y: Any) -> tuple[Any, np.ndarray]:
        """Record the features' and experts' names, and return X by rows and the labels."""
        validate_data(self, X, y, skip_check_array=True)
        if X is None:
            raise ValueError(f"{type(self).__name__} needs features; got X=None.")
        labels = checked_labels(y)
        self.experts_ = expert_names(y, labels.shape[1])
        return indexable(X, labels)[0], labels

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class LearnerRegressor(PanelRegressor):
    """A panel regressor around any learner, which gets X as it came and checks it itself."""

    estimator: Any

    def predict(self, X: Any) -> np.ndarray:
        """Predict the true label of each row of X, as an array of shape (n_items,)."""
        check_is_fitted(self, "estimator_")
        predictions = self.estimator_.predict(X)
        # Second, because the learner has the better message for an X of the wrong dimensions.
        validate_data(self, X, skip_check_array=True, reset=False)
        return predictions

    def _learner(self) -> Any:
        return LinearRegression() if self.estimator is None else self.estimator

    def _train_learner(self, X: Any, target: np.ndarray) -> None:
        """Train the final learner on the items whose target is not NaN."""
        rows = np.flatnonzero(~np.isnan(target))
        features = X if len(rows) == len(target) else _safe_indexing(X, rows)
        self.estimator_ = clone(self._learner()).fit(features, target[rows])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        learner = get_tags(self._learner()).input_tags
        tags.input_tags.sparse = learner.sparse
        tags.input_tags.allow_nan = learner.allow_nan
        return tags
