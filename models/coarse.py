"""Rounded and censored labels: each says only that the expert's number lay in an interval."""

from typing import Any

import numpy as np
import pymc as pm

from .data import prepare
from .heavy_tails import slip_rates, slip_width
from .parts import experts, report, true_labels


def build(panel: Any, step: float = 0.0, lower: float = -np.inf, slips: bool = False) -> pm.Model:
    """Labels are rounded to ``step``, if it is not 0, and censored at ``lower``."""
    data = prepare(panel)
    i, j, y = data.item, data.expert, data.y
    half, far = step / 2 / data.unit, 1e3
    # The lowest and highest rounded labels stand for everything beyond them too.
    low = np.where((panel.values == lower) | ((y == y.min()) & (step > 0)), -far, y - half)
    high = np.where((y == y.max()) & (step > 0), far, y + half)
    with pm.Model(coords=data.coords) as model:
        truth = true_labels(data)
        z = pm.Normal("z", truth.f, truth.tau, dims="item")
        a, b, sigma = e = experts(data)
        mean = a[j] + b[j] * z[i]
        below_high, below_low = (pm.math.invprobit((end - mean) / sigma[j]) for end in (high, low))
        inside = below_high - below_low + 1e-9
        if slips:
            width, rate = slip_width(data)[j], slip_rates()[j]
            as_slip = (np.arctan((y + half) / width) - np.arctan((y - half) / width)) / np.pi
            inside = (1 - rate) * inside + rate * as_slip
        exact = pm.logp(pm.Normal.dist(mean, sigma[j]), y)
        pm.Potential("y", pm.math.switch(low == high, exact, pm.math.log(inside)))
        report(data, truth, e)
    return model
