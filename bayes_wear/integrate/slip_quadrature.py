"""Sum over the slips of an item with many labels, by Gauss-Hermite quadrature.

Given z, such labels are independent. Each multiplies the pattern's density by 1 + the odds that it
is the opposite of what the pattern says, and each says so little about z that this is smooth.
"""

import math

import numpy as np

from ..compiling.jit import inlined
from .gaussian import tilted
from .layout import AT_NODES, Layout
from .parameters import ITEM_VARIANCE, LOADING, OFFSET
from .workspace import (
    EXTRA,
    LOG_CLEAN,
    LOG_SLIP,
    N_NODES,
    PRECISION,
    SLIPPED,
    Conditional,
    Place,
    Work,
)

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(N_NODES)
_WEIGHTS /= _WEIGHTS.sum()


@inlined
def sum_slips_at_nodes(w: Work, layout: Layout, at: Place, z: Conditional) -> Conditional:
    """Tilt ``z``, and leave each such label's slopes in EXTRA and its chance in SLIPPED."""
    mean, sd, mass, log_ratio = z.prior_mean + z.shift, math.sqrt(z.variance), w.odds[-1], 0.0
    for node in range(N_NODES):
        mass[node] = _WEIGHTS[node]
    for k in range(at.size):
        label = at.first + k
        if layout.kind[label] == AT_NODES:
            j, sign = layout.row[label], -1.0 if layout.flag[label] & at.pattern else 1.0
            at_best = w.rows[j, LOG_SLIP] + layout.as_slip[label] - w.rows[j, LOG_CLEAN]
            centre = layout.value[label] - w.rows[j, OFFSET] - w.rows[j, LOADING] * mean
            total = 0.0
            for node in range(N_NODES):
                residual = centre - w.rows[j, LOADING] * sd * _NODES[node]
                log_odds = sign * (at_best + 0.5 * w.rows[j, PRECISION] * residual**2)
                w.odds[k, node] = math.exp(min(max(log_odds, -50.0), 300.0))
                mass[node] *= 1 + w.odds[k, node]
                total += mass[node]
            if total > 1e100:
                log_ratio += _normalise(mass)
    log_ratio += _normalise(mass)

    first, second = 0.0, 0.0
    for node in range(N_NODES):
        first += mass[node] * _NODES[node]
        second += mass[node] * _NODES[node] ** 2
    for k in range(at.size):
        if layout.kind[at.first + k] == AT_NODES:
            _keep_slopes(w, layout, at, k, mean, sd)
    variance = z.variance * max(second - first**2, 1e-3)
    return tilted(z, w.items[ITEM_VARIANCE, at.intercept], log_ratio, sd * first, variance)


@inlined
def _keep_slopes(w: Work, layout: Layout, at: Place, k: int, mean: float, sd: float) -> None:
    label, line, mass = at.first + k, at.top + k, w.odds[-1]
    j, is_flagged = layout.row[label], layout.flag[label] & at.pattern
    clean, by_offset, by_loading, squares = 0.0, 0.0, 0.0, 0.0
    for node in range(N_NODES):
        z, odds = mean + sd * _NODES[node], w.odds[k, node]
        residual = layout.value[label] - w.rows[j, OFFSET] - w.rows[j, LOADING] * z
        score, share = (
            w.rows[j, PRECISION] * residual,
            mass[node] * (odds if is_flagged else 1.0) / (1 + odds),
        )
        clean, by_offset = clean + share, by_offset + share * score
        by_loading, squares = by_loading + share * score * z, squares + share * score**2
    w.labels[line, EXTRA], w.labels[line, EXTRA + 1] = by_offset, by_loading
    w.labels[line, EXTRA + 2] = 0.5 * (squares - clean * w.rows[j, PRECISION])
    w.labels[line, SLIPPED] = max(1 - clean, 0.0)


@inlined
def _normalise(mass: np.ndarray) -> float:
    total = 0.0
    for node in range(N_NODES):
        total += mass[node]
    for node in range(N_NODES):
        mass[node] /= total
    return math.log(total)
