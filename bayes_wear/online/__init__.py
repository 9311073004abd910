"""Learn as labels arrive: from expert advice, from bandit rewards, and on a labelling budget."""

from .bandits import UCB, EpsilonGreedy, Greedy, ThompsonSampling
from .forecaster import ExponentialForecaster
from .labelling import LabellingState, ask_at_random, ask_suggested, replay_labelling
from .plots import plot_labelling, plot_regret
from .probabilistic import ProbabilisticExperts
from .regret import replay_advice, replay_bandit
from .voting import MajorityVote, WeightedMajority

__all__ = [
    "UCB",
    "EpsilonGreedy",
    "ExponentialForecaster",
    "Greedy",
    "LabellingState",
    "MajorityVote",
    "ProbabilisticExperts",
    "ThompsonSampling",
    "WeightedMajority",
    "ask_at_random",
    "ask_suggested",
    "plot_labelling",
    "plot_regret",
    "replay_advice",
    "replay_bandit",
    "replay_labelling",
]
