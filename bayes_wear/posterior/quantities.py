"""The quantities that users read, in their own units, for every draw."""

import numpy as np

from ..model.factor import FactorModel
from .draws import Posterior

DIMS = {
    **dict.fromkeys(["noise_sd", "bias", "scale", "weight"], "expert"),
    **dict.fromkeys(["repeatability_sd", "slip_rate"], "expert"),
    "coef": "feature",
}


def quantities(posterior: Posterior) -> dict[str, np.ndarray]:
    """Return arrays of shape (draws, size), or (draws,) for those not in DIMS."""
    found: dict[str, np.ndarray] = {}
    spec = posterior.spec
    step = max(1, 500_000 // (spec.panel.n_experts * len(spec.start.intercept)))
    for first in range(0, posterior.n_draws, step):  # a crowd's factor model is large
        draws = slice(first, first + step)
        for name, part in _of_model(posterior, posterior.model(draws)).items():
            found.setdefault(name, np.empty((posterior.n_draws, *part.shape[1:])))[draws] = part
    return found


def _of_model(posterior: Posterior, model: FactorModel) -> dict[str, np.ndarray]:
    spec, units = posterior.spec, posterior.spec.units
    experts = slice(spec.panel.n_experts)
    shift, stretch, unseen = posterior.gauge(model)
    z_variance = posterior.z_variance(model)
    truth_variance = stretch**2 * z_variance + unseen
    loading, mean_z = model.loading[:, experts], model.intercept[:, spec.component]
    mean_label = units.expert_unit * (model.offset[:, experts] + loading * mean_z)
    unit = np.abs(units.expert_unit)
    found = {
        "noise_sd": unit * np.sqrt(model.noise_variance[:, experts]),
        "bias": (units.expert_centre - shift[:, spec.component]) + (mean_label - stretch * mean_z),
        "scale": units.expert_unit * loading * stretch * z_variance / truth_variance,
        "weight": _weights(posterior.evened(model), spec.group),
        "item_sd": np.sqrt(stretch**2 * model.item_variance + unseen)[:, 0],
        "total_sd": np.sqrt(truth_variance)[:, 0],
    }
    if model.coef.shape[1]:
        found["coef"] = stretch * model.coef @ spec.rotation.matrix.T
    if spec.has_gold:
        found["shared_sd"] = np.sqrt(unseen * truth_variance / (stretch**2 * z_variance))[:, 0]
    if spec.repeat_sd is not None:
        found["repeatability_sd"] = unit * np.sqrt(model.variance + model.occasion**2)[:, experts]
    if spec.slips.possible:
        found["slip_rate"] = model.slip_rate[:, experts]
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
