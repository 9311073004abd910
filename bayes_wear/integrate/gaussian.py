"""Condition z on labels that are jointly Normal.

With D the covariance of the labels' noise, b their loadings on z and r their residuals about
their prior mean, the labels have covariance Σ = D + τ² b bᵀ, and

    P = bᵀD⁻¹b,    h = bᵀD⁻¹r,    Var[z] = τ²/(1 + τ²P),    E[z] = prior mean + Var[z] h.

Given z the labels are Normal with covariance D, so by Fisher's identity their gradient needs only
z's posterior mean and variance. That stays true when other labels tilt the posterior.

``plain`` is a constant where these are inlined. It lets the compiler drop what a case of
independent Normal labels does not need, which halves the time of a crowd's gradient.
"""

import math

from ..compiling.jit import inlined
from .layout import AT_NODES, HARD, POINT, Layout
from .parameters import INTERCEPT, ITEM_VARIANCE, LOADING, LOG_CHANCE, OFFSET, VARIANCE
from .shared_noise import share_noise
from .workspace import (
    DIAGONAL,
    EXTRA,
    LOG_CLEAN,
    LOG_SLIP,
    N_CLEAN,
    N_SLIPS,
    PRECISION,
    RESIDUAL,
    SLIPPED,
    WEIGHT,
    WEIGHTED,
    Conditional,
    Place,
    Work,
)


@inlined
def condition_on_points(w: Work, layout: Layout, at: Place, plain: bool) -> Conditional:
    """Condition on the points that the pattern leaves clean.

    For a plain case, the log density lacks its term ½ log(Var[z]/τ²), which the caller adds.
    """
    one, times = layout.one[at.case], layout.times[at.case]
    prior_mean = one * w.items[INTERCEPT, at.intercept]
    for k in range(len(w.coef)):
        prior_mean += layout.design[at.case, k] * w.coef[k]

    precision, evidence, density, constant = 0.0, 0.0, 0.0, w.items[LOG_CHANCE, at.intercept]
    for k in range(at.size):
        label, line = at.first + k, at.top + k
        j = layout.row[label] + at.row_shift
        residual, weight = 0.0, 0.0
        if plain or (layout.kind[label] <= POINT and not layout.flag[label] & at.pattern):
            residual = (
                layout.value[label] - one * w.rows[j, OFFSET] - w.rows[j, LOADING] * prior_mean
            )
            weight = w.rows[j, PRECISION]
            constant += w.rows[j, LOG_CLEAN]
        elif layout.kind[label] <= POINT:
            density += w.rows[j, LOG_SLIP] + layout.as_slip[label]
        w.labels[line, RESIDUAL], w.labels[line, WEIGHTED] = residual, weight * residual
        w.labels[line, WEIGHT], w.labels[line, DIAGONAL] = weight * w.rows[j, LOADING], weight
        if not plain:
            w.labels[line, SLIPPED] = 1.0 if layout.flag[label] & at.pattern else 0.0
        precision += weight * w.rows[j, LOADING] ** 2
        evidence += weight * w.rows[j, LOADING] * residual
    if not plain and layout.n_factors[at.case]:
        precision, evidence, log_ratio = share_noise(w, layout, at)
        constant -= 0.5 * log_ratio

    prior_variance = w.items[ITEM_VARIANCE, at.intercept]
    shrink = 1 / (1 + prior_variance * precision)
    mean_slope = evidence * shrink
    shift = prior_variance * mean_slope
    # Summing what z leaves unexplained avoids cancellation when an expert is precise.
    distance = shift * mean_slope
    for k in range(at.size):
        line, loading = at.top + k, w.rows[layout.row[at.first + k], LOADING]
        left = w.labels[line, RESIDUAL] - loading * shift
        distance += (w.labels[line, WEIGHTED] - w.labels[line, WEIGHT] * shift) * left
    density += times * (constant + (0.0 if plain else 0.5 * math.log(shrink))) - 0.5 * distance
    variance_slope = 0.5 * (mean_slope**2 - times * precision * shrink)
    variance = prior_variance * shrink
    return Conditional(
        density,
        prior_mean,
        shift,
        variance,
        precision,
        evidence,
        mean_slope,
        variance_slope,
        0.0,
        0.0,
    )


@inlined
def score_and_information(w: Work, line: int, z: Conditional) -> tuple[float, float]:
    """Return a label's entries of Σ⁻¹r and of diag Σ⁻¹."""
    weight = w.labels[line, WEIGHT]
    score = w.labels[line, WEIGHTED] - weight * z.shift
    return score, w.labels[line, DIAGONAL] - weight**2 * z.variance


@inlined
def add_slopes(
    w: Work, layout: Layout, at: Place, z: Conditional, share: float, plain: bool
) -> None:
    """Add ``share`` times the gradient of a pattern's log density."""
    one, times = layout.one[at.case], layout.times[at.case]
    w.item_slopes[INTERCEPT, at.intercept] += share * one * z.mean_slope
    w.item_slopes[ITEM_VARIANCE, at.intercept] += share * z.variance_slope
    w.item_slopes[LOG_CHANCE, at.intercept] += share * times
    for k in range(len(w.coef)):
        w.coef_slopes[k] += share * z.mean_slope * layout.design[at.case, k]
    for k in range(at.size):
        label, line = at.first + k, at.top + k
        j = layout.row[label] + at.row_shift
        if not plain and layout.kind[label] == AT_NODES and at.pattern != HARD:
            for field in range(3):
                w.sums[j, field] += share * w.labels[line, EXTRA + field]
        else:
            score, information = score_and_information(w, line, z)
            spread = times * w.labels[line, WEIGHT] * z.variance
            w.sums[j, OFFSET] += share * one * score
            w.sums[j, LOADING] += share * (score * (z.prior_mean + z.shift) - spread)
            w.sums[j, VARIANCE] += share * 0.5 * (score**2 - times * information)
        if plain:
            w.sums[j, N_CLEAN] += share * times
        elif layout.kind[label] <= POINT:
            w.sums[j, N_CLEAN] += share * times * (1 - w.labels[line, SLIPPED])
            w.sums[j, N_SLIPS] += share * w.labels[line, SLIPPED]


@inlined
def tilted(
    z: Conditional, prior_variance: float, log_ratio: float, moved: float, variance: float
) -> Conditional:
    """Return ``z`` after a factor that scales its density, moves its mean and sets its variance."""
    shift = z.shift + moved
    return Conditional(
        z.log_density + log_ratio,
        z.prior_mean,
        shift,
        variance,
        max(1 / variance - 1 / prior_variance, 1e-9),
        shift / variance,
        z.mean_slope + moved / prior_variance,
        z.variance_slope
        + 0.5 * (moved * (z.shift + shift) + variance - z.variance) / prior_variance**2,
        z.first_node,
        z.end_node,
    )
