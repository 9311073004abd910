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
    labels = pd.Series(panel.values)
    item, expert = panel.item_index, panel.expert_index
    count = np.bincount(expert)
    spread = _sd_by(labels, expert)
    centre, unit = labels.median(), np.exp(np.average(np.log(spread), weights=count))

    # Two labels of an item differ by two experts' noise.
    first = np.flatnonzero(item[1:] == item[:-1])
    gaps = pd.Series(np.tile(panel.values[first + 1] - panel.values[first], 2))
    noise = _sd_by(gaps, np.r_[expert[first], expert[first + 1]]) / np.sqrt(2)

    x = panel.features.to_numpy(float)
    x_sd, y = x.std(axis=0), (panel.values - centre) / unit
    coords = {"item": panel.items, "expert": panel.experts, "feature": panel.features.columns}
    x = (x - x.mean(axis=0)) / x_sd
    return Data(item, expert, y, x, x_sd, centre, unit, count, noise / unit, coords)


def _sd_by(values: pd.Series, group: np.ndarray) -> np.ndarray:
    """Each group's sd without its slips, or the overall one for a group with few values."""
    away = (values - values.groupby(group).transform("median")).abs()
    usual = values.where(away < 6 * away.quantile(0.7)).groupby(group)
    sd = usual.std().where((usual.count() > 4) & (usual.std() > 0))
    return sd.fillna(sd.median()).reindex(range(group.max() + 1), fill_value=sd.median()).to_numpy()
