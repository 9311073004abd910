"""The observed values, which are the labels and then any gold, as the integrator takes them."""

from dataclasses import replace

import numpy as np

from ..integrate.labels import Labels
from ..integrate.layout import POINT, Layout
from ..integrate.parameters import Parameters
from .spec import Spec


def observed_values(spec: Spec) -> np.ndarray:
    """Return them in the user's units."""
    panel = spec.panel
    return np.r_[panel.values, panel.gold[~np.isnan(panel.gold)]] if spec.has_gold else panel.values


def observed_labels(spec: Spec, values: np.ndarray | None = None) -> Labels:
    """Return ``values``, or else the panel's own, standardised and sorted by item."""
    labels = spec.labels.with_gold(spec.gold, spec.panel.n_experts)
    if values is None:
        return labels
    sorted_values = np.empty(len(values))
    sorted_values[observed_order(spec, labels)] = values
    centre, unit = spec.label_units(labels.expert)
    return replace(labels, value=(sorted_values - centre) / unit)


def observed_order(spec: Spec, labels: Labels) -> np.ndarray:
    """Return where each observed value stands among ``labels``."""
    return np.argsort(labels.expert == spec.panel.n_experts, kind="stable")


def layout_by_item(
    spec: Spec, labels: Labels, roughly: Parameters
) -> tuple[np.ndarray, Layout, np.ndarray]:
    """Return the items that have a value, their cases, and what turns each one's log density
    into that of the user's units."""
    items = np.unique(labels.item)
    labels = labels.of_items(items)
    layout = spec.lay_out(labels, roughly)
    log_unit = np.log(np.abs(spec.label_units(labels.expert)[1]))
    return items, layout, -np.bincount(labels.item, (layout.kind <= POINT) * log_unit)
