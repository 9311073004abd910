"""Test whether some labels lie further from the others than Normal noise allows."""

import numpy as np
from scipy import special

from .factor import ITEM_LATITUDE, FactorModel
from .moments import condition
from .rows import Labels, lay_out
from .spec import Spec

# How often a Normal panel may be called heavy-tailed, by each of the two tests.
FALSE_ALARM = 0.003
FAR = 5e-4
_ITEMS_AT_ONCE = 20_000


def outlying_labels(spec: Spec, model: FactorModel, least: float = 0.0) -> np.ndarray:
    """Return the positions of the far labels if one is too far or they are too many, else none.

    Unless one lies ``least`` standard deviations out, it returns none.
    """
    labels, n_labels = spec.labels, spec.panel.n_labels
    # Rounding can put a precise expert half a step out.
    half_step = spec.steps_of(model) / 2
    model = model._replace(
        variance=model.variance + half_step**2,
        item_variance=ITEM_LATITUDE**2 * model.item_variance,
    )
    group = spec.groups_of(model)
    ends = np.append(np.arange(0, labels.n_items, _ITEMS_AT_ONCE), labels.n_items)
    firsts: np.ndarray = labels.item.searchsorted(ends)
    found = []
    for k in range(len(ends) - 1):  # in pieces that stay in the processor's cache
        some, items = slice(firsts[k], firsts[k + 1]), slice(ends[k], ends[k + 1])
        piece = Labels(
            labels.item[some] - ends[k],
            labels.expert[some],
            labels.value[some],
            None,
            labels.design[items],
            labels.component[items],
        )
        rows = lay_out(piece, group, spec.repeat_sd is not None)
        moments = condition(model, rows, by_label=True)
        at = np.flatnonzero(moments.score**2 > 9 * moments.information)
        found.append([firsts[k] + at, np.abs(moments.score[at]) / np.sqrt(moments.information[at])])
    at, surprise = (np.concatenate(part) for part in zip(*found, strict=True))
    low, high = spec.intervals.ends(labels.expert[at], labels.value[at])
    unsafe = (low == high) & ~spec.slips.is_safe(labels.value[at])
    at, surprise = at[unsafe], surprise[unsafe]

    # An expert's noise is itself estimated, from its labels in the survey and the population.
    freedom = np.minimum(spec.n_labels[labels.expert[at]], 300) / 2 + 2
    chance = 2 * special.stdtr(freedom, -surprise)
    far = chance < FAR
    too_far = np.any(chance * n_labels < FALSE_ALARM)
    too_many = far.any() and special.pdtrc(far.sum() - 1, FAR * n_labels) < FALSE_ALARM
    return at[far] if (too_far or too_many) and surprise.max() >= least else at[:0]
