"""How closely do two experts agree?"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from ..integrate.labels import Labels
from ..model.draw import draw_labels
from ..model.reported import variance_of_intercepts, z_variance
from ..model.spec import Spec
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
    if spec.intervals.applies[pair].any() or len(spec.label_row):
        return _table(_simulated(posterior, pair, tolerance, coverage), ci_prob)
    table = _table(_if_normal(posterior, pair, tolerance, coverage), ci_prob)
    if spec.slips.possible:  # the mean and the sd stay those of ordinary labels
        table.iloc[2:] = _table(_simulated(posterior, pair, tolerance, coverage), ci_prob).iloc[2:]
    return table


def _simulated(
    posterior: Posterior, pair: list[int], tolerance: float | None, coverage: float
) -> dict[str, np.ndarray]:
    """Labels that are not Normal have no formula for their difference, so draw some."""
    spec, rng = posterior.spec, np.random.default_rng(0)
    items = rng.choice(np.flatnonzero(spec.item_component == spec.component[pair[0]]), _ITEMS)
    labels = Labels(
        np.repeat(np.arange(_ITEMS), 2),
        np.tile(pair, _ITEMS),
        np.zeros(2 * _ITEMS),
        None if spec.panel.replicate_index is None else np.zeros(2 * _ITEMS, int),
        spec.design[items],
        spec.item_component[items],
    )
    if len(spec.label_row):
        labels = replace(labels, own_row=_rows(spec, pair, rng))
    params = posterior.parameters(posterior.thinned(200))
    spread = params.item_variance + variance_of_intercepts(spec, params)
    found, draws = [], params._replace(item_variance=spread).each()
    for values in draw_labels(spec, labels, draws, rng):
        gap = values[::2] - values[1::2]
        within = np.mean(np.abs(gap) <= (tolerance or 0) + 1e-9 * spec.units.unit)
        # A slip's Cauchy has no moments.
        usual = gap[np.abs(gap - np.median(gap)) < 8 * spec.units.unit]
        found.append([usual.mean(), usual.std(), *np.quantile(gap, tails(coverage)), within])
    names = ["difference", "sd", "lower_limit", "upper_limit", "p_within"]
    return dict(zip(names[: 4 if tolerance is None else 5], np.transpose(found), strict=False))


def _rows(spec: Spec, pair: list[int], rng: np.random.Generator) -> np.ndarray:
    """Give each new item the terms' effects on an item that both labelled, if there is one."""
    item, expert = spec.panel.item_index, spec.panel.expert_index
    first, second = (np.flatnonzero(expert == j) for j in pair)
    _, *common = np.intersect1d(item[first], item[second], return_indices=True)
    if not len(common[0]):
        own = (
            np.unique(np.r_[j, spec.label_row[at]])
            for j, at in zip(pair, (first, second), strict=True)
        )
        return np.column_stack([rng.choice(rows, _ITEMS) for rows in own]).ravel()
    both = np.column_stack([first[common[0]], second[common[1]]])
    return spec.label_row[rng.choice(both, _ITEMS)].ravel()


def _if_normal(
    posterior: Posterior, pair: list[int], tolerance: float | None, coverage: float
) -> dict[str, np.ndarray]:
    spec, units, (first, second) = posterior.spec, posterior.spec.units, pair
    params = posterior.parameters(posterior.thinned(_DRAWS))
    signed_unit = units.expert_unit[pair] * [1, -1]

    def gap(field: np.ndarray) -> np.ndarray:
        return field[:, pair] @ signed_unit

    mean = units.expert_centre[first] - units.expert_centre[second] + gap(params.offset)
    mean += gap(params.loading) * params.intercept[:, spec.component[first]]
    together = spec.group[first] == spec.group[second]
    apart = (params.variance + params.cell**2 + (not together) * params.group**2)[:, pair]
    variance = gap(params.loading) ** 2 * z_variance(spec, params)[:, 0] + apart @ signed_unit**2
    sd = np.sqrt(variance + gap(params.occasion) ** 2 + together * gap(params.group) ** 2)
    reach = sd * ndtri(tails(coverage)[1])
    draws = {"difference": mean, "sd": sd, "lower_limit": mean - reach, "upper_limit": mean + reach}
    if tolerance is not None:
        draws["p_within"] = ndtr((tolerance - mean) / sd) - ndtr((-tolerance - mean) / sd)
    return draws


def _table(draws: dict[str, np.ndarray], ci_prob: float | None) -> pd.DataFrame:
    summary = summarise("mean", np.column_stack(list(draws.values())), ci_prob)
    return pd.DataFrame(
        dict(zip(("mean", "lower", "upper"), summary.values(), strict=True)), list(draws)
    )
