"""Multi-armed bandits with rewards in [0, 1]. A tie goes to the arm of lowest number."""

import math
from abc import ABC, abstractmethod
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..data.names import show
from .arguments import Seed, checked_count, checked_number

# Random numbers are drawn for this many rounds at once: a call to NumPy costs more than a round.
_BLOCK = 128
# Up to this many arms, a loop over a list is quicker than a call to NumPy.
_FEW_ARMS = 16


class Bandit(ABC):
    """A learner that pulls one arm a round and sees only that arm's reward.

    Attributes
    ----------
    n_arms : int
    rounds : int
        The number of updates so far.
    """

    def __init__(self, n_arms: int, initial_value: float) -> None:
        self.n_arms = checked_count("n_arms", n_arms)
        self.rounds = 0
        self._counts = [0] * self.n_arms
        self._totals = [0.0] * self.n_arms
        self._values = self._one_an_arm(checked_number("initial_value", initial_value, closed=True))

    def _one_an_arm(self, value: float) -> Any:
        return np.full(self.n_arms, value) if self.n_arms > _FEW_ARMS else [value] * self.n_arms

    @abstractmethod
    def select(self) -> int:
        """The arm to pull next, counting from 0."""

    def update(self, arm: int, reward: float) -> None:
        """Learn from one pull, which need not be of the arm that `select` gave.

        Parameters
        ----------
        arm : int
        reward : float in [0, 1]
        """
        if not ((type(arm) is int or isinstance(arm, Integral)) and 0 <= arm < self.n_arms):
            raise ValueError(
                f"arm must be a whole number from 0 to {self.n_arms - 1}; got {show(arm)}."
            )
        if type(reward) is not float or not 0.0 <= reward <= 1.0:
            reward = checked_number("reward", reward, 0, 1, closed=True)
        self.rounds += 1
        self._counts[arm] = count = self._counts[arm] + 1
        self._totals[arm] = total = self._totals[arm] + reward
        self._values[arm] = total / count

    @property
    def counts(self) -> np.ndarray:
        """N: the number of pulls of each arm."""
        return np.array(self._counts)

    @property
    def values(self) -> np.ndarray:
        """Q: each arm's mean reward, or the initial value if it was never pulled."""
        return np.array(self._values)

    def regret(self, means: ArrayLike) -> float:
        """Σ N_i Δ_i, where Δ_i is how far arm i's true mean lies below the best.

        Parameters
        ----------
        means : array of shape (n_arms,)
        """
        return float(self.counts @ self._gaps(means))

    def regret_bound(self, means: ArrayLike) -> float | None:
        """The guarantee on the expectation of `regret`, or None where there is none."""
        return None

    def _gaps(self, means: ArrayLike) -> np.ndarray:
        means = np.asarray(means, dtype=float)
        if means.shape != (self.n_arms,) or not ((means >= 0) & (means <= 1)).all():
            raise ValueError(f"means must be {self.n_arms} numbers in [0, 1]; got {means}.")
        return means.max() - means

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__}: {self.n_arms:,} arms, {self.rounds:,} rounds, "
            f"reward {sum(self._totals):.6g}>"
        )


class Greedy(Bandit):
    """Pull the arm of highest mean reward. Early bad luck can shut out the best arm for ever.

    Parameters
    ----------
    n_arms : int
    initial_value : float, default infinity
        Q₀, the score of an arm never pulled. The default tries each arm once.

    Examples
    --------
    >>> bandit = Greedy(2)
    >>> bandit.update(0, 0.25)
    >>> bandit.update(1, 0.75)
    >>> bandit.select()
    1
    """

    def __init__(self, n_arms: int, *, initial_value: float = math.inf) -> None:
        super().__init__(n_arms, initial_value)

    def select(self) -> int:
        """The arm of highest Q."""
        values = self._values
        return int(values.argmax()) if self.n_arms > _FEW_ARMS else values.index(max(values))


class EpsilonGreedy(Greedy):
    """Pull a uniformly random arm with probability ε, and otherwise the greedy one.

    Parameters
    ----------
    n_arms : int
    epsilon : float in [0, 1], default 0.1
    initial_value : float, default infinity
        Q₀, the score of an arm never pulled.
    random_seed : int or numpy.random.Generator, optional

    Examples
    --------
    >>> EpsilonGreedy(3, epsilon=0.1).select() in (0, 1, 2)
    True
    """

    def __init__(
        self,
        n_arms: int,
        epsilon: float = 0.1,
        *,
        initial_value: float = math.inf,
        random_seed: Seed = None,
    ) -> None:
        super().__init__(n_arms, initial_value=initial_value)
        self.epsilon = checked_number("epsilon", epsilon, 0, 1, closed=True)
        self._rng = np.random.default_rng(random_seed)
        self._uniforms: list[float] = []

    def select(self) -> int:
        """A random arm with probability ε, and otherwise the arm of highest Q."""
        if not self._uniforms:
            self._uniforms = self._rng.random(_BLOCK).tolist()
        uniform = self._uniforms.pop()
        if uniform < self.epsilon:
            # Given that it fell below ε, uniform/ε is itself uniform on [0, 1).
            return int(uniform / self.epsilon * self.n_arms)
        return Greedy.select(self)


class UCB(Bandit):
    """Pull the arm of highest Q + √(2 ln t / N), where t counts the pulls so far.

    The expected regret is at most Σ [8 ln(t)/Δ_i + (1 + π²/3)Δ_i] over the arms with Δ_i > 0.

    Parameters
    ----------
    n_arms : int
    initial_value : float, default infinity
        Q₀, the score of an arm never pulled. The guarantee needs the default.

    Examples
    --------
    >>> bandit = UCB(2)
    >>> bandit.update(bandit.select(), 1.0)
    >>> bandit.select()
    1
    """

    def __init__(self, n_arms: int, *, initial_value: float = math.inf) -> None:
        super().__init__(n_arms, initial_value)
        self._tries_every_arm = initial_value == math.inf
        self._widths = self._one_an_arm(0.0)

    def select(self) -> int:
        """The arm of highest upper confidence bound."""
        height, widths = math.sqrt(math.log(self.rounds or 1)), self._widths
        if self.n_arms > _FEW_ARMS:
            return int((self._values + height * widths).argmax())
        best, highest = 0, -math.inf
        for arm, value in enumerate(self._values):
            score = value + height * widths[arm]
            if score > highest:
                best, highest = arm, score
        return best

    def update(self, arm: int, reward: float) -> None:
        """Learn from one pull, with a reward in [0, 1]."""
        Bandit.update(self, arm, reward)
        self._widths[arm] = math.sqrt(2 / self._counts[arm])

    def regret_bound(self, means: ArrayLike) -> float | None:
        """The guarantee on the expectation of `regret`; None with a finite initial value."""
        gaps = self._gaps(means)
        if not self._tries_every_arm:
            return None
        gaps = gaps[gaps > 0]
        return float(np.sum(8 * math.log(self.rounds or 1) / gaps + (1 + math.pi**2 / 3) * gaps))


class ThompsonSampling(Bandit):
    """Pull the arm with the highest draw from Beta(1 + its rewards, 1 + its pulls − its rewards).

    For rewards of 0 or 1 that is the posterior of the arm's mean under a uniform prior.

    Parameters
    ----------
    n_arms : int
    random_seed : int or numpy.random.Generator, optional

    Examples
    --------
    >>> bandit = ThompsonSampling(2, random_seed=1)
    >>> for _ in range(100):
    ...     arm = bandit.select()
    ...     bandit.update(arm, reward=arm)
    >>> int(bandit.counts.argmax())
    1
    """

    def __init__(self, n_arms: int, *, random_seed: Seed = None) -> None:
        super().__init__(n_arms, initial_value=0.5)
        self._rng = np.random.default_rng(random_seed)
        self._draws: list[list[float]] = []
        self._pulled_since_draws: set[int] = set()

    def select(self) -> int:
        """The arm whose draw is highest."""
        counts, totals, beta = self._counts, self._totals, self._rng.beta
        if not self._draws:
            size = (_BLOCK // 4, self.n_arms)
            self._draws = beta(np.add(1, totals), 1 + np.subtract(counts, totals), size).tolist()
            self._pulled_since_draws.clear()
        draws = self._draws.pop()
        # A draw made in advance is still good unless that arm's posterior has moved.
        for arm in self._pulled_since_draws:
            draws[arm] = beta(1 + totals[arm], 1 + counts[arm] - totals[arm])
        return draws.index(max(draws))

    def update(self, arm: int, reward: float) -> None:
        """Learn from one pull, with a reward in [0, 1]."""
        Bandit.update(self, arm, reward)
        self._pulled_since_draws.add(arm)
