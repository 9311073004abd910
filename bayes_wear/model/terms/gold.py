"""Gold, and the error that all the experts share.

The experts see only z, their consensus. The true label is one more, linear and noisy, reading of
it: its intercept, slope and sd are what the panel as a whole gets wrong.
"""

from types import ModuleType

import numpy as np

from ..factor import FactorModel, Tensor
from ..spec import Spec
from .parameter import Link, Parameter


def parameters(spec: Spec) -> list[Parameter]:
    priors, start = spec.priors, spec.gold_start
    n_gold = np.isfinite(spec.panel.gold).sum()
    se = np.hypot(start[2:], np.median(spec.start.noise_sd)) / np.sqrt(n_gold + 1)
    return [
        Parameter(
            "gold_shift", None, "Normal", {"mu": 0, "sigma": priors.intercept}, start[:1], se
        ),
        Parameter(
            "gold_slope", None, "Normal", {"mu": 1, "sigma": priors.gold_slope}, start[1:2], se
        ),
        Parameter(
            "gold_sd", None, "HalfNormal", {"sigma": priors.shared_sd}, start[2:], se, Link.SOFTPLUS
        ),
    ]


def constants(spec: Spec) -> dict[str, np.ndarray]:
    return {"gold_floor": np.full(int(spec.has_gold), spec.gold_floor)}


def edit(
    model: FactorModel, values: dict[str, Tensor], known: dict[str, Tensor], xp: ModuleType
) -> FactorModel:
    gold = FactorModel.independent(
        values["gold_shift"],
        values["gold_slope"],
        values["gold_sd"] ** 2 + known["gold_floor"],
        *model[-3:],
    )
    return model.with_experts_of(gold, xp)
