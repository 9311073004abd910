"""How closely do two experts agree?"""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ..model.generate import generate
from ..model.reported import z_variance
from ..model.rows import Labels
from .draws import Posterior
from .intervals import summarise, tails

_DRAWS = 1000
_ITEMS = 20_000


def agreement(
    posterior: Posterior,
    first: int,
    second: int,
    tolerance: float | None,
    coverage: float,
    ci_prob: float | None,
) -> pd.DataFrame:
    """Describe first − second on a new item that both label on the same occasion."""
    spec = posterior.spec
    if first == second:
        raise ValueError("agreement needs two different experts.")
    if spec.component[first] != spec.component[second]:
        raise ValueError("These experts share no item, even through others, so it is unknown.")
    if tolerance is not None and not tolerance >= 0:
        raise ValueError(f"tolerance must be a number ≥ 0; got {tolerance!r}.")
    if not 0 < coverage < 1:
        raise ValueError(f"coverage must lie between 0 and 1; got {coverage!r}.")
    pair = [first, second]
    describe = _simulated if spec.intervals.applies[pair].any() else _exact
    return _table(describe(posterior, pair, tolerance, coverage), ci_prob)


def _simulated(
    posterior: Posterior, pair: list[int], tolerance: float | None, coverage: float
) -> dict[str, np.ndarray]:
    """Rounded or censored labels have no formula for their difference, so draw some."""
    spec, rng = posterior.spec, np.random.default_rng(0)
    items = rng.choice(np.flatnonzero(spec.item_component == spec.component[pair[0]]), _ITEMS)
    labels = Labels(
        np.repeat(np.arange(_ITEMS), 2),
        np.tile(pair, _ITEMS),
        np.zeros(2 * _ITEMS),
        None,
        spec.design[items],
        spec.item_component[items],
    )
    found = []
    for values in generate(spec, labels, posterior.model(posterior.thinned(200)), rng):
        gap = values[::2] - values[1::2]
        within = np.mean(np.abs(gap) <= (tolerance or 0) + 1e-9 * spec.units.unit)
        # A slip's Cauchy has no moments.
        usual = gap[np.abs(gap - np.median(gap)) < 8 * spec.units.unit]
        found.append([usual.mean(), usual.std(), *np.quantile(gap, tails(coverage)), within])
    names = ["difference", "sd", "lower_limit", "upper_limit", "p_within"]
    return dict(zip(names[: 4 if tolerance is None else 5], np.transpose(found), strict=False))


def _exact(
    posterior: Posterior, pair: list[int], tolerance: float | None, coverage: float
) -> dict[str, np.ndarray]:
    spec, units, (first, second) = posterior.spec, posterior.spec.units, pair
    model = posterior.model(posterior.thinned(_DRAWS))
    signed_unit = units.expert_unit[pair] * [1, -1]

    def gap(field: np.ndarray) -> np.ndarray:
        return field[:, pair] @ signed_unit

    mean = units.expert_centre[first] - units.expert_centre[second] + gap(model.offset)
    mean += gap(model.loading) * model.intercept[:, spec.component[first]]
    together = spec.group[first] == spec.group[second]
    apart = (model.variance + model.cell**2 + (not together) * model.group**2)[:, pair]
    variance = gap(model.loading) ** 2 * z_variance(spec, model)[:, 0] + apart @ signed_unit**2
    sd = np.sqrt(variance + gap(model.occasion) ** 2 + together * gap(model.group) ** 2)

    hard_rate, slip_rate = model.hard_rate[:, 0], (1 - model.hard_rate) * model.slip_rate[:, pair]
    hard_sd = np.sqrt(sd**2 + model.hard_variance[:, 0] * np.sum(signed_unit**2))
    width = np.abs(signed_unit) * (spec.slips.width[pair] if spec.slips.possible else 1)

    def below(difference: np.ndarray | float) -> np.ndarray:
        away = difference - mean
        slipped = np.sum(slip_rate * (0.5 + np.arctan(away[:, None] / width) / np.pi), axis=1)
        ordinary = 1 - hard_rate - slip_rate.sum(axis=1)
        return ordinary * ndtr(away / sd) + hard_rate * ndtr(away / hard_sd) + slipped

    # The mixture is symmetric about its mean, so bisect for one limit, on a log scale.
    low, high = np.full((2, len(sd)), [[-10.0], [15.0]])
    for _ in range(40):
        middle = (low + high) / 2
        short = below(mean + sd * np.exp(middle)) < tails(coverage)[1]
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    reach = sd * np.exp(low)
    draws = {"difference": mean, "sd": sd, "lower_limit": mean - reach, "upper_limit": mean + reach}
    if tolerance is not None:
        draws["p_within"] = below(tolerance) - below(-tolerance)
    return draws


def _table(draws: dict[str, np.ndarray], ci_prob: float | None) -> pd.DataFrame:
    summary = summarise("mean", np.column_stack(list(draws.values())), ci_prob)
    return pd.DataFrame(
        dict(zip(("mean", "lower", "upper"), summary.values(), strict=True)), list(draws)
    )
