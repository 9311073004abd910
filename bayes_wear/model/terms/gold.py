"""gold_i ~ Normal(gold_shift + gold_slope z_i, gold_sd²).

The experts see only z, their consensus. The true label is one more, linear and noisy, reading of
it: its intercept, slope and sd are what the panel as a whole gets wrong.
"""

import pymc as pm

from ..parts import Parts


def gold(parts: Parts) -> None:
    if parts.spec.has_gold:
        priors = parts.priors
        parts.gold = {
            "offset": pm.Normal("gold_shift", 0, priors.intercept),
            "loading": pm.Normal("gold_slope", 1, priors.gold_slope),
            "variance": pm.HalfNormal("gold_sd", priors.shared_sd) ** 2 + parts.spec.gold_floor,
        }
