"""The package's posterior against the brute-force forms, which share none of its code."""

import subprocess
import sys

import numpy as np
import pytest

import bayes_wear as bw
from benchmarks.textbook import CASES, both_posteriors, gaps
from models import raykar
from models.data import prepare


def assert_same(fit, theirs):
    table = gaps(fit, theirs)
    assert table["error"].max() < 0.05  # so that chance alone does not reach the limit
    assert table["gap"].max() < 0.2
    assert table["sd_ratio"].median() == pytest.approx(1, abs=0.05)


def test_the_plain_model_and_its_labels():
    fit, theirs = both_posteriors(CASES["plain"](np.random.default_rng(1)))
    assert_same(fit, theirs)
    labels, z = fit.labels(ci_prob=0.9), theirs["consensus"].stack(sample=["chain", "draw"])
    # Of 6,000 draws of z, at least 2,000 are effective, and a 5% quantile's error is 2.1 sd/√n.
    tolerance = 4.5 * labels["sd"].to_numpy() / np.sqrt(2000)
    assert np.all(np.abs(labels["mean"] - z.mean("sample")) < tolerance)
    assert np.all(np.abs(labels["lower"] - z.quantile(0.05, "sample")) < 2.1 * tolerance)


# Each takes a compilation, so the other cases are left to the benchmark.
def test_gold_and_a_group():
    assert_same(*both_posteriors(CASES["gold_and_group"](np.random.default_rng(1))))


def test_raykars_model_has_its_mode_at_raykars_estimate():
    panel = bw.datasets.experiment(3, 200, random_seed=5).panel
    x, labels = panel.features.to_numpy(), panel.to_wide().to_numpy()
    closed, data = bw.RaykarRegressor().fit(x, labels), prepare(panel)
    point = {
        "beta": closed.coef_ * x.std(axis=0) / data.unit,
        "mu": (closed.predict(x).mean() - data.centre) / data.unit,
        "log_noise": np.log(np.sqrt(closed.variances_) / data.unit),
    }
    slopes = raykar.build(panel).compile_dlogp(mode="FAST_COMPILE")
    assert slopes(point) == pytest.approx(0, abs=1e-4)


def test_the_forms_import_nothing_of_the_package():
    names = "coarse, fatigue, heavy_tails, hierarchical, raykar, replicates, shared_error"
    code = f"import sys; from models import {names}; sys.exit('bayes_wear' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
