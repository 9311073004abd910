"""Linked replicates: an expert's error on an item lasts, and an occasion's is common to all."""

from typing import Any

import pymc as pm

from .data import prepare
from .parts import experts, report, true_labels


def build(panel: Any) -> pm.Model:
    data = prepare(panel)
    i, j, r = data.item, data.expert, panel.replicate_index
    with pm.Model(coords=data.coords | {"occasion": range(r.max() + 1)}) as model:
        truth = true_labels(data)
        z = pm.Normal("z", truth.f, truth.tau, dims="item")
        a, b, sigma = e = experts(data)
        lasting, common = (pm.Beta(name, 1, 1, dims="expert") for name in ("lasting", "common"))
        changing = sigma * pm.math.sqrt(1 - lasting)
        cell = (sigma * pm.math.sqrt(lasting))[j] * pm.Normal("cell", dims=("item", "expert"))[i, j]
        shared = pm.Normal("shared", dims=("item", "occasion"))[i, r]
        mean = a[j] + b[j] * z[i] + cell + (changing * pm.math.sqrt(common))[j] * shared
        pm.Normal("y", mean, (changing * pm.math.sqrt(1 - common))[j], observed=data.y)
        report(data, truth, e)
        pm.Deterministic("repeatability_sd", data.unit * changing, dims="expert")
    return model
