"""What a panel's layout leaves unknown."""

import numpy as np

from ..data.names import show_all
from ..model.grouping import LEAST_SOURCES, n_sources
from ..model.spec import Spec

FEW_LABELS = 3


def limits(spec: Spec) -> dict[str, str]:
    """Return a sentence for each limit that applies."""
    found = _of_truth(spec) | _of_experts(spec)
    return found if spec.has_learner else found | _of_features(spec)


def _of_truth(spec: Spec) -> dict[str, str]:
    panel, found = spec.panel, {}
    n_gold = int(np.isfinite(panel.gold).sum())
    if not n_gold:
        found["no_gold"] = (
            "Without gold, error that all the experts share is invisible: labels and their "
            "intervals describe the panel's consensus, which may differ from the truth."
        )
    elif n_gold < 10:
        found["little_gold"] = (
            f"With gold for only {n_gold} of the items, the size of the error that the experts "
            "share comes partly from the prior. About 30 gold items settle it."
        )
    bare = np.bincount(panel.item_index, minlength=panel.n_items) == 0
    if bare.any():
        found["unlabelled_items"] = (
            f"Items with no label are only predicted ({bare.sum():,} in all): "
            f"{show_all(panel.items[bare], 5)}."
        )
    return found


def _of_experts(spec: Spec) -> dict[str, str]:
    panel, found = spec.panel, {}
    sources = n_sources(spec.group, spec.informative & (spec.n_labels > 0))
    if sources < LEAST_SOURCES:
        found["two_experts"] = (
            "With fewer than three independent, informative experts, the labels do not show whose "
            "noise their disagreement is; that split rests on the prior that scales are near 1."
        )
    elif sources == LEAST_SOURCES:
        found["three_experts"] = (
            "With only three independent experts, errors that two of them share cannot be "
            "detected and would pass for accuracy. If you know of any, pass expert_groups=."
        )
    cells = np.bincount(panel.item_index)
    if cells.max() == 1:
        found["no_overlap"] = (
            "No item has two labels, so noise cannot be told from real differences between items."
        )
    if np.median(spec.noise_floor / spec.start.noise_sd) > 0.9:
        found["noise_floor"] = (
            "The labels are too coarse, or tie too often, to show how small most experts' noise "
            "is. It stands at the least that is credited, so their ranks say little."
        )
    if np.any(few := spec.n_labels < FEW_LABELS):
        found["few_labels"] = (
            f"Experts with fewer than {FEW_LABELS} labels are judged mostly by the population "
            f"({few.sum():,} in all): {show_all(panel.experts[few], 5)}."
        )
    if spec.component.any():
        sets = [
            f"({show_all(panel.experts[spec.component == number], 4)})"
            for number in range(min(spec.component.max() + 1, 4))
        ]
        found["disconnected"] = (
            f"{spec.component.max() + 1} sets of experts share no item, among them "
            f"{' and '.join(sets)}. Bias between the sets cannot be known, so each is taken as "
            "unbiased, and differences between their items stay in the labels."
        )
    return found


def _of_features(spec: Spec) -> dict[str, str]:
    rotation, names, found = spec.rotation, np.array(spec.feature_names), {}
    constant = ~rotation.matrix.any(axis=1)
    if constant.any():
        found["constant_features"] = (
            f"Constant features say nothing, and get a coefficient of 0: "
            f"{show_all(names[constant], 5)}."
        )
    if len(names) >= spec.panel.n_items:
        found["many_features"] = (
            f"There are {len(names):,} feature columns for {spec.panel.n_items:,} items, so the "
            "coefficients, and with them item_sd, come mostly from the prior."
        )
        return found
    length = np.linalg.norm(rotation.matrix, axis=1)
    flat = rotation.matrix[:, rotation.strength < 1e-8] / np.where(constant, 1, length)[:, None]
    tied = np.linalg.norm(flat, axis=1) > 1e-3
    # The levels of a category always sum to 1; only their differences were ever meant to be read.
    tied &= np.isin(names, [str(column) for column in spec.panel.features.columns])
    if tied.any():
        found["collinear_features"] = (
            f"The features {show_all(names[tied], 8)} are collinear, so only their joint effect "
            "is known. Labels and predictions are unaffected."
        )
    return found
