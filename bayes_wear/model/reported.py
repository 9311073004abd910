"""The quantities that users read, in their own units.

Only operators are used here, so the same lines serve NumPy's draws and the PyMC model.
"""

from .factor import FactorModel, Tensor
from .gauge import gauge_of
from .spec import Spec

DIMS = {
    **dict.fromkeys(["noise_sd", "bias", "scale", "weight"], "expert"),
    **dict.fromkeys(["repeatability_sd", "slip_rate"], "expert"),
    "coef": "feature",
}


def z_variance(spec: Spec, model: FactorModel) -> Tensor:
    """Return the variance of z over the items of a component, features included, by draw."""
    return model.item_variance + model.coef**2 @ spec.rotation.strength[:, None]


def reported(spec: Spec, model: FactorModel) -> dict[str, Tensor]:
    """Return arrays of shape (draws, size), or (draws,) for those not in DIMS."""
    units, experts = spec.units, slice(spec.panel.n_experts)
    shift, stretch, unseen = gauge_of(spec, model)
    seen = stretch**2 * z_variance(spec, model) + 1e-300  # item_sd may be fixed at 0
    loading, mean_z = model.loading[:, experts], model.intercept[:, spec.component]
    mean_label = units.expert_unit * (model.offset[:, experts] + loading * mean_z)
    unit = abs(units.expert_unit)
    found = {
        "noise_sd": unit * model.noise_variance[:, experts] ** 0.5,
        "bias": (units.expert_centre - shift[:, spec.component]) + (mean_label - stretch * mean_z),
        "scale": units.expert_unit * loading / stretch * seen / (seen + unseen),
        "item_sd": (stretch**2 * model.item_variance + unseen)[:, 0] ** 0.5,
        "total_sd": (seen + unseen)[:, 0] ** 0.5,
    }
    if spec.feature_names:
        found["coef"] = stretch * model.coef @ spec.rotation.matrix.T
    if spec.has_gold:
        found["shared_sd"] = (unseen * (seen + unseen) / seen)[:, 0] ** 0.5
    if spec.repeat_sd is not None:
        found["repeatability_sd"] = unit * (model.variance + model.occasion**2)[:, experts] ** 0.5
    if spec.slips.possible:
        found["slip_rate"] = model.slip_rate[:, experts]
    return found
