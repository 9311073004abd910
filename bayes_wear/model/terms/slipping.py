"""How often each expert slips."""

from types import ModuleType

import numpy as np
from scipy.special import logit

from ..factor import FactorModel, Tensor, positions, spread_over
from ..spec import Spec
from .parameter import Parameter

# Between experts, the odds of a slip may well differ by a factor of ten or more.
LOG_ODDS_SD = 1.25


def parameters(spec: Spec) -> list[Parameter]:
    count = spec.n_labels[: len(spec.slips.width)]
    typical = float(logit(spec.start.slip_rate))
    arguments: dict[str, float | str] = {"mu": typical, "sigma": LOG_ODDS_SD}
    se = (count * spec.start.slip_rate + LOG_ODDS_SD**-2) ** -0.5
    start = np.full(len(count), typical)
    return [Parameter("slip_log_odds", "expert", "Normal", arguments, start, se)]


def constants(spec: Spec) -> dict[str, np.ndarray]:
    return {"slip_at": positions(np.full(spec.panel.n_experts, spec.slips.possible))}


def edit(
    model: FactorModel, values: dict[str, Tensor], known: dict[str, Tensor], xp: ModuleType
) -> FactorModel:
    rate = 1 / (1 + xp.exp(-values["slip_log_odds"]))
    return model._replace(slip_rate=spread_over(rate, known["slip_at"], model.variance, xp))
