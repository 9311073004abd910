"""Put every expert's labels on one standard scale, noticing who does not share the panel's."""

from dataclasses import dataclass

import numpy as np

from ..integrate.labels import Labels
from ..model.estimate import Estimate
from ..model.units import Role, Units

# Fewer labels than this cannot show that an expert is unlike the others.
LEAST_LABELS = 8


def rough_units(labels: Labels, n_experts: int) -> Units:
    """Return a centre and unit that neither a few wild labels nor one odd expert can move far."""
    order = np.lexsort((labels.value, labels.expert))
    count = np.bincount(labels.expert, minlength=n_experts)
    first, count = (np.cumsum(count) - count)[count > 0], count[count > 0]
    low, middle, high = (
        labels.value[order[first + np.round(share * (count - 1)).astype(int)]]
        for share in (0.16, 0.5, 0.84)
    )
    centre = float(np.quantile(middle, 0.5, weights=count, method="inverted_cdf"))
    varied = (high > low) & (count >= LEAST_LABELS)
    if count[varied].sum() > 0.3 * count.sum():
        return Units.common(centre, float(np.median((high - low)[varied])) / 2, n_experts)
    away = np.abs(labels.value - centre)
    return Units.common(centre, float(np.median(away[away > 0])), n_experts)


def refined_units(
    rough: Units, labels: Labels, fit: Estimate, clean: np.ndarray, detect: bool
) -> Units:
    """Return the informative experts' centre and typical sd, and each odd expert's own.

    ``fit`` and ``clean`` come from ``labels``, which are in ``rough`` units and have no features.
    """
    n_experts = len(fit.offset)
    line = _regress_on_others(labels, fit, clean)
    role = _roles(line, fit) if detect else rough.role
    ordinary = role == Role.ORDINARY

    weight = fit.anchor * ordinary * np.bincount(labels.expert, minlength=n_experts).clip(max=1)
    weight += 1e-12 * ordinary
    loading = np.average(fit.loading, weights=weight)
    centre = np.average(fit.offset + fit.loading * line.z_mean, weights=weight)
    unit = np.exp(
        np.average(np.log(np.hypot(fit.loading * line.z_sd, fit.noise_sd)), weights=weight)
    )
    converted = (role == Role.OTHER_UNITS) | (role == Role.REVERSED)
    # A constant expert's tiny unit makes its noise an ordinary number for the sampler.
    flat_unit = np.maximum(line.label_sd, 1e-6 * unit) / np.median(fit.noise_sd[ordinary])
    stretch = np.select(
        [converted, role == Role.CONSTANT], [line.slope / loading, flat_unit], default=1.0
    )
    own_centre = np.where(converted | (role == Role.CONSTANT), line.level, centre)
    return Units(
        float(rough.centre + rough.unit * centre),
        float(rough.unit * unit),
        rough.centre + rough.unit * own_centre,
        rough.unit * unit * stretch,
        role,
    )


@dataclass(frozen=True)
class _Lines:
    """Each expert's least-squares line on what the others say of the same items."""

    count: np.ndarray
    slope: np.ndarray
    slope_se: np.ndarray
    level: np.ndarray  # the line's height at z_mean
    level_se: np.ndarray
    correlation: np.ndarray
    label_sd: np.ndarray
    others_sd: np.ndarray
    z_mean: float
    z_sd: float


def _regress_on_others(labels: Labels, fit: Estimate, clean: np.ndarray) -> _Lines:
    item, expert, y = labels.item, labels.expert, labels.value
    prior_mean = fit.intercept[labels.component]
    weight = clean * (fit.loading / fit.noise_sd**2)[expert]
    own = weight * fit.loading[expert], weight * (y - fit.offset[expert])
    precision, evidence = (np.bincount(item, part)[item] - part for part in own)
    z = (evidence + prior_mean[item] / fit.item_sd**2) / (precision + fit.item_sd**-2)
    weight = clean * (np.bincount(item)[item] > 1)
    count = np.bincount(expert, weight, len(fit.offset))

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(expert, weight * values, len(count)) / np.maximum(count, 1e-9)

    y_mean, z_mean = mean(y), mean(z)
    y, z = y - y_mean[expert], z - z_mean[expert]
    y_variance, z_variance, covariance = mean(y * y), mean(z * z) + 1e-12, mean(y * z)
    slope = covariance / z_variance
    level_se = np.sqrt(np.maximum(y_variance - slope * covariance, 0) / np.maximum(count - 2, 1))
    middle = float(prior_mean[item].mean())
    slope_se = level_se / np.sqrt(z_variance)
    return _Lines(
        count,
        slope,
        slope_se,
        y_mean + slope * (middle - z_mean),
        np.hypot(level_se, slope_se * (middle - z_mean)),
        covariance / np.sqrt(y_variance * z_variance + 1e-300),
        np.sqrt(y_variance),
        np.sqrt(z_variance),
        middle,
        float(np.sqrt(fit.total_sd**2 + prior_mean[item].var())),
    )


def _roles(line: _Lines, fit: Estimate) -> np.ndarray:
    """Call an expert odd only when its line leaves no doubt, even at four standard errors."""
    judged = line.count >= LEAST_LABELS
    doubt = 4 * (1 + 8 / np.maximum(line.count, 1))
    constant = judged & (line.label_sd < 0.1 * np.minimum(line.others_sd, np.median(fit.noise_sd)))
    follows = judged & (np.abs(line.slope) > doubt * line.slope_se)
    role = np.where(constant & ~follows, Role.CONSTANT, Role.ORDINARY)
    if not follows.any():
        return role if np.any(role == Role.ORDINARY) else np.zeros_like(role)

    def typical(values: np.ndarray) -> float:
        return np.quantile(values[follows], 0.5, weights=line.count[follows], method="inverted_cdf")

    direction = 1.0 if np.sum(np.sign(line.slope[follows]) * line.count[follows]) >= 0 else -1.0
    slope = direction * typical(np.abs(line.slope))
    ratio, margin = line.slope / slope, doubt * line.slope_se / abs(slope)
    far_level = np.abs(line.level - typical(line.level)) - doubt * line.level_se
    rescaled = (ratio - margin > 2) | ((ratio + margin < 1 / 2) & (np.abs(line.correlation) > 0.8))
    role[follows & (rescaled | (far_level > 3 * typical(line.label_sd)))] = Role.OTHER_UNITS
    role[follows & (ratio < 0)] = Role.REVERSED
    role[judged & ~follows & ~constant & (np.abs(ratio) + margin < 0.6)] = Role.UNINFORMATIVE
    return role if np.any(role == Role.ORDINARY) else np.zeros_like(role)
