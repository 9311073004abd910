"""What a search of the labels covered, so that finding nothing is not reported as "none"."""

import numpy as np
from scipy import sparse

from ..integrate.labels import Labels
from ..model.spec import Spec
from .grouping import LEAST_SOURCES, n_sources
from .pairs import LEAST_OVERLAP


def sources(spec: Spec) -> np.ndarray:
    """Count the informative experts of each connected set, with each group as one."""
    sets = [(spec.component == k) & (spec.n_labels > 0) for k in range(spec.n_components)]
    return np.array([n_sources(spec.group[own], spec.informative[own]) for own in sets])


def overlaps(spec: Spec) -> bool:
    """Did two experts label any one item?"""
    panel = spec.panel
    return bool(np.any((np.diff(panel.item_index) == 0) & (np.diff(panel.expert_index) != 0)))


def why_pairs_are_untested(spec: Spec, labels: Labels) -> str:
    """Say why ``labels`` cannot show whether experts share errors; nothing if they can."""
    if sources(spec).max() <= LEAST_SOURCES:
        return "that takes four independent, informative experts"
    labels = labels.where(spec.informative[labels.expert])
    source = np.where(spec.group < 0, np.arange(len(spec.group)), len(spec.group) + spec.group)
    shape = labels.n_items, source.max() + 1
    seen = sparse.csr_array(
        (np.ones(len(labels.item)), (labels.item, source[labels.expert])), shape
    )
    seen = seen.sign()
    if not np.any(sparse.triu(seen.T @ seen, 1).data >= LEAST_OVERLAP):
        return (
            f"no two independent, informative experts share {LEAST_OVERLAP} items that can be used"
        )
    return ""


def why_tails_are_untested(spec: Spec) -> str:
    """Say why no label could have been found too far from the others; nothing if one could."""
    if np.all(spec.panel.item_index[1:] != spec.panel.item_index[:-1]):
        return "no item has two labels"
    for some in (slice(1000), slice(None)):  # the first few labels nearly always settle it
        low, high = spec.intervals.ends(spec.panel.expert_index[some], spec.values[some])
        if np.any((low == high) & ~spec.slips.is_safe(spec.values[some])):
            return ""
    return "on a coarse or bounded scale only a label far off the scale is tested, and none is"
