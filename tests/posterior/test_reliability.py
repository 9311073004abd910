"""The intraclass correlations of raw labels, against pingouin, dense algebra and simulation."""

import numpy as np
import pandas as pd
import pingouin
import pytest

import bayes_wear as bw
from bayes_wear.posterior.reliability import reliability
from benchmarks.reliability import normal, panel_of, replicates, slips

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
BIAS = np.array([1.0, 0, -1, 0.5])
SINGLE, MEAN = ([f"ICC({form},{k})" for form in "123"] for k in "1k")


def pingouins(frame):
    table = pingouin.intraclass_corr(frame, "item", "expert", "label")
    return table.set_axis(SINGLE + MEAN)


def table_of(wide, ci_prob=0.95):
    return reliability(bw.Panel.from_arrays(wide), ci_prob)


SPOILED = {
    "plain": lambda y: y,
    "bounds": lambda y: y.clip(0, None),
    "rounding": lambda y: (y / 3).round(),
    "a copy": lambda y: np.c_[y, y[:, 0]],
    "other units": lambda y: y * [1, 1, 1, 10] + [0, 0, 0, 100],
    "far from 0": lambda y: 1e-3 * y + 1e6,
    "huge": lambda y: 1e100 * y,
}


@pytest.mark.parametrize("make", [normal, slips])
@pytest.mark.parametrize("kind", SPOILED)
def test_a_complete_table_gives_pingouins_values(make, kind):
    y = SPOILED[kind](make(np.random.default_rng(0), 30, BIAS)[..., 0])
    plain = (y - y.mean()) / y.std()
    expected = pingouins(bw.Panel.from_wide(pd.DataFrame(plain)).to_long())["ICC"].clip(lower=-1)
    assert table_of(y)["mean"].to_dict() == pytest.approx(expected.to_dict(), abs=1e-6)


def test_a_fit_gives_the_raw_labels_values_whatever_its_model():
    y = slips(np.random.default_rng(1), 100, BIAS)[..., 0]
    panel = bw.Panel.from_wide(pd.DataFrame(y), gold=pd.Series(np.median(y[:20], axis=1)))
    fit = bw.ExpertModel(panel).fit(draws=20, tune=50, chains=1, random_seed=1, progressbar=False)
    assert fit.spec.slips.possible
    assert fit.reliability()["mean"].to_dict() == pytest.approx(
        pingouins(panel.to_long())["ICC"].to_dict()
    )


def test_shrout_and_fleiss_own_table(real_data):
    frame = pd.read_csv(real_data / "shrout_fleiss" / "labels.csv")
    table = reliability(bw.Panel.from_long(frame), 0.95)
    assert table["mean"][SINGLE + MEAN].round(2).tolist() == [0.17, 0.29, 0.71, 0.44, 0.62, 0.91]


def test_normal_labels_get_the_exact_f_interval():
    frame = panel_of(normal(np.random.default_rng(2), 400, BIAS), np.ones((400, 4), bool)).to_long()
    table = reliability(bw.Panel.from_long(frame), 0.95).loc["ICC(3,1)"]
    exact = pingouins(frame)["CI95"]["ICC(3,1)"]
    # The half-width is 0.04, and 400 items estimate it to a tenth. pingouin rounds to 0.01.
    assert [table["lower"], table["upper"]] == pytest.approx(exact, abs=0.015)


@pytest.mark.parametrize(("n_experts", "share"), [(4, 0.7), (40, 0.08)])
def test_missing_labels_follow_hendersons_method_and_the_harmonic_mean(n_experts, share):
    rng = np.random.default_rng(3)
    panel = panel_of(
        normal(rng, 80, rng.normal(size=n_experts)), rng.random((80, n_experts)) < share
    )
    y, ones = panel.values, np.ones((panel.n_labels, 1))
    items, experts = (
        np.eye(panel.n_items)[panel.item_index],
        np.eye(panel.n_experts)[panel.expert_index],
    )

    def hat(*columns):
        return np.hstack(columns) @ np.linalg.pinv(np.hstack(columns), rtol=1e-10)

    def variance(form, effect, error=0.0):
        return (y @ form @ y - error * np.trace(form)) / np.trace(effect.T @ form @ effect)

    both, labels = hat(items, experts), np.eye(len(y))
    error, within = variance(labels - both, labels), variance(labels - hat(items), labels)
    item = variance(both - hat(experts), items, error)
    ratios = np.array(
        [
            within / variance(hat(items) - hat(ones), items, within),
            (error + variance(both - hat(items), experts, error)) / item,
            error / item,
        ]
    )
    found = reliability(panel, None)["mean"]
    assert found[SINGLE].to_numpy() == pytest.approx(1 / (1 + ratios))
    assert found[MEAN].to_numpy() == pytest.approx(1 / (1 + ratios * np.mean(1 / items.sum(0))))


def test_with_replicates_the_mean_is_over_experts_and_one_label_keeps_its_noise():
    rng = np.random.default_rng(4)
    frame = panel_of(replicates(rng, 30, BIAS), np.ones((30, 4), bool)).to_long()
    found = reliability(bw.Panel.from_long(frame), None)["mean"]
    assert found[MEAN].tolist() == pytest.approx(pingouins(frame)["ICC"][MEAN].tolist())

    frame = panel_of(replicates(rng, 20_000, BIAS), np.ones((20_000, 4), bool)).to_long()
    linked = bw.Panel.from_long(frame.sample(frac=0.7, random_state=0), replicate="replicate")
    row = reliability(linked, 0.999).loc["ICC(3,1)"]
    # Experts share the item's variance, 2², and the occasion's, 1², but not 1.3² and 1.5².
    assert row["lower"] < 5 / (5 + 1.3**2 + 1.5**2) < row["upper"] < row["lower"] + 0.03


@pytest.mark.parametrize(("n_experts", "share"), [(4, 1), (40, 0.1)])
def test_intervals_cover_as_often_as_they_say_despite_slips(n_experts, share):
    rng, trials = np.random.default_rng(5), 120
    signal = 0.95**2 * 2**2
    truth = signal / (0.95 * (2**2 + 1.3**2) + 0.05 * 50**2 / 12)
    covered = 0
    for _ in range(trials):
        kept = rng.random((150, n_experts)) < share
        row = reliability(panel_of(slips(rng, 150, np.zeros(n_experts)), kept), 0.7).loc["ICC(3,1)"]
        covered += row["lower"] < truth < row["upper"]
    assert covered / trials == pytest.approx(0.7, abs=3 * np.sqrt(0.7 * 0.3 / trials))


def test_every_value_is_a_correlation_or_missing_on_tiny_panels():
    rng = np.random.default_rng(6)
    for _ in range(60):
        y = rng.integers(0, 3, (rng.integers(1, 5), rng.integers(2, 4), rng.integers(1, 3))) * 1.0
        kept = rng.random(y.shape[:2]) < 0.8
        kept[0] = True
        table = reliability(panel_of(y, kept), None)
        known = table[table["mean"].notna()]
        assert (known.abs() <= 1).all(axis=None)
        assert known["mean"].between(known["lower"], known["upper"]).all()


def test_forms_that_the_design_cannot_give_are_missing():
    frame = pd.DataFrame(
        {"item": np.arange(12) // 2, "expert": range(12), "label": np.arange(12.0)}
    )
    found = reliability(bw.Panel.from_long(frame), None)["mean"]
    assert found.dropna().index.tolist() == ["ICC(1,1)", "ICC(1,k)"]


def test_experts_who_differ_only_by_a_constant_are_perfectly_consistent():
    table = table_of(np.arange(10.0)[:, None] + [0, 3])
    assert table.loc["ICC(3,1)"].tolist() == pytest.approx([1, 1, 1])
    assert table["upper"]["ICC(2,1)"] < 1
