import numpy as np
import pytest
from sklearn.metrics import mean_squared_error, r2_score

from bayes_wear.estimators import gold_free_mse, gold_free_r2


def test_with_one_column_the_scores_are_scikit_learns():
    truth, predictions, weights = np.random.default_rng(0).random((3, 50))
    for ours, theirs in [(gold_free_mse, mean_squared_error), (gold_free_r2, r2_score)]:
        expected = theirs(truth, predictions, sample_weight=weights)
        assert ours(truth, predictions, sample_weight=weights) == pytest.approx(expected)


def test_scores_estimate_those_against_the_truth():
    rng = np.random.default_rng(0)
    errors = []
    for _ in range(40):
        predictions = rng.normal(0, 3, 400)
        truth = predictions + rng.normal(0, 2, 400)
        Y = truth[:, None] + rng.normal(size=(400, 4)) * [2, 2, 3, 4] + [1, -1, 2, -2]
        Y[rng.random(Y.shape) < 0.2] = np.nan
        errors.append(
            [
                gold_free_mse(Y, predictions) - mean_squared_error(truth, predictions),
                gold_free_r2(Y, predictions) - r2_score(truth, predictions),
            ]
        )
    assert np.all(np.abs(np.mean(errors, axis=0)) < 3 * np.std(errors, axis=0) / np.sqrt(40))


def test_bad_predictions_and_weights_are_refused():
    with pytest.raises(ValueError, match="predictions contains NaN"):
        gold_free_mse([[1, 2], [3, 4]], [1, np.nan])
    with pytest.raises(ValueError, match="sample_weight must be finite and not negative"):
        gold_free_mse([[1, 2], [3, 4]], [1, 2], sample_weight=[1, -1])
