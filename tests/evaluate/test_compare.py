from dataclasses import replace
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from mlxtend.evaluate import bootstrap_point632_score
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneOut,
    ParameterSampler,
    cross_val_score,
    cross_validate,
)
from sklearn.preprocessing import OneHotEncoder

import bayes_wear as bw
from bayes_wear.evaluate.trial import Trial

compare = partial(bw.evaluate.compare, progressbar=False, random_seed=0)

RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 2))
GOLD = X @ [2, 1] + RNG.normal(size=40)
Y = GOLD[:, None] + RNG.normal(size=(40, 3))
PANEL = bw.Panel.from_arrays(Y, X)
# One expert who is gold itself, so that scikit-learn can do the same job.
PLAIN = bw.Panel.from_arrays(GOLD, X, GOLD)
RIDGE = {"ridge": bw.MeanLabelRegressor(Ridge())}
CANDIDATES = {
    "flat": bw.MeanLabelRegressor(DummyRegressor()),
    **RIDGE,
    "stiff": bw.MeanLabelRegressor(Ridge(30)),
}


def spy():
    """An estimator that predicts 0, and the list in which it records what it is fitted on."""
    calls = []

    class Spy(BaseEstimator):
        def __init__(self, step=None):
            self.step = step

        def fit(self, X, Y, gold=None):
            calls.append((X, Y, gold))

        def predict(self, X):
            return np.zeros(X.shape[0])

    return Spy(), calls


@pytest.mark.parametrize(
    ("metric", "scoring"),
    [
        ("mse", "neg_mean_squared_error"),
        ("rmse", "neg_root_mean_squared_error"),
        ("mae", "neg_mean_absolute_error"),
    ],
)
def test_scores_against_gold_are_scikit_learns(metric, scoring):
    expected = -cross_val_score(Ridge(), X, GOLD, cv=KFold(4), scoring=scoring)
    result = compare(RIDGE, PLAIN, cv=KFold(4), metric=metric)
    assert_allclose(result.scores["score"], expected)
    variance = expected.var(ddof=1)
    summary = [expected.mean(), variance, variance**0.5, (variance * (1 / 4 + 1 / 3)) ** 0.5]
    assert_allclose(result.table.loc["ridge"], summary)


def test_leave_one_out_is_scikit_learns():
    expected = cross_val_score(Ridge(), X, GOLD, cv=LeaveOneOut(), scoring="neg_mean_squared_error")
    assert_allclose(compare(RIDGE, PLAIN, cv="loo").scores["score"], -expected)


def test_the_bootstrap_names_the_left_out_mean_and_point632_apart():
    row = compare(RIDGE, PLAIN, cv=bw.evaluate.Bootstrap(8, random_state=1)).table.loc["ridge"]
    left_out = bootstrap_point632_score(Ridge(), X, GOLD, 8, method="oob", random_seed=1).mean()
    training = mean_squared_error(GOLD, Ridge().fit(X, GOLD).predict(X))
    assert_allclose(
        row[["mean", "training", "point632"]],
        [left_out, training, 0.368 * training + 0.632 * left_out],
    )


def test_nested_cross_validation_is_scikit_learns():
    alphas, scoring = [0.01, 1, 3, 100], "neg_mean_squared_error"
    search = GridSearchCV(Ridge(), {"alpha": alphas}, cv=KFold(3), scoring=scoring)
    expected = cross_validate(search, X, GOLD, cv=KFold(4), scoring=scoring, return_estimator=True)
    grid = {"estimator__alpha": alphas}
    result = bw.evaluate.nested_cv(
        RIDGE["ridge"], grid, PLAIN, cv=KFold(4), inner_cv=KFold(3), progressbar=False
    )
    rows = result.scores.query("estimator == 'search'")
    assert_allclose(rows["score"], -expected["test_score"])
    assert_allclose(rows["inner_score"], [-each.best_score_ for each in expected["estimator"]])
    chosen = [params["estimator__alpha"] for params in rows["params"]]
    assert chosen == [each.best_params_["alpha"] for each in expected["estimator"]]


def test_a_random_search_works_inside_a_bootstrap():
    sampler = ParameterSampler({"estimator__alpha": stats.uniform(1, 1)}, 2, random_state=0)
    bootstrap = bw.evaluate.Bootstrap(2, random_state=0)
    result = compare(RIDGE, PANEL, cv=bootstrap, param_grids={"ridge": sampler}, inner_cv=0.3)
    assert all(params in list(sampler) for params in result.scores["params"])


def test_pairs_are_tested_best_first_and_corrected():
    result = compare(CANDIDATES, PANEL, cv=5)
    scores = result.scores.pivot(index="split", columns="estimator", values="score")
    assert result.table.index.tolist() == ["ridge", "stiff", "flat"]
    pairs = list(zip(result.tests["first"], result.tests["second"], strict=True))
    assert pairs == [("ridge", "stiff"), ("ridge", "flat"), ("stiff", "flat")]
    paired = [stats.ttest_rel(scores[a], scores[b]).statistic for a, b in pairs]
    assert_allclose(result.tests["statistic"], np.array(paired) / np.sqrt(1 + 5 / 4))
    assert result.tests["pvalue_holm"].min() == pytest.approx(3 * result.tests["pvalue"].min())
    welch = [stats.ttest_ind(scores[a], scores[b], equal_var=False).statistic for a, b in pairs]
    assert_allclose(compare(CANDIDATES, PANEL, cv=5, test="welch").tests["statistic"], welch)
    assert "experts share" in repr(result)


def test_one_split_is_tested_over_its_items():
    train, test = np.arange(25), np.arange(25, 40)
    result = compare(CANDIDATES, PLAIN, cv=[(train, test)])
    errors = [
        (learner.fit(X[train], GOLD[train]).predict(X[test]) - GOLD[test]) ** 2
        for learner in (Ridge(), Ridge(30))
    ]
    assert result.tests["pvalue"][0] == pytest.approx(stats.ttest_rel(*errors).pvalue)
    assert result.table["se"]["ridge"] == pytest.approx(stats.sem(errors[0]))


def test_an_items_target_depends_on_no_other_test_item():
    options = {"groups": None, "metric": "mse", "against": None}
    trial = Trial.from_panel(PANEL, train_on_gold=False, **options)
    changed = trial.labels.copy()
    changed.iloc[31:] *= [5, 1, -1]
    split = np.arange(30), np.arange(30, 40)
    before, after = trial.target(*split), replace(trial, labels=changed).target(*split)
    assert (before.values == after.values).tolist() == [True] + [False] * 9
    assert_allclose(before.noise, after.noise)


def test_estimators_see_training_items_only_and_gold_only_on_request():
    estimator, calls = spy()
    panel, cv = bw.Panel.from_arrays(Y, X, GOLD), [(np.arange(30), np.arange(30, 40))]
    compare(estimator, panel, cv=cv)
    compare(estimator, panel, cv=cv, train_on_gold=True)
    assert_allclose(calls[0][1], Y[:30])
    assert calls[0][2] is None
    assert_allclose(calls[1][2], GOLD[:30])


def test_groups_stay_together_and_are_matched_by_name():
    estimator, calls = spy()
    groups = pd.Series(np.arange(40) // 8).sample(frac=1, random_state=0)
    compare(estimator, PANEL, cv=5, groups=groups)
    assert [groups[labels.index].nunique() for _, labels, _ in calls] == [4] * 5


def test_features_arrive_encoded_raw_or_sparse():
    estimator, calls = spy()
    sites = bw.Panel.from_arrays(Y, pd.DataFrame({"site": ["north", "south"] * 20}))
    compare(estimator, sites, cv=0.5)
    compare(type(estimator)(OneHotEncoder()), sites, cv=0.5)
    compare(estimator, bw.Panel.from_arrays(Y, sparse.csr_array(X)), cv=0.5)
    assert_allclose(calls[0][0], np.eye(2)[calls[0][1].index % 2])
    assert calls[1][0].columns.tolist() == ["site"]
    assert_allclose(calls[2][0].toarray(), X[calls[2][1].index])


def test_splits_without_gold_are_left_out_with_a_warning():
    panel = PANEL.with_gold(pd.Series(GOLD[:15]))
    assert compare(RIDGE, panel, cv=4).against == "labels"
    with pytest.warns(UserWarning, match="2 of 4 splits are left out"):
        result = compare(RIDGE, panel, cv=KFold(4), against="gold")
    train = np.r_[0:10, 20:40]
    predictions = Ridge().fit(X[train], Y[train].mean(axis=1)).predict(X[10:15])
    assert result.scores["score"][1] == pytest.approx(mean_squared_error(GOLD[10:15], predictions))


def test_workers_change_nothing_and_progress_is_shown(capsys):
    parallel = compare(CANDIDATES, PANEL, cv=3, n_jobs=2, progressbar=True)
    pd.testing.assert_frame_equal(parallel.scores, compare(CANDIDATES, PANEL, cv=3).scores)
    assert "9/9" in capsys.readouterr().err


def test_names_stay_literal_in_the_plot_and_the_notebook():
    names = [r"$\broken$", "<b>_x"]
    result = compare(dict(zip(names, [RIDGE["ridge"], CANDIDATES["flat"]], strict=True)), PANEL)
    ax = result.plot()
    ax.figure.canvas.draw()
    assert [label.get_text() for label in ax.get_yticklabels()] == names
    plt.close(ax.figure)
    assert "&lt;b&gt;_x" in result._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "mae"}, "needs against='gold'"),
        ({"metric": "r2"}, "one of 'mse', 'rmse', 'mae'; got 'r2'"),
        ({"against": "gold"}, "the panel has none"),
        ({"against": "truth"}, "'gold' or 'labels'"),
        ({"test": "sign"}, "'corrected', 'welch'"),
        ({"cv": "ten"}, "cv must be a number of folds"),
        ({"cv": [([0, 1, 2], [2, 3])]}, "both its training and test sets"),
        ({"cv": [([0, 1, 2], [3])]}, "Only one item can be scored"),
        ({"inner_cv": [([0], [1])]}, "inner_cv cannot be a list"),
        ({"param_grids": {"lasso": {}}}, "names 'lasso', but the estimators are 'ridge'"),
        ({"groups": pd.Series([1, 2])}, "no group for the items 2, 3"),
        ({"train_on_gold": True}, "no estimator's fit takes gold"),
        ({"estimators": {"bare": Ridge()}}, "(?s)Wrap a plain learner.*estimator 'bare'"),
        ({"estimators": [Ridge(), Ridge()]}, "print alike"),
        ({"estimators": []}, "estimators is empty"),
        ({"panel": bw.Panel.from_arrays(Y)}, "no features"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        compare(**{"estimators": RIDGE, "panel": PANEL, **options})
