"""A panel in standardised units, in which the priors are stated."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Data:
    """Labels in long form, less ``centre`` and over ``unit``."""

    item: np.ndarray
    expert: np.ndarray
    y: np.ndarray
    x: np.ndarray  # standardised features
    x_sd: np.ndarray
    centre: float
    unit: float
    count: np.ndarray  # each expert's labels
    rough_noise: np.ndarray
    coords: dict[str, Any]


def prepare(panel: Any) -> Data:
    labels, item, expert = panel.values, panel.item_index, panel.expert_index
    count = np.bincount(expert)

    # Two labels of an item differ by two experts' noise, unless one is a slip.
    first = np.flatnonzero(item[1:] == item[:-1])
    gaps = pd.Series(labels[first + 1] - labels[first])
    pair = expert[first] * len(count) + expert[first + 1] if len(count) < 30 else 0 * first
    away = (gaps - gaps.groupby(pair).transform("median")).abs()
    usual = (away <= 3.5 * away.groupby(pair).transform("quantile", 0.7)).to_numpy()
    both = np.r_[first[usual], first[usual] + 1]
    noise = _sd_by(np.tile(gaps[usual], 2), expert[both], len(count)) / np.sqrt(2)
    spread = _sd_by(labels[both], expert[both], len(count))
    centre, unit = labels[both].mean(), np.exp(np.average(np.log(spread), weights=count))

    x = panel.features.to_numpy(float)
    x_sd, y = x.std(axis=0), (panel.values - centre) / unit
    coords = {"item": panel.items, "expert": panel.experts, "feature": panel.features.columns}
    x = (x - x.mean(axis=0)) / x_sd
    return Data(item, expert, y, x, x_sd, centre, unit, count, noise / unit, coords)


def _sd_by(values: np.ndarray, expert: np.ndarray, n_experts: int) -> np.ndarray:
    """Each expert's sd, or the typical one for an expert with few values."""
    own = pd.Series(values).groupby(expert)
    sd = own.std().where((own.count() > 4) & (own.std() > 0)).reindex(range(n_experts))
    return sd.fillna(sd.median()).to_numpy()
