import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bayes_wear as bw

SAMPLER = {"draws": 200, "tune": 200, "chains": 1, "cores": 1}


def regressor(learner=None, random_state=0, **options):
    return bw.BayesWEARRegressor(learner, random_state=random_state, **SAMPLER, **options)


@pytest.mark.parametrize("learner", [None, Ridge()])
def test_it_is_the_model_under_another_interface(data, learner):
    X, Y, _ = data
    fitted = regressor(learner, model_options={"scale": False}).fit(X, Y)
    model = bw.ExpertModel(bw.Panel.from_wide(Y, features=X), learner=learner, scale=False)
    fit = model.fit(random_seed=0, progressbar=False, **SAMPLER)
    assert fitted.result_.experts().index.tolist() == ["ann", "bo", "cy"]
    assert_allclose(fitted.labels_, fit.labels()["mean"])
    assert_allclose(fitted.predict(X), fit.predict(X)["mean"])
    assert_allclose(pickle.loads(pickle.dumps(fitted)).predict(X[:5]), fitted.predict(X)[:5])


def test_gold_reaches_the_model(data):
    X, Y, truth = data
    gold = np.where(np.arange(300) < 30, truth, np.nan)
    assert_allclose(regressor().fit(X, Y, gold=gold).result_.panel.gold, gold)


def test_sparse_features_give_the_dense_answer(data):
    X, Y, _ = data
    matrix = sparse.csr_array(X)
    dense = regressor(Ridge()).fit(X, Y).predict(X)
    # The two chains part ways. Each mean has a Monte Carlo error of under 0.03.
    assert_allclose(regressor(Ridge()).fit(matrix, Y).predict(matrix), dense, atol=0.15)


def test_repeated_rows_and_a_random_state_object_are_accepted(data):
    X, Y, _ = data
    rows = np.r_[1:100, 1:100]
    fitted = regressor(random_state=np.random.RandomState(0)).fit(X.iloc[rows], Y.iloc[rows])
    assert_allclose(fitted.labels_[:99], fitted.labels_[99:])
    assert_allclose(fitted.predict(X.iloc[rows])[99:], fitted.predict(X[1:100]))


def test_a_search_through_a_pipeline_finds_the_informative_feature(data):
    X, Y, _ = data
    grid = {"standardscaler": [StandardScaler(), "passthrough"]}
    pipeline = make_pipeline(StandardScaler(), regressor(Ridge()))
    # Unscaled, the penalty wipes out the coefficient of a feature in such large units.
    search = GridSearchCV(pipeline, grid, cv=2, refit=False).fit(X * [1e-4, 1], Y)
    assert search.best_index_ == 0


def test_one_expert_is_not_modelled(data):
    X, _, truth = data
    gold = np.where(np.arange(300) < 30, truth, np.nan)
    fitted = regressor().fit(X, truth + 1, gold=gold)
    assert fitted.result_ is None
    assert_allclose(fitted.labels_, truth + (np.arange(300) >= 30))
    assert_allclose(fitted.predict(X), LinearRegression().fit(X, fitted.labels_).predict(X))


def test_predictions_share_the_labels_anchor():
    sim = bw.simulate(2000, [1, 1, 6, 6], bias=[-2, -2, 2, 2], f=[3, 2], random_seed=0)
    fitted = regressor(Ridge()).fit(sim.panel.features, sim.panel.to_wide())
    gap = fitted.predict(sim.panel.features).mean() - fitted.labels_.mean()
    assert abs(gap) < 3 * sim.item_sd / np.sqrt(2000)
