"""The learner that follows one expert, drawn in proportion to the weights."""

import math
from collections.abc import Callable

import numpy as np

from .advice import Advice, AdviceLearner, StartingWeights, zero_one_losses
from .arguments import Seed, checked_number

type Loss = Callable[[float, float], float]


class ProbabilisticExperts(AdviceLearner):
    """Follow expert i with probability w_i/Σw, then multiply w_i by (1 − ε)^loss_i.

    `loss` is the expected loss over the learner's own draws. It is at most (1 + ε)L* + ln(n)/ε,
    where L* is the best expert's loss.

    Parameters
    ----------
    n_experts : int
    epsilon : float in (0, 1), default 0.1
        No guarantee is reported above ½.
    weights : array, Series or Fit, optional
        The starting weights. A Series or a Fit also names the experts.
    random_seed : int or numpy.random.Generator, optional

    Examples
    --------
    >>> learner = ProbabilisticExperts(2, epsilon=0.5)
    >>> learner.update([0.25, 0.75], 0.25, loss=lambda advice, outcome: abs(advice - outcome))
    >>> learner.loss
    0.25
    """

    def __init__(
        self,
        n_experts: int,
        epsilon: float = 0.1,
        *,
        weights: StartingWeights = None,
        random_seed: Seed = None,
    ) -> None:
        self.epsilon = checked_number("epsilon", epsilon, 0, 1)
        super().__init__(n_experts, -math.log1p(-self.epsilon), weights)
        self._rng = np.random.default_rng(random_seed)

    def predict(self, advice: Advice) -> float:
        """The advice of an expert drawn from those present.

        Parameters
        ----------
        advice : sequence, Series or dict
            A number from each expert, and None or NaN from one who is absent.
        """
        _, values, weights = self._read(advice)
        ends = np.cumsum(weights)
        return values[ends.searchsorted(self._rng.random() * ends[-1], side="right")]

    def update(self, advice: Advice, outcome: float, loss: Loss | Advice | None = None) -> None:
        """Mark down each expert by its loss.

        Parameters
        ----------
        advice : sequence, Series or dict
            As for `predict`.
        outcome : float
        loss : callable or sequence, optional
            ``loss(one expert's advice, outcome)``, or the losses themselves, one an expert. Each
            lies in [0, 1]. By default, advice and outcome are 0 or 1 and a mistake costs 1.
        """
        present, values, weights = self._read(advice)
        if loss is None:
            losses = zero_one_losses(values, outcome)
        else:
            if callable(loss):
                outcome = checked_number("outcome", outcome)
                given = [loss(value, outcome) for value in values]
            else:
                given = self._in_order(loss, "loss")
                if len(given) != self.n_experts:
                    raise ValueError(
                        f"loss must have one entry for each of the {self.n_experts} experts; "
                        f"got {len(given)}."
                    )
                given = [given[i] for i in present]
            losses = [checked_number("loss", each, 0, 1, closed=True) for each in given]
        self._charge(present, weights, losses, math.sumprod(weights, losses) / sum(weights))

    def _guarantee(self, best_loss: float) -> float | None:
        if self.epsilon > 0.5:
            return None
        return (1 + self.epsilon) * best_loss + math.log(self.n_experts) / self.epsilon
