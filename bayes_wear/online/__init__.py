"""Learn as labels arrive: from expert advice, from bandit rewards, and on a labelling budget."""

from .bandits import UCB, EpsilonGreedy, Greedy, ThompsonSampling
from .forecaster import ExponentialForecaster
from .plots import plot_regret
from .probabilistic import ProbabilisticExperts
from .regret import replay_advice, replay_bandit
from .voting import MajorityVote, WeightedMajority

__all__ = [
    "UCB",
    "EpsilonGreedy",
    "ExponentialForecaster",
    "Greedy",
    "MajorityVote",
    "ProbabilisticExperts",
    "ThompsonSampling",
    "WeightedMajority",
    "plot_regret",
    "replay_advice",
    "replay_bandit",
]
