"""The quantities that users read, in their own units, for every draw."""

import numpy as np

from ..integrate.parameters import Parameters
from ..model.reported import reported
from .draws import Posterior


def quantities(posterior: Posterior) -> dict[str, np.ndarray]:
    """Return what `reported` does, and each expert's weight."""
    found: dict[str, np.ndarray] = {}
    spec = posterior.spec
    step = max(1, 500_000 // (len(posterior.columns.offset) * spec.n_components))
    for first in range(0, posterior.n_draws, step):  # a crowd's are large
        draws = slice(first, first + step)
        params = posterior.parameters(draws)
        weight = _weights(posterior.with_even_weights(params), spec.group) * (spec.n_labels > 0)
        weight /= weight.sum(axis=1, keepdims=True)
        for name, part in (reported(spec, params) | {"weight": weight}).items():
            found.setdefault(name, np.empty((posterior.n_draws, *part.shape[1:])))[draws] = part
    # A bias that is 0 by definition, as the reference's is, comes out as rounding error. Left so,
    # it would be checked for convergence, and could fail.
    units, bias = spec.units, found["bias"]
    rounding = 16 * np.spacing(
        abs(units.centre) + abs(units.expert_centre) + abs(units.expert_unit)
    )
    bias[:, np.abs(bias).max(axis=0) < rounding] = 0
    return found


def _weights(params: Parameters, group: np.ndarray) -> np.ndarray:
    """Return each expert's part of bᵀD⁻¹b on an item that everyone labelled once.

    That is proportional to (scale/noise_sd)², scaled down in a group to what it knows together.
    """
    loading, shared = params.loading[:, : len(group)], params.group[:, : len(group)]
    noise = params.noise_variance[:, : len(group)]
    weight = loading**2 / noise
    for number in range(group.max() + 1):
        b, common, whole = (field[:, group == number] for field in (loading, shared, noise))
        precision = 1 / (whole - common**2)
        lost = np.sum(precision * common * b, 1) ** 2 / (1 + np.sum(precision * common**2, 1))
        together = np.sum(precision * b**2, axis=1) - lost
        weight[:, group == number] *= (together / np.sum(b**2 / whole, axis=1))[:, None]
    return weight
