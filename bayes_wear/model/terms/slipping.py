"""How often each expert slips, and how often and how much an item is hard."""

from types import ModuleType

import numpy as np
from scipy.special import logit

from ..factor import FactorModel, Tensor, positions, spread_over
from ..spec import Spec
from .parameter import Parameter

# Between experts, the odds of a slip may well differ by a factor of ten or more.
LOG_ODDS_SD = 1.25
# The guesses were sought at the starting value, so the size of a hard item's noise stays near it.
HARD_LOG_SD = 0.3


def parameters(spec: Spec) -> list[Parameter]:
    count = spec.n_labels[: len(spec.slips.width)]
    typical = float(logit(spec.start.slip_rate))
    arguments: dict[str, float | str] = {"mu": typical, "sigma": LOG_ODDS_SD}
    own_rate = spec.start.expert_slip_rate[: len(count)]
    start, se = logit(own_rate), (count * own_rate + LOG_ODDS_SD**-2) ** -0.5
    rate = spec.start.hard_rate
    n_hard = spec.panel.n_items * rate

    def scalar(name: str, centre: float, doubt: float) -> Parameter:
        start, se = np.full(int(spec.slips.possible), centre), (n_hard + doubt**-2) ** -0.5
        return Parameter(name, None, "Normal", {"mu": centre, "sigma": doubt}, start, se)

    return [
        Parameter("slip_log_odds", "expert", "Normal", arguments, start, se),
        scalar("hard_log_odds", logit(rate), LOG_ODDS_SD),
        scalar("hard_log_sd", np.log(spec.start.hard_sd), HARD_LOG_SD),
    ]


def constants(spec: Spec) -> dict[str, np.ndarray]:
    return {"slip_at": positions(np.full(spec.panel.n_experts, spec.slips.possible))}


def edit(
    model: FactorModel, values: dict[str, Tensor], known: dict[str, Tensor], xp: ModuleType
) -> FactorModel:
    slip_rate, hard_rate = (1 / (1 + xp.exp(-values[f"{of}_log_odds"])) for of in ("slip", "hard"))
    return model._replace(
        slip_rate=spread_over(slip_rate, known["slip_at"], model.variance, xp),
        hard_rate=hard_rate.sum(axis=-1, keepdims=True),
        hard_variance=xp.exp(2 * values["hard_log_sd"]).sum(axis=-1, keepdims=True),
    )
