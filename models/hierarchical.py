"""The plain model: a true label for each item, and noise, bias and scale for each expert."""

import pymc as pm

import bayes_wear as bw

from .parts import experts, prepare, true_labels


def build(panel: bw.Panel, priors: bw.Priors) -> pm.Model:
    data = prepare(panel)
    i, j = data.item, data.expert
    with pm.Model(coords=data.coords) as model:
        z = true_labels(data, priors)
        a, b, sigma = experts(data, priors)
        pm.Normal("y", a[j] + b[j] * z[i], sigma[j], observed=data.y)
    return model
