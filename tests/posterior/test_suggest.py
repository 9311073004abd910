import tracemalloc

import numpy as np
import pandas as pd
import pytest

import bayes_wear as bw
from bayes_wear.inference.target import Target
from bayes_wear.posterior.adopt import posterior_of
from bayes_wear.posterior.suggest import suggest


def fit_of(panel, **options):
    model = bw.ExpertModel(panel, **options)
    return model.fit(random_seed=1, draws=300, tune=200, chains=1, cores=1, progressbar=False)


def simulated(n_items, noise_sd):
    simulation = bw.simulate(n_items, noise_sd, random_seed=1)
    return simulation.panel.to_wide().copy(), simulation.truth


def pairs(table):
    return list(zip(table["item"], table["expert"], strict=True))


@pytest.fixture(scope="module")
def fit():
    """Items 0 to 9 have no label, 10 to 19 only the worst expert's, and the rest have all."""
    wide, _ = simulated(500, {"good": 1, "fair": 1.5, "poor": 2, "bad": 4})
    wide.iloc[:10] = np.nan
    wide.iloc[10:20, :3] = np.nan
    return fit_of(bw.Panel.from_wide(wide))


def test_the_least_known_items_go_to_the_best_expert_once_each(fit):
    table = fit.suggest(20)
    assert set(table["item"][:10]) == set(range(10))
    assert set(table["item"][10:]) == set(range(10, 20))
    assert table["exploring"].equals(table["expert"] != "good")
    assert not table["exploring"][:10].any()
    assert table.equals(fit.suggest(20))


def test_gains_add_up_to_the_fall_in_variance_that_the_labels_then_show(fit):
    table = fit.suggest(45)
    wide = fit.panel.to_wide().iloc[:20].copy()
    for item, expert in pairs(table):
        wide.loc[item, expert] = 0.0
    fall = fit.labels()["sd"][:20] ** 2 - fit.labels(bw.Panel.from_wide(wide))["sd"] ** 2
    # suggest averages 40 draws of the item variance, whose posterior sd is about 7%.
    gains = table.groupby("item")["gain"].sum()
    assert gains.to_numpy() == pytest.approx(fall.to_numpy(), rel=4 * 0.07 / np.sqrt(40))


def test_it_stops_when_every_pair_has_a_label(fit):
    table = fit.suggest(1000)
    missing = fit.panel.to_wide().isna().stack()
    assert sorted(pairs(table)) == sorted(missing.index[missing])
    nothing = fit.suggest(5, available=fit.panel.to_long())
    assert nothing.empty
    assert nothing.dtypes.equals(table.dtypes)


def test_gain_is_weighed_against_cost(fit):
    # A first label gains v²/(v + error²), which sets the price at which "good" is worth no more.
    spread = fit.labels()["sd"][0] ** 2 + fit.experts()["error_sd"] ** 2
    premium = spread["poor"] / spread["good"] - 1
    for share, expected in [(0.8, "good"), (1.2, "poor")]:
        costs = {"good": 2 * (1 + share * premium), "fair": np.inf, "poor": 2, "bad": 2}
        table = fit.suggest(10, costs, explore=False)
        assert (set(table["expert"]), set(table["cost"])) == ({expected}, {costs[expected]})
    assert set(fit.suggest(1000, [np.inf, np.inf, 1, 1])["expert"]) == {"poor", "bad"}


def test_only_available_pairs_are_suggested(fit):
    available = pd.DataFrame({"item": [15, 3, 3, 400], "expert": ["poor", "bad", "bad", "good"]})
    assert sorted(pairs(fit.suggest(available=available))) == [(3, "bad"), (15, "poor")]


def test_gold_items_and_error_that_all_experts_share_offer_no_gain():
    wide, truth = simulated(300, [1, 1, 1])
    wide.iloc[:4, 1:] = np.nan
    gold = truth + np.random.default_rng(0).normal(0, 3, len(truth))
    table = fit_of(bw.Panel.from_wide(wide, gold=gold[2:])).suggest(10)
    assert sorted(table["item"]) == [0, 0, 1, 1]
    # Labels can remove at most the first expert's noise variance of 1, not the shared 9.
    assert table.groupby("item")["gain"].sum().max() < 1


def test_an_expert_who_repeats_anothers_error_is_passed_over():
    wide, _ = simulated(800, {"twin_a": 0.3, "twin_b": 0.3, "c": 1.5, "d": 1.5, "e": 1.5})
    wide[["twin_a", "twin_b"]] += np.random.default_rng(0).normal(0, 1, (800, 1))
    wide.iloc[0] = np.nan
    wide.iloc[1, 1:] = np.nan
    fit = fit_of(bw.Panel.from_wide(wide), expert_groups=[["twin_a", "twin_b"]])
    assert set(fit.experts().nsmallest(2, "error_sd").index) == {"twin_a", "twin_b"}
    order = fit.suggest(9, explore=False).groupby("item")["expert"].agg(list)
    assert [name.startswith("twin") for name in order[0]] == [True, False, False, False, True]
    assert order[1][-1] == "twin_b"


def test_a_newcomer_is_tried_but_a_known_bad_expert_is_not():
    wide, _ = simulated(800, {"a": 1, "b": 2, "c": 2, "bad": 4})
    wide.iloc[:400, [0, 1, 3]] = np.nan
    fit = fit_of(bw.Panel.from_wide(wide.assign(new=np.nan)))
    table = fit.suggest(300)
    assert "bad" not in set(table["expert"])
    assert table.loc[table["expert"] == "new", "exploring"].any()
    assert set(fit.suggest(300, explore=False)["expert"]) == {"a"}


def test_new_items_are_labelled_three_times_while_the_experts_are_little_known():
    wide, _ = simulated(1000, np.linspace(1, 3, 10))
    wide.iloc[8:] = np.nan
    fit = fit_of(bw.Panel.from_wide(wide))
    assert set(fit.suggest(30)["item"].value_counts()) == {3}
    assert fit.suggest(30, explore=False)["item"].is_unique


def test_memory_does_not_grow_as_items_times_experts():
    rng, n_items, n_experts = np.random.default_rng(0), 40_000, 500
    item = np.repeat(np.arange(n_items), 2)
    expert = (rng.integers(n_experts, size=n_items)[item] + np.tile([0, 1], n_items)) % n_experts
    label = rng.normal(0, 3, n_items)[item] + rng.normal(size=len(item))
    long = pd.DataFrame({"item": item, "expert": expert, "label": label})
    model = bw.ExpertModel(bw.Panel.from_long(long))
    # The starting point stands in for draws, which would take too long at this size.
    target = Target(model.pymc)
    values = target.at(np.zeros((40, target.size)), list(target.variables.values()))
    posterior = posterior_of(model.pymc, dict(zip(target.variables, values, strict=True)), 1)
    tracemalloc.start()
    try:
        assert len(suggest(posterior, 5)) == 5
        assert tracemalloc.get_traced_memory()[1] < 8 * n_items * n_experts
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"n": 0}, "n must be a whole number"),
        ({"n": 2.5}, "n must be a whole number"),
        ({"costs": {"nobody": 1}}, "names the expert 'nobody', but the panel's experts are 'good'"),
        ({"costs": {"good": 0}}, "positive; got 0.0 for 'good'"),
        ({"costs": [1, 1, np.nan, 1]}, "positive; got nan for 'poor'"),
        ({"costs": [1, 2]}, "each of the 4 experts"),
        ({"available": [(0, "good")]}, "columns 'item' and 'expert'"),
        ({"available": pd.DataFrame({"item": [-1], "expert": ["good"]})}, "names the item -1"),
    ],
)
def test_bad_arguments(fit, keywords, message):
    with pytest.raises(ValueError, match=message):
        fit.suggest(**keywords)
