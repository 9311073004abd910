"""Measure how far `bw.evaluate` can be trusted: its scores, tests and nested search."""

import argparse
import os
import tempfile
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from numba.core.event import install_recorder
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import mean_squared_error
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import ExtraTreeRegressor

import bayes_wear as bw

compare = partial(bw.evaluate.compare, progressbar=False)


class OnColumns(RegressorMixin, BaseEstimator):
    """A learner, least squares by default, that sees only some columns."""

    def __init__(self, columns=(0,), learner=None):
        self.columns = columns
        self.learner = learner

    def fit(self, X, y):
        learner = LinearRegression() if self.learner is None else clone(self.learner)
        self.learner_ = learner.fit(np.asarray(X)[:, list(self.columns)], y)
        return self

    def predict(self, X):
        return self.learner_.predict(np.asarray(X)[:, list(self.columns)])


def on_mean_labels(learners: dict) -> dict:
    return {name: bw.MeanLabelRegressor(learner) for name, learner in learners.items()}


def gold_free_scores(
    runs: int, experiment: int = 3, cv: int = 10
) -> tuple[pd.Series, pd.DataFrame]:
    """Score five learners on 1,000 items with and without gold, on the same folds.

    Returns each run's mean relative error of the gold-free MSE, and for every pair of learners
    the relative gap between their true MSEs and whether the two scores order them alike.
    """
    candidates = on_mean_labels(
        {
            "least squares": LinearRegression(),
            "ridge 110": Ridge(110),
            "ridge 200": Ridge(200),
            "without x2": OnColumns((0, 2, 3, 4, 5)),
            "10 neighbours": KNeighborsRegressor(10),
        }
    )
    errors, pairs = [], []
    for seed in range(runs):
        sim = bw.datasets.experiment(experiment, 1000, random_seed=seed)
        panel = sim.panel.with_gold(sim.truth)
        free, true = (
            compare(candidates, panel, cv=cv, against=against, random_seed=seed).table["mean"]
            for against in ("labels", "gold")
        )
        errors.append((free / true - 1).mean())
        pairs += [
            (true[b] / true[a] - 1, free[a] < free[b]) for a, b in combinations(true.index, 2)
        ]
    return pd.Series(errors), pd.DataFrame(pairs, columns=["gap", "agree"])


# Noise of this variance on experiment 3's features, whose line has variance 55.25, raises the
# MSE of least squares from 9 by a fifth.
_BLUR = 1.8 / (55.25 - 1.8)
CASES = {
    "equal: each on its own blurred copy of the features": ("blurred", "blurred again"),
    "equal: each with its own useless feature": ("useless", "useless again"),
    "equal: random trees with different seeds": ("tree", "tree again"),
    "20% apart: clean and blurred features": ("clean", "blurred"),
}


def rejections(runs: int, cases: dict = CASES) -> pd.DataFrame:
    """Test pairs of learners on 1,000 items of experiment 3, by ten folds and without gold."""
    rows = []
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        panel = bw.datasets.experiment(3, 1000, random_seed=rng).panel
        X = panel.features.to_numpy()
        blurred = np.tile(X, 2) + rng.normal(0, np.sqrt(_BLUR), (1000, 12))
        panel = bw.Panel.from_arrays(
            panel.to_wide(), np.hstack([X, blurred, rng.normal(size=(1000, 2))])
        )
        learners = {
            "clean": OnColumns(range(6)),
            "blurred": OnColumns(range(6, 12)),
            "blurred again": OnColumns(range(12, 18)),
            "useless": OnColumns((*range(6), 18)),
            "useless again": OnColumns((*range(6), 19)),
            "tree": OnColumns(range(6), ExtraTreeRegressor(random_state=2 * seed)),
            "tree again": OnColumns(range(6), ExtraTreeRegressor(random_state=2 * seed + 1)),
        }
        needed = {name: learners[name] for pair in cases.values() for name in pair}
        result = compare(on_mean_labels(needed), panel, random_seed=seed)
        scores = result.scores.pivot(index="split", columns="estimator", values="score")
        for case, (a, b) in cases.items():
            tests = result.tests[result.tests[["first", "second"]].isin([a, b]).all(axis=1)]
            welch = bw.evaluate.welch_test(scores[a], scores[b])
            ratio = scores[b].mean() / scores[a].mean()
            rows.append((case, ratio, tests["pvalue"].item() < 0.05, welch.pvalue < 0.05))
    return pd.DataFrame(rows, columns=["case", "MSE ratio", "corrected", "Welch"])


def skill_on_noise(runs: int, n_features: int = 100, cv: int = 5) -> pd.DataFrame:
    """Search for the best one of many useless features on 60 items.

    Skill is the fall in MSE from that of a constant, as a share of the true label's variance.
    """
    rows = []
    for seed in range(runs):
        sim = bw.simulate(60, [1, 1, 1, 1], n_features=n_features, random_seed=seed)
        result = bw.evaluate.nested_cv(
            bw.MeanLabelRegressor(OnColumns()),
            {"estimator__columns": [(k,) for k in range(n_features)]},
            sim.panel,
            cv=cv,
            inner_cv=3,
            progressbar=False,
            random_seed=seed,
        )
        means = result.table["mean"]
        reported = np.array([means["search"], result.scores["inner_score"].mean()])
        rows.append((means["constant"] - reported) / sim.item_sd**2)
    return pd.DataFrame(rows, columns=["nested", "the search's own score"])


def movie_reviews(folder: Path, cv: int = 10, **sampler) -> tuple[pd.DataFrame, float]:
    """Score ridge regression on our labels and on the plain mean, and test the gold-free gap."""

    def read(name: str) -> pd.DataFrame:
        return pd.read_csv(folder / "movie_reviews" / f"{name}.csv", index_col="item")

    panel = bw.Panel.from_long(read("labels").reset_index(), features=read("features"))
    candidates = {
        "ours": bw.BayesWEARRegressor(Ridge(0.3), cores=1, random_state=0, **sampler),
        "plain mean": bw.MeanLabelRegressor(Ridge(0.3)),
    }
    result = compare(candidates, panel, cv=cv, random_seed=0)
    features = read("test_features")
    truth = read("test_truth").loc[features.index, "truth"]
    on_test = {
        name: mean_squared_error(truth, each.fit(panel.features, panel.to_wide()).predict(features))
        for name, each in candidates.items()
    }
    table = pd.DataFrame({"without gold": result.table["mean"], "test reviews": on_test})
    return table, result.tests["pvalue"].item()


class LoggingCompilation(RegressorMixin, BaseEstimator):
    """An estimator that logs, for each fit, its process and whether Numba compiled anything."""

    def __init__(self, estimator, log):
        self.estimator = estimator
        self.log = log

    def fit(self, X, y):
        with install_recorder("numba:compile") as recorder:
            self.estimator_ = clone(self.estimator).fit(X, y)
            self.estimator_.predict(X)
        with open(self.log, "a") as log:
            print(os.getpid(), int(bool(recorder.buffer)), sep=",", file=log)
        return self

    def predict(self, X):
        return self.estimator_.predict(X)


def compilations(jobs: int, **sampler) -> pd.DataFrame:
    """Count each worker's fits, and those that compile, in ten folds of different shapes."""
    panel = bw.simulate(205, f=[2, 1], missing=0.3, random_seed=0).panel
    estimator = bw.BayesWEARRegressor(cores=1, random_state=0, **sampler)
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "fits.csv"
        compare([LoggingCompilation(estimator, log)], panel, cv=10, n_jobs=jobs, random_seed=0)
        fits = pd.read_csv(log, names=["worker", "compiled"])
    return fits.groupby("worker")["compiled"].agg(fits="size", compiling="sum")


def _report_scores(runs: int) -> None:
    for experiment in (3, 4):
        errors, pairs = gold_free_scores(runs, experiment)
        apart = pairs[pairs["gap"] >= 0.05]
        close = apart[apart["gap"] < 0.1]
        print(
            f"Experiment {experiment}, {runs} runs: mean signed error {errors.mean():+.1%} "
            f"± {errors.sem():.1%}; ordered as by gold in {apart['agree'].mean():.1%} of "
            f"{len(apart)} pairs at least 5% apart, and {close['agree'].mean():.1%} of the "
            f"{len(close)} under 10% apart"
        )


def main() -> None:
    parts = ["scores", "tests", "nested", "compile", "reviews"]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.evaluation", description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--runs", type=int, help="by default 100 scores, 500 tests, 20 nested")
    parser.add_argument("--data", type=Path, help="the folder that holds movie_reviews")
    parser.add_argument("--jobs", type=int, default=2, help="workers, for compile")
    options = parser.parse_args()
    if options.part == "scores":
        _report_scores(options.runs or 100)
    elif options.part == "tests":
        print(rejections(options.runs or 500).groupby("case", sort=False).mean().to_string())
    elif options.part == "nested":
        print(skill_on_noise(options.runs or 20).agg(["mean", "sem"]).round(3))
    elif options.part == "compile":
        print(compilations(options.jobs))
    elif options.data is None:
        parser.error("reviews needs --data")
    else:
        table, pvalue = movie_reviews(options.data)
        print(f"MSE\n{table}\np = {pvalue:.2g} without gold")


if __name__ == "__main__":
    main()
