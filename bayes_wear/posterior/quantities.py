"""The quantities that users read, in their own units, for every draw."""

import numpy as np

from ..model.factor import FactorModel
from ..model.reported import reported
from .draws import Posterior


def quantities(posterior: Posterior) -> dict[str, np.ndarray]:
    """Return what `reported` does, and each expert's weight."""
    found: dict[str, np.ndarray] = {}
    spec = posterior.spec
    step = max(1, 500_000 // (spec.panel.n_experts * len(spec.start.intercept)))
    for first in range(0, posterior.n_draws, step):  # a crowd's factor model is large
        draws = slice(first, first + step)
        model = posterior.model(draws)
        weight = _weights(posterior.evened(model), spec.group)
        for name, part in (reported(spec, model) | {"weight": weight}).items():
            found.setdefault(name, np.empty((posterior.n_draws, *part.shape[1:])))[draws] = part
    return found


def _weights(model: FactorModel, group: np.ndarray) -> np.ndarray:
    """Return each expert's share of bᵀD⁻¹b on an item that everyone labelled once.

    For independent experts that is proportional to (scale/noise_sd)².
    """
    loading, shared = model.loading[:, : len(group)], model.group[:, : len(group)]
    precision = 1 / (model.noise_variance - model.group**2)[:, : len(group)]
    pull = precision * loading
    for number in range(group.max() + 1):
        members = group == number
        reach = (precision * shared)[:, members]
        common = np.sum(reach * loading[:, members], axis=1, keepdims=True)
        common /= 1 + np.sum(reach * shared[:, members], axis=1, keepdims=True)
        pull[:, members] -= reach * common
    weight = pull * loading
    return weight / weight.sum(axis=1, keepdims=True)
