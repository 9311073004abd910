"""Gold, and one group of experts who share their errors."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pymc as pm

from .data import prepare
from .parts import experts, report, true_labels


def build(panel: Any, group: Sequence[Hashable]) -> pm.Model:
    data, known = prepare(panel), np.flatnonzero(np.isfinite(panel.gold))
    i, j = data.item, data.expert
    with pm.Model(coords=data.coords) as model:
        truth = true_labels(data)
        consensus = pm.Normal("z", truth.f, truth.tau, dims="item")
        a, b, sigma = e = experts(data)
        share, member = pm.Beta("group_share", 1, 1), panel.experts.isin(group)
        common = pm.math.sqrt(share) * member[j] * pm.Normal("common", dims="item")[i]
        own_sd = sigma * pm.math.sqrt(1 - share * member)
        pm.Normal("y", a[j] + b[j] * consensus[i] + sigma[j] * common, own_sd[j], observed=data.y)

        shift, slope = pm.Normal("gold_shift", 0, 2), pm.Normal("gold_slope", 1, 0.25)
        sd = pm.HalfNormal("gold_sd", 0.5)
        gold = (panel.gold[known] - data.centre) / data.unit
        pm.Normal("gold", shift + slope * consensus[known], sd, observed=gold)

        # The members' weights are scaled to what they know together, with equal correlations.
        t, size = (b / sigma)[member], member.sum()
        together = (t @ t - share * t.sum() ** 2 / (1 + (size - 1) * share)) / (1 - share)
        weight = (b / sigma) ** 2 * pm.math.switch(member, together / (t @ t), 1)
        report(data, truth, e, (shift, slope, sd), weight)
    return model
