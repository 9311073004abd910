"""Training one candidate on some of a panel's items and scoring it on others."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from ..classical.common_target import Target, calibrate
from ..data.encoding import FeatureEncoder
from ..data.names import show_all
from ..data.panel import Panel
from ..learning.learner import learner_inputs
from .splitters import Split, split_items

METRICS = ("mse", "rmse", "mae")


@dataclass(frozen=True)
class Outcome:
    """One candidate's result on one split.

    Attributes
    ----------
    score : float
    by_item : ndarray
        A value for each scored item. Their mean is the score and their spread is its error.
    noise : float
        The target's mean noise variance, which was subtracted from the squared errors.
    params, inner_score
        What a search chose, and the mean score that won, which is too low for having been chosen.
    """

    score: float
    by_item: np.ndarray
    noise: float
    params: dict[str, Any] | None = None
    inner_score: float | None = None


@dataclass(frozen=True)
class Trial:
    """A panel in the form that estimators take, and the rule by which they are scored."""

    features: Any
    labels: pd.DataFrame
    gold: np.ndarray
    groups: np.ndarray | None
    metric: str
    against: str
    train_on_gold: bool

    @classmethod
    def from_panel(
        cls,
        panel: Panel,
        *,
        groups: Any,
        metric: str,
        against: str | None,
        train_on_gold: bool,
    ) -> Self:
        """Check the arguments, which are those of `compare`."""
        if not isinstance(panel, Panel):
            raise TypeError(
                f"panel must be a Panel; got {type(panel).__name__}. "
                "Build one with Panel.from_wide, from_long or from_arrays."
            )
        if panel.features.shape[1] == 0:
            raise ValueError("The panel has no features, so there is nothing to predict from.")
        has_gold = ~np.isnan(panel.gold)
        if against is None:
            against = "gold" if has_gold.all() else "labels"
        if against not in ("gold", "labels"):
            raise ValueError(f"against must be 'gold' or 'labels'; got {against!r}.")
        if (against == "gold" or train_on_gold) and not has_gold.any():
            raise ValueError("against='gold' and train_on_gold need gold, and the panel has none.")
        if metric not in METRICS:
            raise ValueError(f"metric must be one of {show_all(METRICS)}; got {metric!r}.")
        if metric == "mae" and against != "gold":
            raise ValueError(
                "metric='mae' needs against='gold': noise can be subtracted only from squared "
                "errors. Without gold, use 'mse' or 'rmse'."
            )
        return cls(
            panel.features,
            panel.to_wide(),
            panel.gold,
            _groups_by_position(groups, panel.items),
            metric,
            against,
            train_on_gold,
        )

    def prepared_for(self, estimator: Any) -> Self:
        """Return the trial with its features in the form that `estimator` takes."""
        encoder = FeatureEncoder.from_frame(self.features)
        return replace(self, features=learner_inputs(estimator, encoder, self.features))

    def splits(self, splitter: Any, items: np.ndarray) -> list[Split]:
        """Split `items`, leaving out, with a warning, any split that has nothing to score."""
        truth = self.gold[:, None] if self.against == "gold" else self.labels.to_numpy()
        scorable = ~np.isnan(truth).all(axis=1)
        splits = split_items(splitter, items, self.groups)
        kept = [(train, test) for train, test in splits if scorable[test].any()]
        if not kept:
            raise ValueError(f"No split has a test item with {self.against}.")
        if len(kept) < len(splits):
            warnings.warn(
                f"{len(splits) - len(kept)} of {len(splits)} splits are left out: "
                f"none of their test items has {self.against}.",
                stacklevel=3,
            )
        return kept

    def target(self, train: np.ndarray, test: np.ndarray) -> Target:
        """Return what every candidate is scored against on this split."""
        if self.against == "gold":
            gold = self.gold[test]
            return Target(gold, np.zeros(len(gold)), np.isfinite(gold).astype(float))
        labels = self.labels.to_numpy()
        return calibrate(labels[np.unique(train)]).target(labels[test])

    def run(self, estimator: Any, train: np.ndarray, test: np.ndarray, target: Target) -> Outcome:
        """Train a copy of `estimator` on the training items and score it on the test items."""
        takes_gold = self.train_on_gold and has_fit_parameter(estimator, "gold")
        options = {"gold": self.gold[train]} if takes_gold else {}
        fitted = clone(estimator)
        fitted.fit(_safe_indexing(self.features, train), self.labels.iloc[train], **options)
        predictions = np.asarray(fitted.predict(_safe_indexing(self.features, test)), dtype=float)
        if predictions.size != len(test):
            raise ValueError(
                f"Expected one prediction an item; got shape {predictions.shape}. Wrap a plain "
                "learner in MeanLabelRegressor, WEARRegressor or BayesWEARRegressor."
            )
        if not np.isfinite(predictions).all():
            raise ValueError("Some predictions are NaN or infinite.")
        return self._score(predictions.ravel(), target)

    def search_and_run(
        self,
        estimator: Any,
        grid: list[dict[str, Any]],
        inner_splitter: Any,
        train: np.ndarray,
        test: np.ndarray,
        target: Target,
    ) -> Outcome:
        """Choose among `grid` by splitting the training items again, then `run` the choice."""
        inner = [(*split, self.target(*split)) for split in self.splits(inner_splitter, train)]
        settings = [clone(estimator).set_params(**clone(params, safe=False)) for params in grid]
        means = [np.mean([self.run(each, *split).score for split in inner]) for each in settings]
        best = int(np.argmin(means))
        outcome = self.run(settings[best], train, test, target)
        return replace(outcome, params=grid[best], inner_score=float(means[best]))

    def _score(self, predictions: np.ndarray, target: Target) -> Outcome:
        if self.metric == "mae":
            losses = np.abs(predictions - target.values)
        else:
            losses = target.squared_errors(predictions)
        score = target.average(losses)
        scored = target.weights > 0
        weights = target.weights[scored]
        deviations = weights / weights.mean() * (losses[scored] - score)
        if self.metric == "rmse":
            score = float(np.sqrt(max(score, 0)))
            deviations = deviations / (2 * score) if score else np.zeros_like(deviations)
        return Outcome(score, score + deviations, target.average(target.noise))


def _groups_by_position(groups: Any, items: pd.Index) -> np.ndarray | None:
    if groups is None:
        return None
    if isinstance(groups, pd.Series):
        groups = groups.reindex(items)
    elif np.shape(groups) != (len(items),):
        raise ValueError(f"groups must have shape ({len(items)},); got {np.shape(groups)}.")
    codes, _ = pd.Series(groups).factorize()
    if (codes < 0).any():
        raise ValueError(f"groups gives no group for the items {show_all(items[codes < 0])}.")
    return codes
