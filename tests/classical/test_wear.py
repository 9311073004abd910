import numpy as np
import pytest
from numpy.testing import assert_allclose

from bayes_wear.classical.wear import (
    holdout_risks,
    inverse_variance_weights,
    long_form,
    weighted_mean,
)

NAN = np.nan


def predict_the_mean(train_items, train_values, test_items):
    return np.full(len(test_items), train_values.mean())


def test_risk_is_the_validation_error_and_unknown_without_both_kinds_of_label():
    labels = np.array([[1, 5, NAN, NAN], [3, 7, NAN, NAN], [4, NAN, 2, NAN], [-2, NAN, 9, NAN]])
    validation = np.array([False, False, True, True])
    risks = holdout_risks(*long_form(labels), 4, validation, predict_the_mean)
    assert_allclose(risks, [(2**2 + 4**2) / 2, NAN, NAN, NAN])


def test_weighted_mean_renormalises_over_the_experts_present():
    labels = np.array([[1, 5, 100], [NAN, 5, 100], [NAN, NAN, 100], [NAN, NAN, NAN]])
    combined = weighted_mean(*long_form(labels), np.array([3, 1, NAN]), 4)
    assert_allclose(combined, [2, 5, NAN, NAN])


def test_weights_are_inverse_variances_that_sum_to_one():
    assert_allclose(inverse_variance_weights(np.array([1, 4, NAN])), [0.8, 0.2, 0])
    assert_allclose(inverse_variance_weights(np.zeros(2)), [0.5, 0.5])
    with pytest.raises(ValueError, match="No expert has a known variance"):
        inverse_variance_weights(np.full(2, NAN))


def test_an_expert_without_risk_decides_only_the_items_that_expert_labelled():
    weights = inverse_variance_weights(np.array([0.0, 1.0, 4.0]))
    labels = np.array([[7, 0, 10], [NAN, 0, 10]])
    assert_allclose(weighted_mean(*long_form(labels), weights, 2), [7, 2])
