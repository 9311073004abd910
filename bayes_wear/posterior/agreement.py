"""How closely do experts agree: two of them, or the whole panel?"""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from .draws import Posterior
from .intervals import summarise, tails

_DRAWS = 1000


def agreement(
    posterior: Posterior,
    first: int,
    second: int,
    tolerance: float | None,
    coverage: float,
    ci_prob: float | None,
) -> pd.DataFrame:
    """Describe first − second on a new item that both label on the same occasion."""
    spec, units = posterior.spec, posterior.spec.units
    if first == second:
        raise ValueError("agreement needs two different experts.")
    if spec.component[first] != spec.component[second]:
        raise ValueError("These experts share no item, even through others, so it is unknown.")
    if tolerance is not None and not tolerance >= 0:
        raise ValueError(f"tolerance must be a number ≥ 0; got {tolerance!r}.")
    if not 0 < coverage < 1:
        raise ValueError(f"coverage must lie between 0 and 1; got {coverage!r}.")
    model, pair = posterior.model(posterior.thinned(_DRAWS)), [first, second]
    signed_unit = units.expert_unit[pair] * [1, -1]

    def gap(field: np.ndarray) -> np.ndarray:
        return field[:, pair] @ signed_unit

    mean = units.expert_centre[first] - units.expert_centre[second] + gap(model.offset)
    mean += gap(model.loading) * model.intercept[:, spec.component[first]]
    together = spec.group[first] == spec.group[second]
    rounding = spec.intervals.step[pair] ** 2 / 12
    apart = (model.variance + model.cell**2 + (not together) * model.group**2)[:, pair] + rounding
    variance = gap(model.loading) ** 2 * posterior.z_variance(model)[:, 0] + apart @ signed_unit**2
    sd = np.sqrt(variance + gap(model.occasion) ** 2 + together * gap(model.group) ** 2)

    reach = ndtri(tails(coverage)[1]) * sd
    draws = {"difference": mean, "sd": sd, "lower_limit": mean - reach, "upper_limit": mean + reach}
    if tolerance is not None:
        draws["p_within"] = ndtr((tolerance - mean) / sd) - ndtr((-tolerance - mean) / sd)
    return _table(draws, ci_prob)


def reliability(posterior: Posterior, ci_prob: float | None) -> pd.DataFrame:
    """Return Shrout and Fleiss's intraclass correlations of raw labels, and the model's own."""
    spec, units = posterior.spec, posterior.spec.units
    model = posterior.model(posterior.thinned(_DRAWS))
    used = np.flatnonzero(spec.n_labels > 0)
    n, unit, z_variance = len(used), units.expert_unit[used], posterior.z_variance(model)
    loading = unit * model.loading[:, used]
    mean = units.expert_centre[used] - units.centre + unit * model.offset[:, used]
    mean += loading * model.intercept[:, spec.component[used]]
    rounding = spec.intervals.step[used] ** 2 / 12
    variances = loading**2 * z_variance + unit**2 * (model.noise_variance[:, used] + rounding)

    def cross_products(loadings: np.ndarray) -> np.ndarray:
        return loadings.sum(axis=1) ** 2 - np.sum(loadings**2, axis=1)

    covariance = cross_products(loading) * z_variance[:, 0]
    covariance += cross_products(unit * model.occasion[:, used])
    for number in range(len(spec.group_correlation)):
        covariance += cross_products(unit * model.group[:, used] * (spec.group[used] == number))
    covariance /= n * (n - 1)
    k = spec.panel.n_labels / np.count_nonzero(np.bincount(spec.panel.item_index))
    draws = {}
    for form, total in (("2", variances.mean(1) + mean.var(1, ddof=1)), ("3", variances.mean(1))):
        single = covariance / total
        draws[f"ICC({form},1)"] = single
        draws[f"ICC({form},k)"] = k * single / (1 + (k - 1) * single)
    return _table(draws, ci_prob)


def _table(draws: dict[str, np.ndarray], ci_prob: float | None) -> pd.DataFrame:
    summary = summarise("mean", np.column_stack(list(draws.values())), ci_prob)
    return pd.DataFrame(
        dict(zip(("mean", "lower", "upper"), summary.values(), strict=True)), list(draws)
    )
