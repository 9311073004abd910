"""Gold, and one group of experts who share their errors."""

from collections.abc import Hashable, Sequence

import numpy as np
import pymc as pm

import bayes_wear as bw

from .parts import experts, prepare, true_labels


def build(panel: bw.Panel, priors: bw.Priors, group: Sequence[Hashable] = ()) -> pm.Model:
    data, known = prepare(panel), np.flatnonzero(np.isfinite(panel.gold))
    i, j = data.item, data.expert
    with pm.Model(coords=data.coords) as model:
        consensus = true_labels(data, priors)
        a, b, sigma = experts(data, priors)
        share = pm.Beta("group_share", 1, 1)
        member = panel.experts.isin(group)
        common = pm.math.sqrt(share) * member[j] * pm.Normal("common", dims="item")[i]
        own_sd = sigma * pm.math.sqrt(1 - share * member)
        pm.Normal("y", a[j] + b[j] * consensus[i] + sigma[j] * common, own_sd[j], observed=data.y)

        line = pm.Normal("gold_shift", 0, priors.intercept)
        line += pm.Normal("gold_slope", 1, priors.gold_slope) * consensus[known]
        gold = (panel.gold[known] - data.centre) / data.unit
        pm.Normal("gold", line, pm.HalfNormal("gold_sd", priors.shared_sd), observed=gold)
    return model
