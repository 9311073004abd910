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

    # Compare each label with its item's next one, in a ring. A wide gap means a slip.
    first, end = np.searchsorted(item, item), np.searchsorted(item, item, "right")
    following = np.where(np.arange(len(item)) + 1 < end, np.arange(len(item)) + 1, first)
    preceding = np.argsort(following)
    pair = expert * len(count) + expert[following] if len(count) < 30 else 0 * item
    gap = pd.Series(labels - labels[following]).where(end - first > 1)
    gap -= gap.groupby(pair).transform("median")
    gap = gap.where(gap.abs() <= 3.5 * gap.abs().groupby(pair).transform("quantile", 0.7))
    ahead, behind = gap.to_numpy(), -gap.to_numpy()[preceding]
    usual = pd.Series(labels).where(np.isfinite(ahead) | np.isfinite(behind))
    spread = _sd_by(usual, expert)
    centre, unit = usual.mean(), np.exp(np.average(np.log(spread), weights=count))

    # A gap holds two experts' noise. Two gaps share only one's (Grubbs), but that takes many items.
    noise = _sd_by(pd.Series(np.r_[ahead, behind]), np.tile(expert, 2)) / np.sqrt(2)
    products = pd.Series(ahead * behind).where(end - first > 2).groupby(expert)
    own = products.mean().where(products.count() >= 1000).reindex(range(len(count))).to_numpy()
    noise = np.sqrt(np.where(own > 0, own, noise**2))

    x = panel.features.to_numpy(float)
    x_sd, y = x.std(axis=0), (panel.values - centre) / unit
    coords = {"item": panel.items, "expert": panel.experts, "feature": panel.features.columns}
    x = (x - x.mean(axis=0)) / x_sd
    return Data(item, expert, y, x, x_sd, centre, unit, count, noise / unit, coords)


def _sd_by(values: pd.Series, expert: np.ndarray) -> np.ndarray:
    """Each expert's sd, or the typical one for an expert with few values."""
    own = values.groupby(expert)
    sd = own.std().where((own.count() > 4) & (own.std() > 0)).reindex(range(expert.max() + 1))
    return sd.fillna(sd.median()).to_numpy()
