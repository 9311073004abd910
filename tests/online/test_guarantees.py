"""Each bound is recomputed here from mistakes and losses that the test counts for itself."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bayes_wear.online import (
    ExponentialForecaster,
    MajorityVote,
    ProbabilisticExperts,
    WeightedMajority,
)

games = settings(max_examples=30, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 2**32)
sizes = st.integers(1, 24)
epsilons = st.floats(0.02, 0.5) | st.just(0.5)
ROUNDS = 200


def random_round(learner, rng):
    """Expert 0 is good and the rest are worse than chance, so ignoring the weights fails."""
    outcome = int(rng.integers(2))
    wrong = rng.random(learner.n_experts) < np.r_[0.02, np.full(learner.n_experts - 1, 0.8)]
    return outcome ^ wrong, outcome


def contrary_round(learner, rng):
    """Random advice, and whichever outcome has less weight behind it."""
    advice = rng.integers(2, size=learner.n_experts)
    return advice, int(learner.weights @ advice < 0.5)


def splitting_round(learner, rng):
    """Split the weight as evenly as possible, and make the heavier side wrong."""
    weights, sides, advice = learner.weights, [0.0, 0.0], np.zeros(learner.n_experts, int)
    for expert in np.argsort(-weights):
        advice[expert] = side = int(sides[1] <= sides[0])
        sides[side] += weights[expert]
    return advice, int(sides[1] < sides[0])


adversaries = pytest.mark.parametrize("adversary", [random_round, contrary_round, splitting_round])


@adversaries
@games
@given(n=sizes, seed=seeds)
def test_majority_vote(adversary, n, seed):
    rng, vote, mistakes = np.random.default_rng(seed), MajorityVote(n), 0
    for _ in range(40):
        advice, outcome = adversary(vote, rng)
        if not vote.weights[advice == outcome].any():
            outcome = 1 - outcome  # The adversary must spare one expert.
        mistakes += vote.predict(advice) != outcome
        vote.update(advice, outcome)
    assert vote.mistakes == mistakes <= math.log2(n) == vote.loss_bound


def test_majority_votes_bound_is_reached():
    vote = MajorityVote(16)
    for _ in range(4):
        vote.update(*splitting_round(vote, None))
    assert vote.mistakes == vote.loss_bound == 4


@adversaries
@games
@given(n=sizes, epsilon=epsilons, seed=seeds)
def test_weighted_majority(adversary, n, epsilon, seed):
    rng, vote = np.random.default_rng(seed), WeightedMajority(n, epsilon)
    mistakes, theirs = 0, np.zeros(n)
    for _ in range(ROUNDS):
        advice, outcome = adversary(vote, rng)
        mistakes += vote.predict(advice) != outcome
        theirs += advice != outcome
        vote.update(advice, outcome)
        if epsilon == 0.5:
            bound = (theirs.min() + math.log2(n)) / math.log2(4 / 3)
        else:
            bound = 2 * (1 + epsilon) * theirs.min() + 2 * math.log(n) / epsilon
        assert mistakes <= bound
    assert (vote.mistakes, vote.regret) == (mistakes, mistakes - theirs.min())
    assert vote.loss_bound == pytest.approx(bound)
    assert vote.regret_bound == pytest.approx(bound - theirs.min())


@adversaries
@games
@given(n=sizes, epsilon=epsilons, seed=seeds, fractional=st.booleans())
def test_probabilistic_experts(adversary, n, epsilon, seed, fractional):
    rng, learner = np.random.default_rng(seed), ProbabilisticExperts(n, epsilon)
    expected, theirs = 0.0, np.zeros(n)
    for _ in range(ROUNDS):
        advice, outcome = adversary(learner, rng)
        losses = (advice != outcome) * (rng.random(n) if fractional else 1.0)
        weights = (1 - epsilon) ** theirs
        expected += weights @ losses / weights.sum()
        theirs += losses
        learner.update(advice, outcome, loss=losses if fractional else None)
        bound = (1 + epsilon) * theirs.min() + math.log(n) / epsilon
        assert learner.loss <= bound
    assert (learner.loss, learner.loss_bound) == pytest.approx((expected, bound))


@adversaries
@games
@given(n=sizes, rate=st.none() | st.floats(0.05, 5), seed=seeds, unit=st.floats(0.1, 10))
def test_forecaster(adversary, n, rate, seed, unit):
    rng, forecaster = np.random.default_rng(seed), ExponentialForecaster(n, rate)
    loss, theirs, spreads = 0.0, np.zeros(n), np.zeros(ROUNDS)
    for t in range(ROUNDS):
        advice, outcome = adversary(forecaster, rng)
        advice, outcome = unit * (advice + rng.normal(0, 0.05, n)), unit * outcome
        loss += (forecaster.predict(advice) - outcome) ** 2
        theirs += (advice - outcome) ** 2
        spreads[t] = np.ptp((advice - outcome) ** 2)
        forecaster.update(advice, outcome)
        squares, log_n = spreads @ spreads, math.log(n)
        if rate is None:
            bound = math.sqrt(log_n * squares) + (2 + 4 * log_n / 3) * spreads.max()
        else:
            bound = log_n / rate + rate * squares / 8
        assert loss - theirs.min() <= bound + 1e-9
    reported = (forecaster.regret, forecaster.regret_bound)
    assert reported == pytest.approx((loss - theirs.min(), bound), rel=1e-9, abs=1e-9)


@pytest.mark.parametrize(
    "make",
    [WeightedMajority, lambda n: ProbabilisticExperts(n, 0.5), ExponentialForecaster],
    ids=["weighted majority", "probabilistic", "forecaster"],
)
def test_an_expert_half_a_million_mistakes_behind_comes_back(make):
    # Weights kept as running products would be 0 and 0 long before the end.
    learner = make(2)
    for outcome in (0, 1):
        for _ in range(500_000):
            learner.update([0, 1], outcome)
        assert learner.weights.tolist() == [[1, 0], [0.5, 0.5]][outcome]
    assert learner.rounds == 1_000_000
    assert learner.loss <= learner.loss_bound
