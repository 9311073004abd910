"""What every learner from expert advice shares: reading a round, the weights and the accounts."""

import math
from abc import ABC, abstractmethod
from array import array
from collections.abc import Hashable, Mapping, Sequence
from operator import add
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..data.names import show, show_all
from .arguments import checked_count, checked_number

if TYPE_CHECKING:
    from ..fit import Fit

type Advice = Sequence[float | None] | np.ndarray | pd.Series | Mapping[Hashable, float | None]
type StartingWeights = ArrayLike | pd.Series | Fit | None


class AdviceLearner(ABC):
    """A learner that gives expert i the weight start_i · exp(−rate · charge_i).

    An expert's charge is its total loss. For a round that it misses it is charged the mix loss of
    those present, which leaves its share of the weight as it was. Weights are computed afresh from
    the charges, so an expert who falls any distance behind can still come back.

    The state is in lists, as NumPy's cost per call exceeds a whole round with a dozen experts.

    Attributes
    ----------
    n_experts : int
    rounds : int
        The number of updates so far.
    loss : float
        The learner's total loss.
    """

    def __init__(self, n_experts: int, rate: float, weights: StartingWeights) -> None:
        self.n_experts = n_experts = checked_count("n_experts", n_experts)
        self.rounds = 0
        self.loss: float = 0
        self._rate = rate
        start, self._names = _starting_weights(weights, n_experts)
        self._log_start = [math.log(weight) if weight else -math.inf for weight in start]
        self._equal_start = min(start) == max(start)
        self._charges = [0.0] * n_experts
        self._absences = [0] * n_experts
        self._charged_while_absent = [0.0] * n_experts
        self._loss_while_absent = [0.0] * n_experts
        self._everyone = range(n_experts)
        self._weights = self._weigh(self._everyone)

    @abstractmethod
    def predict(self, advice: Advice) -> float:
        """The learner's answer to one round's advice."""

    @abstractmethod
    def update(self, advice: Advice, outcome: float) -> None:
        """Learn from one round's advice and outcome."""

    @abstractmethod
    def _guarantee(self, best_loss: float) -> float | None:
        """The most that the learner can have lost, given the best expert's loss."""

    @property
    def weights(self) -> np.ndarray:
        """Each expert's share of the weight."""
        return np.array(self._weights) / (sum(self._weights) or 1.0)

    @property
    def regret(self) -> float:
        """The learner's loss minus an expert's, over that expert's rounds, at its largest."""
        regrets = [
            self.loss - missed - (charge - filled_in)
            for charge, filled_in, missed, absences in zip(
                self._charges,
                self._charged_while_absent,
                self._loss_while_absent,
                self._absences,
                strict=True,
            )
            if absences < self.rounds
        ]
        return max(regrets, default=0.0)

    @property
    def loss_bound(self) -> float | None:
        """The guarantee on `loss`; None after an absence or from unequal starting weights."""
        if any(self._absences) or not self._equal_start:
            return None
        return self._guarantee(min(self._charges))

    @property
    def regret_bound(self) -> float | None:
        """The same guarantee, stated for `regret`."""
        bound = self.loss_bound
        return None if bound is None else bound - min(self._charges)

    def experts(self) -> pd.DataFrame:
        """One row an expert: its weight, its rounds, and its loss and the learner's in those."""
        columns = {
            "weight": self.weights,
            "rounds": self.rounds - np.array(self._absences),
            "loss": np.subtract(self._charges, self._charged_while_absent),
            "learner_loss": self.loss - np.array(self._loss_while_absent),
        }
        return pd.DataFrame(columns, index=self._names).rename_axis("expert")

    def __repr__(self) -> str:
        bound = self.loss_bound
        guarantee = "no guarantee applies" if bound is None else f"guaranteed at most {bound:.6g}"
        return (
            f"<{type(self).__name__}: {self.rounds:,} rounds, loss {self.loss:.6g} ({guarantee}), "
            f"regret {self.regret:.6g}>"
        )

    def _read(self, advice: Advice) -> tuple[Sequence[int], list[float], list[float]]:
        """The experts who are present, their advice, and their weights on any common scale."""
        entries = advice if type(advice) is list else self._in_order(advice, "advice")
        if len(entries) != self.n_experts:
            raise ValueError(
                f"advice must have one entry for each of the {self.n_experts} experts, with None "
                f"or NaN for one who is absent; got {len(entries)}."
            )
        present: Sequence[int] = self._everyone
        weights = self._weights
        try:
            values = array("d", entries).tolist()
        except TypeError:
            values = [math.nan]
        if not math.isfinite(sum(values)):
            present = [i for i, entry in enumerate(entries) if pd.isna(entry) is not True]
            if not present:
                raise ValueError("No expert gave advice in this round.")
            values = [checked_number("advice", entries[i]) for i in present]
            weights = self._weigh(present)
        if not any(weights):
            raise ValueError(self._why_no_weight())
        return present, values, weights

    def _in_order(self, entries: Any, what: str) -> list[Any]:
        """One entry an expert, matched by name where the entries and the experts have names."""
        if isinstance(entries, np.ndarray) and entries.ndim == 1:
            return entries.tolist()
        if isinstance(entries, pd.Series):
            if self._names is None:
                return entries.tolist()
            if not entries.index.is_unique:
                raise ValueError(f"{what} names an expert more than once.")
            entries = entries.to_dict()
        if isinstance(entries, Mapping):
            names = self._everyone if self._names is None else self._names
            if unknown := [name for name in entries if name not in names]:
                raise ValueError(
                    f"{what} names {show_all(unknown)}, but the experts are {show_all(names)}."
                )
            return [entries.get(name) for name in names]
        if isinstance(entries, Sequence) and not isinstance(entries, str | bytes):
            return list(entries)
        raise ValueError(f"{what} must have one entry an expert; got {show(entries)}.")

    def _why_no_weight(self) -> str:
        return "Every expert who gave advice in this round has a weight of zero."

    def _weigh(self, present: Sequence[int]) -> list[float]:
        """The weights of some experts, scaled so that the largest is 1."""
        rate, charges, exp = self._rate, self._charges, math.exp
        if present is self._everyone and self._equal_start:
            least = min(charges)
            return [exp(rate * (least - charge)) for charge in charges]
        logs = self._log_weights(present)
        top = max(logs)
        return [exp(log - top) if log > -math.inf else 0.0 for log in logs]

    def _log_weights(self, present: Sequence[int]) -> list[float]:
        return [self._log_start[i] - self._rate * self._charges[i] for i in present]

    def _mix_loss(self, present: Sequence[int], weights: list[float], losses: list[float]) -> float:
        """−ln(Σ w exp(−rate · loss) / Σ w) / rate: the loss that would keep the total weight."""
        rate, exp, least = self._rate, math.exp, min(losses)
        kept = math.sumprod(weights, [exp(rate * (least - loss)) for loss in losses])
        if kept > 1e-200:
            return least - math.log(kept / sum(weights)) / rate
        # The round went to an expert whose weight had rounded to zero.
        before = np.array(self._log_weights(present))
        after = before - rate * np.array(losses)
        return float(np.logaddexp.reduce(before) - np.logaddexp.reduce(after)) / rate

    def _charge(
        self, present: Sequence[int], weights: list[float], losses: list[float], own_loss: float
    ) -> None:
        """Enter a round that has passed every check in the accounts."""
        if len(present) < self.n_experts:
            mix_loss = self._mix_loss(present, weights, losses)
            by_expert = dict(zip(present, losses, strict=True))
            losses = [by_expert.get(i, mix_loss) for i in self._everyone]
            for i in self._everyone:
                if i not in by_expert:
                    self._absences[i] += 1
                    self._charged_while_absent[i] += mix_loss
                    self._loss_while_absent[i] += own_loss
        self._charges = list(map(add, self._charges, losses))
        self.loss += own_loss
        self.rounds += 1
        self._reweigh()

    def _reweigh(self) -> None:
        self._weights = self._weigh(self._everyone)


def _starting_weights(weights: Any, n_experts: int) -> tuple[list[float], pd.Index | None]:
    """The weights as numbers, and the experts' names if they came with any."""
    if weights is None:
        return [1.0] * n_experts, None
    if callable(getattr(weights, "experts", None)):
        weights = weights.experts()["weight"]
    if isinstance(weights, Mapping):
        weights = pd.Series(weights)
    names = weights.index if isinstance(weights, pd.Series) else None
    if names is not None and not names.is_unique:
        raise ValueError("weights names an expert more than once.")
    if np.shape(weights) != (n_experts,):
        raise ValueError(
            f"weights must have one entry for each of the {n_experts} experts; "
            f"got shape {np.shape(weights)}."
        )
    start = [checked_number("A starting weight", weight) for weight in weights]
    if min(start) < 0 or max(start) == 0:
        raise ValueError(f"weights must be non-negative and not all zero; got {show_all(start)}.")
    return start, names


def zero_one_losses(values: list[float], outcome: float) -> list[float]:
    """1 for each piece of advice that differs from the outcome. Both must be 0 or 1."""
    check_binary(values)
    if checked_number("outcome", outcome) not in (0, 1):
        raise ValueError(f"outcome must be 0 or 1; got {show(outcome)}.")
    return [1.0 - value for value in values] if outcome else values


def check_binary(values: list[float]) -> None:
    """Refuse advice other than 0 and 1."""
    if not {0, 1}.issuperset(values):
        raise ValueError(
            f"advice must be 0 or 1; got {show_all(sorted(set(values) - {0, 1}), 5)}. For other "
            "numbers use ExponentialForecaster, or ProbabilisticExperts with loss=."
        )
