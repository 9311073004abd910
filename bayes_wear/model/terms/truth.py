"""z_i ~ Normal(mu + x_i · beta, tau²)."""

import numpy as np
import pymc as pm

from ..parts import Parts


def true_labels(parts: Parts) -> None:
    spec, priors = parts.spec, parts.priors
    parts.set(intercept=pm.Normal("mu", 0, priors.intercept, dims="component"))
    if n_features := len(spec.feature_names):
        parts.set(coef=pm.Normal("beta", 0, priors.coef / np.sqrt(n_features), dims="axis"))
    tau = pm.HalfNormal("tau", priors.item_sd) if spec.fixed_item_sd is None else spec.fixed_item_sd
    parts.set(item_variance=tau**2 * np.ones(1))
