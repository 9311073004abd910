"""Heavy tails: a label may be a slip, and an item may be hard for every expert."""

from itertools import product
from typing import Any

import numpy as np
import pymc as pm
from scipy import special, stats

from .data import Data, prepare
from .parts import experts, population, report, true_labels


def slip_width(data: Data) -> np.ndarray:
    return 1 + 6 * data.rough_noise


def slip_rates() -> Any:
    centre = pm.Normal("slip_centre", special.logit(0.01), 1.5)
    log_odds = population("slip_log_odds", centre, 1.25, freedom=10, centred=False)
    return pm.Deterministic("slip_rate", pm.math.sigmoid(log_odds), dims="expert")


def hard_items(data: Data, sigma: Any) -> tuple[Any, Any, Any]:
    """Return their rate, the sd that they add to each label, and how much wider their z is."""
    rate = pm.math.sigmoid(pm.Normal("hard_log_odds", special.logit(0.005), 1.5))
    sd = 8 * sigma[data.expert].mean() + pm.LogNormal("hard_excess_sd", np.log(0.5), 1)
    return rate, sd, 1 + pm.LogNormal("hard_excess_widening", np.log(2), 1)


def build(panel: Any) -> pm.Model:
    """With z explicit. NUTS cannot cross between its modes, so most labels must agree."""
    data = prepare(panel)
    i, j = data.item, data.expert
    with pm.Model(coords=data.coords) as model:
        truth = true_labels(data)
        z = pm.Flat(
            "z",
            dims="item",
            initval=panel.to_wide().median(axis=1).sub(data.centre).to_numpy() / data.unit,
        )
        a, b, sigma = e = experts(data)
        slip_rate, (hard_rate, hard_sd, widening) = slip_rates(), hard_items(data, sigma)

        mean = a[j] + b[j] * z[i]
        careful = pm.logp(pm.Normal.dist(mean, sigma[j]), data.y) + pm.math.log(1 - slip_rate)[j]
        slip = stats.cauchy.logpdf(data.y, 0, slip_width(data)[j]) + pm.math.log(slip_rate)[j]
        hard = pm.logp(pm.Normal.dist(mean, pm.math.sqrt(sigma**2 + hard_sd**2)[j]), data.y)
        as_easy = pm.logp(pm.Normal.dist(truth.f, truth.tau), z) + pm.math.log(1 - hard_rate)
        as_hard = pm.logp(pm.Normal.dist(truth.f, widening * truth.tau), z) + pm.math.log(hard_rate)
        as_easy, as_hard = as_easy[i].inc(pm.math.logaddexp(careful, slip)), as_hard[i].inc(hard)
        pm.Potential("y", pm.math.logaddexp(as_easy, as_hard))
        report(data, truth, e)
    return model


def build_for_few_experts(panel: Any) -> pm.Model:
    """For a complete table: the sum, over every set of slips, of the others' Normal density."""
    data, n = prepare(panel), panel.n_experts
    y = data.y.reshape(-1, n)
    as_slip = stats.cauchy.logpdf(y, 0, slip_width(data))
    with pm.Model(coords=data.coords) as model:
        truth = true_labels(data)
        a, b, sigma = e = experts(data)
        slip_rate, (hard_rate, hard_sd, widening) = slip_rates(), hard_items(data, sigma)
        residual = y - a - b * truth.f[:, None]

        def normal(kept: np.ndarray, variance: Any, tau: Any) -> Any:
            """(items, sets) log densities of the kept labels, with covariance D + τ² b bᵀ."""
            spread = 1 + tau**2 * (b**2 / variance) @ kept.T
            squares = residual**2 / variance + pm.math.log(2 * np.pi * variance)
            explained = tau**2 * ((residual * b / variance) @ kept.T) ** 2 / spread
            return -0.5 * (squares @ kept.T - explained + pm.math.log(spread))

        clean = np.array(list(product([0.0, 1.0], repeat=n)))
        easy = normal(clean, sigma**2, truth.tau) + pm.math.log(1 - slip_rate) @ clean.T
        easy += (as_slip + pm.math.log(slip_rate)) @ (1 - clean).T + pm.math.log(1 - hard_rate)
        hard = normal(clean[-1:], sigma**2 + hard_sd**2, widening * truth.tau) + pm.math.log(
            hard_rate
        )
        pm.Potential("y", pm.math.logsumexp(pm.math.concatenate([easy, hard], axis=1), axis=1))
        report(data, truth, e)
    return model
