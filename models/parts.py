"""What the textbook models have in common: their data, the true labels and the experts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm

import bayes_wear as bw


@dataclass(frozen=True)
class Data:
    """Standardised labels in long form. ``anchor`` weighs the experts who fix z's scale."""

    item: np.ndarray
    expert: np.ndarray
    y: np.ndarray
    x: np.ndarray
    centre: float
    unit: float
    anchor: np.ndarray
    coords: dict[str, Any]


def prepare(panel: bw.Panel) -> Data:
    """Standardise as the package does, so that the same priors mean the same thing."""
    spec = bw.ExpertModel(panel, other_units=False, expert_groups=[]).spec
    x = spec.encoder.encode(panel.features)
    x = (x - x.mean(axis=0)) / np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    centre, unit = spec.units.centre, spec.units.unit
    coords = {"item": panel.items, "expert": panel.experts, "feature": spec.feature_names}
    y = (panel.values - centre) / unit
    return Data(panel.item_index, panel.expert_index, y, x, centre, unit, spec.start.anchor, coords)


def true_labels(data: Data, priors: bw.Priors) -> Any:
    """z_i ~ Normal(mu + x_i · beta, tau²)."""
    mean = pm.Normal("mu", 0, priors.intercept)
    if n_features := data.x.shape[1]:
        mean += data.x @ pm.Normal("beta", 0, priors.coef / np.sqrt(n_features), dims="feature")
    tau = pm.HalfNormal("tau", priors.item_sd)
    pm.Deterministic("item_sd", data.unit * tau)
    return pm.Normal("z", mean, tau, dims="item")


def experts(data: Data, priors: bw.Priors) -> tuple[Any, Any, Any]:
    """Return each expert's offset a, scale b and noise σ, each drawn from a population."""

    def population(name: str, mean: Any, spread: float) -> Any:
        precision = pm.Gamma(f"{name}_pooling", alpha=3 / 2, beta=3 / 2 * spread**2)
        return pm.Normal(name, mean, tau=precision, dims="expert")

    centre = pm.Normal("noise_centre", np.log(priors.noise_median), priors.noise_doubt)
    sigma = pm.math.exp(population("log_noise", centre, priors.noise_spread))
    a = population("bias_deviation", 0, priors.bias_spread)
    b = population("scale_deviation", 0, priors.scale_spread)
    # Labels fix z only up to a shift and a stretch, so tie it to the panel.
    a, b = a - a @ data.anchor, 1 + b - b @ data.anchor
    pm.Deterministic("noise_sd", data.unit * sigma, dims="expert")
    pm.Deterministic("offset", a, dims="expert")
    pm.Deterministic("scale", b, dims="expert")
    return a, b, sigma
