import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from bayes_wear import Panel

ROLES = {"item": "case", "features": ["age", "site"], "gold": "biopsy"}


@pytest.fixture
def wide():
    return pd.DataFrame(
        {
            "case": ["c", "a", "b"],
            "bo": [1.0, np.nan, np.nan],
            "ann": [2.0, 3.0, np.nan],
            "cy": np.nan,
            "age": [30, 40, 50],
            "site": ["south", "north", "south"],
            "biopsy": [np.nan, 3.5, np.nan],
        }
    )


@pytest.fixture
def long():
    return pd.DataFrame(
        {
            "item": ["b", "a", "b", "b", "z"],
            "expert": ["bo", "ann", "ann", "bo", "cy"],
            "label": [1.0, 2.0, 3.0, 4.0, np.nan],
            "visit": ["late", "early", "early", "early", None],
            "age": [np.nan, 40, 30, 30, 50],
            "biopsy": [np.nan, np.nan, 2.5, np.nan, np.nan],
        }
    )


def labels(panel):
    return panel.to_long().to_numpy().tolist()


def test_wide_keeps_order_and_whatever_has_no_label(wide):
    panel = Panel.from_wide(wide, **ROLES)
    assert list(panel.items) == ["c", "a", "b"]
    assert list(panel.experts) == ["bo", "ann", "cy"]
    assert labels(panel) == [["c", "bo", 1], ["c", "ann", 2], ["a", "ann", 3]]
    assert list(panel.features["site"].cat.categories) == ["north", "south"]
    np.testing.assert_array_equal(panel.gold, wide["biopsy"])
    assert repr(panel) == "<Panel: 3 items, 3 experts, 3 labels, 2 features, 1 gold item>"


def test_long_sorts_labels_and_keeps_replicates(long):
    panel = Panel.from_long(long, features=["age"], gold="biopsy")
    assert labels(panel) == [["b", "bo", 1], ["b", "bo", 4], ["b", "ann", 3], ["a", "ann", 2]]
    assert panel.replicate_index is None
    assert panel.features["age"].to_dict() == {"b": 30, "a": 40, "z": 50}
    np.testing.assert_array_equal(panel.gold, [2.5, np.nan, np.nan])
    np.testing.assert_array_equal(panel.to_wide().loc["b"], [2.5, 3, np.nan])


def test_linked_replicates_share_a_code_across_experts(long):
    assert Panel.from_long(long, replicate="visit").replicate_index.tolist() == [0, 1, 1, 1]


def test_separate_features_and_gold_are_matched_by_name(wide, long):
    features = pd.DataFrame({"x": [1, 2, 3, 4, 5]}, index=["new", "a", "b", "c", "z"])
    gold = pd.Series({"new": 9.0, "a": 7.0})
    for panel in [
        Panel.from_wide(wide, item="case", experts=["ann"], features=features, gold=gold),
        Panel.from_long(long, features=features, gold=gold),
    ]:
        assert panel.features["x"].to_dict() == features["x"].to_dict()
        assert pd.Series(panel.gold, panel.items).dropna().to_dict() == gold.to_dict()
        assert panel.to_wide().loc["a", "ann"] in (2, 3)


def test_arrays_are_matched_by_position():
    Y = pd.DataFrame({"ann": [1, 2]}, index=["a", "b"])
    X = pd.DataFrame({"x": [10, 20]}, index=["b", "a"])
    panel = Panel.from_arrays(Y, X, pd.Series([5, None], index=["b", "a"]))
    assert panel.features["x"].to_dict() == {"a": 10, "b": 20}
    np.testing.assert_array_equal(panel.gold, [5, np.nan])
    assert list(Panel.from_arrays(Y.iloc[[0, 0]]).items) == [0, 1]
    assert Panel.from_arrays([1, 2, 3]).n_experts == 1


def test_sparse_features_stay_sparse():
    panel = Panel.from_arrays(np.ones((3, 2)), sparse.eye_array(3)).subset([2, 0])
    np.testing.assert_array_equal(panel.features.sparse.to_coo().toarray(), np.eye(3)[[2, 0]])


def test_later_edits_to_the_input_do_not_reach_the_panel():
    array = np.arange(8.0).reshape(2, 4)
    frame = pd.DataFrame(array, columns=["case", "ann", "x", "gold"], copy=False)
    panels = [
        Panel.from_wide(frame, item="case", features=["x"], gold="gold"),
        Panel.from_long(
            frame.assign(expert=1), item="case", label="ann", features="x", gold="gold"
        ),
        Panel.from_arrays(array[:, 1], array[:, 2:3], array[:, 3]),
    ]
    array[:] = -1
    for panel in panels:
        assert panel.items[0] == 0
        assert (panel.values[0], panel.features.iloc[0, 0], panel.gold[0]) == (1, 2, 3)


def test_subset_follows_the_positions_and_keeps_all_experts(long):
    panel = Panel.from_long(long, replicate="visit", features=["age"], gold="biopsy")
    part = panel.subset([1, 0])
    assert part.item_index.tolist() == [0, 1, 1, 1]
    assert part.values.tolist() == [2, 1, 4, 3]
    assert part.replicate_index.tolist() == [1, 0, 1, 1]
    assert (part.features["age"].tolist(), part.gold[1]) == ([40, 30], 2.5)
    assert panel.subset([False, True, False]).to_wide().shape == (1, 3)
    with pytest.raises(ValueError, match="'b' is chosen twice"):
        panel.subset([0, 0])


def test_with_gold_replaces_it_in_a_copy(wide):
    panel = Panel.from_wide(wide, **ROLES)
    np.testing.assert_array_equal(panel.with_gold(pd.Series({"b": 1})).gold, [np.nan, np.nan, 1])
    assert np.isnan(panel.with_gold(None).gold).all()
    assert panel.gold[1] == 3.5


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (pd.CategoricalIndex([2, 1]), [2, 1]),
        (pd.Index([1, "a"]), ["1", "a"]),
        (pd.period_range("2024Q1", periods=2, freq="Q"), ["2024Q1", "2024Q2"]),
        (pd.MultiIndex.from_tuples([("a", 1), ("a", 2)]), ["a_1", "a_2"]),
    ],
)
def test_names_become_storable_and_still_match(index, expected):
    frame = pd.DataFrame({"ann": [1, 2]}, index=index)
    panel = Panel.from_wide(frame, gold=pd.Series([7.0], index[:1]))
    assert list(panel.items) == expected
    assert panel.gold[0] == 7


def test_html_escapes_names():
    html = Panel.from_wide(pd.DataFrame({"<script>": [1]}))._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html


@pytest.mark.parametrize(
    ("columns", "keywords", "message"),
    [
        ({"ann": [1, "high", 2]}, {}, "'ann' has 'high' for item 'a'"),
        ({"ann": [1, np.inf, 2]}, {}, "'ann' is infinite for item 'a'"),
        ({"ann": pd.date_range("2024", periods=3)}, {}, "'ann' has 2024-01-01"),
        ({"ann": np.nan, "bo": np.nan}, {}, "no labels"),
        ({"age": [1, None, 2]}, {}, "'age' has no value for item 'a'"),
        ({"age": [1, np.inf, 2]}, {}, "'age' is infinite for item 'a'"),
        ({"age": [1, "?", 2]}, {}, "'age' must be all numbers or all text.*item 'a'"),
        ({"biopsy": [1, "?", 2]}, {}, "'biopsy' has '.' for item 'a'"),
        ({"case": ["a", "b", "a"]}, {}, "item 'a' appears more than once"),
        ({"case": ["a", None, "b"]}, {}, "position 1"),
        ({"case": [1, "1", 2]}, {}, "1, '1' are the same"),
        ({"patient_id": [5, 9, 2]}, {}, "'patient_id' looks like an id"),
        ({}, {"item": None}, "'case' has 'c'.*item="),
        ({}, {"experts": ["Ann"]}, "'Ann'.*columns are 'case', 'bo', 'ann'"),
        ({}, {"experts": ["age"]}, "'age' is named twice"),
        ({}, {"experts": []}, "No column is left"),
        ({}, {"gold": pd.Series({"q": 1.0})}, "unknown items: 'q'"),
        ({}, {"experts": ["bo"], "features": pd.DataFrame({"x": {"a": 1}})}, "items 'c', 'b'"),
    ],
)
def test_bad_wide_input(wide, columns, keywords, message):
    with pytest.raises(ValueError, match=message):
        Panel.from_wide(wide.assign(**columns), **ROLES | keywords)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"label": [1, "x", 3, 4, 5]}, "'x' for item 'a' and expert 'ann'"),
        ({"expert": ["bo", None, "ann", "bo", "cy"]}, "'expert' is empty in row 1"),
        ({"visit": "early"}, "'early' appears more than once for item 'b' and expert 'bo'"),
        ({"age": [31, 40, 30, 30, 50]}, "'age'.*item 'b' has both 31 and 30"),
        ({"age": ["x", "x", "y", "y", "x"]}, "'age'.*item 'b' has both 'x' and 'y'"),
        ({"biopsy": [1, 2, 3, 3, 3]}, "'biopsy'.*item 'b'"),
    ],
)
def test_bad_long_input(long, columns, message):
    with pytest.raises(ValueError, match=message):
        Panel.from_long(long.assign(**columns), replicate="visit", features=["age"], gold="biopsy")


def test_a_row_counter_is_an_expert_only_if_listed():
    frame = pd.DataFrame({"wine": range(1, 11), "ann": 3.0})
    with pytest.raises(ValueError, match="'wine' looks like an id"):
        Panel.from_wide(frame)
    assert Panel.from_wide(frame, experts=["wine", "ann"]).n_experts == 2


def test_empty_and_mismatched_tables(wide):
    with pytest.raises(ValueError, match="empty"):
        Panel.from_wide(wide.iloc[:0])
    with pytest.raises(ValueError, match="X has 2 rows, but Y has 3"):
        Panel.from_arrays(np.ones((3, 2)), np.ones((2, 1)))
