"""A quick point estimate: closed-form WEAR, refined by EM on the one-factor model.

It sets the chains' initial values and the sampler's scales, and it is what the defaults look at.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from ..classical.wear import holdout_risks, weighted_mean
from ..integrate.labels import Labels, starts
from ..model.estimate import LEAST_ITEM_SD, Estimate
from ..model.families.slips import Slips, slip_width
from ..model.priors import SPREAD_DF, Priors


@dataclass(frozen=True)
class Settings:
    """What EM may vary. ``safe`` is the range of labels that cannot be slips."""

    priors: Priors
    bias: bool
    scale: bool
    item_sd: float | None
    safe: np.ndarray
    least_noise: float = 0.0


def estimate(
    labels: Labels, component: np.ndarray, settings: Settings, steps: int
) -> tuple[Estimate, np.ndarray]:
    """Return the estimate, and each label's probability of not being a slip.

    ``component`` is by expert. An expert has at most one label of an item.
    """
    item, expert, value = labels.item, labels.expert, labels.value
    n_experts, priors = len(component), settings.priors
    n_labels = np.bincount(expert, minlength=n_experts)
    tamed, noise_sd = _tame(labels, n_experts)
    clean = ((tamed == value) | ((value >= settings.safe[0]) & (value <= settings.safe[1]))) * 1.0
    mean = np.nan_to_num(_wear_consensus(replace(labels, value=tamed), n_experts))
    variance = 1 / (1 + np.bincount(item, noise_sd[expert] ** -2, labels.n_items))
    # Wide at first, so that an expert in other units can get away from the rest.
    spreads = np.array([1.0, 1.0, 1.0])
    prior_spreads = np.array([priors.noise_spread, priors.bias_spread, priors.scale_spread])
    regress = _Regression(labels, component.max() + 1, priors)

    for _ in range(steps):
        offset, loading, noise_sd, count, freedom = _fit_experts(
            labels, clean, mean, variance, noise_sd, spreads, settings
        )
        deviations = np.stack([np.log(noise_sd) - np.log(noise_sd).mean(), offset, loading - 1])
        squares = SPREAD_DF * prior_spreads**2 + np.sum(deviations**2, axis=1)
        spreads = np.sqrt(squares / (SPREAD_DF + freedom))
        intercept, coef, item_sd, total_sd = regress(mean, variance)
        slip_rate = float(np.clip(1 - clean.mean(), 0.5 / len(value), 0.2))
        now = Estimate(
            offset,
            loading,
            noise_sd,
            _anchor(loading, noise_sd, total_sd, count, component),
            spreads,
            item_sd,
            total_sd,
            intercept,
            coef,
            slip_rate,
            (n_labels - count + 0.5) / (n_labels + 0.5 / slip_rate + 1),
        ).anchored(component)
        if settings.item_sd is not None:
            now = replace(now, item_sd=max(settings.item_sd, LEAST_ITEM_SD))

        prior_mean = now.intercept[labels.component] + labels.design @ now.coef
        slope, centred = now.loading[expert], value - now.offset[expert]
        weight = clean * (now.loading / noise_sd**2)[expert]
        variance = 1 / (now.item_sd**-2 + np.bincount(item, weight * slope, labels.n_items))
        evidence = np.bincount(item, weight * centred, labels.n_items)
        mean = variance * (evidence + prior_mean / now.item_sd**2)
        clean = _chance_clean(labels, centred - slope * mean[item], now, settings.safe)
    return _with_hard_items(now, labels, clean), clean


def _with_hard_items(now: Estimate, labels: Labels, clean: np.ndarray) -> Estimate:
    """Take the items that seem to have several slips as a first idea of the hard ones."""
    several = np.bincount(labels.item, 1 - clean, labels.n_items) > 1.5
    theirs = labels.where(several[labels.item])
    scatter = pd.Series(theirs.value - now.offset[theirs.expert]).groupby(theirs.item).std()
    hard_sd = max(scatter.quantile(0.7) if several.any() else 1.0, 5 * np.median(now.noise_sd))
    hard_rate = min((several.sum() + 0.2) / labels.n_items, 0.2)
    return replace(now, hard_rate=float(hard_rate), hard_sd=float(hard_sd))


def _tame(labels: Labels, n_experts: int) -> tuple[np.ndarray, np.ndarray]:
    """Clip labels that lie far from their item's median; also return a rough noise by expert."""
    item, expert, value = labels.item, labels.expert, labels.value
    sizes = np.bincount(item, minlength=labels.n_items)
    ordered, first, size = value[np.lexsort((value, item))], starts(sizes)[item], sizes[item]
    low, high = ordered[first + (size - 1) // 2], ordered[first + size // 2]
    # Of two middle labels take the more ordinary: their average would carry half of a slip.
    median = np.where(np.abs(low) <= np.abs(high), low, high)
    compared = size > 1
    if not compared.any():
        return value, np.full(n_experts, 0.5)

    def by_expert(values: np.ndarray, quantile: float) -> np.ndarray:
        found = pd.Series(values[compared]).groupby(expert[compared]).quantile(quantile)
        return found.reindex(range(n_experts), fill_value=0.0).to_numpy()

    count = np.bincount(expert[compared], minlength=n_experts)
    bias = by_expert(value - median, 0.5) * (count >= 5)
    gap = np.abs(value - median - bias[expert])
    typical = max(np.quantile(gap[compared], 0.8), 0.1 * np.minimum(gap, 1).mean(), 1e-6)
    noise_sd = np.where(count >= 10, np.maximum(by_expert(gap, 0.8), typical / 2), typical)
    reach, expected = 6 * noise_sd[expert], median + bias[expert]
    return np.clip(value, expected - reach, expected + reach), noise_sd


def _wear_consensus(labels: Labels, n_experts: int) -> np.ndarray:
    """WEAR's weighted mean, with the two repairs that make it a safe start."""
    count = np.bincount(labels.expert, minlength=n_experts)

    def least_squares(train: np.ndarray, values: np.ndarray, test: np.ndarray) -> np.ndarray:
        x = labels.design[:, : len(train) // 10]
        coef = np.linalg.lstsq(x[train], values - values.mean())[0] if x.shape[1] else np.empty(0)
        return values.mean() + x[test] @ coef

    held_out = np.arange(labels.n_items) % 3 == 0
    risks = holdout_risks(
        labels.item, labels.expert, labels.value, n_experts, held_out, least_squares
    )
    typical = np.median(risks[risks > 0]) if np.any(risks > 0) else 1.0
    # A few labels can give a risk of 0, and a constant expert would take all the weight.
    shrunk = np.where(np.isnan(risks), typical, (count * risks + 10 * typical) / (count + 10))
    weights = np.where(risks < 0.01 * min(typical, 1), 1e-6 / typical, 1 / shrunk)
    return weighted_mean(labels.item, labels.expert, labels.value, weights, labels.n_items)


def _fit_experts(
    labels: Labels,
    clean: np.ndarray,
    mean: np.ndarray,
    variance: np.ndarray,
    noise_sd: np.ndarray,
    spreads: np.ndarray,
    settings: Settings,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Regress each expert's labels on z, shrinking towards the population.

    Returns offset, loading, noise_sd, clean labels, and how many experts' worth of information
    the data hold about each of the three spreads.
    """
    expert, z = labels.expert, mean[labels.item]
    error, z_variance = labels.value - z, variance[labels.item]

    def total(values: np.ndarray | float) -> np.ndarray:
        return np.bincount(expert, clean * values, len(noise_sd))

    count, sum_z, sum_variance = total(1.0), total(z), total(z_variance)
    sum_squares, sum_error = total(z * z) + sum_variance, total(error)
    sum_product = total(error * z) - sum_variance
    free = np.array([[settings.bias], [settings.scale]])
    ridge = np.where(free, (noise_sd / spreads[1:, None]) ** 2, 1e30)
    top, bottom = count + ridge[0], sum_squares + ridge[1]
    determinant = np.maximum(top * bottom - sum_z**2, ridge[0] * ridge[1])
    offset = (bottom * sum_error - sum_z * sum_product) / determinant
    loading = 1 + (top * sum_product - sum_z * sum_error) / determinant
    learned = np.clip(1 - ridge * np.stack([bottom, top]) / determinant, 0, 1)

    residual = labels.value - offset[expert] - loading[expert] * z
    squares = total(residual**2) + loading**2 * sum_variance + learned.sum(axis=0) * noise_sd**2
    raw = 0.5 * np.log((squares + 1e-3 * noise_sd**2) / (count + 1e-3))
    trust = 2 * count / (2 * count + spreads[0] ** -2)
    centre = np.average(raw, weights=trust + 1e-9)
    noise_sd = np.exp(centre + trust * (raw - centre))
    # Experts who agree exactly would drive their noise to 0.
    least = max(1e-3 * np.quantile(noise_sd, 0.75), 1e-6)
    noise_sd = np.maximum(noise_sd, max(least, settings.least_noise))
    return offset, loading, noise_sd, count, np.array([trust.sum(), *learned.sum(axis=1)])


class _Regression:
    """Ridge regression of z on its component and its features."""

    def __init__(self, labels: Labels, n_components: int, priors: Priors) -> None:
        self.labelled = np.unique(labels.item)
        self.design, self.component = labels.design[self.labelled], labels.component[self.labelled]
        self.sizes = np.maximum(np.bincount(self.component, minlength=n_components), 1)
        self.strength, self.axes = np.linalg.eigh(self.design.T @ self.design)
        self.penalty = self.design.shape[1] / priors.coef**2
        self.coef, self.item_sd = np.zeros(self.design.shape[1]), 1.0

    def __call__(
        self, mean: np.ndarray, variance: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, float, float]:
        z, unknown = mean[self.labelled], variance[self.labelled].mean()
        rest = z - self.design @ self.coef
        intercept = np.bincount(self.component, rest, len(self.sizes)) / self.sizes
        centred = z - intercept[self.component]
        damped = self.strength + self.penalty * self.item_sd**2
        self.coef = self.axes @ (self.axes.T @ (self.design.T @ centred) / damped)
        freedom = max(len(z) - np.sum(self.strength / damped), 1)
        squares = np.sum((centred - self.design @ self.coef) ** 2)
        self.item_sd = max(float(np.sqrt(squares / freedom + unknown)), LEAST_ITEM_SD)
        total_sd = max(float(np.sqrt(np.mean(centred**2) + unknown)), self.item_sd)
        return intercept, self.coef, self.item_sd, total_sd


def _anchor(
    loading: np.ndarray,
    noise_sd: np.ndarray,
    total_sd: float,
    count: np.ndarray,
    component: np.ndarray,
) -> np.ndarray:
    """Weigh experts by labels × reliability, leaving out those whose scale is far from typical."""
    signal = (loading * total_sd) ** 2
    weight = count * signal / (signal + noise_sd**2) + 1e-9
    ratio = loading / np.quantile(loading, 0.5, weights=weight, method="inverted_cdf")
    weight = np.where((ratio > 1 / 3) & (ratio < 3), weight, 1e-12)
    return weight / np.bincount(component, weight)[component]


def _chance_clean(
    labels: Labels, residual: np.ndarray, now: Estimate, safe: np.ndarray
) -> np.ndarray:
    clean = np.ones(len(residual))
    far = np.flatnonzero(np.abs(residual) > 2 * now.noise_sd[labels.expert])
    expert = labels.expert[far]
    noise_sd = now.noise_sd[expert]
    as_label = -0.5 * (residual[far] / noise_sd) ** 2 - np.log(np.sqrt(2 * np.pi) * noise_sd)
    as_slip = Slips(slip_width(now.noise_sd), safe).log_density(expert, labels.value[far])
    clean[far] = expit(as_label - as_slip - np.log(now.slip_rate / (1 - now.slip_rate)))
    return clean
