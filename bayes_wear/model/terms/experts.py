"""y_ij ~ Normal(offset_j + loading_j z_i, noise_j²)."""

import numpy as np
import pymc as pm

from ..anchor import panel_mean
from ..parts import Parts
from ..priors import SPREAD_DF
from .population import population


def noise(parts: Parts) -> None:
    spec, priors = parts.spec, parts.priors
    centre = pm.Normal("noise_centre", np.log(priors.noise_median), priors.noise_doubt)
    # Among ties, a free spread would grow until wide noise and slips explained the same labels,
    # and the chains could not cross between the two.
    freedom = SPREAD_DF + 10 * spec.panel.n_experts * (spec.tie_gap > 0 and spec.slips.possible)
    log_noise = population(
        "log_noise", priors.noise_spread, centre=centre, pooling="noise_pooling", freedom=freedom
    )
    # Copies have one noise between them. With one each, "both are perfect" would explain their
    # agreement more cheaply than "both are the same".
    ratio = spec.start.noise_sd / spec.start.noise_sd[spec.original]
    parts.set(variance=pm.math.exp(2 * log_noise[spec.original]) * ratio**2)


def noise_floor(parts: Parts) -> None:
    """Add a little noise that no term shares out. Without it, chains stick near 0."""
    parts.set(variance=parts.params.variance + parts.spec.noise_floor**2)


def bias_and_scale(parts: Parts) -> None:
    spec, priors = parts.spec, parts.priors
    if spec.has_bias:
        bias = population("bias_deviation", priors.bias_spread, pooling="bias_pooling")
        parts.set(offset=bias - panel_mean(bias, spec))
    if spec.has_scale:
        scale = population("scale_deviation", priors.scale_spread, pooling="scale_pooling")
        parts.set(loading=1 + scale - panel_mean(scale, spec))
