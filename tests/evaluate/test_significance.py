import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from bayes_wear.evaluate import corrected_paired_test, welch_test
from bayes_wear.evaluate.significance import holm

A, B = np.random.default_rng(0).normal([[0], [1]], [[1], [3]], size=(2, 10))


@pytest.mark.parametrize("second", [B, B[:4]])
def test_welch_is_scipys_with_the_degrees_of_freedom_rounded_down(second):
    ours, theirs = welch_test(A, second), stats.ttest_ind(A, second, equal_var=False)
    assert ours.statistic == pytest.approx(theirs.statistic)
    assert ours.df == np.floor(theirs.df) < theirs.df
    assert ours.pvalue == pytest.approx(2 * stats.t.cdf(-abs(theirs.statistic), ours.df))


@pytest.mark.parametrize("n", [2, 7, 10, 50])
def test_equal_variances_keep_every_degree_of_freedom(n):
    scores = np.random.default_rng(n).normal(size=n)
    assert welch_test(scores, scores + 0.1).df == 2 * (n - 1)


def test_the_corrected_test_is_scipys_paired_test_widened():
    plain = stats.ttest_rel(A, B)
    assert corrected_paired_test(A, B, test_train_ratio=0).pvalue == pytest.approx(plain.pvalue)
    corrected = corrected_paired_test(A, B, test_train_ratio=1 / 9)
    assert corrected.statistic == pytest.approx(plain.statistic / np.sqrt(1 + 10 / 9))
    assert corrected.df == 9


def test_scores_without_spread():
    assert welch_test([1, 1], [1, 1]).pvalue == 1
    assert welch_test([1, 1], [2, 2]).pvalue == 0
    assert corrected_paired_test(A**2, A**2 * (1 + 1e-15), test_train_ratio=0.1).pvalue == 1


def test_holm_steps_down_and_never_reorders():
    assert_allclose(holm(np.array([0.04, 0.01, 0.7, 0.011, 0.6])), [0.12, 0.05, 1, 0.05, 1])


def test_bad_scores_are_refused():
    with pytest.raises(ValueError, match="second has the score nan at position 1"):
        welch_test([1, 2], [1, np.nan])
    with pytest.raises(ValueError, match="at least 2 scores"):
        welch_test([1], [1, 2])
    with pytest.raises(ValueError, match="equal in number; got 10 and 4"):
        corrected_paired_test(A, B[:4], test_train_ratio=0.1)
    with pytest.raises(ValueError, match="test_train_ratio"):
        corrected_paired_test(A, B, test_train_ratio=-1)
