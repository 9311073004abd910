import numpy as np
import pytest

import bayes_wear as bw


def test_labels_have_the_moments_that_were_asked_for():
    n, noise, bias, scale = 40_000, np.array([1, 2, 4]), [0, 3, -1], [1, 0.5, -2]
    simulation = bw.simulate(
        n, noise.tolist(), bias=bias, scale=scale, item_sd=2, f=[3], missing=0.25, random_seed=0
    )
    residuals = simulation.panel.to_wide() - bias - np.outer(simulation.truth, scale)
    error = 4 / np.sqrt(0.75 * n)
    assert np.all(np.abs(residuals.mean()) < error * noise)
    assert residuals.std().to_numpy() == pytest.approx(noise, rel=error)
    assert residuals.isna().to_numpy().mean() == pytest.approx(0.25, abs=error / 2)
    unexplained = simulation.truth - 3 * simulation.panel.features["x1"]
    assert unexplained.std() == pytest.approx(2, rel=error)


@pytest.mark.parametrize(("number", "variance"), [(1, 9 + 26.25 + 2 * 29), (3, 9 + 55.25)])
def test_the_papers_experiments_have_their_variance(number, variance):
    truth = bw.datasets.experiment(number, 100_000, random_seed=0).truth
    assert truth.var() == pytest.approx(variance, rel=4 * np.sqrt(5 / 100_000))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bias": [1, 2]}, "bias must be one number or 4"),
        ({"noise_sd": [1, -1]}, "noise_sd must be finite"),
        ({"missing": 2}, "missing must be finite, from 0 to 1"),
        ({"f": np.sum}, "needs n_features"),
        ({"f": [1], "n_features": 2}, "1 coefficients"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        bw.simulate(**options)
