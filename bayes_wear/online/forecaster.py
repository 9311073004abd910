"""The exponentially weighted average of numeric advice."""

import math
from collections.abc import Sequence

from .advice import Advice, AdviceLearner, StartingWeights
from .arguments import checked_number


class ExponentialForecaster(AdviceLearner):
    """Average the advice with weights exp(−η · each expert's total squared error).

    Let s_t be the largest minus the smallest of the experts' losses in round t. With a fixed η the
    regret is at most ln(n)/η + η Σ s_t²/8. By default η tunes itself by the AdaHedge rule: it is
    ln(n)/Δ, where Δ totals the weighted mean loss minus the mix loss. The forecasts then do not
    depend on the units, and the regret is at most √(ln(n) Σ s_t²) + (2 + 4 ln(n)/3) max s_t.

    Parameters
    ----------
    n_experts : int
    learning_rate : float, optional
        A fixed η, in units of 1/advice².
    weights : array, Series or Fit, optional
        The starting weights. A Series or a Fit also names the experts.

    Examples
    --------
    >>> forecaster = ExponentialForecaster(3)
    >>> forecaster.predict([4.0, 6.0, None])
    5.0
    >>> forecaster.update([4.0, 6.0, None], outcome=4.5)
    >>> forecaster.loss
    0.25
    """

    def __init__(
        self, n_experts: int, learning_rate: float | None = None, *, weights: StartingWeights = None
    ) -> None:
        if learning_rate is not None:
            learning_rate = checked_number("learning_rate", learning_rate, 0)
        # A self-tuned rate stays at 0 until the losses first differ, before which it is moot.
        super().__init__(n_experts, learning_rate or 0.0, weights)
        self.learning_rate = learning_rate
        self._mixability_gap = 0.0
        self._spread_norm = 0.0
        self._largest_spread = 0.0

    def predict(self, advice: Advice) -> float:
        """The weighted mean of the advice.

        Parameters
        ----------
        advice : sequence, Series or dict
            A number from each expert, and None or NaN from one who is absent.
        """
        _, values, weights = self._read(advice)
        return math.sumprod(weights, values) / sum(weights)

    def update(self, advice: Advice, outcome: float) -> None:
        """Add each expert's squared error to its total.

        Parameters
        ----------
        advice : sequence, Series or dict
            As for `predict`.
        outcome : float
        """
        present, values, weights = self._read(advice)
        outcome = checked_number("outcome", outcome)
        losses = [(value - outcome) * (value - outcome) for value in values]
        worst = max(losses)
        if worst > 1e200:
            raise ValueError("advice must lie within 1e100 of the outcome, or its loss overflows.")
        spread, total = worst - min(losses), sum(weights)
        self._spread_norm = math.hypot(self._spread_norm, spread)
        if spread > self._largest_spread:
            self._largest_spread = spread
        if self.learning_rate is None and spread:
            gap = math.sumprod(weights, losses) / total - self._mix_loss(present, weights, losses)
            self._mixability_gap += max(gap, 0.0)
        error = math.sumprod(weights, values) / total - outcome
        self._charge(present, weights, losses, error * error)

    def _mix_loss(self, present: Sequence[int], weights: list[float], losses: list[float]) -> float:
        if self._rate:
            return super()._mix_loss(present, weights, losses)
        # While Δ is 0, the rule's rate is infinite.
        return min(loss for loss, weight in zip(losses, weights, strict=True) if weight)

    def _reweigh(self) -> None:
        # A gap so small that its reciprocal could overflow counts as none.
        if self._mixability_gap > 1e-100:
            self._rate = math.log(self.n_experts) / self._mixability_gap
        super()._reweigh()

    def _guarantee(self, best_loss: float) -> float:
        log_n, norm = math.log(self.n_experts), self._spread_norm
        if self.learning_rate is None:
            return best_loss + math.sqrt(log_n) * norm + (2 + 4 * log_n / 3) * self._largest_spread
        return best_loss + log_n / self.learning_rate + self.learning_rate * norm * norm / 8
