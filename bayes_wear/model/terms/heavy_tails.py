"""How often each expert slips, and how often and how much an item is hard for everyone."""

import numpy as np
import pymc as pm
from scipy.special import logit

from ..parts import Parts
from ..priors import LEAST_HARD_NOISE
from .population import population


def slips(parts: Parts) -> None:
    if parts.spec.slips.possible:
        centre = pm.Normal("slip_centre", logit(0.01), 1.5)
        # Between experts, the odds of a slip may well differ by a factor of ten or more.
        log_odds = population(
            "slip_log_odds", 1.25, centre=centre, pooling="slip_pooling", freedom=10
        )
        parts.set(slip_rate=pm.math.sigmoid(log_odds))


def hard_items(parts: Parts) -> None:
    if parts.spec.has_hard_items:
        rate = pm.math.sigmoid(pm.Normal("hard_log_odds", logit(0.005), 1.5))
        # With less noise than this, hard items would stand for ordinary unevenness.
        share_of_labels = parts.spec.n_labels / parts.panel.n_labels
        least = LEAST_HARD_NOISE * (pm.math.sqrt(parts.params.noise_variance) @ share_of_labels)
        sd = least + pm.LogNormal("hard_excess_sd", np.log(0.5), 1)
        widening = 1 + pm.LogNormal("hard_excess_widening", np.log(2), 1)
        parts.set(hard_rate=rate[None], hard_widening=widening[None])
        parts.set(hard_variance=sd**2 * np.ones(parts.panel.n_experts))
