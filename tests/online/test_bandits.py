import pickle
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
import river.bandit
import river.stats

from bayes_wear.online import UCB, EpsilonGreedy, Greedy, ThompsonSampling


def play(bandit, means, rounds, rng):
    for uniform in rng.random(rounds).tolist():
        arm = bandit.select()
        bandit.update(arm, float(uniform < means[arm]))
    return bandit


@pytest.mark.parametrize("means", [[0.4, 0.7], [0.1, 0.5, 0.9, 0.9], [0.2] * 19 + [0.8]])
def test_ucb_stays_under_its_logarithmic_bound(means):
    rng, gaps = np.random.default_rng(0), max(means) - np.array(means)
    bandits, worse = [UCB(len(means)) for _ in range(5)], gaps[gaps > 0]
    for more in (200, 1800, 18_000):
        regrets = [play(bandit, means, more, rng).counts @ gaps for bandit in bandits]
        bound = np.sum(8 * np.log(bandits[0].rounds) / worse + (1 + np.pi**2 / 3) * worse)
        assert np.mean(regrets) < bound
    assert bound < 20_000 * gaps.mean() / 4, "pulling at random must not pass"
    assert bandits[0].regret(means) == pytest.approx(regrets[0])
    assert bandits[0].regret_bound(means) == pytest.approx(bound)


def test_greedy_locks_on_to_a_worse_arm_and_the_others_do_not():
    # Arm 1 is shut out for good at least when its first pull pays 0: arm 0 wins a tie.
    rng, means, runs = np.random.default_rng(0), [0.3, 0.7], 100

    def locked(make):
        return np.mean([play(make(), means, 400, rng).counts[1] == 1 for _ in range(runs)])

    assert locked(lambda: Greedy(2)) == pytest.approx(0.3, abs=4 * np.sqrt(0.3 * 0.7 / runs))
    assert locked(lambda: UCB(2)) == 0
    assert locked(lambda: EpsilonGreedy(2, 0.1, random_seed=rng)) == 0
    assert locked(lambda: ThompsonSampling(2, random_seed=rng)) == 0


class ExactMean(river.stats.Mean):
    """river's running mean rounds by the order of the rewards, which would break ties at random."""

    total = count = 0

    def update(self, x):
        self.total, self.count = self.total + x, self.count + 1

    def get(self):
        return float(Fraction(self.total, self.count))


@pytest.mark.parametrize("n_arms", [2, 5, 30])
def test_ucb_picks_the_same_arms_as_river(n_arms):
    rng, arms = np.random.default_rng(0), list(range(n_arms))
    ours, theirs = UCB(n_arms), river.bandit.UCB(delta=1, reward_obj=ExactMean())
    theirs._rng = SimpleNamespace(choice=min)
    for payouts in rng.random((2000, n_arms)) < rng.random(n_arms):
        arm = ours.select()
        assert arm == theirs.pull(arms)
        ours.update(arm, payouts[arm])
        theirs.update(arm, int(payouts[arm]))


@pytest.mark.parametrize("make", [Greedy, UCB])
@pytest.mark.parametrize("n_arms", [3, 30])
def test_an_arm_never_pulled_scores_the_initial_value(make, n_arms):
    eager, wary = make(n_arms), make(n_arms, initial_value=0.25)
    for bandit in (eager, wary):
        bandit.update(2, 0.75)
        bandit.update(np.int64(2), np.float32(0.25))
    assert (eager.select(), wary.select()) == (0, 2)
    assert wary.values[:3].tolist() == [0.25, 0.25, 0.5]
    assert wary.regret_bound(np.linspace(0, 1, n_arms)) is None


def assert_frequencies(arms, expected):
    expected = np.array(expected)
    error = np.sqrt(expected * (1 - expected) / len(arms))
    assert np.all(np.abs(np.bincount(arms) / len(arms) - expected) < 4 * error)


def test_epsilon_greedy_explores_uniformly():
    bandit = EpsilonGreedy(3, 0.3, initial_value=0, random_seed=0)
    bandit.update(1, 1.0)
    assert_frequencies([bandit.select() for _ in range(5000)], [0.1, 0.8, 0.1])


def test_thompson_sampling_picks_an_arm_with_its_chance_of_being_best():
    rng, arms = np.random.default_rng(0), []
    for _ in range(1500):
        bandit = ThompsonSampling(2, random_seed=rng)
        bandit.update(0, 0.0)
        bandit.select()  # Draws made in advance here must not outlive the next update.
        bandit.update(1, 1.0)
        arms.append(bandit.select())
    # Beta(2, 1) exceeds Beta(1, 2) with probability 5/6.
    assert_frequencies(arms, [1 / 6, 5 / 6])


@pytest.mark.parametrize("make", [Greedy, EpsilonGreedy, UCB, ThompsonSampling])
@pytest.mark.parametrize(
    ("arm", "reward"),
    [(3, 1), (-1, 1), (1.0, 1), (None, 1), (0, 1.5), (0, -1), (0, np.nan), (0, "1"), (0, [1, 0])],
)
def test_a_bad_pull_changes_nothing(make, arm, reward):
    bandit = play(make(3), [0.5] * 3, 5, np.random.default_rng(0))
    before = pickle.dumps(bandit)
    with pytest.raises(ValueError, match=r"arm must be .* 0 to 2|reward must be .* \[0, 1\]"):
        bandit.update(arm, reward)
    assert pickle.dumps(bandit) == before
