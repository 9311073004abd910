"""Labels that share noise besides z: D = W⁻¹ + ΛΛᵀ, by Woodbury's identity with M = I + ΛᵀWΛ."""

import math

import numpy as np

from ..compiling.jit import inlined
from .layout import Layout
from .parameters import GROUP, LOADING, VARIANCE
from .workspace import DIAGONAL, EXTRA, RESIDUAL, WEIGHT, WEIGHTED, Conditional, Place, Work


@inlined
def share_noise(w: Work, layout: Layout, at: Place) -> tuple[float, float, float]:
    """Redo the labels' lines for the shared noise, with their own entries of D⁻¹Λ in EXTRA.

    Returns P, h, and log det D less its value for independent noise.
    """
    inverse, factor = w.inverse[at.number, : layout.n_factors[at.case]], layout.factor
    n = len(inverse)
    log_ratio = _fill(w, layout, at, inverse) + _invert(inverse)
    precision, evidence = 0.0, 0.0
    for k in range(at.size):
        label, line = at.first + k, at.top + k
        j, own = layout.row[label], w.labels[line, DIAGONAL]
        for slot in range(3):
            a = factor[label, slot]
            if a >= 0:
                reach = 0.0
                for other in range(3):
                    if factor[label, other] >= 0:
                        reach += own * w.table[GROUP + other, j] * inverse[factor[label, other], a]
                weighted = own * w.table[GROUP + slot, j]
                w.labels[line, WEIGHTED] -= weighted * inverse[a, n]
                w.labels[line, WEIGHT] -= weighted * inverse[a, n + 1]
                w.labels[line, DIAGONAL] -= weighted * reach
                w.labels[line, EXTRA + slot] = reach
        precision += w.labels[line, WEIGHT] * w.table[LOADING, j]
        evidence += w.labels[line, WEIGHTED] * w.table[LOADING, j]
    return precision, evidence, log_ratio


@inlined
def _fill(w: Work, layout: Layout, at: Place, matrix: np.ndarray) -> float:
    """Write [M, ΛᵀWr, ΛᵀWb], and return log det W⁻¹ less its value for independent noise."""
    n, factor = len(matrix), layout.factor
    for a in range(n):
        for b in range(n + 2):
            matrix[a, b] = 1.0 if a == b else 0.0
    log_ratio, ratio = 0.0, 1.0
    for k in range(at.size):
        label, line = at.first + k, at.top + k
        j = layout.row[label] + at.row_shift
        if (
            w.labels[line, DIAGONAL] == 0
            or max(factor[label, 0], factor[label, 1], factor[label, 2]) < 0
        ):
            continue
        private = w.table[VARIANCE, j]
        for slot in range(3):
            if factor[label, slot] < 0:
                private += w.table[GROUP + slot, j] ** 2
        ratio *= private * w.labels[line, DIAGONAL]
        if ratio < 1e-200:
            log_ratio, ratio = log_ratio + math.log(ratio), 1.0
        own = w.labels[line, DIAGONAL] = 1 / private
        w.labels[line, WEIGHTED] = own * w.labels[line, RESIDUAL]
        w.labels[line, WEIGHT] = own * w.table[LOADING, j]
        for slot in range(3):
            a, loading = factor[label, slot], w.table[GROUP + slot, j]
            if a >= 0:
                matrix[a, n] += loading * w.labels[line, WEIGHTED]
                matrix[a, n + 1] += loading * w.labels[line, WEIGHT]
                for other in range(3):
                    if factor[label, other] >= 0:
                        matrix[a, factor[label, other]] += own * loading * w.table[GROUP + other, j]
    return log_ratio + math.log(ratio)


@inlined
def _invert(matrix: np.ndarray) -> float:
    """Gauss-Jordan elimination in place, without pivots as M is positive. Returns log det M."""
    n, log_determinant, product = len(matrix), 0.0, 1.0
    for a in range(n):
        pivot = matrix[a, a]
        product *= pivot
        if product > 1e200:
            log_determinant, product = log_determinant + math.log(product), 1.0
        matrix[a, a] = 1.0
        for b in range(n + 2):
            matrix[a, b] /= pivot
        for other in range(n):
            multiple = matrix[other, a]
            if other != a and multiple != 0:
                matrix[other, a] = 0.0
                for b in range(n + 2):
                    matrix[other, b] -= multiple * matrix[a, b]
    return log_determinant + math.log(product)


@inlined
def add_shared_slopes(w: Work, layout: Layout, at: Place, z: Conditional, share: float) -> None:
    """Add (Σ⁻¹r rᵀΣ⁻¹ − Σ⁻¹)Λ off the diagonal, which the slopes in the variances already hold."""
    inverse, times = w.inverse[at.number, : layout.n_factors[at.case]], layout.times[at.case]
    n = len(inverse)
    for k in range(at.size):
        label, line = at.first + k, at.top + k
        j, weight = layout.row[label] + at.row_shift, w.labels[line, WEIGHT]
        score = w.labels[line, WEIGHTED] - weight * z.shift
        diagonal = score**2 - times * (w.labels[line, DIAGONAL] - weight**2 * z.variance)
        for slot in range(3):
            a = layout.factor[label, slot]
            if a >= 0:
                whole = score * (inverse[a, n] - inverse[a, n + 1] * z.shift)
                whole -= times * (
                    w.labels[line, EXTRA + slot] - z.variance * weight * inverse[a, n + 1]
                )
                w.table_slopes[GROUP + slot, j] += share * (
                    whole - diagonal * w.table[GROUP + slot, j]
                )
