"""What the textbook models have in common: the true labels, the experts and what is reported."""

from typing import Any, NamedTuple

import numpy as np
import pymc as pm

from .data import Data


class Truth(NamedTuple):
    """z_i ~ Normal(f_i, tau²), with f_i = mu + x_i · beta."""

    mu: Any
    beta: Any
    f: Any
    tau: Any


class Experts(NamedTuple):
    """y_ij ~ Normal(a_j + b_j z_i, sigma_j²)."""

    a: Any
    b: Any
    sigma: Any


def true_labels(data: Data) -> Truth:
    mu, beta = pm.Normal("mu", 0, 2), np.empty(0)
    if n_features := data.x.shape[1]:
        beta = pm.Normal("beta", 0, 1 / np.sqrt(n_features), dims="feature")
    return Truth(mu, beta, mu + data.x @ beta, pm.HalfNormal("tau", 1))


def population(
    name: str, mean: Any, spread: float, freedom: float = 3, centred: bool = True
) -> Any:
    """A value for each expert, with an unknown sd that is likely to be near ``spread``."""
    precision = pm.Gamma(f"{name}_pooling", alpha=freedom / 2, beta=freedom / 2 * spread**2)
    if centred:
        return pm.Normal(name, mean, tau=precision, dims="expert")
    return mean + pm.Normal(name, dims="expert") / pm.math.sqrt(precision)


def experts(data: Data) -> Experts:
    centre = pm.Normal("noise_centre", np.log(0.5), 1.5)
    sigma = pm.math.exp(population("log_noise", centre, 0.4))
    a, b = population("bias_deviation", 0, 0.2), population("scale_deviation", 0, 0.1)
    # Labels fix z only up to a shift and a stretch, so tie it to the panel.
    return Experts(a - a.mean(), 1 + b - b.mean(), sigma)


def report(data: Data, z: Truth, e: Experts, gold: tuple | None = None, weight: Any = None) -> Any:
    """Add the quantities that users read, and return the reported label's line on z.

    That label is the consensus, in which the mean bias is 0 and the mean scale 1. With ``gold``,
    which is (intercept, slope, sd), it is the truth: a line on z, with an error of that sd.
    """
    mean_label = e.a + e.b * z.mu
    z_variance = z.tau**2 + (pm.math.var(z.f) if data.x.shape[1] else 0)
    say = data.count / (1 + e.sigma**2 / e.b**2 / z_variance)  # labels × reliability
    stretch = e.b @ say / say.sum()
    level = mean_label @ data.count / data.count.sum()
    shift, slope, sd = gold or (level - stretch * z.mu, stretch, 0)
    variance = slope**2 * z_variance + sd**2
    weight = (e.b / e.sigma) ** 2 if weight is None else weight
    by_expert = {
        "noise_sd": data.unit * e.sigma,
        "bias": data.unit * (mean_label - shift - slope * z.mu),
        "scale": e.b * slope * z_variance / variance,
        "weight": weight / weight.sum(),
    }
    for name, value in by_expert.items():
        pm.Deterministic(name, value, dims="expert")
    pm.Deterministic("item_sd", data.unit * pm.math.sqrt((slope * z.tau) ** 2 + sd**2))
    pm.Deterministic("total_sd", data.unit * pm.math.sqrt(variance))
    if data.x.shape[1]:
        pm.Deterministic("coef", data.unit * slope * z.beta / data.x_sd, dims="feature")
    if gold:
        pm.Deterministic(
            "shared_sd", data.unit * sd * pm.math.sqrt(variance / slope**2 / z_variance)
        )
    return shift, slope
