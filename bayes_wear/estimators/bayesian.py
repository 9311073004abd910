"""The hierarchical model as a scikit-learn regressor."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ..data.panel import Panel
from ..learning.learner import RAW_TEXT, is_text
from .base import LearnerRegressor


class BayesWEARRegressor(LearnerRegressor):
    """Learn the true label and the experts' noise, bias and scale with `ExpertModel`.

    One expert's noise cannot be told from the true label. So with a single column of labels,
    nothing is sampled: the learner is trained on those labels, replaced by gold where there is
    any, and ``result_`` is None.

    Parameters
    ----------
    estimator : scikit-learn regressor, optional
        The learner. By default the true label is linear in the features.
    model_options : dict, optional
        Further keywords for `ExpertModel`, such as ``{"scale": False}``.
    draws, tune, chains, cores : int, optional
        For `ExpertModel.fit`, whose defaults they keep when None.
    progressbar : bool, default False
    random_state : int or RandomState, optional
        Seeds the sampler.

    Attributes
    ----------
    result_ : Fit or None
        The posterior, for ``experts()``, ``diagnose()`` and predictions with intervals.
    labels_ : ndarray of shape (n_items,)
        The posterior mean of each item's true label. It draws on the features too.
    experts_ : ndarray of shape (n_experts,)
        The names of Y's columns, or their positions.
    estimator_ : the trained learner, only where ``result_`` is None
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        model_options: Mapping[str, Any] | None = None,
        draws: int | None = None,
        tune: int | None = None,
        chains: int | None = None,
        cores: int | None = None,
        progressbar: bool = False,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.model_options = model_options
        self.draws = draws
        self.tune = tune
        self.chains = chains
        self.cores = cores
        self.progressbar = progressbar
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, gold: ArrayLike | None = None) -> Self:
        """Fit on features X and labels y, items × experts with NaN for no label.

        ``gold``, of shape (n_items,), is the true label where it is known and NaN elsewhere.
        """
        X, labels = self._checked_input(X, y)
        named_labels = y if isinstance(y, pd.DataFrame) else labels
        if labels.shape[1] == 1:
            known = Panel.from_arrays(labels, gold=gold).gold
            self.result_ = None
            self.labels_ = np.where(np.isnan(known), labels[:, 0], known)
            self._train_learner(X, self.labels_)
            return self

        # Imported here, so that the other estimators do not wait for PyMC.
        from ..expert_model import ExpertModel

        if self.estimator is not None and is_text(X):
            X = pd.DataFrame({RAW_TEXT: list(X)})
        panel = Panel.from_arrays(named_labels, X, gold)
        model = ExpertModel(panel, learner=self.estimator, **(self.model_options or {}))
        self.result_ = model.fit(**self._sampler_options())
        self.labels_ = self.result_.labels()["mean"].to_numpy()
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict the true label of each row of X, as an array of shape (n_items,)."""
        check_is_fitted(self, "result_")
        if self.result_ is None:
            return super().predict(X)
        validate_data(self, X, skip_check_array=True, reset=False)
        return self.result_.predict(X)["mean"].to_numpy()

    def _sampler_options(self) -> dict[str, Any]:
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31 - 1)
        names = ["draws", "tune", "chains", "cores"]
        given = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        return {"random_seed": seed, "progressbar": self.progressbar, **given}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # A panel refuses missing features, whatever the learner takes.
        tags.input_tags.allow_nan = False
        return tags
