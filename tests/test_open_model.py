"""The PyMC model as a user holds it: its edits, other samplers, and terms of the user's own."""

import inspect
import pickle

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import stats

import bayes_wear as bw

PYTHON = {"mode": "FAST_COMPILE"}
QUIET = {"random_seed": 1, "progressbar": False}
SIMULATION = bw.simulate(120, {"ann": 1, "bo": 1.5, "cy": 2, "di": 2}, f=[2], random_seed=1)


@pytest.fixture
def model():
    return bw.ExpertModel(SIMULATION.panel)


@pytest.fixture(scope="module")
def usual():
    return bw.ExpertModel(SIMULATION.panel).fit(**QUIET)


def test_a_potential_moves_the_fit_as_reweighting_would(model, usual):
    with model.pymc:
        pm.Potential("belief", -0.5 * ((model.pymc["noise_sd"][0] - 1.3) / 0.15) ** 2)
    fit = model.fit(**QUIET)
    before = usual.idata["posterior"]["noise_sd"].sel(expert="ann").to_numpy()
    expected = np.average(before, weights=stats.norm.pdf(before, 1.3, 0.15))
    assert expected - before.mean() > 0.7 * before.std()
    assert fit.experts()["noise_sd"]["ann"] == pytest.approx(expected, abs=0.1 * before.std())
    assert "belief ~ Potential" in fit.describe()


def test_a_variable_can_be_fixed(model):
    model.pymc = pm.do(model.pymc, {"bias_deviation": np.zeros(4), "noise_pooling": 1e4})
    fit = model.fit(**QUIET)
    assert np.ptp(fit.experts()["noise_sd"]) < 0.1
    assert (
        len(
            fit.labels(
                bw.Panel.from_wide(
                    pd.DataFrame({"ann": [1], "new": [2], "x1": [0]}), features=["x1"]
                )
            )
        )
        == 1
    )


def test_pymcs_draws_give_the_same_labels(model, usual):
    idata = pm.sample(250, tune=200, chains=2, model=model.pymc, **QUIET)
    theirs, ours = bw.Fit.from_idata(model, idata), usual.labels()
    # The parameters' doubt is a small part of a label's, and only that has Monte Carlo error.
    assert np.abs((theirs.labels()["mean"] - ours["mean"]) / ours["sd"]).max() < 0.09
    # Over runs of n effective draws, the outermost item's sd varies by 0.15/√n. Ours uses 1,000.
    error = 0.15 * np.sqrt(1 / theirs.convergence.table["ess_bulk"].min() + 1 / 1000)
    assert theirs.labels()["sd"].to_numpy() == pytest.approx(ours["sd"], rel=4 * error)
    np.testing.assert_allclose(theirs.idata["posterior"]["bias"], idata["posterior"]["bias"])


def test_draws_without_statistics_are_checked_as_far_as_they_can_be(model, usual):
    fit = bw.Fit.from_idata(model, usual.idata.drop_nodes("sample_stats"))
    assert fit.experts().equals(usual.experts())
    assert "the checks that its output allows" in fit.diagnose().verdict


def test_draws_of_another_model_are_refused(model, usual):
    with pytest.raises(ValueError, match="lacks 'tau'"):
        bw.Fit.from_idata(
            model, usual.idata.map_over_datasets(lambda d: d.drop_vars("tau", errors="ignore"))
        )
    with pytest.raises(ValueError, match="other values of 'expert'"):
        bw.Fit.from_idata(model, usual.idata.isel(expert=[1, 0, 2, 3]))


def test_pymcs_log_likelihood_prior_and_graph_work(model, usual):
    few = usual.idata.isel(draw=slice(5))
    options = {"model": model.pymc, "progressbar": False, "compile_kwargs": PYTHON}
    theirs = pm.compute_log_likelihood(few, extend_inferencedata=False, **options)["label"]
    ours = usual.compute_log_likelihood()["log_likelihood"]["label"].isel(draw=slice(5))
    np.testing.assert_allclose(theirs, ours)
    tau = usual.compute_log_prior()["log_prior"]["tau"]
    np.testing.assert_allclose(tau, stats.halfnorm.logpdf(usual.idata["posterior"]["tau"]))
    assert "ExpertLabels" in pm.model_to_graphviz(model.pymc).source


@pytest.mark.parametrize("rounding", [False, 1])
def test_predictive_draws_have_the_densitys_moments(rounding):
    """Under the density, the mean slope of its logarithm is 0 in every variable."""
    wide = bw.simulate(1500, [1, 1, 1.5], random_seed=2).panel.to_wide().round()
    groups = [] if rounding else [list(wide.columns[:2])]
    keywords = {"heavy_tails": True, "rounding": rounding, "expert_groups": groups}
    model = bw.ExpertModel(bw.Panel.from_wide(wide), **keywords).pymc
    point = model.initial_point() | {"slip_log_odds": np.full(3, -2.5), "hard_log_odds": -1.5}
    point = {value.name: point[value.name] for value in model.value_vars}
    observed, label = model["label"].type(), model["label"]
    drawn, density = model.replace_rvs_by_values(
        [label.owner.clone().outputs[1], pm.logp(label, observed, warn_rvs=False).sum()]
    )
    draw = model.compile_fn(
        drawn, inputs=model.value_vars, random_seed=1, on_unused_input="ignore", **PYTHON
    )
    slopes = pt.concatenate(
        [
            slope.ravel()
            for slope in pt.grad(density, model.value_vars, disconnected_inputs="ignore")
        ]
    )
    slopes = model.compile_fn(
        slopes, inputs=[observed, *model.value_vars], on_unused_input="ignore", **PYTHON
    )
    observed.name = "observed"
    scores = np.array([slopes.f(draw(point), *point.values()) for _ in range(60)])
    scores = scores[:, scores.std(axis=0) > 0]
    assert scores.shape[1] > 12
    t = scores.mean(axis=0) / stats.sem(scores)
    assert np.abs(t).max() < stats.t.isf(0.001 / 2 / len(t), 59)


def test_pymcs_predictive_draws_match_ours(model, usual):
    few = usual.idata.isel(draw=slice(100))
    theirs = pm.sample_posterior_predictive(few, model.pymc, compile_kwargs=PYTHON, **QUIET)
    both = [
        tree["posterior_predictive"]["label"].to_numpy().reshape(-1, 4)
        for tree in (theirs, usual.sample_posterior_predictive(1))
    ]
    np.testing.assert_allclose(np.cov(both[0].T), np.cov(both[1].T), rtol=0.04)
    prior = pm.sample_prior_predictive(3, model.pymc, random_seed=1, compile_kwargs=PYTHON)
    assert prior["prior_predictive"]["label"].shape == (1, 3, 480)


HOUR = np.arange(480) // 4 % 8
SHIFT = np.arange(120) % 3


def own_term(parts):
    drift = pm.Normal("drift", 0, 1, dims="expert")
    parts.add_to_bias(drift[parts.expert] * HOUR)
    parts.add_to_log_noise(pm.Normal("tiring", 0, 0.2) * np.arange(8), by=HOUR)
    parts.add_to_truth(pm.ZeroSumNormal("shift", 5, shape=3), by=SHIFT)


@pytest.fixture(scope="module")
def tired():
    wide = SIMULATION.panel.to_wide() + 4.0 * (SHIFT[:, None] - 1)
    wide["ann"] += 0.8 * (HOUR[::4] - 3.5)
    panel = bw.Panel.from_wide(wide, features=SIMULATION.panel.features)
    return bw.ExpertModel(panel, terms=[own_term]), SIMULATION.truth + 4.0 * (SHIFT - 1)


@pytest.fixture(scope="module")
def tired_fit(tired):
    return tired[0].fit(**QUIET)


def test_a_term_recovers_its_effect_and_improves_the_labels(tired, tired_fit):
    model, truth = tired
    draws = tired_fit.idata["posterior"]
    gap = draws["drift"].sel(expert="ann") - draws["drift"].sel(expert="bo")
    assert abs(gap.mean() - 0.8) < 3 * gap.std() < 0.3
    assert tired_fit.diagnose().ok
    assert "drift['ann']" in tired_fit.diagnose().parameters.index
    without = bw.ExpertModel(model.spec.panel).fit(**QUIET)
    errors = [(fit.labels()["mean"] - truth).std() for fit in (tired_fit, without)]
    assert errors[0] < 0.95 * errors[1]
    # A new item's hour and shift are unknown, so both fits expect the same of it.
    for answer in (
        lambda fit: fit.agreement("ann", "bo")["mean"]["sd"],
        lambda fit: fit.predict([[0]])["sd"][0],
    ):
        assert answer(tired_fit) == pytest.approx(answer(without), rel=0.1)


def test_a_fit_with_a_term_answers_every_question_also_once_saved(tired, tired_fit, tmp_path):
    tired_fit.save(tmp_path / "fit.nc")
    loaded = bw.load(tmp_path / "fit.nc")
    arguments = {
        "first": "ann",
        "second": "bo",
        "k": 2,
        "by": dict(enumerate(SHIFT)),
        "threshold": 0,
        "simulation": SIMULATION,
        "new_features": SIMULATION.panel.features,
        "new_panel": SIMULATION.panel,
        "random_seed": 1,
        "path": tmp_path / "out",
    }
    for name, method in inspect.getmembers(tired_fit, inspect.ismethod):
        if name.startswith("_") or name == "from_idata":
            continue
        given = {
            key: arguments[key] for key in inspect.signature(method).parameters if key in arguments
        }
        answer = method(**given)
        if "prior" in name:
            with pytest.raises(ValueError, match="from_idata"):
                getattr(loaded, name)(**given)
        elif isinstance(answer, pd.DataFrame):
            assert len(answer) or name in ("slips", "suggest")
            assert answer.equals(getattr(loaded, name)(**given))
        plt.close("all")
    assert loaded.labels().equals(tired_fit.labels())
    assert az.loo(loaded.compute_log_likelihood()).elpd == az.loo(tired_fit.idata).elpd
    again = bw.Fit.from_idata(tired[0], loaded.idata)
    assert "drift" in again.compute_log_prior()["log_prior"]


def test_a_term_that_needs_pytensors_compiler_is_sampled_by_pymc():
    def robust(parts):
        freedom = pm.Gamma("freedom", 20, 2)
        parts.add_to_bias(pm.StudentT("by_day", freedom, sigma=0.3, shape=2), by=parts.item % 2)

    panel = SIMULATION.panel.subset(range(30))
    fit = bw.ExpertModel(panel, terms=[robust]).fit(draws=150, tune=150, chains=2, **QUIET)
    assert float(fit.idata["posterior"]["freedom"].mean()) == pytest.approx(10, abs=1)


@pytest.mark.parametrize(
    ("term", "message"),
    [
        (lambda parts: parts.add_to_bias(pm.Normal("a", shape=7)), "each of the 480 labels"),
        (lambda parts: parts.add_to_bias(pm.Normal("a", dims="expert")), "each of the 480 labels"),
        (lambda parts: parts.add_to_bias(pm.Normal("a", shape=7), by=HOUR), "only 7 values"),
        (lambda parts: parts.add_to_truth(pm.Normal("a", shape=8), by=HOUR), "120 items"),
        (lambda parts: parts.add_to_bias(pm.Normal("weight") * HOUR), "may not be called 'weight'"),
        (lambda parts: parts.add_to_bias(pm.Normal("a") * np.r_[np.nan, HOUR[1:]]), "NaN"),
    ],
)
def test_a_mistake_in_a_term_is_named(term, message):
    with pytest.raises(ValueError, match=message):
        bw.ExpertModel(SIMULATION.panel, terms=[term])


def test_a_term_that_returns_its_effect_is_refused():
    with pytest.raises(TypeError, match="returns nothing"):
        bw.ExpertModel(SIMULATION.panel, terms=[lambda parts: pm.Normal("a") * HOUR])


def test_edits_that_the_answers_could_not_follow_are_refused(model, usual):
    original = model.pymc
    for edited, message in (
        (pm.do(original, {"noise_sd": np.full(4, 2.0)}), "noise_sd is computed"),
        (pm.observe(original, {"label": SIMULATION.panel.values[::-1]}), "no longer holds"),
    ):
        model.pymc = edited
        with pytest.raises(ValueError, match=message):
            model.fit(**QUIET)
        with pytest.raises(ValueError, match=message):
            bw.Fit.from_idata(model, usual.idata)


def test_draws_with_a_forgotten_term_or_of_another_panel_are_refused(tired_fit, usual):
    with pytest.raises(ValueError, match="which the model lacks"):
        bw.Fit.from_idata(bw.ExpertModel(tired_fit.panel), tired_fit.idata)
    with pytest.raises(ValueError, match="another panel"):
        bw.Fit.from_idata(bw.ExpertModel(SIMULATION.panel.subset(range(100))), usual.idata)


def four_experts(rng, n_items=300):
    truth = rng.normal(10, 2, n_items)
    return truth, pd.DataFrame(rng.normal(truth[:, None], [0.5, 0.7, 1, 1]), columns=[*"abcd"])


def test_rounding_is_resolved_when_a_term_explains_most_of_the_scatter():
    rng = np.random.default_rng(3)
    (_, wide), batch = four_experts(rng, 150), rng.integers(4, size=600)
    panel = bw.Panel.from_wide((wide + np.linspace(-9, 9, 4)[batch].reshape(-1, 4)).round())

    def term(parts):
        parts.add_to_bias(pm.Normal("beta", 0, 9, shape=4), by=batch)

    rounded, exact = (
        bw.ExpertModel(panel, terms=[term], rounding=step, heavy_tails=False)
        .fit(draws=200, chains=2, **QUIET)
        .labels()
        for step in (1, False)
    )
    # With this much noise, rounding is as good as more noise.
    assert np.median(np.abs(rounded["mean"] - exact["mean"]) / exact["sd"]) < 0.15
    assert rounded["sd"].median() == pytest.approx(exact["sd"].median(), rel=0.05)


def test_a_term_on_the_scale_keeps_the_anchor_and_counts_in_agreement():
    (truth, wide), late = four_experts(np.random.default_rng(4)), np.arange(300) >= 150
    wide[[*"abc"]] += ((truth - 10) * late)[:, None]

    def term(parts):
        parts.add_to_scale(pm.Normal("k", dims="expert")[parts.expert] * late[parts.item])

    fit = bw.ExpertModel(bw.Panel.from_wide(wide), terms=[term]).fit(**QUIET)
    assert fit.experts()["scale"].mean() == pytest.approx(1, abs=0.05)
    _, lower, upper = fit.agreement("a", "d", ci_prob=0.99).loc["sd"]
    assert lower < (wide["a"] - wide["d"]).std() < upper


def test_an_effect_on_a_whole_item_is_no_disagreement_but_widens_new_labels():
    rng, batch = np.random.default_rng(5), np.arange(300) % 6
    effect = np.linspace(-2, 2, 6)[batch, None]

    def term(parts):
        parts.add_to_bias(pm.ZeroSumNormal("batch", 2, shape=6), by=batch[parts.item])

    wide = four_experts(rng)[1] + effect
    fit = bw.ExpertModel(bw.Panel.from_wide(wide), terms=[term]).fit(**QUIET)
    _, lower, upper = fit.agreement("a", "b", ci_prob=0.99).loc["sd"]
    assert lower < (wide["a"] - wide["b"]).std() < upper
    truth, wide = four_experts(rng)
    new = fit.labels(bw.Panel.from_wide(wide + effect))
    assert new["sd"].mean() == pytest.approx((new["mean"] - truth).std(), rel=0.2)


def test_models_and_fits_can_be_pickled(model, usual):
    assert pickle.loads(pickle.dumps(usual)).experts().equals(usual.experts())
    assert pickle.loads(pickle.dumps(model)).fit(**QUIET).experts().equals(usual.experts())
