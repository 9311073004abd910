"""Raykar's model: the true label is exactly linear, and experts differ only in their noise."""

import numpy as np
import pymc as pm

import bayes_wear as bw

from .parts import prepare


def build(panel: bw.Panel, priors: bw.Priors) -> pm.Model:
    data = prepare(panel)
    with pm.Model(coords=data.coords) as model:
        beta = pm.Normal("beta", 0, priors.coef / np.sqrt(data.x.shape[1]), dims="feature")
        z = pm.Normal("mu", 0, priors.intercept) + data.x @ beta
        sigma = pm.LogNormal(
            "sigma", np.log(priors.noise_median), priors.noise_doubt, dims="expert"
        )
        pm.Deterministic("noise_sd", data.unit * sigma, dims="expert")
        pm.Normal("y", z[data.item], sigma[data.expert], observed=data.y)
    return model
