"""Learners that answer 0 or 1 by a vote among the experts."""

import math
from collections.abc import Sequence

from .advice import Advice, AdviceLearner, StartingWeights, check_binary, zero_one_losses
from .arguments import checked_number


class _Vote(AdviceLearner):
    @property
    def mistakes(self) -> int:
        """The number of rounds in which the vote was wrong; the same as `loss`."""
        return int(self.loss)

    def predict(self, advice: Advice) -> int:
        """The answer with the greater weight behind it; 1 on a tie.

        Parameters
        ----------
        advice : sequence, Series or dict
            0 or 1 from each expert, and None or NaN from one who is absent.
        """
        _, values, weights = self._read(advice)
        check_binary(values)
        return _winner(values, weights)

    def update(self, advice: Advice, outcome: float) -> None:
        """Count the vote's mistake, if any, and mark down the experts who were wrong.

        Parameters
        ----------
        advice : sequence, Series or dict
            As for `predict`.
        outcome : {0, 1}
        """
        present, values, weights = self._read(advice)
        losses = zero_one_losses(values, outcome)
        self._charge(present, weights, losses, int(_winner(values, weights) != outcome))


def _winner(values: list[float], weights: list[float]) -> int:
    # Both sums are rounded once only, so a tie is a tie in whatever order the experts stand.
    return int(2 * math.sumprod(values, weights) >= math.fsum(weights))


class MajorityVote(_Vote):
    """Follow the majority of the experts who have never been wrong.

    If one expert is never wrong, the vote makes at most log₂ n mistakes. Once every expert has
    been wrong, `predict` and `update` raise a ValueError that says so.

    Parameters
    ----------
    n_experts : int
    weights : array, Series or Fit, optional
        The size of each expert's vote. A Series or a Fit also names the experts.

    Examples
    --------
    >>> vote = MajorityVote(3)
    >>> vote.update([1, 1, 0], outcome=0)
    >>> vote.predict([1, 1, 0]), vote.mistakes
    (0, 1)
    """

    def __init__(self, n_experts: int, *, weights: StartingWeights = None) -> None:
        super().__init__(n_experts, math.inf, weights)

    def _weigh(self, present: Sequence[int]) -> list[float]:
        return [0.0 if self._charges[i] else math.exp(self._log_start[i]) for i in present]

    def _mix_loss(self, present: Sequence[int], weights: list[float], losses: list[float]) -> float:
        return 0.0  # To be absent is not to be wrong.

    def _guarantee(self, best_loss: float) -> float | None:
        return None if best_loss else math.log2(self.n_experts)

    def _why_no_weight(self) -> str:
        if any(self._weights):
            return "Every expert who is left in the vote is absent in this round."
        return (
            "No expert is left: each has been wrong at least once. "
            "WeightedMajority does not need an expert who is never wrong."
        )


class WeightedMajority(_Vote):
    """Take a weighted vote, and multiply the weight of each wrong expert by 1 − ε.

    If the best expert makes m mistakes, the vote makes at most 2(1 + ε)m + 2 ln(n)/ε for ε < ½,
    and at most (m + log₂ n)/log₂(4/3) for ε = ½, which is halving.

    Parameters
    ----------
    n_experts : int
    epsilon : float in (0, 1), default 0.5
        No guarantee is reported above ½.
    weights : array, Series or Fit, optional
        The starting weights. A Series or a Fit also names the experts.

    Examples
    --------
    >>> vote = WeightedMajority(3, epsilon=0.5)
    >>> vote.update([1, 1, 0], outcome=0)
    >>> vote.weights
    array([0.25, 0.25, 0.5 ])
    """

    def __init__(
        self, n_experts: int, epsilon: float = 0.5, *, weights: StartingWeights = None
    ) -> None:
        self.epsilon = checked_number("epsilon", epsilon, 0, 1)
        super().__init__(n_experts, -math.log1p(-self.epsilon), weights)

    def _guarantee(self, best_loss: float) -> float | None:
        if self.epsilon > 0.5:
            return None
        if self.epsilon == 0.5:
            return (best_loss + math.log2(self.n_experts)) / math.log2(4 / 3)
        return 2 * (1 + self.epsilon) * best_loss + 2 * math.log(self.n_experts) / self.epsilon
