"""Roughly where the posterior of each of the package's own variables lies, and how wide it is.

A variable without a hint, such as a user's, is placed by its prior and scaled by the curvature.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from ..model.estimate import LEAST_ITEM_SD
from ..model.priors import LEAST_HARD_NOISE
from ..model.rough import rough_noise_variance, rough_shares
from ..model.spec import Spec

# So few experts leave their spread a long tail, in which even a vaguely known one is pinned down.
FEW_EXPERTS = 12


@dataclass(frozen=True)
class Hint:
    """On PyMC's unconstrained scale, such as the logarithm of a positive variable."""

    start: np.ndarray | float
    se: np.ndarray | float
    is_log_sd: bool = False
    # For a population: its members that are known mostly from it, and those that move together.
    weak: np.ndarray | None = None
    component: np.ndarray | None = None


def hints(spec: Spec) -> dict[str, Hint]:
    return (
        _truth(spec)
        | _noise(spec)
        | _bias_and_scale(spec)
        | _shares(spec)
        | _tails(spec)
        | _gold(spec)
    )


def _truth(spec: Spec) -> dict[str, Hint]:
    start, priors = spec.start, spec.priors
    se = np.hypot(start.item_sd, np.median(start.noise_sd)) / np.sqrt(spec.panel.n_items)
    coef_se = (spec.rotation.strength / se**2 + len(start.coef) / priors.coef**2) ** -0.5
    tau = max(start.item_sd, LEAST_ITEM_SD)
    return {
        "mu": Hint(start.intercept, se),
        "beta": Hint(start.coef, coef_se),
        "tau": Hint(np.log(tau), se / tau, is_log_sd=True),
    }


def _noise(spec: Spec) -> dict[str, Hint]:
    spread, count = spec.start.spreads[0], spec.n_labels
    weak = (2 * count * spread**2 < 1) | (spec.original != np.arange(len(count)))
    weak[spec.original[count.argmax()]] = False
    se = (count + spread**-2) ** -0.5
    return {"log_noise": Hint(np.log(rough_noise_variance(spec)) / 2, se, True, weak)}


def _bias_and_scale(spec: Spec) -> dict[str, Hint]:
    start = spec.start
    noise_sd = np.hypot(start.noise_sd, spec.noise_floor)
    labels_an_item = max(spec.panel.n_labels / spec.panel.n_items - 2, 1)
    others_variance = np.quantile(noise_sd, 0.25) ** 2 / labels_an_item
    information = spec.n_labels / (noise_sd**2 + others_variance)

    def hint(deviation: np.ndarray, known: np.ndarray, spread: float) -> Hint:
        vague = (known * spread**2 < 1) & (spec.panel.n_experts > FEW_EXPERTS)
        se = (known + spread**-2) ** -0.5
        return Hint(deviation, se, weak=vague | (spec.n_labels < 3), component=spec.component)

    return {
        "bias_deviation": hint(start.offset, information, start.spreads[1]),
        "scale_deviation": hint(
            start.loading - 1, information * start.total_sd**2, start.spreads[2]
        ),
    }


def _shares(spec: Spec) -> dict[str, Hint]:
    members = spec.group >= 0
    overlap = np.full(len(spec.group_correlation), np.inf)
    np.minimum.at(overlap, spec.group[members], spec.n_labels[members])
    return {
        f"{name}_share": Hint(
            logit(share), 2 / np.sqrt((overlap if name == "group" else spec.n_labels) / 4 + 1)
        )
        for name, share in rough_shares(spec).items()
    }


def _tails(spec: Spec) -> dict[str, Hint]:
    if not spec.slips.possible:
        return {}
    start = spec.start
    n_slips, n_hard = spec.n_labels * start.expert_slip_rate, spec.panel.n_items * start.hard_rate
    weak = n_slips < 1
    weak[n_slips.argmax()] = False
    excess = max(
        start.hard_sd - LEAST_HARD_NOISE * np.average(start.noise_sd, weights=spec.n_labels), 0.3
    )
    se = (n_hard + 0.7) ** -0.5
    return {
        "slip_log_odds": Hint(logit(start.expert_slip_rate), (n_slips + 0.6) ** -0.5, weak=weak),
        "hard_log_odds": Hint(logit(start.hard_rate), se),
        "hard_excess_sd": Hint(np.log(excess), se),
        "hard_excess_widening": Hint(0.0, se),
    }


def _gold(spec: Spec) -> dict[str, Hint]:
    if not spec.has_gold:
        return {}
    shift, slope, sd = spec.gold_start
    n_gold = np.isfinite(spec.panel.gold).sum()
    se = np.hypot(sd, np.median(spec.start.noise_sd)) / np.sqrt(n_gold + 1)
    return {
        "gold_shift": Hint(shift, se),
        "gold_slope": Hint(slope, se),
        "gold_sd": Hint(np.log(sd), se / sd, is_log_sd=True),
    }
