import pickle
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from bayes_wear.online import (
    ExponentialForecaster,
    MajorityVote,
    ProbabilisticExperts,
    WeightedMajority,
)

WEIGHTED = [WeightedMajority, ProbabilisticExperts, partial(ExponentialForecaster, learning_rate=1)]
ALL = [MajorityVote, *WEIGHTED, ExponentialForecaster]


def test_import_loads_neither_pymc_nor_matplotlib():
    code = "import sys, bayes_wear as bw; bw.online.UCB; print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"pymc", "pytensor", "matplotlib"} & set(run.stdout.split())


def test_wrong_experts_lose_a_fraction_epsilon():
    vote = WeightedMajority(3, 0.25)
    vote.update([1, 1, 0], 0)
    vote.update([True, False, False], np.False_)
    assert_allclose(vote.weights, np.array([9, 12, 16]) / 37)
    assert "2 rounds, loss 1 (guaranteed at most 8.78" in repr(vote)


def test_a_tie_goes_to_one_in_any_order():
    start = np.array([0.1, 0.7, 0.2, 0.2, 0.7, 0.1])
    for order in np.random.default_rng(0).permuted(np.tile(np.arange(6), (50, 1)), axis=1):
        assert WeightedMajority(6, weights=start[order]).predict(order < 3) == 1


def test_probabilistic_experts_draws_by_weight_among_those_present():
    learner = ProbabilisticExperts(4, weights=[1, 3, 0, 9], random_seed=1)
    draws = np.array([learner.predict([10, 20, 30, None]) for _ in range(2000)])
    assert set(draws) == {10, 20}
    assert np.mean(draws == 20) == pytest.approx(0.75, abs=4 * np.sqrt(0.75 * 0.25 / 2000))


def test_a_loss_may_be_a_function():
    learner = ProbabilisticExperts(2, 0.5)
    learner.update([3.0, 7.0], 3.0, loss=lambda advice, outcome: min(1, abs(advice - outcome) / 8))
    assert learner.weights[1] / learner.weights[0] == pytest.approx(0.5**0.5)


def test_the_self_tuned_forecaster_follows_its_rule_in_any_units():
    rng = np.random.default_rng(0)
    advice, outcomes = rng.normal(0, [1, 1.5, 2], (30, 3)), rng.normal(0, 0.3, 30)
    forecaster, totals, gap = ExponentialForecaster(3), np.zeros(3), 0.0
    for row, outcome in zip(advice, outcomes, strict=True):
        rate, losses = np.log(3) / gap if gap else 0, (row - outcome) ** 2
        weights = np.exp(-rate * totals) / np.exp(-rate * totals).sum()
        assert forecaster.predict(1e6 * row + 5) == pytest.approx(1e6 * weights @ row + 5)
        forecaster.update(1e6 * row + 5, 1e6 * outcome + 5)
        mix = -np.log(weights @ np.exp(-rate * losses)) / rate if gap else losses.min()
        gap, totals = gap + weights @ losses - mix, totals + losses


@pytest.mark.parametrize("make", WEIGHTED)
@pytest.mark.parametrize("absent", [None, np.nan, pd.NA])
def test_an_absent_expert_keeps_its_share(make, absent):
    learner = make(3)
    learner.update([1, 0, 0], 0)
    before = learner.weights
    learner.update([0, 1, absent], 0)
    assert learner.weights[2] == pytest.approx(before[2])
    assert learner.weights[1] < before[1]
    assert learner.loss_bound is learner.regret_bound is None


def test_regret_counts_only_the_rounds_that_an_expert_attended():
    forecaster = ExponentialForecaster(3, learning_rate=1e-12)
    forecaster.update([4, None, None], 0)
    forecaster.update([5, 1, None], 0)
    table = forecaster.experts()[["rounds", "loss", "learner_loss"]]
    assert_allclose(table, [[2, 41, 25], [1, 1, 9], [0, 0, 0]], atol=1e-2)
    assert forecaster.regret == pytest.approx(8, abs=1e-2)


def test_experts_whose_weights_round_to_zero_still_decide_when_alone():
    forecaster = ExponentialForecaster(4, learning_rate=1)
    forecaster.update([0, 100, 200, 0], 0)
    assert forecaster.predict([None, 1, 2, None]) == 1
    forecaster.update([500, 0, 0, None], 0)
    assert_allclose(forecaster.weights, [0, 0.5, 0, 0.5])


def test_majority_vote_says_when_no_expert_is_left():
    vote = MajorityVote(3)
    vote.update([1, 0, None], 0)
    assert vote.weights.tolist() == [0, 0.5, 0.5]
    with pytest.raises(ValueError, match="left in the vote is absent"):
        vote.predict([1, None, None])
    vote.update([0, 1, 1], 0)
    with pytest.raises(ValueError, match="No expert is left"):
        vote.predict([1, 1, 1])


def test_weights_from_a_fit_name_the_experts():
    table = pd.DataFrame({"weight": [0.75, 0.25, 0.0]}, index=["ann", "bo", "cy"])
    forecaster = ExponentialForecaster(3, weights=SimpleNamespace(experts=lambda: table))
    assert forecaster.predict(pd.Series({"bo": 8.0, "cy": 99.0, "ann": 4.0})) == pytest.approx(5)
    assert forecaster.predict({"bo": 8.0}) == 8
    assert forecaster.loss_bound is None
    with pytest.raises(ValueError, match="names 'dee', but the experts are 'ann'"):
        forecaster.predict({"dee": 1.0})
    with pytest.raises(ValueError, match="weight of zero"):
        forecaster.predict({"cy": 1.0})


def assert_refused(learner, message, *arguments, **keywords):
    learner.update([1, 0, 0], 0)
    before = pickle.dumps(learner)
    with pytest.raises(ValueError, match=message):
        learner.update(*arguments, **keywords)
    assert pickle.dumps(learner) == before


@pytest.mark.parametrize("make", ALL)
@pytest.mark.parametrize(
    ("advice", "outcome", "message"),
    [
        ([1, 0], 1, "each of the 3 experts"),
        ([1, 0, np.inf], 1, "advice must be a number"),
        ([1, 0, "1"], 1, "advice must be a number"),
        ([1, 0, [1, 1]], 1, "advice must be a number"),
        (np.ones((3, 1)), 1, "one entry an expert"),
        (1, 1, "one entry an expert"),
        ([None] * 3, 1, "No expert gave advice"),
        ([1, 0, 1], np.nan, "outcome must be"),
        ([1, 0, 1], None, "outcome must be"),
        ([1, 0, 1e200], 1, "advice must"),
    ],
)
def test_a_bad_round_changes_nothing(make, advice, outcome, message):
    assert_refused(make(3), message, advice, outcome)


@pytest.mark.parametrize("make", [MajorityVote, WeightedMajority, ProbabilisticExperts])
def test_votes_are_zero_or_one(make):
    assert_refused(make(3), "advice must be 0 or 1; got -1", [1, -1, 1], 1)
    assert_refused(make(3), "outcome must be 0 or 1; got 2", [1, 0, 1], 2)


@pytest.mark.parametrize("loss", [[0, 0, 1.5], [0, np.nan, 0], [0, 0], lambda a, y: a - y])
def test_a_bad_loss_changes_nothing(loss):
    assert_refused(ProbabilisticExperts(3), "loss must", [1, 1, 0], 1, loss=loss)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (partial(MajorityVote, 0), "n_experts"),
        (partial(MajorityVote, 2.5), "n_experts"),
        (partial(WeightedMajority, 2, 1), r"epsilon must be a number in \(0, 1\)"),
        (partial(ProbabilisticExperts, 2, 0), "epsilon"),
        (partial(ExponentialForecaster, 2, -1), "learning_rate"),
        (partial(WeightedMajority, 2, weights=[1]), "each of the 2 experts"),
        (partial(WeightedMajority, 2, weights=[1, -1]), "non-negative"),
        (partial(WeightedMajority, 2, weights=[1, np.nan]), "starting weight"),
    ],
)
def test_bad_settings(make, message):
    with pytest.raises(ValueError, match=message):
        make()
