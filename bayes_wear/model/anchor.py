"""From standardised z to the label that users read."""

from typing import NamedTuple

import numpy as np

from ..integrate.parameters import Parameters, Tensor
from .spec import Spec
from .subsample import ENOUGH_LABELS

# An expert with up to this many times the best one's noise always counts in full.
FULL_SAY = 4


class Anchor(NamedTuple):
    """The true label, in the user's units, is ``shift[component] + stretch × z`` by draw.

    With gold it also has Normal error of variance ``unseen``, which no label reveals.
    """

    shift: np.ndarray  # (draws, components)
    stretch: np.ndarray  # (draws, 1)
    unseen: np.ndarray  # (draws, 1)


def panel_mean(values: Tensor, spec: Spec) -> Tensor:
    """Return, for each expert, its component's weighted mean of the experts' values.

    Labels fix z only up to a shift and a stretch, so offsets and loadings are taken less this.
    """
    weights = spec.start.anchor
    return values.zeros_like()[spec.component].inc(weights * values)[spec.component]


def anchor_of(spec: Spec, params: Parameters) -> Anchor:
    """Tie z to the gold, else to the reference expert, else to the panel's average label."""
    units = spec.units
    nothing = 0 * params.item_variance
    if spec.has_gold or spec.reference is not None:
        j = spec.panel.n_experts if spec.reference is None else spec.reference
        centre, unit = (
            spec.gold_units if spec.has_gold else (units.expert_centre[j], units.expert_unit[j])
        )
        shift = centre + unit * params.offset[:, [j]] + np.zeros(spec.n_components)
        unseen = (
            unit**2 * abs(params.variance[:, [j]] - spec.gold_floor) if spec.has_gold else nothing
        )
        return Anchor(shift, unit * params.loading[:, [j]], unseen)
    weight = level_weights(spec) * spec.has_bias
    members = weight[:, None] * (spec.component[:, None] == np.arange(spec.n_components))
    shift = _bias(params, spec.component) @ (members / np.maximum(members.sum(axis=0), 1e-300))
    return Anchor(units.centre + units.unit * shift, units.unit + nothing, nothing)


def level_weights(spec: Spec) -> np.ndarray:
    """Return each expert's say in the consensus's level: as a rule, its number of labels.

    A very noisy expert would shift every label by the error of its mean. It counts for less,
    unless the experts' biases really differ by more than that error.
    """
    start, component, count = spec.start, spec.component, spec.n_labels * spec.units.shared
    if np.count_nonzero(count) < 2:
        return count.astype(float)
    seen, variance = np.minimum(count, ENOUGH_LABELS), start.noise_sd**2
    precision = seen / variance
    total = np.maximum(np.bincount(component, precision), 1e-300)[component]
    bias = _bias(start.parameters(), component)
    bias = bias - np.bincount(component, precision * bias)[component] / total
    # DerSimonian and Laird's variance between experts, less two standard errors.
    freedom = np.count_nonzero(count) - len(np.unique(component[count > 0]))
    excess = precision @ bias**2 - freedom - 2 * np.sqrt(2 * freedom)
    between = max(excess, 0) / max(precision @ (1 - precision / total), 1e-12)
    tolerated = seen.max() * between + FULL_SAY**2 * variance[count > 0].min()
    return count * np.minimum(tolerated / variance, 1)


def _bias(params: Parameters, component: np.ndarray) -> np.ndarray:
    """Return each expert's mean error at z's mean."""
    offset, loading = (field[..., : len(component)] for field in (params.offset, params.loading))
    return offset + (loading - 1) * params.intercept[..., component]
