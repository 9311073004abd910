"""What would the true label be for an item that nobody has labelled?"""

import numpy as np
import pandas as pd

from .draws import Posterior
from .intervals import tails
from .mixture import Mixture, clipped_moments

# An interval's reach depends on the item only through one number, so it is interpolated.
_N_DOUBTS = 17


def predict_table(posterior: Posterior, design: np.ndarray, ci_prob: float | None) -> pd.DataFrame:
    """Return the mean, the sd and the interval, with the line's own doubt taken as Normal."""
    spec, probabilities = posterior.spec, tails(ci_prob)
    params = posterior.for_new_items(posterior.thinned(max(500, 1_000_000 // spec.panel.n_experts)))
    shift, stretch, unseen = posterior.anchor(params)
    # A new item may come from any component.
    levels = shift + stretch * params.intercept[:, : spec.n_components]
    shares = np.bincount(spec.item_component, minlength=spec.n_components) / spec.panel.n_items
    level = levels @ shares
    between = (levels - level[:, None]) ** 2 @ shares
    # By state, ordinary and then hard, and by draw.
    chance = np.hstack([1 - params.hard_rate, params.hard_rate]).T
    variances = np.hstack([params.item_variance, params.if_hard().item_variance])
    scatter = (stretch**2 * variances + unseen).T + between + (1e-9 * spec.units.unit) ** 2

    line = np.column_stack([level, stretch * params.coef])
    regressors = np.column_stack([np.ones(len(design)), design])
    doubt = np.sum(regressors @ np.atleast_2d(np.cov(line.T)) * regressors, axis=1).clip(0)
    mean = regressors @ line.mean(axis=0)
    lower, upper = (
        np.clip(mean + reach, *spec.clip) for reach in _reach(chance, scatter, doubt, probabilities)
    )

    weight = chance.mean(axis=1, keepdims=True)
    typical = np.average(scatter, 1, chance + 1e-300, keepdims=True)
    means, variances = clipped_moments(mean, np.sqrt(typical + doubt), spec.clip)
    mean = np.sum(weight * means, axis=0)
    sd = np.sqrt(np.sum(weight * (variances + (means - mean) ** 2), axis=0))
    return pd.DataFrame({"mean": mean, "sd": sd, "lower": lower, "upper": upper})


def _reach(
    chance: np.ndarray, scatter: np.ndarray, doubt: np.ndarray, probabilities: tuple[float, float]
) -> list[np.ndarray]:
    """Return each quantile of each item, less its mean."""
    base = scatter[0].mean()
    knots = np.geomspace(base, base + doubt.max(initial=0), _N_DOUBTS) - base
    sd = np.sqrt(np.tile(scatter, (_N_DOUBTS, 1)) + np.repeat(knots.clip(0), 2)[:, None])
    unbounded = np.array([-np.inf, np.inf])
    mixture = Mixture(
        2 * np.arange(_N_DOUBTS + 1), np.tile(chance, (_N_DOUBTS, 1)), 0 * sd, sd, unbounded
    )
    in_sds = (mixture.quantile(p) / np.sqrt(base + knots) for p in probabilities)
    return [np.interp(doubt, knots, reach) * np.sqrt(base + doubt) for reach in in_sds]
