"""The part of the likelihood's loop for labels that share noise besides z."""

import math

import numpy as np

from .factor import GROUP, LOADING, VARIANCE
from .jit import inlined


@inlined
def share_noise(
    table: np.ndarray,
    expert: np.ndarray,
    factor: np.ndarray,
    begin: int,
    size: int,
    origin: int,
    work: np.ndarray,
    inverse: np.ndarray,
    top: int,
    n: int,
) -> tuple[float, float, float]:
    """Redo a row's ``work`` for D = W⁻¹ + ΛΛᵀ, by Woodbury's identity with M = I + ΛᵀWΛ.

    Returns P, h and log det D less its value for independent noise. ``work`` also gets each
    label's own entries of D⁻¹Λ, and ``inverse``, from row ``top``, gets [M⁻¹, ΛᵀD⁻¹r, ΛᵀD⁻¹b].
    """
    for a in range(n):
        for b in range(n + 2):
            inverse[top + a, b] = 1.0 if a == b else 0.0
    log_ratio, ratio = 0.0, 1.0
    for at in range(np.uint64(begin), np.uint64(begin + size)):
        k = at - np.uint64(origin)
        j = expert[at]
        if work[k, 3] == 0 or max(factor[at, 0], factor[at, 1], factor[at, 2]) < 0:
            continue
        private = table[VARIANCE, j]
        for slot in range(3):
            if factor[at, slot] < 0:
                private += table[GROUP + slot, j] ** 2
        ratio *= private * work[k, 3]
        if ratio < 1e-200:
            log_ratio, ratio = log_ratio + math.log(ratio), 1.0
        w = 1 / private
        work[k, 1], work[k, 2], work[k, 3] = w * work[k, 0], w * table[LOADING, j], w
        for slot in range(3):
            a, loading = factor[at, slot], table[GROUP + slot, j]
            if a >= 0:
                inverse[top + a, n] += loading * work[k, 1]
                inverse[top + a, n + 1] += loading * work[k, 2]
                for other in range(3):
                    if factor[at, other] >= 0:
                        inverse[top + a, factor[at, other]] += w * loading * table[GROUP + other, j]

    # Gauss-Jordan elimination in place; M is positive definite, so it needs no pivoting.
    for a in range(n):
        pivot = inverse[top + a, a]
        ratio *= pivot
        if ratio > 1e200:
            log_ratio, ratio = log_ratio + math.log(ratio), 1.0
        inverse[top + a, a] = 1.0
        for b in range(n + 2):
            inverse[top + a, b] /= pivot
        for other in range(n):
            multiple = inverse[top + other, a]
            if other != a and multiple != 0:
                inverse[top + other, a] = 0.0
                for b in range(n + 2):
                    inverse[top + other, b] -= multiple * inverse[top + a, b]

    precision, evidence = 0.0, 0.0
    for at in range(np.uint64(begin), np.uint64(begin + size)):
        k = at - np.uint64(origin)
        j, w = expert[at], work[k, 3]
        for slot in range(3):
            a = factor[at, slot]
            if a >= 0:
                reach = 0.0
                for other in range(3):
                    if factor[at, other] >= 0:
                        reach += w * table[GROUP + other, j] * inverse[top + factor[at, other], a]
                weighted = w * table[GROUP + slot, j]
                work[k, 1] -= weighted * inverse[top + a, n]
                work[k, 2] -= weighted * inverse[top + a, n + 1]
                work[k, 3] -= weighted * reach
                work[k, 4 + slot] = reach
        precision += work[k, 2] * table[LOADING, j]
        evidence += work[k, 1] * table[LOADING, j]
    return precision, evidence, log_ratio + math.log(ratio)


@inlined
def add_shared_slopes(
    table: np.ndarray,
    expert: np.ndarray,
    factor: np.ndarray,
    begin: int,
    size: int,
    origin: int,
    work: np.ndarray,
    inverse: np.ndarray,
    top: int,
    n: int,
    shift: float,
    variance: float,
    weight: float,
    count: float,
    slopes: np.ndarray,
) -> None:
    """Add (Σ⁻¹r rᵀΣ⁻¹ − Σ⁻¹)Λ off the diagonal; the caller adds the diagonal with the variance."""
    for at in range(np.uint64(begin), np.uint64(begin + size)):
        k = at - np.uint64(origin)
        j, pull = expert[at], work[k, 2]
        score = work[k, 1] - pull * shift
        diagonal = score**2 - count * (work[k, 3] - pull**2 * variance)
        for slot in range(3):
            a = factor[at, slot]
            if a >= 0:
                whole = score * (inverse[top + a, n] - inverse[top + a, n + 1] * shift) - count * (
                    work[k, 4 + slot] - variance * pull * inverse[top + a, n + 1]
                )
                slopes[GROUP + slot, j] += weight * (whole - diagonal * table[GROUP + slot, j])
