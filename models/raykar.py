"""Raykar's model: the true label is exactly linear, and experts differ only in their noise."""

from typing import Any

import pymc as pm

from .data import prepare


def build(panel: Any) -> pm.Model:
    """Its priors are flat, so that its mode is Raykar's estimate."""
    data = prepare(panel)
    with pm.Model(coords=data.coords) as model:
        z = pm.Flat("mu") + data.x @ pm.Flat("beta", dims="feature")
        sigma = pm.math.exp(pm.Flat("log_noise", dims="expert"))
        pm.Deterministic("noise_sd", data.unit * sigma, dims="expert")
        pm.Normal("y", z[data.item], sigma[data.expert], observed=data.y)
    return model
