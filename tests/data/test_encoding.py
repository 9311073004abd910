import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from bayes_wear import Panel
from bayes_wear.data.encoding import FeatureEncoder


def encoder_for(features):
    return FeatureEncoder.from_frame(Panel.from_arrays(np.ones((2, 2)), features).features)


@pytest.fixture
def encoder():
    return encoder_for(pd.DataFrame({"site": ["south", "north"], "age": [30, 40]}))


def test_frames_go_by_name_and_arrays_by_position(encoder):
    new = pd.DataFrame({"age": [50], "other": [None], "site": ["south"]}, index=["new"])
    assert encoder.names == ["site[north]", "site[south]", "age"]
    assert encoder.select(new).to_dict("index") == {"new": {"site": "south", "age": 50}}
    assert encoder.encode(new).tolist() == [[0, 1, 50]]
    assert encoder.encode([["north", 20]]).tolist() == [[1, 0, 20]]


def test_levels_go_by_name_and_not_by_code(encoder):
    site = pd.Categorical(["north"], categories=["west", "south", "north"])
    assert encoder.encode(pd.DataFrame({"site": site, "age": 1})).tolist() == [[1, 0, 1]]


def test_levels_that_are_not_text():
    features = pd.DataFrame({"dose": pd.Categorical([5, 10]), 0: pd.Categorical([True, False])})
    new = pd.DataFrame({"dose": [10.0], 0: [True]})
    assert encoder_for(features).encode(new).tolist() == [[0, 1, 0, 1]]


def test_sparse_features_stay_sparse_until_encoded():
    encoder = encoder_for(np.eye(2))
    new = sparse.csr_array([[0, 2.0]])
    assert not encoder.has_categories
    assert encoder.select(new).sparse.density == 0.5
    assert encoder.encode(new).tolist() == [[0, 2]]


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (pd.DataFrame({"site": ["north"]}), "lack the columns 'age'"),
        (pd.DataFrame({"site": [None], "age": [1]}), "'site' has no value for item 0"),
        (pd.DataFrame({"site": ["west"], "age": [1]}), "unseen level 'west'.*'north', 'south'"),
        (pd.DataFrame({"site": ["north"], "age": ["old"]}), "'age' has 'old'"),
        (np.ones((1, 3)), "must have 2 columns"),
        (np.ones(2), "must have 2 dimensions"),
    ],
)
def test_bad_new_features(encoder, new, message):
    with pytest.raises(ValueError, match=message):
        encoder.encode(new)
