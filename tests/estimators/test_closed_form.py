import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LassoCV, LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import bayes_wear as bw

AROUND_A_LEARNER = [bw.MeanLabelRegressor, lambda learner: bw.WEARRegressor(learner, shuffle=False)]


@pytest.mark.parametrize("refit", [False, True])
def test_wear_follows_the_paper(data, refit):
    X, Y, _ = data
    risks = []
    for _, labels in Y.items():
        train, validation = labels[:200].dropna(), labels[200:].dropna()
        line = LinearRegression().fit(X.loc[train.index], train)
        risks.append(np.mean((validation - line.predict(X.loc[validation.index])) ** 2))
    weights = 1 / np.array(risks)
    combined = (Y * weights).sum(axis=1) / (Y.notna() * weights).sum(axis=1)
    used = combined[: 300 if refit else 200].dropna()

    wear = bw.WEARRegressor(shuffle=False, refit=refit).fit(X, Y)
    assert wear.experts_.tolist() == ["ann", "bo", "cy"]
    assert_allclose(wear.variances_, risks)
    assert_allclose(wear.weights_, weights / weights.sum())
    assert_allclose(wear.labels_, combined)
    assert_allclose(wear.predict(X), LinearRegression().fit(X.loc[used.index], used).predict(X))


def test_wear_takes_another_learner_for_the_experts(data):
    X, Y, _ = data
    wear = bw.WEARRegressor(expert_estimator=DummyRegressor(), shuffle=False).fit(X, Y)
    assert_allclose(wear.variances_, ((Y[200:] - Y[:200].mean()) ** 2).mean())
    assert isinstance(wear.estimator_, LinearRegression)


def test_wear_names_the_experts_it_cannot_weigh(data):
    X, Y, _ = data
    Y.loc[0, "dee"] = 1.0
    with pytest.warns(UserWarning, match="'dee' lack training or validation.*result: 1"):
        wear = bw.WEARRegressor(shuffle=False).fit(X, Y)
    assert wear.weights_[3] == 0
    with pytest.raises(ValueError, match="No expert has labels among both"):
        bw.WEARRegressor().fit(X, Y[["dee"]])
    Y.loc[299, "dee"] = 2.0
    with pytest.raises(ValueError, match="1 training labels of the expert at position 3"):
        bw.WEARRegressor(LassoCV(), shuffle=False).fit(X, Y)


@pytest.mark.parametrize("estimator", [bw.WEARRegressor(), bw.RaykarRegressor()])
def test_a_wholly_predictable_expert_who_takes_the_weight_is_named(data, estimator):
    X, Y, _ = data
    with pytest.warns(UserWarning, match="'rule'.*take all the weight"):
        estimator.fit(X, Y.assign(rule=X @ [3, -2]))


def test_raykar_recovers_the_line_and_warns_when_stopped_early(data):
    X, Y, _ = data
    raykar = bw.RaykarRegressor().fit(X, Y)
    assert_allclose(raykar.coef_, [3, -2], atol=3 * np.sqrt(2 / 300))
    assert_allclose(raykar.variances_, Y.sub(raykar.predict(X), axis=0).pow(2).mean())
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        bw.RaykarRegressor(max_iter=2).fit(X, Y)


def test_the_mean_label_skips_missing_labels(data):
    X, Y, _ = data
    assert_allclose(bw.MeanLabelRegressor().fit(X, Y.astype("Float64")).labels_, Y.mean(axis=1))


@pytest.mark.parametrize("wrap", AROUND_A_LEARNER)
def test_sparse_features_give_the_dense_answer(data, wrap):
    X, Y, _ = data
    dense = wrap(Ridge()).fit(X, Y).predict(X)
    matrix = sparse.coo_array(X)
    assert_allclose(wrap(Ridge(tol=1e-10)).fit(matrix, Y).predict(matrix), dense)


@pytest.mark.parametrize("wrap", AROUND_A_LEARNER)
def test_the_learner_gets_named_columns_and_text_as_they_came(data, wrap):
    X, Y, truth = data
    words = np.where(truth > 0, "high", "low").tolist()
    by_name = make_pipeline(make_column_transformer((OneHotEncoder(), ["word"])), Ridge())
    for learner, features in [
        (by_name, X.assign(word=words)),
        (make_pipeline(CountVectorizer(), Ridge()), words),
    ]:
        assert np.array_equal(wrap(learner).fit(features, Y).predict(features) > 0, truth > 0)


@pytest.mark.parametrize("scoring", [None, bw.gold_free_scorer])
def test_a_search_through_a_pipeline_rejects_a_bad_penalty(data, scoring):
    X, Y, _ = data
    pipeline = make_pipeline(StandardScaler(), bw.WEARRegressor(Ridge(), random_state=0))
    grid = {"wearregressor__estimator__alpha": [1e4, 1, 1e2]}
    search = GridSearchCV(pipeline, grid, scoring=scoring, cv=3).fit(X, Y)
    assert search.best_params_ == {"wearregressor__estimator__alpha": 1}


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([[1, np.inf], [2, 3]], "Y contains infinity"),
        ([[np.nan], [np.nan]], "Y has no labels"),
        ([[1, "high"], [2, 3]], "high"),
        ([[1, 2]], "inconsistent numbers of samples"),
    ],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        bw.MeanLabelRegressor().fit([[0], [1]], labels)
