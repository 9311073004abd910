"""What would the true label be for an item that nobody has labelled?"""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from .draws import Posterior
from .intervals import tails
from .mixture import clipped_moments


def predict_table(posterior: Posterior, design: np.ndarray, ci_prob: float | None) -> pd.DataFrame:
    """Return the exact mean and sd, and the interval of the Student t that matches them."""
    spec, probabilities = posterior.spec, tails(ci_prob)
    model = posterior.model(posterior.thinned(max(500, 1_000_000 // spec.panel.n_experts)))
    shift, stretch, unseen = posterior.gauge(model)
    # A new item may come from any component.
    levels = shift + stretch * model.intercept
    shares = np.bincount(spec.labels.component, minlength=levels.shape[1]) / spec.panel.n_items
    level = levels @ shares
    between = (levels - level[:, None]) ** 2 @ shares
    scatter = (stretch**2 * model.item_variance + unseen)[:, 0] + between

    line = np.column_stack([level, stretch * model.coef])
    regressors = np.column_stack([np.ones(len(design)), design])
    doubt = np.sum(regressors @ np.atleast_2d(np.cov(line.T)) * regressors, axis=1)
    mean, sd = regressors @ line.mean(axis=0), np.sqrt(scatter.mean() + doubt)
    freedom = 4 + 2 / max(scatter.var() / max(scatter.mean() ** 2, 1e-300), 1e-6)
    reach = stdtrit(freedom, probabilities) * np.sqrt(1 - 2 / freedom)
    lower, upper = (np.clip(mean + t * sd, *spec.clip) for t in reach)
    mean, variance = clipped_moments(mean, sd, spec.clip)
    return pd.DataFrame({"mean": mean, "sd": np.sqrt(variance), "lower": lower, "upper": upper})
