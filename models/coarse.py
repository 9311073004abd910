"""Rounded and censored labels: each says only that the expert's number lay in an interval."""

import numpy as np
import pymc as pm

import bayes_wear as bw

from .parts import experts, prepare, true_labels


def build(panel: bw.Panel, priors: bw.Priors, step: float = 1.0) -> pm.Model:
    data = prepare(panel)
    i, j = data.item, data.expert
    half, far = step / 2 / data.unit, 1e3
    # The lowest and highest labels stand for everything beyond them too.
    low = np.where(data.y == data.y.min(), -far, data.y - half)
    high = np.where(data.y == data.y.max(), far, data.y + half)
    with pm.Model(coords=data.coords) as model:
        z = true_labels(data, priors)
        a, b, sigma = experts(data, priors)
        below_high, below_low = (
            pm.math.invprobit((end - a[j] - b[j] * z[i]) / sigma[j]) for end in (high, low)
        )
        pm.Potential("y", pm.math.log(below_high - below_low + 1e-9))
    return model
