"""A term of the user's own: every expert's bias and noise drift over the day."""

from typing import Any

import numpy as np
import pymc as pm

from .data import prepare
from .parts import Experts, experts, report, true_labels


def build(panel: Any, time: np.ndarray) -> pm.Model:
    """``time`` runs from 0 to 1, by label."""
    data = prepare(panel)
    i, j = data.item, data.expert
    with pm.Model(coords=data.coords) as model:
        truth = true_labels(data)
        z = pm.Normal("z", truth.f, truth.tau, dims="item")
        a, b, sigma = experts(data)
        drift = pm.Normal("drift", 0, 2, dims="expert")[j] * time / data.unit
        growth = pm.math.exp(pm.Normal("tiring", 0, 0.5) * time)
        pm.Normal("y", a[j] + b[j] * z[i] + drift, sigma[j] * growth, observed=data.y)

        average = (j[:, None] == np.arange(len(data.count))) / data.count
        typical = Experts(a + drift @ average, b, sigma * pm.math.sqrt(growth**2 @ average))
        report(data, truth, typical)
    return model
