import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize

from bayes_wear.classical.raykar import raykar


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(80, 2))
    labels = (3 + features @ [1, -2])[:, None] + rng.normal(size=(80, 3)) * [0.5, 1, 3]
    labels[rng.random(labels.shape) < 0.3] = np.nan
    labels[0] = np.nan
    return features, labels


def test_the_estimate_is_the_maximum_of_the_likelihood(data):
    features, labels = data

    def negative_log_likelihood(theta):
        residuals = labels - (theta[0] + features @ theta[1:3])[:, None]
        return np.nansum(residuals**2 / np.exp(theta[3:]) + theta[3:]) / 2

    best = optimize.minimize(negative_log_likelihood, np.zeros(6), jac="3-point", tol=1e-9).x
    estimate = raykar(features, labels)
    assert estimate.converged
    assert_allclose([estimate.intercept, *estimate.coef], best[:3], atol=1e-6)
    assert_allclose(estimate.variances, np.exp(best[3:]), rtol=1e-6)
    assert np.isnan(estimate.labels[0])


def test_units_and_redundant_columns_change_nothing(data):
    features, labels = data
    plain = raykar(features, labels)
    awkward = np.column_stack([features * [1e-9, 1e9], features[:, 0], np.full(80, 0.1)])
    moved = raykar(awkward, 1000 * labels + 1e9)
    assert moved.converged
    assert_allclose(moved.variances, 1e6 * plain.variances, rtol=1e-8)


def test_without_features_the_line_is_a_constant(data):
    _, labels = data
    estimate = raykar(np.empty((80, 0)), labels)
    assert_allclose(estimate.variances, np.nanmean((labels - estimate.intercept) ** 2, axis=0))


def test_an_expert_on_the_line_is_reported_and_an_absent_one_is_unknown(data):
    features, labels = data
    labels = np.column_stack([labels, 3 + features @ [1, -2], np.full(80, np.nan)])
    estimate = raykar(features, labels)
    assert estimate.collapsed.tolist() == [False, False, False, True, False]
    assert np.isnan(estimate.variances[4])
    assert_allclose(estimate.coef, [1, -2])
