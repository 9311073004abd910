"""The plain model: a true label for each item, and noise, bias and scale for each expert."""

from typing import Any

import pymc as pm

from .data import prepare
from .parts import experts, report, true_labels


def build(panel: Any) -> pm.Model:
    data = prepare(panel)
    i, j = data.item, data.expert
    with pm.Model(coords=data.coords) as model:
        truth = true_labels(data)
        z = pm.Normal("z", truth.f, truth.tau, dims="item")
        e = experts(data)
        pm.Normal("y", e.a[j] + e.b[j] * z[i], e.sigma[j], observed=data.y)
        shift, slope = report(data, truth, e)
        pm.Deterministic("consensus", data.centre + data.unit * (shift + slope * z), dims="item")
    return model
