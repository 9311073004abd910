"""A stand-in for gold: each item's labels combined without shrinkage, with the noise that is left.

If t_i is the true label plus noise of variance v_i, and a prediction p_i has not seen item i's
labels, then (p_i − t_i)² − v_i is an unbiased estimate of p_i's squared error. The plain mean
will not do for t_i: careless experts pull it towards the centre and biased ones shift it, so it
favours whatever was trained on plain means. The experts are calibrated first, under

    y_ij = centre + a_j + b_j z_i + Normal(0, σ_j²),    z_i ~ Normal(0, τ²),

with a, b and log σ pooled across experts. This is the hierarchical model without features,
fitted by variational EM in milliseconds, because a search calls it for every split.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import wrightomega

from .wear import long_form, weighted_mean

# How far experts are expected to differ, in units of the labels' sd, and how many experts'
# worth of evidence that expectation has.
_BIAS_SPREAD, _SCALE_SPREAD, _LOG_VARIANCE_SPREAD = 0.2, 0.1, 0.8
_PRIOR_EXPERTS = 3
_SMALLEST_VARIANCE = 1e-12
_MAX_ITERATIONS, _TOLERANCE = 500, 1e-4


@dataclass(frozen=True)
class Target:
    """What predictions are scored against. Each array has shape (n_items,).

    Attributes
    ----------
    values : ndarray
        NaN for an item that cannot be scored.
    noise : ndarray
        The variance of ``values`` about the true label.
    weights : ndarray
        Each item's reliability, τ²/(τ² + noise), so that an item labelled only by careless
        experts does not swamp a score. 0 where ``values`` is NaN.
    """

    values: np.ndarray
    noise: np.ndarray
    weights: np.ndarray

    def squared_errors(self, predictions: np.ndarray) -> np.ndarray:
        """Estimate each prediction's squared error against the true label."""
        return (predictions - self.values) ** 2 - self.noise

    def average(self, by_item: np.ndarray) -> float:
        """Average a quantity over the items that can be scored."""
        scored = self.weights > 0
        if not scored.any():
            raise ValueError("None of the items to be scored has a label.")
        return float(np.average(by_item[scored], weights=self.weights[scored]))


@dataclass(frozen=True)
class Calibration:
    """The experts' a_j, b_j and σ_j², each of shape (n_experts,), with the centre and τ²."""

    centre: float
    item_variance: float
    bias: np.ndarray
    scale: np.ndarray
    noise: np.ndarray

    def target(self, labels: np.ndarray) -> Target:
        """Combine an items × experts array, weighting (y_ij − a_j)/b_j by b_j²/σ_j²."""
        items, experts, values = long_form(labels)
        precisions = self.scale**2 / self.noise
        corrected = (values - self.centre - self.bias[experts]) / self.scale[experts]
        combined = self.centre + weighted_mean(items, experts, corrected, precisions, len(labels))
        with np.errstate(divide="ignore"):
            noise = 1 / np.bincount(items, precisions[experts], minlength=len(labels))
        return Target(combined, noise, self.item_variance / (self.item_variance + noise))


def noise_is_identified(labels: np.ndarray) -> bool:
    """Tell whether any item has two labels. Otherwise noise cannot be told from signal."""
    return bool(np.any(np.sum(~np.isnan(labels), axis=1) > 1))


def calibrate(labels: np.ndarray) -> Calibration:
    """Learn the experts' bias, scale and noise from an items × experts array with NaN for gaps.

    An expert with no label is taken to be typical of the others. If no item has two labels,
    the labels are taken at face value and no noise is subtracted.
    """
    n_items, n_experts = labels.shape
    items, experts, values = long_form(labels)
    if values.size == 0:
        raise ValueError("Every label is missing.")
    centre, unit = values.mean(), values.std() or 1.0

    zeros, ones = np.zeros(n_experts), np.ones(n_experts)
    if noise_is_identified(labels) and np.ptp(values) > 0:
        start = Calibration(0.0, 0.5, zeros, ones, ones / 2)
        fitted = _run_em(start, items, experts, (values - centre) / unit, n_items)
    else:
        fitted = Calibration(0.0, 1.0, zeros, ones, ones * np.finfo(float).eps ** 2)
    return Calibration(
        centre=centre + unit * fitted.centre,
        item_variance=unit**2 * fitted.item_variance,
        bias=unit * fitted.bias,
        scale=fitted.scale,
        noise=unit**2 * fitted.noise,
    )


@dataclass(frozen=True)
class _Population:
    """The Normal distribution from which one of the experts' parameters is drawn."""

    mean: float
    variance: float

    @classmethod
    def fit(cls, estimates: np.ndarray, uncertainty: np.ndarray, spread: float) -> "_Population":
        mean = estimates.mean()
        squares = np.sum((estimates - mean) ** 2 + uncertainty) + _PRIOR_EXPERTS * spread**2
        return cls(mean, squares / (len(estimates) + _PRIOR_EXPERTS))


def _run_em(
    state: Calibration, items: np.ndarray, experts: np.ndarray, values: np.ndarray, n_items: int
) -> Calibration:
    counts = np.bincount(experts, minlength=len(state.bias))
    present = counts > 0
    labelled = np.bincount(items, minlength=n_items) > 0

    def by_expert(by_label: np.ndarray) -> np.ndarray:
        return np.bincount(experts, by_label, minlength=len(counts))

    biases = _Population(0.0, 1.0)
    scales = _Population(1.0, 1.0)
    log_noises = _Population(np.log(0.5), 4.0)
    for _ in range(_MAX_ITERATIONS):
        y = values - state.centre
        gain = state.scale / state.noise
        evidence = np.bincount(items, (gain * state.scale)[experts], minlength=n_items)
        z_variance = 1 / (1 / state.item_variance + evidence)
        z = z_variance * np.bincount(items, gain[experts] * (y - state.bias[experts]), n_items)
        z -= z[labelled].mean()
        z_squared = z**2 + z_variance

        # Each expert's line on z is a Bayesian regression with a 2 × 2 precision matrix.
        z_by_label = z[items]
        aa = counts / state.noise + 1 / biases.variance
        ab = by_expert(z_by_label) / state.noise
        bb = by_expert(z_squared[items]) / state.noise + 1 / scales.variance
        pull_a = by_expert(y) / state.noise + biases.mean / biases.variance
        pull_b = by_expert(y * z_by_label) / state.noise + scales.mean / scales.variance
        determinant = aa * bb - ab**2
        bias = (bb * pull_a - ab * pull_b) / determinant
        scale = (aa * pull_b - ab * pull_a) / determinant
        bias_variance, scale_variance = bb / determinant, aa / determinant

        residuals = y - bias[experts] - scale[experts] * z_by_label
        fitted_parameters = 2 - bias_variance / biases.variance - scale_variance / scales.variance
        squares = by_expert(residuals**2) + scale**2 * by_expert(z_variance[items])
        noise = _pooled_variances(squares + fitted_parameters * state.noise, counts, log_noises)

        item_variance = max(z_squared[labelled].mean(), _SMALLEST_VARIANCE)
        stretch = _typical_scale(scale, noise, item_variance, counts)
        shift = np.average(bias, weights=counts)
        previous, state = (
            state,
            Calibration(
                state.centre + shift,
                item_variance * stretch**2,
                bias - shift,
                scale / stretch,
                noise,
            ),
        )
        scale_variance /= stretch**2
        log_noise_variance = 1 / (counts / 2 + 1 / log_noises.variance)
        biases = _Population.fit(state.bias[present], bias_variance[present], _BIAS_SPREAD)
        scales = _Population.fit(state.scale[present], scale_variance[present], _SCALE_SPREAD)
        log_noises = _Population.fit(
            np.log(noise[present]), log_noise_variance[present], _LOG_VARIANCE_SPREAD
        )
        changes = [np.log(noise / previous.noise), state.scale - previous.scale]
        if np.max(np.abs(changes)) < _TOLERANCE:
            break

    # What is still unknown about an expert's line is noise in that expert's corrected labels.
    return replace(state, noise=state.noise + bias_variance + state.item_variance * scale_variance)


def _pooled_variances(squares: np.ndarray, counts: np.ndarray, prior: _Population) -> np.ndarray:
    """Maximise −(n u + S exp(−u))/2 − (u − m)²/2v over u = log σ², by Lambert's W."""
    offset = counts * prior.variance / 2 - prior.mean
    log_squares = np.log(np.maximum(squares, np.finfo(float).tiny))
    log_variances = wrightomega(np.log(prior.variance / 2) + log_squares + offset) - offset
    return np.maximum(np.exp(log_variances), _SMALLEST_VARIANCE)


def _typical_scale(
    scale: np.ndarray, noise: np.ndarray, item_variance: float, counts: np.ndarray
) -> float:
    """Average the scales of the reliable experts who use the panel's usual units."""
    signal = scale**2 * item_variance
    weights = counts * signal / (signal + noise)
    median = np.quantile(scale, 0.5, weights=weights, method="inverted_cdf")
    usual = (scale / median > 1 / 3) & (scale / median < 3)
    return float(np.average(scale, weights=weights * usual))
