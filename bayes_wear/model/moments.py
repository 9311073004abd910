"""Condition the factor model on labels: the one statement of the likelihood.

With D the covariance of a row's noise, b its loadings on z and r its residuals about their prior
mean, the labels are Normal with covariance Σ = D + τ² b bᵀ, and

    P = bᵀD⁻¹b,    h = bᵀD⁻¹r,    Var[z] = τ²/(1 + τ²P),    E[z] = prior mean + Var[z] h.

Given z the labels are Normal with covariance D, so by Fisher's identity the gradient needs only
z's posterior mean and variance. That stays true when interval labels tilt the posterior.

The compiled functions share this file because Numba's disk cache notices changes to a function's
own file only.
"""

import math
from typing import NamedTuple

import numpy as np

from .factor import N_EXPERT_FIELDS, FactorModel
from .jit import jit
from .rows import POINT, SLIP, Rows

LOG_2PI = math.log(2 * math.pi)
# No interval is less likely than this, so that one wild label cannot zero an item's density.
LEAST_PROBABILITY = 1e-9
OFFSET, LOADING, VARIANCE, GROUP, CELL, OCCASION, SLIP_RATE = range(N_EXPERT_FIELDS)


class Moments(NamedTuple):
    """What the labels say, by row and, on request, by label."""

    log_density: np.ndarray  # of the row, with the chance of its slips
    share: np.ndarray  # the row's posterior probability within its case
    mean: np.ndarray  # of z
    variance: np.ndarray  # of z
    precision: np.ndarray  # P, what the labels alone know about z
    evidence: np.ndarray  # P × the labels' own estimate of z
    score: np.ndarray  # Σ⁻¹r; score/information is the label's leave-one-out residual
    information: np.ndarray  # diag Σ⁻¹, the inverse of that residual's variance
    pull: np.ndarray  # D⁻¹b, the label's weight in the evidence


def condition(model: FactorModel, rows: Rows, *, by_label: bool = False) -> Moments:
    """Return each row's log density and the posterior of its z, for one set of parameters."""
    per_row = np.empty((6, rows.n_rows))
    per_label = np.empty((3, len(rows.value) if by_label else 0))
    walk(model.pack(), rows, np.empty(0), per_row, per_label)
    return Moments(*per_row, *per_label)


@jit
def log_likelihood(packed: np.ndarray, rows: Rows) -> tuple[float, np.ndarray]:
    """Return the log density of all the cases and its gradient, laid out as ``packed``."""
    gradient = np.zeros(len(packed))
    return walk(packed, rows, gradient, np.empty((6, 0)), np.empty((3, 0))), gradient


@jit
def walk(
    packed: np.ndarray, rows: Rows, gradient: np.ndarray, per_row: np.ndarray, per_label: np.ndarray
) -> float:
    """Return the total log density, and fill those of the three outputs that are not empty."""
    case_start, case_weight, row_start, ones, counts, component, n_factors, design = rows[:8]
    expert, value, kind, factor, interval_expert, interval_ends, nodes, grouped = rows[8:]
    n_experts, n_features = len(grouped), design.shape[1]
    tau_at = N_EXPERT_FIELDS * n_experts
    coef_at = len(packed) - n_features
    table = packed[:tau_at].reshape((N_EXPERT_FIELDS, n_experts))
    tau2, coef = packed[tau_at], packed[coef_at:]
    slopes = np.zeros((N_EXPERT_FIELDS, n_experts))
    coef_slope = np.zeros(n_features)

    # One expert's numbers lie side by side, since a crowd's labels visit experts at random.
    own = np.empty((n_experts, 4))  # offset, loading, precision, log normaliser
    sums = np.zeros((n_experts, 4))  # slopes for offset, loading and variance; clean labels
    for j in range(n_experts):
        noise = table[VARIANCE, j]
        for slot in range(3):
            noise += table[GROUP + slot, j] ** 2
        own[j, 0], own[j, 1], own[j, 2] = table[OFFSET, j], table[LOADING, j], 1 / noise
        own[j, 3] = math.log1p(-table[SLIP_RATE, j]) - 0.5 * (LOG_2PI + math.log(noise))
    chance, chance_slopes = _interval_chances(own, interval_expert, interval_ends, nodes)
    mass = np.zeros(chance.shape)  # posterior mass of each interval's labels at each node

    widest, most_rows, most_factors = 0, 0, 0
    for row in range(len(ones)):
        widest = max(widest, row_start[row + 1] - row_start[row])
        most_factors = max(most_factors, n_factors[row])
    for case in range(len(case_weight)):
        most_rows = max(most_rows, case_start[case + 1] - case_start[case])
    # For each label of a row: r, D⁻¹r, D⁻¹b, diag D⁻¹, and scratch for three shared factors.
    work = np.empty((7, widest))
    inverse = np.empty((most_factors, most_factors + 2))
    tilted = np.empty(len(nodes))
    row_density = np.empty(most_rows)
    wants_gradient = len(gradient) > 0

    total = 0.0
    for case in range(len(case_weight)):
        first, n_rows = case_start[case], case_start[case + 1] - case_start[case]
        case_density = 0.0
        # A mixture's gradient needs its rows' shares, so it takes a second pass.
        for visit in range(2 * n_rows if n_rows > 1 and wants_gradient else n_rows):
            row = first + (visit if visit < n_rows else visit - n_rows)
            begin, size = row_start[row], row_start[row + 1] - row_start[row]
            one, count = ones[row], counts[row]
            prior_mean = one * packed[tau_at + 1 + component[row]]
            for k in range(n_features):
                prior_mean += design[row, k] * coef[k]

            precision, evidence, normaliser, density = 0.0, 0.0, 0.0, 0.0
            has_intervals = False
            for k in range(size):
                # Unsigned indices spare Numba its check for negative ones.
                at, place = np.uint64(begin + k), np.uint64(k)
                j = expert[at]
                if kind[at] == POINT:
                    residual = value[at] - one * own[j, 0] - own[j, 1] * prior_mean
                    pull = own[j, 2] * own[j, 1]
                    work[0, place], work[1, place] = residual, own[j, 2] * residual
                    work[2, place], work[3, place] = pull, own[j, 2]
                    precision += pull * own[j, 1]
                    evidence += pull * residual
                    normaliser += own[j, 3]
                else:
                    work[0, place], work[1, place], work[2, place], work[3, place] = 0, 0, 0, 0
                    if kind[at] == SLIP:
                        density += math.log(table[SLIP_RATE, j]) + value[at]
                    else:
                        density += math.log1p(-table[SLIP_RATE, j])
                        has_intervals = True
            if n_factors[row]:
                precision, evidence, log_ratio = _share_noise(
                    table, expert, factor, begin, size, n_factors[row], work, inverse
                )
                normaliser -= 0.5 * log_ratio

            shrink = 1 / (1 + tau2 * precision)
            mean_slope = evidence * shrink
            shift, variance = tau2 * mean_slope, tau2 * shrink
            # Summing what z leaves unexplained avoids cancellation when an expert is precise.
            distance = shift * mean_slope
            for k in range(size):
                at, place = np.uint64(begin + k), np.uint64(k)
                left = work[0, place] - own[expert[at], 1] * shift
                distance += (work[1, place] - work[2, place] * shift) * left
            density += count * (normaliser + 0.5 * math.log(shrink)) - 0.5 * distance
            tau_slope = 0.5 * (mean_slope**2 - count * precision * shrink)

            low, high = 0, 0
            if has_intervals:
                low, high, log_chance, moved, tilted_variance = _tilt(
                    prior_mean + shift, variance, chance, nodes, kind, begin, size, tilted
                )
                density += log_chance
                mean_slope += moved / tau2
                tau_slope += (
                    0.5 * (moved * (2 * shift + moved) + tilted_variance - variance) / tau2**2
                )
                shift, variance = shift + moved, tilted_variance
                precision = max(1 / variance - 1 / tau2, 1e-9)
                evidence = shift / variance

            if visit < n_rows:
                row_density[visit] = density
                if visit == n_rows - 1:
                    case_density = density if n_rows == 1 else _log_sum(row_density, n_rows)
            if per_row.shape[1]:
                per_row[0, row], per_row[2, row] = density, prior_mean + shift
                per_row[3, row], per_row[4, row] = variance, precision
                per_row[5, row] = evidence + precision * prior_mean
            if per_label.shape[1]:
                for k in range(size):
                    per_label[0, begin + k] = work[1, k] - work[2, k] * shift
                    per_label[1, begin + k] = work[3, k] - work[2, k] ** 2 * variance
                    per_label[2, begin + k] = work[2, k]
            if not wants_gradient or (n_rows > 1 and visit < n_rows):
                continue

            weight = case_weight[case]
            if n_rows > 1:
                weight *= math.exp(density - case_density)
            gradient[tau_at] += weight * tau_slope
            gradient[tau_at + 1 + component[row]] += weight * one * mean_slope
            for k in range(n_features):
                coef_slope[k] += weight * mean_slope * design[row, k]
            for k in range(size):
                at, place = np.uint64(begin + k), np.uint64(k)
                j, pull = expert[at], work[2, place]
                score = work[1, place] - pull * shift
                sums[j, 0] += weight * one * score
                sums[j, 1] += weight * (score * (prior_mean + shift) - count * pull * variance)
                information = work[3, place] - pull**2 * variance
                sums[j, 2] += weight * 0.5 * (score**2 - count * information)
                if kind[at] == SLIP:
                    slopes[SLIP_RATE, j] += weight / table[SLIP_RATE, j]
                else:
                    sums[j, 3] += weight * count
            if has_intervals:
                _add_mass(mass, tilted, weight, low, high, kind, begin, size)
            if n_factors[row]:
                _add_shared_slopes(
                    table, expert, factor, begin, size, n_factors[row], work, inverse,
                    shift, variance, weight, count, slopes,
                )  # fmt: skip

        total += case_weight[case] * case_density
        if per_row.shape[1]:
            for k in range(n_rows):
                per_row[1, first + k] = math.exp(row_density[k] - case_density)

    if wants_gradient:
        for interval in range(len(interval_expert)):
            j = interval_expert[interval]
            for node in range(len(nodes)):
                mean_slope = mass[interval, node] * chance_slopes[0, interval, node]
                sums[j, 0] += mean_slope
                sums[j, 1] += mean_slope * nodes[node]
                sums[j, 2] += mass[interval, node] * chance_slopes[1, interval, node]
        for j in range(n_experts):
            for field in range(3):
                slopes[field, j] += sums[j, field]
                slopes[GROUP + field, j] += 2 * table[GROUP + field, j] * sums[j, 2]
            slopes[SLIP_RATE, j] -= sums[j, 3] / (1 - table[SLIP_RATE, j])
            for field in range(N_EXPERT_FIELDS):
                gradient[field * n_experts + j] = slopes[field, j]
        for k in range(n_features):
            gradient[coef_at + k] = coef_slope[k]
    return total


@jit
def _log_sum(logs: np.ndarray, size: int) -> float:
    largest, total = -math.inf, 0.0
    for k in range(size):
        largest = max(largest, logs[k])
    for k in range(size):
        total += math.exp(logs[k] - largest)
    return largest + math.log(total)


@jit
def _share_noise(
    table: np.ndarray,
    expert: np.ndarray,
    factor: np.ndarray,
    begin: int,
    size: int,
    n: int,
    work: np.ndarray,
    inverse: np.ndarray,
) -> tuple[float, float, float]:
    """Redo a row's ``work`` for D = W⁻¹ + ΛΛᵀ, by Woodbury's identity with M = I + ΛᵀWΛ.

    Returns P, h and log det D less its value for independent noise. Rows 4 to 6 of ``work`` get
    each label's own entries of D⁻¹Λ, and ``inverse`` gets [M⁻¹, ΛᵀD⁻¹r, ΛᵀD⁻¹b].
    """
    for a in range(n):
        for b in range(n + 2):
            inverse[a, b] = 1.0 if a == b else 0.0
    log_ratio, ratio = 0.0, 1.0
    for k in range(size):
        at = begin + k
        j = expert[at]
        if work[3, k] == 0 or max(factor[at, 0], factor[at, 1], factor[at, 2]) < 0:
            continue
        private = table[VARIANCE, j]
        for slot in range(3):
            if factor[at, slot] < 0:
                private += table[GROUP + slot, j] ** 2
        ratio *= private * work[3, k]
        if ratio < 1e-200:
            log_ratio, ratio = log_ratio + math.log(ratio), 1.0
        w = 1 / private
        work[1, k], work[2, k], work[3, k] = w * work[0, k], w * table[LOADING, j], w
        for slot in range(3):
            a, loading = factor[at, slot], table[GROUP + slot, j]
            if a >= 0:
                inverse[a, n] += loading * work[1, k]
                inverse[a, n + 1] += loading * work[2, k]
                for other in range(3):
                    if factor[at, other] >= 0:
                        inverse[a, factor[at, other]] += w * loading * table[GROUP + other, j]

    # Gauss-Jordan elimination in place; M is positive definite, so it needs no pivoting.
    for a in range(n):
        pivot = inverse[a, a]
        ratio *= pivot
        if ratio > 1e200:
            log_ratio, ratio = log_ratio + math.log(ratio), 1.0
        inverse[a, a] = 1.0
        for b in range(n + 2):
            inverse[a, b] /= pivot
        for other in range(n):
            multiple = inverse[other, a]
            if other != a and multiple != 0:
                inverse[other, a] = 0.0
                for b in range(n + 2):
                    inverse[other, b] -= multiple * inverse[a, b]

    precision, evidence = 0.0, 0.0
    for k in range(size):
        at = begin + k
        j, w = expert[at], work[3, k]
        for slot in range(3):
            a = factor[at, slot]
            if a >= 0:
                reach = 0.0
                for other in range(3):
                    if factor[at, other] >= 0:
                        reach += w * table[GROUP + other, j] * inverse[factor[at, other], a]
                weighted = w * table[GROUP + slot, j]
                work[1, k] -= weighted * inverse[a, n]
                work[2, k] -= weighted * inverse[a, n + 1]
                work[3, k] -= weighted * reach
                work[4 + slot, k] = reach
        precision += work[2, k] * table[LOADING, j]
        evidence += work[1, k] * table[LOADING, j]
    return precision, evidence, log_ratio + math.log(ratio)


@jit
def _add_shared_slopes(
    table: np.ndarray,
    expert: np.ndarray,
    factor: np.ndarray,
    begin: int,
    size: int,
    n: int,
    work: np.ndarray,
    inverse: np.ndarray,
    shift: float,
    variance: float,
    weight: float,
    count: float,
    slopes: np.ndarray,
) -> None:
    """Add (Σ⁻¹r rᵀΣ⁻¹ − Σ⁻¹)Λ off the diagonal; `walk` adds the diagonal with the variance."""
    for k in range(size):
        j, pull = expert[begin + k], work[2, k]
        score = work[1, k] - pull * shift
        diagonal = score**2 - count * (work[3, k] - pull**2 * variance)
        for slot in range(3):
            a = factor[begin + k, slot]
            if a >= 0:
                whole = score * (inverse[a, n] - inverse[a, n + 1] * shift) - count * (
                    work[4 + slot, k] - variance * pull * inverse[a, n + 1]
                )
                slopes[GROUP + slot, j] += weight * (whole - diagonal * table[GROUP + slot, j])


@jit
def _interval_chances(
    own: np.ndarray, expert: np.ndarray, ends: np.ndarray, nodes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Tabulate P(label in interval | z), and its log's slopes for the label's mean and variance."""
    chance = np.empty((len(expert), len(nodes)))
    slopes = np.empty((2, len(expert), len(nodes)))
    for interval in range(len(expert)):
        j = expert[interval]
        inverse_sd = math.sqrt(own[j, 2])
        for node in range(len(nodes)):
            mean = own[j, 0] + own[j, 1] * nodes[node]
            inside, by_mean, by_variance = LEAST_PROBABILITY, 0.0, 0.0
            for side in range(2):
                sign, t = 2 * side - 1, (ends[interval, side] - mean) * inverse_sd
                if t > 7.5:
                    inside += sign
                elif t > -7.5:
                    inside += sign * 0.5 * math.erfc(-t * math.sqrt(0.5))
                    height = sign * math.exp(-0.5 * (t * t + LOG_2PI))
                    by_mean -= height * inverse_sd
                    by_variance -= 0.5 * height * t * own[j, 2]
            chance[interval, node] = inside
            slopes[0, interval, node] = by_mean / inside
            slopes[1, interval, node] = by_variance / inside
    return chance, slopes


@jit
def _tilt(
    mean: float,
    variance: float,
    chance: np.ndarray,
    nodes: np.ndarray,
    kind: np.ndarray,
    begin: int,
    size: int,
    tilted: np.ndarray,
) -> tuple[int, int, float, float, float]:
    """Multiply Normal(mean, variance) by the chances of a row's intervals, on the grid.

    Returns the nodes used, the log of the product's integral, how far the mean moved and the new
    variance, and leaves the posterior in ``tilted``. Each moment is taken relative to the same
    sum without the intervals, so that the grid's error cancels where z is already well known.
    """
    step = nodes[1] - nodes[0]
    resolved = max(variance, step**2 / 16)
    centre = min(max(mean, nodes[0]), nodes[-1])
    if not math.isfinite(centre + resolved):
        return 0, 0, math.nan, math.nan, math.nan
    reach = min(7 * math.sqrt(resolved), nodes[-1] - nodes[0])
    low = max(int((centre - reach - nodes[0]) / step), 0)
    high = min(int((centre + reach - nodes[0]) / step) + 2, len(nodes))
    window = tilted[low:high]

    # On an even grid, each Normal height follows from the last by two products.
    gap = nodes[low] - centre
    height = math.exp(-0.5 * gap**2 / resolved)
    ratio, bend = math.exp(-(gap + step / 2) * step / resolved), math.exp(-(step**2) / resolved)
    for node in range(len(window)):
        window[node] = height
        height, ratio = height * ratio, ratio * bend
    _, plain_first, plain_second = _normalise(window, gap, step)

    log_chance, pending = 0.0, 0
    for k in range(size):
        if kind[begin + k] >= 0:
            chances = chance[kind[begin + k], low:high]
            for node in range(len(window)):
                window[node] *= chances[node]
            pending += 1
            if pending == 24:  # before the product can underflow
                log_chance, pending = log_chance + math.log(_normalise(window, gap, step)[0]), 0
    total, first, second = _normalise(window, gap, step)
    moved = first - plain_first
    tilted_variance = max(variance + second - plain_second - moved**2, 1e-6 * variance)
    return low, high, log_chance + math.log(total), moved, tilted_variance


@jit
def _normalise(window: np.ndarray, first_gap: float, step: float) -> tuple[float, float, float]:
    """Scale to sum 1; return the former sum and the first two moments of the nodes' gaps."""
    total, first, second = 0.0, 0.0, 0.0
    for node in range(len(window)):
        gap = first_gap + node * step
        total += window[node]
        first += window[node] * gap
        second += window[node] * gap * gap
    for node in range(len(window)):
        window[node] /= total
    return total, first / total, second / total


@jit
def _add_mass(
    mass: np.ndarray,
    tilted: np.ndarray,
    weight: float,
    low: int,
    high: int,
    kind: np.ndarray,
    begin: int,
    size: int,
) -> None:
    window = tilted[low:high]
    for k in range(size):
        if kind[begin + k] >= 0:
            into = mass[kind[begin + k], low:high]
            for node in range(len(window)):
                into[node] += weight * window[node]
