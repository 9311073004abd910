"""The posterior beside a simulation's truth."""

import numpy as np
import pandas as pd

from ..data.names import show_all
from ..data.simulate import Simulation
from ..model.anchor import level_weights
from ..model.spec import Spec
from .intervals import summarise


def anchored_truth(spec: Spec, simulation: Simulation) -> tuple[pd.DataFrame, pd.Series, float]:
    """Return the experts' parameters, the true labels and item_sd, as the fit's anchor sees them.

    Labels fix z only up to a shift and a stretch, so simulated biases and scales that do not
    average out move the consensus itself.
    """
    panel = spec.panel
    for kind, own, theirs in (
        ("experts", panel.experts, simulation.experts.index),
        ("items", panel.items, simulation.truth.index),
    ):
        if len(missing := own.difference(theirs)):
            raise ValueError(f"The simulation does not have the {kind} {show_all(missing, 5)}.")
    experts, z = simulation.experts.loc[panel.experts], simulation.truth.loc[panel.items]
    bias, scale = experts["bias"].to_numpy(), experts["scale"].to_numpy()
    of_item, of_expert = spec.labels.component, spec.component
    mean_z = np.bincount(of_item, z) / np.bincount(of_item)
    mean_label = bias + scale * mean_z[of_expert]
    level, stretch = mean_z, np.ones(len(mean_z))
    if spec.reference is not None:
        level, stretch = mean_label[[spec.reference]], scale[[spec.reference]]
    elif not spec.has_gold:
        weight = level_weights(spec) + 1e-12
        level = np.bincount(of_expert, weight * mean_label) / np.bincount(of_expert, weight)
        in_panel_units = scale * spec.units.unit / spec.units.expert_unit
        stretch = np.bincount(of_expert, spec.start.anchor * in_panel_units)
    experts = experts.assign(bias=mean_label - level[of_expert], scale=scale / stretch[of_expert])
    z = level[of_item] + stretch[of_item] * (z - mean_z[of_item])
    return experts, z, abs(stretch[0]) * simulation.item_sd


def recovery_table(
    spec: Spec, found: dict[str, np.ndarray], simulation: Simulation, ci_prob: float | None
) -> pd.DataFrame:
    experts, _, item_sd = anchored_truth(spec, simulation)
    truths = {name: experts[name].to_numpy() for name in ("noise_sd", "bias", "scale")}
    parts = {}
    for name, truth in (truths | {"item_sd": np.array([item_sd])}).items():
        summary = summarise("mean", found[name].reshape(len(found[name]), -1), ci_prob)
        mean, lower, upper = summary.values()
        table = {"truth": truth, "mean": mean, "lower": lower, "upper": upper}
        slack = 1e-9 * np.abs(truth)
        table["covered"] = (lower <= truth + slack) & (truth - slack <= upper)
        parts[name] = pd.DataFrame(table, spec.panel.experts if name in truths else [""])
    return pd.concat(parts, names=["parameter", "expert"])
