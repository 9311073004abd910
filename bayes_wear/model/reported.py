"""The quantities that users read, in their own units.

Only operators are used here, so the same lines serve NumPy's draws and the PyMC model.
"""

from typing import Any

import numpy as np

from ..integrate.parameters import Parameters, Tensor
from .anchor import anchor_of
from .spec import Spec

DIMS = {
    **dict.fromkeys(["noise_sd", "bias", "scale", "weight"], "expert"),
    **dict.fromkeys(["repeatability_sd", "slip_rate"], "expert"),
    "coef": "feature",
}
NAMES = (*DIMS, "item_sd", "total_sd", "shared_sd")


def coordinates(spec: Spec) -> dict[str, Any]:
    return {
        "expert": spec.panel.experts.rename("expert"),
        "feature": spec.feature_names,
        "axis": np.arange(len(spec.feature_names)),
        "component": np.arange(spec.n_components),
        "group": np.arange(len(spec.group_correlation)),
    }


def z_variance(spec: Spec, params: Parameters) -> Tensor:
    """Return the variance of z over a component's ordinary items, with all that predicts it."""
    explained = params.coef**2 @ spec.rotation.strength[:, None]
    return params.item_variance + explained + variance_of_intercepts(spec, params)


def variance_of_intercepts(spec: Spec, params: Parameters) -> Tensor:
    """Return the variance that terms add to z's mean within a component, by draw."""
    if not len(spec.item_intercept):
        return 0.0
    own, example, count = np.unique(spec.item_intercept, return_index=True, return_counts=True)
    gap = params.intercept[:, own] - params.intercept[:, spec.item_component[example]]
    return gap**2 @ (count / count.sum())[:, None]


def reported(spec: Spec, params: Parameters) -> dict[str, Tensor]:
    """Return arrays of shape (draws, size), or (draws,) for those not in DIMS."""
    units, experts = spec.units, slice(spec.panel.n_experts)
    shift, stretch, unseen = anchor_of(spec, params)
    seen = stretch**2 * z_variance(spec, params) + 1e-300  # item_sd may be fixed at 0
    loading, mean_z = params.loading[:, experts], params.intercept[:, spec.component]
    mean_label = units.expert_unit * (params.offset[:, experts] + loading * mean_z)
    unit = abs(units.expert_unit)
    found = {
        "noise_sd": unit * params.noise_variance[:, experts] ** 0.5,
        "bias": (units.expert_centre - shift[:, spec.component]) + (mean_label - stretch * mean_z),
        "scale": units.expert_unit * loading / stretch * seen / (seen + unseen),
        "item_sd": (stretch**2 * params.item_variance + unseen)[:, 0] ** 0.5,
        "total_sd": (seen + unseen)[:, 0] ** 0.5,
    }
    if spec.feature_names:
        found["coef"] = stretch * params.coef @ spec.rotation.matrix.T
    if spec.has_gold:
        found["shared_sd"] = (unseen * (seen + unseen) / seen)[:, 0] ** 0.5
    if spec.repeat_sd is not None:
        found["repeatability_sd"] = unit * (params.variance + params.occasion**2)[:, experts] ** 0.5
    if spec.slips.possible:
        found["slip_rate"] = params.slip_rate[:, experts]
    return found
