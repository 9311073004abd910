"""Small seeded versions of the benchmarks' studies."""

import pandas as pd
import pytest

import bayes_wear as bw
from benchmarks import accuracy, calibration, real, robustness
from benchmarks.real_sets import real_panel, real_truth


@pytest.fixture(scope="module")
def baseline():
    return robustness.clean_baseline(0)


@pytest.mark.parametrize("kind", robustness.CULPRITS)
def test_a_culprit_is_named_and_does_no_harm(kind, baseline):
    assert all(robustness.culprit_trial(kind, 0, baseline).values())


@pytest.mark.parametrize("kind", robustness.SLIPS)
def test_slips_are_listed_and_do_no_harm(kind, baseline):
    assert all(robustness.slip_trial(kind, 0, baseline).values())


def test_rounding_is_modelled_when_experts_are_precise():
    assert robustness.rounding_trial(0.1, 0)["covered"] >= 0.85
    assert robustness.rounding_trial(0.1, 0, rounding=False)["covered"] < 0.7


def test_clean_panels_seldom_turn_a_term_on():
    specs = [bw.ExpertModel(robustness.clean_panel(seed).panel).spec for seed in range(100)]
    assert sum(any(choice.detected for choice in spec.choices) for spec in specs) <= 5


def test_intervals_cover():
    trials = pd.DataFrame(calibration.covered("3 experts × 30", seed) for seed in range(24))
    for name in ("noise_sd", "true labels"):
        assert trials[name].mean() == pytest.approx(0.9, abs=3.5 * trials[name].sem())


def test_the_truths_ranks_are_uniform():
    p_values = calibration.uniformity(False, 50)
    assert p_values.min() > 0.001 / len(p_values)


def test_decisions():
    chosen, within = accuracy.decision_trial(0).values()
    assert chosen <= 1.05
    assert 0.93 <= within <= 0.97


@pytest.mark.usefixtures("real_data")
@pytest.mark.parametrize(("name", "most"), [("movie_reviews", 0.72), ("weather_high", 1.03)])
def test_real_labels_beside_the_plain_mean(name, most):
    panel = real_panel(name)
    fit = robustness.fitted(panel, 1)
    assert fit.diagnose().ok
    assert real.relative_rmse(fit.labels()["mean"], panel, real_truth(name, panel)) <= most


@pytest.mark.usefixtures("real_data")
def test_limits_of_agreement_on_linked_replicates():
    fit = robustness.fitted(real_panel("sbp"), 1)
    for first, limits in (("S", [-24.3, 55.5]), ("R", [-4.5, 4.3])):
        ours = fit.agreement(first, "J").loc[["lower_limit", "upper_limit"], "mean"]
        assert ours.tolist() == pytest.approx(limits, abs=0.15 * (limits[1] - limits[0]))
