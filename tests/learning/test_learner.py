"""scikit-learn's contracts, through the public interface."""

import warnings
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import RandomForestRegressor, StackingRegressor, VotingRegressor
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, RANSACRegressor, Ridge
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV, ShuffleSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import bayes_wear as bw

SAMPLER = {"draws": 200, "tune": 200, "chains": 1}


def fit(panel, learner):
    model = bw.ExpertModel(panel, learner=learner)
    return model.fit(random_seed=1, progressbar=False, **SAMPLER)


@pytest.fixture(scope="module")
def uneven():
    """A panel in which some items have one poor label and others four good ones."""
    return bw.simulate(120, [1, 1, 2, 6], f=[3, -2], missing=0.4, random_seed=1).panel


def resampled(rng, n_items, coarse=False):
    """Return a bootstrap sample's features and labels, and new items' features and truth."""
    x = rng.normal(size=(n_items + 2000, 4))
    truth = 2 * x[:, 0] + rng.normal(0, 2, len(x))
    labels = truth[:, None] + rng.normal(size=(len(x), 4))
    rows = rng.integers(n_items, size=n_items)
    return x[rows], (labels.round() if coarse else labels)[rows], x[n_items:], truth[n_items:]


@pytest.mark.parametrize(("form", "coarse"), [(np.asarray, True), (sparse.csr_array, False)])
def test_a_forest_covers_new_items_when_rows_repeat(form, coarse):
    rng, covered = np.random.default_rng(0), []
    for _ in range(4):
        x, labels, new, truth = resampled(rng, 300, coarse)
        result = fit(bw.Panel.from_arrays(labels, form(x)), RandomForestRegressor(15))
        table = result.predict(form(new), 0.9)
        covered.append((table["lower"] < truth) & (truth < table["upper"]))
    # Each sample's coverage has a standard error of 0.025.
    assert np.mean(covered) == pytest.approx(0.9, abs=4 * 0.025 / np.sqrt(4))


@pytest.mark.parametrize(("n_levels", "n_items"), [(2, 600), (100, 1500)])
def test_different_items_that_look_alike_are_not_taken_for_copies(n_levels, n_items):
    rng = np.random.default_rng(0)
    x = rng.integers(n_levels, size=(n_items, 1))
    labels = np.round(
        x / n_levels + rng.normal(size=(n_items, 1)) + rng.normal(0, 0.4, (n_items, 2))
    )
    wear = bw.WEARRegressor(shuffle=False).fit(x, labels)
    assert np.array_equal(wear.validation_, np.arange(n_items) >= n_items * 2 / 3)


@pytest.mark.parametrize(
    ("form", "first_step"),
    [
        (np.asarray, "passthrough"),
        (pd.DataFrame, "passthrough"),
        (sparse.csr_array, "passthrough"),
        (lambda x: [dict(zip("abcd", row, strict=True)) for row in x], DictVectorizer()),
        (lambda x: pd.Series(x.astype(str).tolist()), TfidfVectorizer(analyzer=list)),
        (lambda x: pd.Series([f"w{row[0]:.9f}" for row in x]), TfidfVectorizer()),
    ],
)
def test_wear_validates_on_no_copy_of_a_training_item(form, first_step):
    x, labels, *_ = resampled(np.random.default_rng(0), 90)
    learner = make_pipeline(first_step, Ridge())
    held_out = bw.WEARRegressor(learner, random_state=0).fit(form(x), labels).validation_
    assert 0.2 < held_out.mean() < 0.5
    assert not set(x[held_out, 0]) & set(x[~held_out, 0])


class Spy(Ridge):
    weights: ClassVar[list] = []

    def fit(self, X, y, sample_weight=None):
        self.weights.append(sample_weight)
        return super().fit(X, y, sample_weight)


def scaled(learner):
    return make_pipeline(StandardScaler(), learner)


WEIGHTED = {
    "pipeline": scaled(Spy()),
    "nested pipelines": scaled(scaled(Spy())),
    "search": GridSearchCV(Spy(), {"alpha": [1, 2]}, cv=2),
    "search of a pipeline": GridSearchCV(scaled(Spy()), {"spy__alpha": [1]}, cv=2),
    "search in a pipeline": scaled(RandomizedSearchCV(Spy(), {"alpha": [1]}, n_iter=1, cv=2)),
    "search of steps": GridSearchCV(Pipeline([("last", Ridge())]), {"last": [Spy()]}, cv=2),
    "transformed target": TransformedTargetRegressor(scaled(Spy())),
    "stack": StackingRegressor([("spy", Spy()), ("line", LinearRegression())], cv=2),
    "vote": VotingRegressor([("spy", Spy()), ("none", "drop")]),
}


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("name", WEIGHTED)
def test_weights_reach_the_regressor(uneven, name, routing):
    Spy.weights.clear()
    with sklearn.config_context(enable_metadata_routing=routing):
        predicted = fit(uneven, WEIGHTED[name]).predict(uneven.features)["mean"]
    assert Spy.weights
    assert all(weights is not None and np.ptp(weights) > 0.1 for weights in Spy.weights)
    assert np.corrcoef(predicted, uneven.features @ [3, -2])[0, 1] > 0.95


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_request_for_no_weights_is_kept(uneven):
    Spy.weights.clear()
    with sklearn.config_context(enable_metadata_routing=True):
        bw.ExpertModel(uneven, learner=scaled(Spy().set_fit_request(sample_weight=False)))
    assert {weights is None for weights in Spy.weights} == {True}


@pytest.mark.parametrize(
    "learner",
    [
        KNeighborsRegressor(),
        RANSACRegressor(scaled(Ridge()), min_samples=30, max_trials=2),
        StackingRegressor([("pipeline", scaled(Ridge()))], cv=2),
        GridSearchCV(scaled(Ridge()), {"ridge": [Ridge(), KNeighborsRegressor()]}, cv=2),
    ],
)
def test_unused_weights_are_announced_unless_they_are_equal(uneven, learner):
    with pytest.warns(UserWarning, match="weights were not used") as caught:
        bw.ExpertModel(uneven, learner=learner)
    assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings(action="error", category=UserWarning):
        bw.ExpertModel(bw.simulate(60, f=[2], random_seed=1).panel, learner=learner)


def test_a_search_routes_gold_to_the_regressor(uneven):
    x, labels = uneven.features, uneven.to_wide()
    gold = np.where(np.arange(120) % 4, np.nan, labels.mean(axis=1))
    with sklearn.config_context(enable_metadata_routing=True):
        regressor = bw.BayesWEARRegressor(scaled(Ridge()), **SAMPLER).set_fit_request(gold=True)
        search = GridSearchCV(scaled(regressor), {}, cv=2, error_score="raise")
        search.fit(x, labels, gold=gold)
    assert search.best_estimator_[-1].result_.target == "true label"
    assert search.best_score_ > 0


@pytest.mark.parametrize(
    "learner",
    [
        scaled(StackingRegressor([("a", Ridge())], Ridge(), cv=KFold(2, shuffle=True))),
        GridSearchCV(Ridge(), {"alpha": [0.1, 3, 10, 30]}, cv=ShuffleSplit(1, test_size=3)),
        GridSearchCV(scaled(Ridge()), {"ridge": [DecisionTreeRegressor(splitter="random")]}, cv=2),
    ],
)
def test_one_seed_gives_one_answer_whatever_shuffles_inside(uneven, learner):
    before = repr(learner)
    first, second = (fit(uneven, learner).predict(uneven.features) for _ in range(2))
    pd.testing.assert_frame_equal(first, second, check_exact=True)
    assert repr(learner) == before


@pytest.fixture(scope="module")
def reviews():
    """Texts that all differ, whether each is praise, and labels."""
    rng = np.random.default_rng(0)
    good = rng.random(100) < 0.5
    texts = [f"{'fine' if is_good else 'poor'} film no{k}" for k, is_good in enumerate(good)]
    return texts, good, np.where(good, 3, -3)[:, None] + rng.normal(size=(100, 3))


@pytest.mark.parametrize("form", [list, np.array, pd.Series])
def test_the_regressor_takes_raw_text(reviews, form):
    texts, good, labels = reviews
    lower = FunctionTransformer(lambda documents: [text.lower() for text in documents])
    regressor = bw.BayesWEARRegressor(make_pipeline(lower, TfidfVectorizer(), Ridge()), **SAMPLER)
    regressor.fit(form(texts[:80]), labels[:80])
    assert np.array_equal(regressor.predict(form(texts[80:])) > 0, good[80:])


@pytest.mark.parametrize("by_name", [False, True])
def test_a_panels_text_reaches_the_pipeline_and_new_text_is_predicted(reviews, tmp_path, by_name):
    texts, good, labels = reviews
    features, step = pd.DataFrame({"review": texts}), TfidfVectorizer()
    if by_name:
        features["site"] = ["north"] * 90 + ["south"] * 10
        sites = OneHotEncoder(handle_unknown="ignore")
        step = make_column_transformer((step, "review"), (sites, ["site"]))
    panel, learner = bw.Panel.from_arrays(labels[:80], features[:80]), make_pipeline(step, Ridge())
    fit(panel, learner).save(tmp_path / "fit.nc")
    predicted = bw.load(tmp_path / "fit.nc").predict(features[80:])["mean"]
    assert np.array_equal(predicted > 0, good[80:])
    candidates = {"text": bw.MeanLabelRegressor(learner), "one-hot": bw.MeanLabelRegressor(Ridge())}
    assert bw.evaluate.compare(candidates, panel, cv=3, progressbar=False).best == "text"
