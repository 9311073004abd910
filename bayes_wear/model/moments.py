"""Condition the factor model on labels: the one statement of the likelihood.

With D the covariance of a row's noise, b its loadings on z and r its residuals about their prior
mean, the labels are Normal with covariance Σ = D + τ² b bᵀ, and

    P = bᵀD⁻¹b,    h = bᵀD⁻¹r,    Var[z] = τ²/(1 + τ²P),    E[z] = prior mean + Var[z] h.

Given z the labels are Normal with covariance D, so by Fisher's identity the gradient needs only
z's posterior mean and variance. That stays true when interval labels tilt the posterior.
"""

import math
from typing import NamedTuple

import numpy as np

from .factor import (
    GROUP,
    ITEM_LATITUDE,
    LOADING,
    LOG_2PI,
    N_EXPERT_FIELDS,
    OFFSET,
    SLIP_RATE,
    VARIANCE,
    FactorModel,
)
from .jit import inlined, jit
from .quadrature import add_mass, interval_chances, tilt
from .rows import POINT, SLIP, Rows
from .woodbury import add_shared_slopes, share_noise

ONE = np.uint64(1)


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
    _walk_any(model.pack(), rows, np.empty(0), per_row, per_label)
    return Moments(*per_row, *per_label)


def log_likelihood_of_arrays(
    packed: np.ndarray, *rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The form that PyTensor calls. Loading compiled code imports its home, so it lives here."""
    density, gradient = log_likelihood(np.ascontiguousarray(packed), Rows(*rows))
    return np.asarray(density), gradient


@jit
def log_likelihood(packed: np.ndarray, rows: Rows) -> tuple[float, np.ndarray]:
    """Return the log density of all the cases and its gradient, laid out as ``packed``."""
    gradient, per_row, per_label = np.zeros(len(packed)), np.empty((6, 0)), np.empty((3, 0))
    can_slip = packed[N_EXPERT_FIELDS * len(rows.grouped)] > 0
    if can_slip or len(rows.factor) or len(rows.nodes):
        return _walk_any(packed, rows, gradient, per_row, per_label), gradient
    return _walk(packed, rows, gradient, per_row, per_label, False), gradient


@jit
def _walk_any(
    packed: np.ndarray, rows: Rows, gradient: np.ndarray, per_row: np.ndarray, per_label: np.ndarray
) -> float:
    return _walk(packed, rows, gradient, per_row, per_label, True)


@inlined
def _walk(
    packed: np.ndarray,
    rows: Rows,
    gradient: np.ndarray,
    per_row: np.ndarray,
    per_label: np.ndarray,
    extras: bool,
) -> float:
    """Return the total log density, and fill those of the three outputs that are not empty.

    It is one long loop because each call that takes arrays would cost more than a short row does.
    With the constant ``extras=False`` the compiler drops all that the plain model's gradient does
    not need, which halves its time.
    """
    case_start, case_weight, row_start, ones, counts, component, n_factors, hard, design = rows[:9]
    expert, value, kind, factor, interval_expert, interval_ends, nodes, grouped = rows[9:]
    n_experts, n_features = len(grouped), design.shape[1]
    hard_at = N_EXPERT_FIELDS * n_experts
    tau_at, coef_at = hard_at + 2, len(packed) - n_features
    table = packed[:hard_at].reshape((N_EXPERT_FIELDS, n_experts))
    hard_rate, item_variance, coef = packed[hard_at], packed[tau_at], packed[coef_at:]
    log_rates = math.log1p(-hard_rate), math.log(hard_rate) if hard_rate > 0 else 0.0
    own = _own_numbers(table, packed[hard_at + 1])
    chance, chance_slopes = interval_chances(own, interval_expert, interval_ends, nodes)

    widest, most_rows, most_factors = 0, 0, 0
    for k in range(len(ones)):
        widest = max(widest, row_start[k + 1] - row_start[k])
        most_factors = max(most_factors, n_factors[k])
    for case in range(len(case_weight)):
        most_rows = max(most_rows, case_start[case + 1] - case_start[case])
    # For each label of a case: r, D⁻¹r, D⁻¹b, diag D⁻¹, and its three entries of D⁻¹Λ.
    work = np.empty((most_rows * widest, 7))
    # For each row of a case, what its gradient needs once the rows' shares are known.
    kept, windows = np.empty((most_rows, 6)), np.zeros((most_rows, 2), np.int64)
    inverse = np.empty((most_rows * most_factors, most_factors + 2))
    tilted = np.empty((most_rows, len(nodes)))

    sums = np.zeros((len(own), 4))  # slopes for offset, loading and variance; clean labels
    slopes, coef_slope = np.zeros((N_EXPERT_FIELDS, n_experts)), np.zeros(n_features)
    mass = np.zeros(chance.shape)  # posterior mass of each interval's labels at each node
    total, n_hard, n_easy, tau_total, shrinks = 0.0, 0.0, 0.0, 0.0, 1.0
    for case in range(len(case_weight)):
        first = case_start[case] if extras else case
        n_rows = case_start[case + 1] - first if extras else 1
        origin, largest = row_start[first], -math.inf
        for guess in range(n_rows):
            row = np.uint64(first + guess)
            begin, size = row_start[row], row_start[row + ONE] - row_start[row]
            # Unsigned indices spare Numba its check for negative ones.
            labels, back = range(np.uint64(begin), np.uint64(begin + size)), np.uint64(origin)
            is_hard = extras and hard[row] > 0
            one, count, twin = ones[row], counts[row], np.uint64(is_hard * n_experts)
            prior_mean = one * packed[np.uint64(tau_at + 1 + component[row])]
            for k in range(n_features):
                prior_mean += design[row, k] * coef[k]

            precision, evidence, density, has_intervals = 0.0, 0.0, 0.0, False
            normaliser = log_rates[1] if is_hard else log_rates[0]
            for at in labels:
                j, place = expert[at] + twin, at - back
                residual, weight = 0.0, 0.0
                if not extras or kind[at] == POINT:
                    residual = value[at] - one * own[j, 0] - own[j, 1] * prior_mean
                    weight = own[j, 2]
                    normaliser += own[j, 3]
                elif kind[at] == SLIP:
                    density += own[j, 4] + value[at]
                else:
                    density += own[j, 5]
                    has_intervals = True
                pull = weight * own[j, 1]
                work[place, 0], work[place, 1] = residual, weight * residual
                work[place, 2], work[place, 3] = pull, weight
                precision += pull * own[j, 1]
                evidence += pull * residual
            if extras and n_factors[row]:
                precision, evidence, log_ratio = share_noise(
                    table, expert, factor, begin, size, origin,
                    work, inverse, guess * most_factors, n_factors[row],
                )  # fmt: skip
                normaliser -= 0.5 * log_ratio

            widening = ITEM_LATITUDE**2 if is_hard else 1.0
            tau2 = widening * item_variance
            shrink = 1 / (1 + tau2 * precision)
            mean_slope = evidence * shrink
            shift, variance = tau2 * mean_slope, tau2 * shrink
            # Summing what z leaves unexplained avoids cancellation when an expert is precise.
            distance = shift * mean_slope
            for at in labels:
                left = work[at - back, 0] - own[expert[at], 1] * shift
                distance += (work[at - back, 1] - work[at - back, 2] * shift) * left
            density += count * normaliser - 0.5 * distance
            if extras or count != 1:
                density += 0.5 * count * math.log(shrink)
            else:  # one logarithm serves many rows
                shrinks *= shrink
            if shrinks < 1e-100:
                total, shrinks = total + 0.5 * math.log(shrinks), 1.0
            tau_slope = 0.5 * widening * (mean_slope**2 - count * precision * shrink)

            windows[guess, 1] = 0
            if has_intervals:
                windows[guess, 0], windows[guess, 1], log_chance, moved, narrowed = tilt(
                    prior_mean + shift, variance, chance, nodes, kind, begin, size, tilted[guess]
                )
                density += log_chance
                mean_slope += moved / tau2
                tau_slope += 0.5 * (moved * (2 * shift + moved) + narrowed - variance) / tau2**2
                shift, variance = shift + moved, narrowed
                precision, evidence = max(1 / variance - 1 / tau2, 1e-9), shift / variance

            largest = max(largest, density)
            kept[guess, 0], kept[guess, 1], kept[guess, 2] = density, prior_mean, shift
            kept[guess, 3], kept[guess, 4], kept[guess, 5] = variance, mean_slope, tau_slope
            if extras and per_row.shape[1]:
                per_row[0, row], per_row[2, row] = density, prior_mean + shift
                per_row[3, row], per_row[4, row] = variance, precision
                per_row[5, row] = evidence + precision * prior_mean
            if extras and per_label.shape[1]:
                for at in labels:
                    pull = per_label[2, at] = work[at - back, 2]
                    per_label[0, at] = work[at - back, 1] - pull * shift
                    per_label[1, at] = work[at - back, 3] - pull**2 * variance

        case_density, heights = kept[0, 0], 1.0
        if n_rows > 1:
            heights = 0.0
            for guess in range(n_rows):
                kept[guess, 0] = math.exp(kept[guess, 0] - largest)
                heights += kept[guess, 0]
            case_density = largest + math.log(heights)
        total += case_weight[case] * case_density

        for guess in range(n_rows):
            row = np.uint64(first + guess)
            share = kept[guess, 0] / heights if n_rows > 1 else 1.0
            if extras and per_row.shape[1]:
                per_row[1, row] = share
            if not len(gradient):
                continue
            begin, size = row_start[row], row_start[row + ONE] - row_start[row]
            weight, back = case_weight[case] * share, np.uint64(origin)
            is_hard = extras and hard[row] > 0
            one, count, twin = ones[row], counts[row], np.uint64(is_hard * n_experts)
            shift, variance, mean_slope = kept[guess, 2], kept[guess, 3], weight * kept[guess, 4]
            mean = kept[guess, 1] + shift
            tau_total += weight * kept[guess, 5]
            n_hard += weight * is_hard
            n_easy += weight * (count - is_hard)
            gradient[np.uint64(tau_at + 1 + component[row])] += one * mean_slope
            for k in range(n_features):
                coef_slope[k] += mean_slope * design[row, k]
            for at in range(np.uint64(begin), np.uint64(begin + size)):
                j, pull = expert[at] + twin, work[at - back, 2]
                score = work[at - back, 1] - pull * shift
                information = work[at - back, 3] - pull**2 * variance
                sums[j, 0] += weight * one * score
                sums[j, 1] += weight * (score * mean - count * pull * variance)
                sums[j, 2] += weight * 0.5 * (score**2 - count * information)
                sums[j, 3] += weight * count
                if extras and kind[at] == SLIP:
                    slopes[SLIP_RATE, j] += weight
            if extras and windows[guess, 1]:
                low, high = windows[guess, 0], windows[guess, 1]
                add_mass(mass, tilted[guess], weight, low, high, kind, begin, size)
            if extras and n_factors[row]:
                add_shared_slopes(
                    table, expert, factor, begin, size, origin,
                    work, inverse, guess * most_factors, n_factors[row],
                    shift, variance, weight, count, slopes,
                )  # fmt: skip

    if len(gradient):
        for interval in range(len(interval_expert)):
            j = interval_expert[interval]
            for node in range(len(nodes)):
                mean_slope = mass[interval, node] * chance_slopes[0, interval, node]
                sums[j, 0] += mean_slope
                sums[j, 1] += mean_slope * nodes[node]
                sums[j, 2] += mass[interval, node] * chance_slopes[1, interval, node]
        gradient[hard_at + 1] = _expert_slopes(table, sums, slopes, gradient)
        gradient[hard_at] = (n_hard / hard_rate if n_hard else 0.0) - n_easy / (1 - hard_rate)
        gradient[tau_at] = tau_total
        for k in range(n_features):
            gradient[coef_at + k] = coef_slope[k]
    return total + 0.5 * math.log(shrinks)


@inlined
def _own_numbers(table: np.ndarray, hard_variance: float) -> np.ndarray:
    """Return each expert's numbers side by side, since a crowd's labels visit experts at random.

    They are offset, loading, precision, log normaliser, log P(slip) and log P(no slip). If items
    can be hard, each expert has a twin for those, further down, who is noisier and never slips.
    """
    n = table.shape[1]
    own = np.zeros((2 * n if hard_variance > 0 else n, 6))
    for place in range(len(own)):
        j = place if place < n else place - n
        noise, rate = table[VARIANCE, j], table[SLIP_RATE, j]
        for slot in range(3):
            noise += table[GROUP + slot, j] ** 2
        if rate > 0 and place < n:
            own[place, 4], own[place, 5] = math.log(rate), math.log1p(-rate)
        elif rate > 0:  # gold, which has no rate, finds no item hard
            noise += hard_variance
        own[place, 0], own[place, 1], own[place, 2] = table[OFFSET, j], table[LOADING, j], 1 / noise
        own[place, 3] = own[place, 5] - 0.5 * (LOG_2PI + math.log(noise))
    return own


@jit
def _expert_slopes(
    table: np.ndarray, sums: np.ndarray, slopes: np.ndarray, gradient: np.ndarray
) -> float:
    """Write the experts' part of the gradient, and return the slope for a hard item's variance."""
    n, by_hard_variance = table.shape[1], 0.0
    for j in range(n):
        rate, slipped = table[SLIP_RATE, j], slopes[SLIP_RATE, j]
        slopes[SLIP_RATE, j] = (slipped / rate if slipped else 0.0) - (sums[j, 3] - slipped) / (
            1 - rate
        )
        for place in range(j, len(sums), n):
            for field in range(3):
                slopes[field, j] += sums[place, field]
                slopes[GROUP + field, j] += 2 * table[GROUP + field, j] * sums[place, 2]
            if place >= n and rate > 0:
                by_hard_variance += sums[place, 2]
        for field in range(N_EXPERT_FIELDS):
            gradient[field * n + j] = slopes[field, j]
    return by_hard_variance
