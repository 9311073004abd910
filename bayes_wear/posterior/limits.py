"""What a panel's layout leaves unknown."""

import numpy as np

from ..checks.grouping import LEAST_SOURCES
from ..checks.scope import overlaps, sources
from ..data.names import show_all
from ..model.spec import COPY_CORRELATION, Spec

FEW_LABELS = 3
ENOUGH_GOLD = 30


def limits(spec: Spec) -> dict[str, str]:
    """Return a sentence for each limit that applies."""
    found = _of_truth(spec) | _of_experts(spec)
    return found if spec.has_learner else found | _of_features(spec)


def _labelled_gold(spec: Spec) -> int:
    labelled = np.bincount(spec.panel.item_index, minlength=spec.panel.n_items) > 0
    return int(np.sum(labelled & np.isfinite(spec.panel.gold)))


def _of_truth(spec: Spec) -> dict[str, str]:
    panel, found = spec.panel, {}
    n_gold = _labelled_gold(spec)
    if not spec.has_gold:
        found["no_gold"] = (
            "Without gold, error that all the experts share is invisible: labels and their "
            "intervals describe the panel's consensus, which may differ from the truth."
        )
    elif n_gold < 10:
        found["little_gold"] = (
            f"With gold for only {n_gold} of the labelled items, the size of the error that the "
            f"experts share comes partly from the prior. Give about {ENOUGH_GOLD} gold items."
        )
    bare = np.bincount(panel.item_index, minlength=panel.n_items) == 0
    bare &= np.isnan(panel.gold)
    if bare.any():
        found["unlabelled_items"] = (
            f"Items with no label are only predicted ({bare.sum():,} in all): "
            f"{show_all(panel.items[bare], 5)}."
        )
    return found


def _of_sources(spec: Spec) -> dict[str, str]:
    """Say what too few independent experts leave open. Enough gold is one more of them."""
    counts = sources(spec)
    n_gold = _labelled_gold(spec) if len(counts) == 1 else 0
    fewest = counts.min() + (n_gold >= ENOUGH_GOLD)
    where = " in a set" * (len(counts) > 1) + ", counting a group as one" * bool(
        spec.group.max() >= 0
    )
    # With equal scales, two experts' variances and covariance give both noises (Grubbs 1948).
    if fewest < LEAST_SOURCES - (not spec.has_scale):
        helps = "the gold, " * spec.has_gold + "the features, " * bool(spec.feature_names)
        rests = f"{helps[:-2]} and the priors" if helps else "the priors"
        return {
            "two_experts": (
                f"With fewer than three independent, informative experts{where}, the labels do not "
                f"show whose noise their disagreement is; that split rests on {rests}."
            )
        }
    if counts.min() > LEAST_SOURCES:
        return {}
    return {
        "three_experts": (
            f"With no more than three independent experts{where}, errors that two of them share "
            "can go unseen and pass for accuracy."
            + " If you know of any, pass expert_groups=."
            * bool(counts.min() == LEAST_SOURCES)
        )
    }


def _of_blocs(spec: Spec) -> dict[str, str]:
    """Two blocs that each agree within themselves fit alike, whichever is said to share errors."""
    if not any(c.keyword == "expert_groups" and c.detected for c in spec.choices):
        return {}
    n_experts = np.sum(spec.informative & (spec.n_labels > 0))
    for number in np.flatnonzero(spec.group_correlation <= COPY_CORRELATION):
        members = spec.panel.experts[spec.group == number]
        # That most of a panel shares errors, and a few do not, is too far-fetched to mention.
        if n_experts - len(members) <= 2 * (len(members) - 1):
            return {
                "two_blocs": (
                    f"The labels show only that {show_all(members, 5)} agree more with each other "
                    "than with the rest. It may be the rest who share errors; if you know, pass "
                    "expert_groups=."
                )
            }
    return {}


def _of_experts(spec: Spec) -> dict[str, str]:
    panel, found = spec.panel, _of_sources(spec) | _of_blocs(spec)
    if not overlaps(spec):
        found["no_overlap"] = (
            "No two experts labelled the same item, so the labels cannot tell an expert's lasting "
            "errors from real differences between items."
        )
    if np.median(spec.noise_floor / spec.start.noise_sd) > 0.9:
        found["noise_floor"] = (
            "The labels are too coarse, or tie too often, to show how small most experts' noise "
            "is. It stands near the least that is credited, so their ranks say little."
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
            f"{' and '.join(sets)}. Their labels cannot show bias or scale between the sets, so "
            "those are taken as equal, and differences between their items stay in the labels."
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
            "is known. That does not affect the labels, or predictions for items like these."
        )
    return found
