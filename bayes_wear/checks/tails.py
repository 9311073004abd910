"""Test whether some labels lie further from the others than Normal noise allows."""

import numpy as np
from scipy import special

from ..integrate.moments import condition
from ..integrate.parameters import Parameters
from ..model.rough import ROUGH_WIDENING
from ..model.spec import Spec

# How often a Normal panel may be called heavy-tailed, by each of the two tests.
FALSE_ALARM = 0.003
FAR = 5e-4
_ITEMS_AT_ONCE = 20_000


def outlying_labels(spec: Spec, params: Parameters, least: float = 0.0) -> np.ndarray:
    """Return the positions of the far labels if one is too far or they are too many, else none.

    Unless one lies ``least`` standard deviations out, it returns none.
    """
    labels, n_labels = spec.labels, spec.panel.n_labels
    # Rounding can put a precise expert half a step out.
    half_step = spec.by_row(spec.intervals.step, params) / 2
    params = params._replace(
        variance=params.variance + half_step**2,
        item_variance=ROUGH_WIDENING**2 * params.item_variance,
    )
    found = []
    for first, piece in labels.in_pieces(_ITEMS_AT_ONCE):  # which stay in the processor's cache
        layout = spec.as_normal(piece)
        moments = condition(params, layout, by_label=True)
        at = np.flatnonzero(moments.score**2 > 9 * moments.information)
        found.append([first + at, np.abs(moments.score[at]) / np.sqrt(moments.information[at])])
    at, surprise = (np.concatenate(part) for part in zip(*found, strict=True))
    low, high = spec.intervals.ends(labels.expert[at], labels.value[at])
    unsafe = (low == high) & ~spec.slips.is_safe(labels.value[at])
    at, surprise = at[unsafe], surprise[unsafe]

    # An expert's noise is itself estimated, from its labels in the subsample and the population.
    freedom = np.minimum(spec.n_labels[labels.expert[at]], 300) / 2 + 2
    chance = 2 * special.stdtr(freedom, -surprise)
    far = chance < FAR
    too_far = np.any(chance * n_labels < FALSE_ALARM)
    too_many = far.any() and special.pdtrc(far.sum() - 1, FAR * n_labels) < FALSE_ALARM
    return at[far] if (too_far or too_many) and surprise.max() >= least else at[:0]
