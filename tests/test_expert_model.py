"""The main job, from a table to a posterior."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import bayes_wear as bw
from bayes_wear.inference import native

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def fit(labels, seed=1, **terms):
    panel = labels if isinstance(labels, bw.Panel) else bw.Panel.from_wide(labels)
    return bw.ExpertModel(panel, **terms).fit(random_seed=seed, progressbar=False)


def posterior_sd(result, name):
    return result.idata["posterior"][name].std(["chain", "draw"]).to_numpy()


@pytest.fixture(scope="module")
def simulation():
    return bw.simulate(
        200, {"ann": 1, "bo": 1.5, "cy": 2, "di": 3}, bias=[1, 0, -1, 0], scale=[1, 1.2, 0.8, 1],
        missing=0.1, random_seed=1,
    )  # fmt: skip


@pytest.fixture
def wide(simulation):
    return simulation.panel.to_wide()


def test_the_mode_of_the_simplest_model_is_raykars_estimate():
    panel = bw.simulate(300, [1, 2, 4], f=[2, -1], missing=0.2, random_seed=2).panel
    model = bw.ExpertModel(panel, item_sd=0, bias=False, scale=False, priors="flat")
    options = {"ftol": 1e-15, "gtol": 1e-9}
    mode = pm.find_MAP(model=model.pymc, progressbar=False, options=options)
    raykar = bw.RaykarRegressor().fit(panel.features, panel.to_wide())
    assert mode["noise_sd"] == pytest.approx(np.sqrt(raykar.variances_), abs=1e-5)
    assert mode["coef"] == pytest.approx(raykar.coef_, abs=1e-5)


@pytest.mark.parametrize("number", [3, 4])
def test_noise_plus_item_variance_is_what_wear_estimates(number):
    simulation = bw.datasets.experiment(number, random_seed=3)
    panel, result = simulation.panel, fit(simulation.panel)
    wear = bw.WEARRegressor(LinearRegression(), random_state=0).fit(panel.features, panel.to_wide())
    draws = result.idata["posterior"]
    total = (draws["noise_sd"] ** 2 + draws["item_sd"] ** 2).mean(["chain", "draw"])
    standard_error = wear.variances_ * np.sqrt(2 / (panel.n_items / 3))
    assert np.all(np.abs(total - wear.variances_) < 3 * standard_error)
    assert result.diagnose().ok
    miss = result.experts()["noise_sd"] - simulation.experts["noise_sd"]
    assert np.all(np.abs(miss) < 4 * posterior_sd(result, "noise_sd"))


def test_units_and_order_change_only_the_monte_carlo_error(wide):
    first = fit(wide)
    second = fit(wide.sample(frac=1, random_state=0).iloc[:, ::-1] * 1000 + 1e9, seed=2)
    # Both fits' means err by sd/√ESS, and four of those is beyond chance.
    allowed = 4 * np.sqrt(2 / min(f.convergence.table["ess_bulk"].min() for f in (first, second)))
    for name, factor in (("noise_sd", 1000), ("bias", 1000), ("scale", 1), ("weight", 1)):
        gap = second.experts().loc[wide.columns, name] / factor - first.experts()[name]
        assert np.all(np.abs(gap) < allowed * posterior_sd(first, name))
    labels = first.labels()
    gap = (second.labels()["mean"][wide.index] - 1e9) / 1000 - labels["mean"]
    assert np.all(np.abs(gap) < allowed * labels["sd"])


def test_a_fit_of_any_other_shape_compiles_nothing(wide, monkeypatch):
    fit(wide)
    monkeypatch.setattr(native, "_c_function", None)
    other = bw.simulate(30, [1] * 7, f=[1, 2], random_seed=0)
    assert len(fit(other.panel.with_gold(other.truth[:5]), heavy_tails=True).experts()) == 7


def test_a_real_difference_between_unconnected_sets_of_experts_stays_in_the_labels(wide):
    apart = pd.concat([wide.add_suffix("_1"), wide.add_suffix("_2") + 10], ignore_index=True)
    result = fit(apart)
    halves = result.labels()["mean"].to_numpy().reshape(2, -1).mean(axis=1)
    assert np.diff(halves) == pytest.approx(10, abs=0.1)
    assert "2 sets of experts share no item" in result.diagnose().table["message"]["disconnected"]


def with_features(wide, **columns):
    return bw.Panel.from_wide(wide, features=pd.DataFrame(columns, wide.index))


NOISE = np.random.default_rng(0).normal(size=(300, 200))
AWKWARD = {
    "two_experts": lambda wide: wide.iloc[:, :2],
    "few_labels": lambda wide: wide.assign(once=wide["bo"].dropna().iloc[:1] + 1, never=np.nan),
    "other_units": lambda wide: wide.assign(lazy=3.0),
    "unlabelled_items": lambda wide: wide.reindex(range(201)),
    "collinear_features": lambda wide: with_features(wide, a=NOISE[0], b=2 * NOISE[0] + 1),
    "constant_features": lambda wide: with_features(wide, a=NOISE[0], b=0.1),
    "many_features": lambda wide: with_features(
        wide[:20], **{f"x{k}": NOISE[k, :20] for k in range(30)}
    ),
    "expert_groups": lambda wide: wide.iloc[:, :2].assign(twin=wide["ann"]),
}


@pytest.mark.parametrize("check", AWKWARD)
def test_awkward_panels_fit_and_say_what_cannot_be_known(wide, check):
    result = fit(AWKWARD[check](wide))
    assert check in result.diagnose().table.index
    assert result.diagnose().ok
    assert np.isfinite(result.labels()[["mean", "sd", "lower", "upper"]].to_numpy()).all()
    assert np.isfinite(result.experts().to_numpy()).all()


def test_a_nearly_constant_expert_ranks_last(wide):
    experts = fit(wide.assign(lazy=0.5 + 0.01 * NOISE[0])).experts()
    assert experts.loc["lazy", "noise_sd"] < 0.02
    assert experts.loc["lazy", "rank_lower"] == 5
    assert experts.loc["lazy", "p_uninformative"] > 0.5


def test_a_reference_expert_has_no_bias_and_a_scale_of_one(wide):
    experts = fit(wide + 50, reference="bo").experts(ci_prob=0.999)
    assert experts.loc["bo", ["bias", "scale"]].tolist() == pytest.approx([0, 1], abs=1e-9)
    assert experts.loc["cy", "scale_lower"] < 0.8 / 1.2 < experts.loc["cy", "scale_upper"]


@pytest.mark.parametrize(
    "convert", [lambda z: z, lambda z: 1000 - 20 * z], ids=["same", "other units"]
)
def test_gold_makes_intervals_cover_despite_shared_error(convert):
    simulation, rng = bw.simulate(1000, [1, 1, 1.5, 2], random_seed=4), np.random.default_rng(40)
    wide, truth = (
        simulation.panel.to_wide() + rng.normal(2, 1.5, (1000, 1)),
        convert(simulation.truth),
    )

    def coverage(result):
        labels = result.labels(ci_prob=0.9)[100:]
        return truth[100:].between(labels["lower"], labels["upper"]).mean()

    with_gold = fit(bw.Panel.from_wide(wide, gold=truth[:100]))
    # 100 gold items fix the error's sd to 7%, which moves coverage by 0.025.
    assert coverage(with_gold) == pytest.approx(0.9, abs=0.08)
    assert coverage(fit(wide)) < 0.5
    assert with_gold.labels()["mean"][:100].tolist() == truth[:100].tolist()
    assert (with_gold.target, fit(wide).target) == ("true label", "consensus")


def test_replicates_are_not_independent_labels():
    rng = np.random.default_rng(5)
    lasting = bw.simulate(300, {"a": 2, "b": 2, "c": 2}, random_seed=rng).panel.to_long()
    frame = pd.concat([lasting] * 3).sample(frac=0.9, random_state=0)
    frame["label"] += rng.normal(size=len(frame)) * frame["expert"].map({"a": 0.5, "b": 1, "c": 2})
    result = fit(bw.Panel.from_long(frame))
    experts, names = result.experts(ci_prob=0.9999).sort_index(), ("repeatability_sd", "noise_sd")
    for name, truth in zip(names, ([0.5, 1, 2], np.hypot(2, [0.5, 1, 2])), strict=True):
        assert np.all((experts[f"{name}_lower"] < truth) & (truth < experts[f"{name}_upper"]))


def test_censoring_is_found_and_recovers_the_noise():
    simulation = bw.simulate(600, [1, 1, 1.5, 2], random_seed=6)
    wide = simulation.panel.to_wide().clip(lower=0)
    result = fit(wide)
    assert "pile up at 0" in result.diagnose().table["message"]["bounds"]
    miss = result.experts()["noise_sd"] - simulation.experts["noise_sd"]
    assert np.all(np.abs(miss) < 4 * posterior_sd(result, "noise_sd"))
    assert result.labels()["lower"].min() == 0
    assert not fit(wide, bounds=False).diagnose().table["passed"]["piles"]


def test_a_very_noisy_experts_chance_error_does_not_shift_the_labels():
    simulation = bw.datasets.experiment(4, random_seed=1)
    errors = simulation.panel.to_wide().sub(simulation.truth, axis=0)
    # Give the noisy experts a mean error of two standard errors, and the others none.
    wide = simulation.panel.to_wide() - errors.mean() + np.array([0, 0, 1, 2])
    labels = fit(bw.Panel.from_wide(wide, features=simulation.panel.features)).labels()
    assert abs((labels["mean"] - simulation.truth).mean()) < 0.1


def test_with_real_biases_even_a_noisy_expert_counts_in_the_anchor():
    simulation = bw.simulate(500, [1, 1, 1.5, 6], bias=[2, 0, -1, 3], random_seed=1)
    assert fit(simulation.panel).experts()["bias"].mean() == pytest.approx(0, abs=1e-9)


def test_a_linear_learner_predicts_as_the_linear_model_does_with_uneven_experts():
    for seed in range(3):
        panel = bw.datasets.experiment(4, 3000, random_seed=seed).panel
        own, learned = (
            fit(panel, learner=learner).predict(panel.features)["mean"]
            for learner in (None, LinearRegression())
        )
        # Each slope has a standard error near 1%, and the two share most of it.
        assert np.polyfit(own, learned, 1)[0] == pytest.approx(1, abs=0.02)


def test_a_learner_that_memorises_its_labels_leaks_nothing():
    panel = bw.datasets.experiment(3, 2000, random_seed=7).panel
    noise = pd.DataFrame(np.random.default_rng(70).normal(size=(2000, 6)))
    without = fit(panel.to_wide())
    leaky = fit(bw.Panel.from_wide(panel.to_wide(), features=noise), learner=KNeighborsRegressor(1))
    for name in ("noise_sd", "item_sd"):
        moved = (leaky.idata["posterior"][name] - without.idata["posterior"][name]).mean(
            ["chain", "draw"]
        )
        assert np.all(np.abs(moved) < posterior_sd(without, name))


@pytest.mark.parametrize(
    "learner",
    [
        None,
        Ridge(),
        make_pipeline(
            make_column_transformer((OneHotEncoder(), ["site"]), remainder="passthrough"), Ridge()
        ),
    ],
    ids=["linear", "estimator", "pipeline"],
)
def test_predictions_cover_new_items_with_categorical_features(learner):
    simulation = bw.simulate(3000, [1, 1, 2], bias=[-2, -2, 4], f=[3], item_sd=1, random_seed=8)
    features = simulation.panel.features.assign(site=np.resize(["north", "south"], 3000))
    lift = 4 * (features["site"] == "south")
    wide, truth = simulation.panel.to_wide().add(lift, axis=0), simulation.truth + lift
    result = fit(bw.Panel.from_wide(wide[:1000], features=features[:1000]), learner=learner)
    predicted = result.predict(features[1000:], ci_prob=0.9)
    # 2,000 new items err by 0.007, and item_sd from 1,000 by as much again as 0.012.
    assert truth[1000:].between(predicted["lower"], predicted["upper"]).mean() == pytest.approx(
        0.9, abs=0.05
    )


def test_a_fit_keeps_every_variable_of_the_pymc_model(simulation):
    model = bw.ExpertModel(simulation.panel, priors={"scale_spread": 0.3})
    assert isinstance(model.pymc, pm.Model)
    assert "scale_pooling ~ Gamma(alpha=1.5, beta=0.135)" in repr(model)
    ours = model.fit(draws=10, random_seed=1, progressbar=False)
    assert {variable.name for variable in model.pymc.free_RVs} <= set(ours.idata["posterior"])


def test_a_short_run_fails_its_checks_and_says_what_to_do(simulation):
    result = bw.ExpertModel(simulation.panel).fit(
        draws=30, tune=20, random_seed=1, progressbar=False
    )
    assert not result.diagnose().ok
    assert "more draws" in result.diagnose().verdict
    assert result.idata["posterior"].sizes["draw"] == 30


def test_a_default_run_that_fails_goes_on_for_longer(simulation, monkeypatch):
    monkeypatch.setattr("bayes_wear.posterior.convergence.LEAST_ESS", 20_000)
    assert fit(simulation.panel).idata["posterior"].sizes["draw"] == 4000


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"reference": "zed"}, "'zed', who is not an expert.*'ann', 'bo', 'cy', 'di'"),
        ({"expert_groups": [["ann", "bo"], ["bo", "cy"]]}, "lists 'bo' twice"),
        ({"expert_groups": ["ann", "bo"]}, "list of lists"),
        ({"expert_groups": [["ann"]]}, "two experts or more"),
        ({"priors": {"nois": 1}}, "no prior 'nois'.*noise_median"),
        ({"priors": {"coef": -1}}, "coef must be a positive number"),
        ({"bounds": (0, 5)}, "Expert '.*' gave item .* outside the bounds 0 to 5"),
        ({"rounding": True}, "no grid"),
        ({"heavy_tails": "yes"}, "heavy_tails must be 'auto', True or False"),
        ({"item_sd": -1}, "item_sd must be"),
        ({"learner": Ridge()}, "needs features"),
        ({"learner": LogisticRegression()}, "is a classifier"),
    ],
)
def test_bad_keywords_are_named(simulation, terms, message):
    with pytest.raises((ValueError, TypeError), match=message):
        bw.ExpertModel(simulation.panel, **terms)


def test_panels_that_cannot_be_modelled_are_refused(wide):
    with pytest.raises(ValueError, match="two experts or more; got them from 'ann'"):
        bw.ExpertModel(bw.Panel.from_wide(wide[["ann"]]))
    with pytest.raises(ValueError, match="Every label is 2"):
        bw.ExpertModel(bw.Panel.from_wide(0 * wide + 2))
    with pytest.raises(TypeError, match="takes a Panel"):
        bw.ExpertModel(wide)


def test_the_panels_bounds_do_not_bind_a_reference_in_other_units():
    simulation = bw.simulate(200, [0.6] * 4 + [0.4], item_sd=1.2, random_seed=9)
    wide = simulation.panel.to_wide() + 4
    wide = wide.clip(upper=5).assign(expert_5=20 * wide["expert_5"])
    result = fit(wide, reference="expert_5")
    assert "bounds" in result.diagnose().table.index
    assert np.std(result.labels()["mean"] - 20 * simulation.truth) < 20 * 0.4


def test_exact_gold_with_bounds_samples_cleanly():
    simulation = bw.simulate(200, [0.6, 0.6, 0.8, 1, 1], item_sd=2, random_seed=10)
    wide, truth = simulation.panel.to_wide().clip(upper=2), simulation.truth.clip(upper=2)
    result = fit(bw.Panel.from_wide(wide, gold=truth[:30]))
    assert result.diagnose().ok
    assert result.idata["sample_stats"]["n_steps"].mean() < 31
    labels = result.labels(ci_prob=0.9)[30:]
    assert truth[30:].between(labels["lower"], labels["upper"]).mean() > 0.9 - 3 * 0.023


def test_a_code_for_missing_is_a_slip_not_a_bound():
    simulation = bw.simulate(200, [3, 4, 4, 5, 6], item_sd=10, random_seed=11)
    coded = np.random.default_rng(110).random((200, 5)) < 0.08
    wide = (simulation.panel.to_wide() + 50).round().mask(coded, 0)
    result = fit(wide)
    assert "bounds" not in result.diagnose().table.index
    assert "stands for a missing label" in result.diagnose().table["message"]["piles"]
    ours, median = (
        np.std(guess - simulation.truth) for guess in (result.labels()["mean"], wide.median(axis=1))
    )
    assert ours < median


def test_a_wild_gold_value_and_a_fixed_item_sd_with_gold_are_refused(simulation):
    gold = simulation.truth[:30].copy()
    with pytest.raises(ValueError, match="item_sd= fixes"):
        bw.ExpertModel(simulation.panel.with_gold(gold), item_sd=3)
    gold[2] = 900
    with pytest.raises(ValueError, match="The gold of item 2, 900,"):
        bw.ExpertModel(simulation.panel.with_gold(gold))


def test_skewed_counts_keep_their_largest_items():
    rng = np.random.default_rng(12)
    rate = np.r_[rng.lognormal(0, 1, 199), 70]
    wide = pd.DataFrame(rng.poisson(rate[:, None], (200, 4)), columns=list("abcd"))
    assert wide.iloc[-1].min() < fit(wide).labels()["mean"].iloc[-1] < wide.iloc[-1].max()
