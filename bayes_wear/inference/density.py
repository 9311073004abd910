"""The density that NUTS samples: the model's, in few enough cases to be fast.

Without slips it is exact. With them, an item with no doubtful label is taken as Normal, and so can
be compressed. What that leaves out is small and smooth, and is put back as a linear term: its
slope is that of the full density less that of the pruned one, averaged over some draws.
"""

import numpy as np

from ..integrate.compress import compress
from ..integrate.labels import Labels
from ..integrate.layout import Layout, join
from ..integrate.moments import count_plain, log_likelihood
from ..integrate.parameters import ITEM_VARIANCE, LOG_CHANCE, VARIANCE, Parameters
from ..integrate.patterns import MOST_BITS, pruned
from ..model.observed import observed_labels
from .native import NativeDensity, Outputs
from .recorder import Traced
from .target import Target

# Up to this many labels × patterns, the full density is fast enough.
MOST_IN_FULL = 4000
_NEGLIGIBLE = 1e-6
# Pruning must make a gradient this many times cheaper. A coordinate costs as much as some labels.
_LEAST_GAIN, _LABELS_A_COORDINATE = 2, 4
_ITEMS_AT_ONCE = 20_000


def needs_pruning(target: Target) -> bool:
    if not target.spec.slips.possible:
        return False
    sizes = np.bincount(target.spec.panel.item_index)
    return sizes @ 2 ** np.minimum(sizes, MOST_BITS + 1) > MOST_IN_FULL


def needs_pilot(target: Target) -> bool:
    """Whether the density depends on the points that it is made for."""
    return needs_pruning(target) or target.spec.has_adaptive_grid


def density(target: Target, points: np.ndarray, least_share: float = 0.0) -> NativeDensity:
    """Return the density, without the patterns that are less likely at every one of the points."""
    spec, log_prior = target.spec, target.log_prior
    labels = observed_labels(spec)
    draws = Parameters(*target.at(points, list(target.params)))
    if not needs_pruning(target):
        layout = compress(spec.lay_out(labels, draws.average()))
    else:
        layout, full, slopes = _pruned(target, labels, draws, least_share)
        # In a sparse crowd the experts cost more than the patterns, so there is little to save.
        if least_share and _work(target, full) < _LEAST_GAIN * _work(target, layout):
            return density(target, points)
        if least_share:
            log_prior = log_prior + _linear_term(target, draws, slopes)
    places = [np.atleast_1d(part.places) for part in (log_prior, *target.tables)]
    outputs = Outputs._make([*places, np.array([count_plain(layout)])])
    return NativeDensity(target.recorder.tape(), outputs, layout)


def _work(target: Target, layout: Layout) -> float:
    """Return a gradient's rough cost, in labels."""
    n_labels, n_patterns = np.diff(layout.label_start), np.diff(layout.pattern_start)
    return n_labels @ n_patterns + _LABELS_A_COORDINATE * target.size


def _pruned(
    target: Target, labels: Labels, draws: Parameters, least_share: float
) -> tuple[Layout, Layout, list[np.ndarray]]:
    """Return the pruned cases, the full ones, and for each table the slopes lost, by draw."""
    spec, each = target.spec, draws.each()
    tables = [params.tables(spec.has_hard_items) for params in each]
    lacking = [np.zeros((len(each), *table.shape)) for table in tables[0]]
    # The pieces of one layout must list the same intervals.
    size = labels.n_items if spec.intervals.applies.any() else _ITEMS_AT_ONCE
    few, every = [], []
    for _, piece in labels.in_pieces(size):
        judges = [each[0], each[-1]] if least_share else each
        every.append(pruned(spec.lay_out(piece, draws.average()), judges, _NEGLIGIBLE))
        few.append(pruned(every[-1], each, least_share) if least_share else every[-1])
        for k, own in enumerate(tables if least_share else ()):
            whole, kept = (log_likelihood(own, layouts[-1])[1] for layouts in (every, few))
            for slopes, a, b in zip(lacking, whole, kept, strict=True):
                slopes[k] += a - b
    return compress(join(few)), join(every), lacking


def _linear_term(target: Target, draws: Parameters, slopes: list[np.ndarray]) -> Traced:
    """The term is linear in the logarithms of the variances, and in the rates themselves."""
    tables = [params.tables(target.spec.has_hard_items) for params in draws.each()]
    by_label, by_item, _ = (np.array(part) for part in zip(*tables, strict=True))
    slopes[0][:, VARIANCE] *= by_label[:, VARIANCE]
    slopes[1][:, ITEM_VARIANCE] *= by_item[:, ITEM_VARIANCE]
    slopes[1][:, LOG_CHANCE] /= np.exp(by_item[:, LOG_CHANCE])
    forms = {(0, VARIANCE): Traced.log, (1, ITEM_VARIANCE): Traced.log, (1, LOG_CHANCE): Traced.exp}
    terms = [target.tables[2] * slopes[2].mean(axis=0)]
    for k in range(2):
        for line, slope in enumerate(slopes[k].mean(axis=0)):
            matters = slope != 0
            numbers = target.tables[k][line, matters]
            terms.append(forms.get((k, line), lambda same: same)(numbers) * slope[matters])
    return target.recorder.join(terms).sum()
