import numpy as np
import pytest
from mlxtend.evaluate import BootstrapOutOfBag
from sklearn.model_selection import KFold

from bayes_wear.evaluate import Bootstrap
from bayes_wear.evaluate.splitters import split_items


def test_the_bootstrap_draws_what_mlxtend_draws():
    X = np.zeros((40, 1))
    pairs = zip(
        Bootstrap(5, random_state=3).split(X), BootstrapOutOfBag(5, 3).split(X), strict=True
    )
    for (train, test), (their_train, their_test) in pairs:
        assert train.tolist() == their_train.tolist()
        assert test.tolist() == sorted(their_test)


def test_the_bootstrap_always_leaves_something_out():
    assert {len(test) for _, test in Bootstrap(20, random_state=0).split([0, 1])} == {1}
    with pytest.raises(ValueError, match="at least 2 items"):
        next(Bootstrap().split([0]))
    with pytest.raises(ValueError, match="n_splits"):
        Bootstrap(0)


def test_the_bootstrap_draws_whole_groups():
    groups = np.repeat(list("abcde"), 3)
    for train, test in Bootstrap(5, random_state=0).split(groups, groups=groups):
        assert len(train) == 15
        assert set(groups[train]) ^ set(groups[test]) == set("abcde")


def test_copies_of_an_item_stay_together():
    splits = split_items(KFold(2), np.array([9, 2, 9, 5, 2, 9, 7]), None)
    assert [(train.tolist(), test.tolist()) for train, test in splits] == [
        ([7, 9, 9, 9], [2, 5]),
        ([2, 2, 5], [7, 9]),
    ]
