"""The package's posterior against the textbook forms, where z is sampled, not integrated out."""

import arviz as az
import numpy as np
import nutpie
import pytest
import xarray as xr
from scipy import special

import bayes_wear as bw
from models import coarse, heavy_tails, hierarchical, raykar, shared_error


def textbook_posterior(model):
    compiled = nutpie.compile_pymc_model(model)
    options = {"draws": 1500, "tune": 600, "target_accept": 0.9, "progress_bar": False}
    return nutpie.sample(compiled, chains=4, seed=1, **options)["posterior"].to_dataset()


def fit_with(panel, **terms):
    plain = {"expert_groups": [], "heavy_tails": False, "rounding": False, "even_weights": False}
    model = bw.ExpertModel(panel, **(plain | terms))
    return model.fit(draws=2000, random_seed=1, progressbar=False)


def assert_same_within_monte_carlo_error(ours, theirs, names):
    """Compare means and sds; chance alone fails a comparison of this size 1 time in 1,000."""
    gaps = []
    for name, statistic in ((name, s) for name in names for s in ("mean", "sd")):
        both = [xr.Dataset({"x": side[name].squeeze(drop=True)}) for side in (ours, theirs)]
        value = [
            getattr(s["x"], "mean" if statistic == "mean" else "std")(["chain", "draw"])
            for s in both
        ]
        error = [az.mcse(side, method=statistic)["x"].to_numpy() for side in both]
        gaps.append(np.ravel((value[0].to_numpy() - value[1].to_numpy()) / np.hypot(*error)))
    gaps = np.concatenate(gaps)
    assert np.abs(gaps).max() < -special.ndtri(0.001 / 2 / len(gaps))


def test_the_plain_model():
    simulation = bw.simulate(
        80, [1.5, 2, 2.5, 3], bias=[1, 0, -1, 0], scale=[1, 1.2, 0.8, 1], f=[2, 1], missing=0.15,
        random_seed=1,
    )  # fmt: skip
    fit = fit_with(simulation.panel)
    theirs = textbook_posterior(hierarchical.build(simulation.panel, bw.Priors()))
    ours = fit.idata["posterior"].to_dataset()
    names = ["noise_sd", "scale", "item_sd", "bias_deviation", "mu", "noise_centre"]
    assert_same_within_monte_carlo_error(ours, theirs, names)

    # The labels, after the shift that makes the average label unbiased.
    units, count = fit.spec.units, xr.DataArray(fit.spec.n_labels, dims="expert")
    shift = (theirs["offset"] + (theirs["scale"] - 1) * theirs["mu"]).weighted(count).mean("expert")
    z = (units.centre + units.unit * (theirs["z"] + shift)).stack(sample=["chain", "draw"])
    labels = fit.labels(ci_prob=0.9)
    # Of 6,000 draws of z, at least 2,000 are effective, and a 5% quantile's error is 2.1 sd/√n.
    tolerance = 4.5 * labels["sd"].to_numpy() / np.sqrt(2000)
    assert np.all(np.abs(labels["mean"] - z.mean("sample")) < tolerance)
    assert np.all(np.abs(labels["lower"] - z.quantile(0.05, "sample")) < 2.1 * tolerance)


def test_gold_and_a_group():
    simulation, rng = bw.simulate(120, [2] * 5, random_seed=2), np.random.default_rng(20)
    wide = simulation.panel.to_wide() + rng.normal(0, 1.5, (120, 1))
    wide.iloc[:, :2] += rng.normal(0, 2, (120, 1))
    panel, group = bw.Panel.from_wide(wide, gold=simulation.truth[:40]), list(wide.columns[:2])
    fit = fit_with(panel, expert_groups=[group])
    theirs = textbook_posterior(shared_error.build(panel, bw.Priors(), group))
    # The two anchor z with slightly different weights, so compare what does not depend on that.
    names = ["noise_sd", "group_share", "gold_sd"]
    assert_same_within_monte_carlo_error(fit.idata["posterior"].to_dataset(), theirs, names)


def test_slips():
    wide = bw.simulate(100, [1, 1, 1.2, 1.2, 1.5], random_seed=3).panel.to_wide()
    wide.iloc[[3, 40, 70], 2] += [60, -45, 90]
    panel = bw.Panel.from_wide(wide)
    theirs = textbook_posterior(heavy_tails.build(panel, bw.Priors()))
    ours = fit_with(panel, heavy_tails=True).idata["posterior"].to_dataset()
    assert_same_within_monte_carlo_error(ours, theirs, ["noise_sd", "scale", "item_sd"])


def test_rounding():
    wide = bw.simulate(120, [0.35, 0.4, 0.5, 0.6], item_sd=1, random_seed=4).panel.to_wide()
    panel = bw.Panel.from_wide((wide + 3).round().clip(1, 5))
    theirs = textbook_posterior(coarse.build(panel, bw.Priors()))
    ours = fit_with(panel, rounding=1).idata["posterior"].to_dataset()
    assert_same_within_monte_carlo_error(ours, theirs, ["noise_sd", "scale", "item_sd"])


def test_raykars_model_has_its_likelihood_at_raykars_estimate():
    panel = bw.datasets.experiment(3, 200, random_seed=5).panel
    x, labels = panel.features.to_numpy(), panel.to_wide().to_numpy()
    closed = bw.RaykarRegressor().fit(x, labels)
    units, model = bw.ExpertModel(panel).spec.units, raykar.build(panel, bw.Priors.of("flat"))
    point = {
        "beta": closed.coef_ * x.std(axis=0) / units.unit,
        "mu": (closed.predict(x).mean() - units.centre) / units.unit,
        "sigma_log__": np.log(np.sqrt(closed.variances_) / units.unit),
    }
    assert model.compile_dlogp(mode="FAST_COMPILE")(point) == pytest.approx(0, abs=1e-4)
