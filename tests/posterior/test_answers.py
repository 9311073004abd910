"""The questions that a fit answers, each against a slow and simple computation."""

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy import stats

import bayes_wear as bw
from bayes_wear.posterior.convergence import r_hat_and_ess
from bayes_wear.posterior.mixture import Mixture

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
NOISE = {"ann": 1.0, "bo": 1.5, "cy": 2.0, "di": 3.0}


def fitted(labels, **terms):
    panel = labels if isinstance(labels, bw.Panel) else bw.Panel.from_wide(labels)
    return bw.ExpertModel(panel, **terms).fit(random_seed=1, progressbar=False)


@pytest.fixture(scope="module")
def simulation():
    return bw.simulate(2000, NOISE, bias=[1, 0, -1, 0], random_seed=1)


@pytest.fixture(scope="module")
def fit(simulation):
    return fitted(simulation.panel)


@pytest.fixture(scope="module")
def small():
    simulation = bw.simulate(100, NOISE, bias=[2, 0, -2, 0], f=[2], missing=0.1, random_seed=2)
    model = bw.ExpertModel(simulation.panel)
    return model, model.fit(draws=500, random_seed=1, progressbar=False)


def test_r_hat_and_ess_are_arvizs():
    series = np.random.default_rng(0).normal(size=(5, 4, 301)).cumsum(axis=2) % 7
    expected = [[az.rhat(one), az.ess(one)] for one in series]
    assert r_hat_and_ess(series) == pytest.approx(np.array(expected, float), rel=1e-4)


@pytest.mark.parametrize("clip", [(-np.inf, np.inf), (-1.0, 6.0)])
def test_a_mixtures_summaries_match_its_draws(clip):
    rng, n = np.random.default_rng(0), 100_000
    share = np.array([[0.3], [0.7], [1.0]]).repeat(n, axis=1)
    mean = np.array([[-5], [8], [2]]) + rng.normal(size=(3, n))
    mixture = Mixture(np.array([0, 2, 3]), share, mean, rng.uniform(0.1, 2, (3, n)), np.array(clip))
    draws, error = mixture.draw(rng), 4 / np.sqrt(n)
    assert np.all(np.abs(mixture.moments()[0] - draws.mean(axis=0)) < error * draws.std(axis=0))
    assert mixture.moments()[1] == pytest.approx(draws.std(axis=0), rel=error)
    assert mixture.chance_above(1.5) == pytest.approx(np.mean(draws > 1.5, axis=0), abs=error / 2)
    for probability in (0.05, 0.29, 0.95):
        quantile = mixture.quantile(probability)
        assert np.all(np.mean(draws < quantile, axis=0) < probability + error / 2)
        assert np.all(np.mean(draws <= quantile, axis=0) > probability - error / 2)


def test_weights_and_training_labels_follow_their_formulas(fit):
    experts, wide = fit.experts(), fit.panel.to_wide()
    precision = (experts["scale"] / experts["noise_sd"]) ** 2
    assert experts["weight"].to_numpy() == pytest.approx(precision / precision.sum(), abs=0.003)
    centre = wide.to_numpy().mean()
    corrected = centre + (wide - experts["bias"] - centre) / experts["scale"]
    expected = corrected @ experts["weight"]
    assert fit.labels()["training_label"].to_numpy() == pytest.approx(expected, abs=0.03)
    assert experts["bias"].mean() == pytest.approx(0, abs=1e-9)


def test_the_chance_of_being_better_agrees_with_the_ranks(fit):
    chance = fit.chance_better()
    assert chance.loc["ann", "di"] == 1
    assert (chance + chance.T).stack().dropna().to_numpy() == pytest.approx(1, abs=1e-3)
    assert fit.experts()["rank"].tolist() == [1, 2, 3, 4]


def test_new_items_are_labelled_as_the_old_were(fit):
    again = bw.Panel.from_wide(fit.panel.to_wide().iloc[:50, ::-1])
    pd.testing.assert_frame_equal(fit.labels(again), fit.labels().iloc[:50], atol=1e-3)


def test_an_unseen_expert_counts_for_less_than_a_known_good_one(fit):
    known, unseen = (
        fit.labels(bw.Panel.from_wide(pd.DataFrame({name: [5.0]}))) for name in ("ann", "new")
    )
    assert known["sd"][0] < unseen["sd"][0] < fit.predict(pd.DataFrame(index=[0]))["sd"][0]


def test_agreement_holds_its_share_of_new_differences(fit):
    table = fit.agreement("ann", "cy", tolerance=3, ci_prob=0.9999)
    difference = stats.norm(2, np.hypot(1, 2))
    truth = [
        2,
        difference.std(),
        *difference.interval(0.95),
        difference.cdf(3) - difference.cdf(-3),
    ]
    assert np.all((table["lower"] < truth) & (truth < table["upper"]))


def test_dropping_and_selecting_experts_follow_the_precisions(fit):
    precision = 1 / pd.Series(NOISE) ** 2
    table, truth = fit.drop_one(ci_prob=0.99), (1 / 9 + precision.sum() - precision) ** -0.5
    assert truth.between(table["rmse_lower"], table["rmse_upper"]).all()
    best = fit.select_experts(2, ci_prob=0.99).iloc[0]
    assert best["experts"] == ("ann", "bo")
    assert best["rmse_lower"] < (1 / 9 + precision[:2].sum()) ** -0.5 < best["rmse_upper"]


def test_select_experts_passes_over_a_copy(simulation):
    wide = simulation.panel.to_wide()
    best = fitted(wide.assign(twin=wide["ann"])).select_experts(2)["experts"][0]
    assert "bo" in best


def test_review_puts_a_disputed_and_a_barely_labelled_item_first(simulation):
    wide = simulation.panel.to_wide()[:200].copy()
    wide.iloc[7] += [5, -5, 5, -5]
    wide.iloc[9, :3] = np.nan
    assert set(fitted(wide, heavy_tails=False).review(2).index) == {7, 9}


def test_group_means_are_not_shrunk_towards_each_other():
    simulation = bw.simulate(1200, [4, 4, 4], item_sd=1, random_seed=3)
    system = pd.Series(np.resize(["a", "b", "c"], 1200), name="system")
    lift = system.map({"a": 0, "b": 1, "c": 3})
    table = fitted(simulation.panel.to_wide().add(lift, axis=0)).group_means(system, ci_prob=0.999)
    assert pd.Series({"c": 3, "b": 1, "a": 0}).between(table["lower"], table["upper"]).all()
    assert table["p_highest"]["c"] == 1


def test_noise_that_grows_with_the_level_is_named():
    rng = np.random.default_rng(4)
    labels = np.exp(rng.normal(3, 0.6, (400, 1)) + rng.normal(0, 0.15, (400, 4)))
    wide = pd.DataFrame(labels, columns=list(NOISE))
    message = fitted(wide, heavy_tails=False).diagnose().table["message"]["noise_by_level"]
    assert "'ann'" in message
    assert "log" in message
    assert not fitted(np.log(wide)).diagnose().alarms


def test_shared_error_that_is_not_modelled_is_named():
    wide = bw.simulate(500, [2] * 8, random_seed=5).panel.to_wide()
    wide.iloc[:, :2] += np.random.default_rng(50).normal(0, 2, (500, 1))
    diagnosis = fitted(wide, expert_groups=[]).diagnose()
    assert "'expert_1' and 'expert_2'" in diagnosis.table["message"]["residual_correlation"]


def test_names_stay_text_in_a_notebook(simulation):
    wide = simulation.panel.to_wide()[:50].assign(**{"<script>": 1.0})
    model = bw.ExpertModel(bw.Panel.from_wide(wide))
    for shown in (model, model.fit(random_seed=1, progressbar=False)):
        assert "<script>" not in shown._repr_html_()
        assert "&lt;script&gt;" in shown._repr_html_()


def test_the_log_likelihood_is_the_density_of_an_items_labels_in_their_own_units(small):
    _, fit = small
    found = fit.compute_log_likelihood()["log_likelihood"]["label"][0, 0]
    draw, panel = fit.idata["posterior"].to_dataset().isel(chain=0, draw=0), fit.panel
    bias, scale, noise = (draw[name].to_numpy() for name in ("bias", "scale", "noise_sd"))
    units, x = fit.spec.units, panel.features["x1"]
    # The true labels' mean is where the average label is unbiased.
    offset = (
        draw["bias_deviation"]
        - draw["bias_deviation"]
        @ pd.Series(fit.spec.start.anchor, panel.experts.rename("expert")).to_xarray()
    )
    mean_labels = units.centre + units.unit * (offset.to_numpy() + scale * draw["mu"].item())
    assert np.ptp(mean_labels - bias) == pytest.approx(0, abs=1e-9)
    for item, labels in panel.to_wide()[:5].iterrows():
        seen = labels.notna().to_numpy()
        mean = mean_labels + scale * draw["coef"].item() * (x[item] - x.mean())
        covariance = np.diag(noise**2) + draw["item_sd"].item() ** 2 * np.outer(scale, scale)
        normal = stats.multivariate_normal(mean[seen], covariance[np.ix_(seen, seen)])
        assert found.sel(item=item) == pytest.approx(normal.logpdf(labels[seen]))


def test_the_log_prior_is_pymcs(small):
    model, fit = small
    ours = fit.compute_log_prior()["log_prior"]
    few = fit.idata.isel(draw=slice(3))
    theirs = pm.stats.compute_log_prior(
        few,
        model=model.pymc,
        extend_inferencedata=False,
        progressbar=False,
        compile_kwargs={"mode": "FAST_COMPILE"},
    )
    for name in theirs:
        assert ours[name][:, :3].to_numpy() == pytest.approx(theirs[name].to_numpy())


def test_loo_prefers_the_true_model(small):
    _, biased = small
    fits = {"with bias": biased, "without": fitted(biased.panel, bias=False)}
    table = az.compare({name: fit.compute_log_likelihood() for name, fit in fits.items()})
    assert table.index[0] == "with bias"
    assert abs(table["elpd_diff"]["without"]) > 3 * table["dse"]["without"]
    assert az.loo(biased.idata).p == pytest.approx(14, abs=5)


def test_predictive_draws_have_the_labels_moments_and_arviz_can_use_them(small):
    _, fit = small
    fit.sample_prior_predictive(random_seed=1)
    idata = fit.sample_posterior_predictive(random_seed=1)
    for statistic in (np.mean, np.std):
        replicated = statistic(idata["posterior_predictive"]["label"].to_numpy(), axis=2)
        assert 0.2 < np.mean(replicated < statistic(fit.panel.values)) < 0.8
    for group in ("prior_predictive", "posterior_predictive"):
        assert az.plot_ppc_dist(idata, group=group, num_samples=5).viz["figure"].item().axes
    plt.close("all")
    fit.compute_log_likelihood()
    sensitivity = az.psense_summary(fit.compute_log_prior(), var_names=["item_sd"])
    assert sensitivity["prior"].iloc[0] < sensitivity["likelihood"].iloc[0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.experts(ci_prob=90), "between 0 and 1"),
        (lambda fit: fit.labels(0.9), "write ci_prob="),
        (lambda fit: fit.agreement("ann", "zed"), "'zed', who is not an expert"),
        (lambda fit: fit.agreement("ann", "ann"), "two different"),
        (lambda fit: fit.select_experts(9), "from 1 to 4"),
        (lambda fit: fit.group_means({0: "a"}), "no group for the items 1, 2"),
        (lambda fit: fit.recovery(bw.simulate(5)), "does not have the experts"),
    ],
)
def test_bad_questions_are_named(fit, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(fit)


def test_a_slip_among_new_labels_is_set_aside_although_the_fit_saw_none(fit):
    new = bw.Panel.from_wide(pd.DataFrame([[2000, 2, 1, 2]], columns=list(NOISE)))
    assert not fit.spec.slips.possible
    assert fit.labels(new)["mean"][0] == pytest.approx(2, abs=1)


def test_agreement_of_rounded_labels_counts_exact_ties():
    wide = (bw.simulate(400, [0.15] * 4, item_sd=1, random_seed=6).panel.to_wide() + 3).round()
    seen = (wide["expert_1"] == wide["expert_2"]).mean()
    table = fitted(wide).agreement("expert_1", "expert_2", tolerance=0)
    assert table["mean"]["p_within"] == pytest.approx(
        seen, abs=3 * np.sqrt(seen * (1 - seen) / 400)
    )


@pytest.mark.parametrize("hidden", ["shared error", "unseen truth"])
def test_group_means_with_gold_allow_for_either_reading_of_its_line(hidden):
    rng, group = np.random.default_rng(7), pd.Series(np.arange(600) % 3)
    visible, extra = group + rng.normal(size=600), rng.normal(0, 1.5, 600)
    consensus, truth = (visible + extra, visible)[:: 1 if hidden == "shared error" else -1]
    wide = pd.DataFrame({name: consensus + rng.normal(size=600) for name in NOISE})
    table = fitted(bw.Panel.from_wide(wide, gold=truth[:30])).group_means(group, ci_prob=0.99)
    assert table.index.to_series().between(table["lower"], table["upper"]).all()
