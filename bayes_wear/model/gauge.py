"""From standardised z to the label that users read."""

from typing import NamedTuple

import numpy as np

from .factor import FactorModel
from .spec import Spec


class Gauge(NamedTuple):
    """The true label, in the user's units, is ``shift[component] + stretch × z`` by draw.

    With gold it also has Normal error of variance ``unseen``, which no label reveals.
    """

    shift: np.ndarray  # (draws, components)
    stretch: np.ndarray  # (draws, 1)
    unseen: np.ndarray  # (draws, 1)


def gauge_of(spec: Spec, model: FactorModel) -> Gauge:
    """Tie z to the gold, else to the reference expert, else to the panel's average label."""
    units = spec.units
    nothing = 0 * model.item_variance
    if spec.has_gold or spec.reference is not None:
        j = spec.panel.n_experts if spec.reference is None else spec.reference
        centre, unit = (
            spec.gold_units if spec.has_gold else (units.expert_centre[j], units.expert_unit[j])
        )
        shift = centre + unit * model.offset[:, [j]] + 0 * model.intercept
        unseen = (
            unit**2 * abs(model.variance[:, [j]] - spec.gold_floor) if spec.has_gold else nothing
        )
        return Gauge(shift, unit * model.loading[:, [j]], unseen)
    count = spec.n_labels * units.shared * spec.has_bias
    members = count[:, None] * (spec.component[:, None] == np.arange(len(spec.start.intercept)))
    bias = model.offset + (model.loading - 1) * model.intercept[:, spec.component]
    shift = bias @ (members / np.maximum(members.sum(axis=0), 1))
    return Gauge(units.centre + units.unit * shift, units.unit + nothing, nothing)
