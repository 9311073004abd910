import numpy as np
import pytest
from numpy.testing import assert_allclose

from bayes_wear.classical.common_target import calibrate


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    truth = rng.normal(10, 3, 4000)
    labels = 10 + (truth[:, None] - 10) * [0.8, 1.2, 1, 1] + [2, -2, 1, -1]
    return truth, labels + rng.normal(size=(4000, 4)) * [1, 1.5, 1, 2]


def test_the_stated_noise_is_the_targets_error(data):
    truth, labels = data
    target = calibrate(labels[:2000]).target(labels[2000:])
    squares = (target.values - truth[2000:]) ** 2
    # Both sides are variances estimated from 2,000 items.
    assert target.noise.mean() == pytest.approx(squares.mean(), rel=3 * np.sqrt(2 * 2 / 2000))


def test_careless_experts_shrink_the_mean_but_not_the_target(data):
    truth, labels = data
    careless = np.random.default_rng(1).normal(10, [0, 0.01, 3], (4000, 3))
    labels = np.column_stack([labels, careless])
    target = calibrate(labels).target(labels)
    assert np.polyfit(truth, labels.mean(axis=1), 1)[0] < 0.6
    assert np.polyfit(truth, target.values, 1)[0] == pytest.approx(1, abs=3 * 0.7 / 3 / 4000**0.5)


def test_units_change_nothing(data):
    _, labels = data
    plain = calibrate(labels).target(labels)
    moved = calibrate(1000 * labels + 1e9).target(1000 * labels + 1e9)
    assert_allclose((moved.values - 1e9) / 1000, plain.values, atol=1e-6)
    assert_allclose(moved.noise, 1e6 * plain.noise, rtol=1e-6)


def test_an_unseen_expert_counts_for_less_and_an_unlabelled_item_for_nothing(data):
    _, labels = data
    calibration = calibrate(np.column_stack([labels, np.full(4000, np.nan)]))
    new = np.full((3, 5), np.nan)
    new[0, 2] = new[1, 4] = 12
    target = calibration.target(new)
    assert target.weights[0] > target.weights[1] > target.weights[2] == 0
    assert np.isfinite(target.average(target.squared_errors(np.zeros(3))))


@pytest.mark.parametrize(
    "labels",
    [
        [[1, np.nan], [np.nan, 5], [3, np.nan]],
        [[2, 2], [2, 2]],
        [[1, 1], [2, 2], [7, 7]] * 30,
    ],
    ids=["no overlap", "constant", "identical experts"],
)
def test_labels_that_never_disagree_are_taken_as_given(labels):
    labels = np.array(labels, dtype=float)
    target = calibrate(labels).target(labels)
    assert_allclose(target.values, np.nanmean(labels, axis=1), rtol=1e-3)
    assert_allclose(target.noise, 0, atol=1e-2)


def test_any_tiny_panel_gives_a_finite_target():
    rng = np.random.default_rng(0)
    for _ in range(60):
        labels = rng.integers(0, 3, size=rng.integers(1, 5, size=2)).astype(float)
        labels[:, 1:][rng.random(labels[:, 1:].shape) < 0.3] = np.nan
        target = calibrate(labels).target(labels)
        assert np.isfinite([target.values, target.noise]).all()
        assert (target.weights > 0).all()
