"""The tables that a comparison of estimators ends in."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from html import escape
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..classical.common_target import noise_is_identified
from .significance import corrected_paired_test, corrected_se, holm, welch_test
from .splitters import Split
from .trial import Outcome, Trial

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TESTS = ("corrected", "welch")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The result of `compare`. Lower scores are better.

    Attributes
    ----------
    table : pandas.DataFrame
        One row an estimator, best first: the ``mean``, ``variance`` and ``sd`` of its scores
        over the splits, and ``se``, the mean's standard error corrected for overlapping training
        sets. With `Bootstrap`, ``mean`` is the left-out mean, ``training`` is the score on the
        items trained on, and ``point632`` is 0.368 ``training`` + 0.632 ``mean``.
    scores : pandas.DataFrame
        One row an estimator and split, with ``score``, ``n_train`` (distinct items) and
        ``n_test``. A search adds the chosen ``params`` and their optimistic ``inner_score``.
    tests : pandas.DataFrame
        One row a pair: ``first``, ``second``, the ``difference`` of their means, ``statistic``,
        ``df``, ``pvalue``, and ``pvalue_holm``, which allows for the number of pairs.
    metric, against : str
    target_noise : float
        The mean noise variance that was subtracted from every estimator's squared errors.
    note : str
        What the scores estimate.
    """

    table: pd.DataFrame
    scores: pd.DataFrame
    tests: pd.DataFrame
    metric: str
    against: str
    target_noise: float
    note: str

    @property
    def best(self) -> Hashable:
        """The name of the estimator with the lowest mean score."""
        return self.table.index[0]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each estimator's scores, mean and standard error, and its test against the best."""
        from .plots import plot_scores

        return plot_scores(self.table, self.scores, self.tests, self.metric, self.against, ax)

    def __repr__(self) -> str:
        tests = [] if self.tests.empty else [self.tests.to_string(index=False)]
        return "\n\n".join([self.note, self.table.to_string(), *tests])

    def _repr_html_(self) -> str:
        tests = "" if self.tests.empty else self.tests.to_html(index=False)
        body = f"<p>{escape(self.note)}</p>{self.table.to_html()}{tests}"
        return f"<div class='tex2jax_ignore mathjax_ignore'>{body}</div>"


def summarise(
    trial: Trial,
    splits: list[Split],
    outcomes: Mapping[Hashable, list[Outcome]],
    on_all_items: Mapping[Hashable, Outcome],
    test: str,
) -> Comparison:
    """Tabulate each candidate's outcomes, one a split, and any in-sample outcome for .632."""
    n_train = np.array([len(np.unique(train)) for train, _ in splits])
    n_test = np.array([len(held_out) for _, held_out in splits])
    scores = {name: np.array([each.score for each in runs]) for name, runs in outcomes.items()}
    if len(splits) > 1:
        samples, test_train_ratio = scores, n_test.mean() / n_train.mean()
    else:
        samples, test_train_ratio = {name: runs[0].by_item for name, runs in outcomes.items()}, 0.0
        if len(next(iter(samples.values()))) < 2:
            raise ValueError("Only one item can be scored, which gives no measure of spread.")

    names = pd.Index(list(outcomes), name="estimator", tupleize_cols=False)
    by_split = pd.DataFrame(list(scores.values()), names)
    table = by_split.agg(["mean", "var", "std"], axis=1).set_axis(
        ["mean", "variance", "sd"], axis=1
    )
    table["se"] = [corrected_se(sample, test_train_ratio) for sample in samples.values()]
    if on_all_items:
        table["training"] = [outcome.score for outcome in on_all_items.values()]
        table["point632"] = 0.368 * table["training"] + 0.632 * table["mean"]
    table = table.sort_values("mean", kind="stable")

    tidy = pd.DataFrame(
        [
            (name, k, each.score, n_train[k], n_test[k], each.params, each.inner_score)
            for name, runs in outcomes.items()
            for k, each in enumerate(runs)
        ],
        columns=["estimator", "split", "score", "n_train", "n_test", "params", "inner_score"],
    )
    tests = _pairwise_tests({name: samples[name] for name in table.index}, test, test_train_ratio)
    noise = float(np.mean([each.noise for each in next(iter(outcomes.values()))]))
    note = _note(trial, noise)
    return Comparison(
        table, tidy.dropna(axis=1, how="all"), tests, trial.metric, trial.against, noise, note
    )


def _pairwise_tests(
    samples: Mapping[Hashable, np.ndarray], test: str, test_train_ratio: float
) -> pd.DataFrame:
    rows = []
    for (first, a), (second, b) in combinations(samples.items(), 2):
        if test == "welch":
            result = welch_test(a, b)
        else:
            result = corrected_paired_test(a, b, test_train_ratio=test_train_ratio)
        rows.append((first, second, np.mean(a - b), result.statistic, result.df, result.pvalue))
    tests = pd.DataFrame(
        rows, columns=["first", "second", "difference", "statistic", "df", "pvalue"]
    )
    return tests.assign(pvalue_holm=holm(tests["pvalue"].to_numpy(dtype=float)))


def _note(trial: Trial, noise: float) -> str:
    metric = trial.metric.upper()
    if trial.against == "gold":
        return f"{metric} against gold, known for {np.isfinite(trial.gold).sum():,} items."
    if not noise_is_identified(trial.labels.to_numpy()):
        return (
            f"{metric} against the labels as given. No item has labels from two experts, so "
            "their noise is unknown and stays in every score."
        )
    return (
        f"{metric} against the experts' consensus, whose noise variance, {noise:.3g}, is "
        "subtracted. Use these scores only to compare if the experts share error, or if one "
        "expert is far better than all the others."
    )
