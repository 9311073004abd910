"""A first estimate of how the gold relates to the experts' consensus."""

import numpy as np

from ..data.names import show
from ..data.panel import Panel
from ..integrate.labels import Labels
from ..integrate.layout import lay_out
from ..integrate.moments import condition
from ..model.estimate import Estimate
from ..model.priors import Priors
from ..model.units import Units

# Gold is never doubted, so one mistyped value would move every label. Refuse any that lies this
# many times further out than either the items or the rest of the gold spread.
MOST_SDS = 10


def gold_line(
    subsample: Labels,
    start: Estimate,
    panel: Panel,
    items: np.ndarray,
    units: Units,
    priors: Priors,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the gold's centre and unit, and its line on z: intercept, slope and residual sd.

    ``items`` holds the position in ``panel`` of each item of ``subsample``.
    """
    known = np.flatnonzero(~np.isnan(panel.gold[items]))
    if not len(known):
        return np.array([units.centre, units.unit]), np.empty(0)
    layout = lay_out(subsample.of_items(known), np.full(len(start.offset), -1))
    moments = condition(start.parameters(), layout)
    z, y = moments.mean, (panel.gold[items[known]] - units.centre) / units.unit
    for item in items[known[_is_wild(y, z)]][:1]:
        raise ValueError(
            f"The gold of item {show(panel.items[item])}, {panel.gold[item]:g}, lies far from both "
            "its labels and the rest of the gold. Correct it, or leave it out."
        )
    centre, stretch = _own_units(y, z)
    y = (y - centre) / stretch

    squares, product = np.sum((z - z.mean()) ** 2), np.sum((z - z.mean()) * (y - y.mean()))
    sd = 0.3
    for _ in range(3):
        ridge = (sd / priors.gold_slope) ** 2
        slope = (product + ridge) / (squares + ridge)
        unexplained = np.sum((y - y.mean() - slope * (z - z.mean())) ** 2)
        sd = np.sqrt((unexplained + 0.1 / len(y)) / len(y))
    sd = np.sqrt(max(sd**2 - slope**2 * moments.variance.mean(), sd**2 / 9))
    own = np.array([units.centre + units.unit * centre, units.unit * stretch])
    return own, np.array([y.mean() - slope * z.mean(), slope, sd])


def _is_wild(y: np.ndarray, z: np.ndarray) -> np.ndarray:
    away = np.abs(y - np.median(y))
    spread = max(1.5 * np.quantile(away, 0.75, method="lower"), 1)
    # An item that the experts also find extreme may well have extreme gold.
    return (len(y) >= 5) & (away > spread * (MOST_SDS + 2 * np.abs(z - np.median(z))))


def _own_units(y: np.ndarray, z: np.ndarray) -> tuple[float, float]:
    """Gold may be in other units than all the experts, far outside the priors of its line."""
    stretch = 1.0
    if len(y) >= 3 and y.std() > 0 and z.std() > 0:
        correlation, ratio = np.corrcoef(z, y)[0, 1], y.std() / z.std()
        clear = abs(correlation) > np.tanh(4 / np.sqrt(max(len(y) - 3, 1)))
        if (clear and not 1 / 3 < correlation * ratio < 3) or y.std() > 4 * max(z.std(), 1):
            stretch = np.copysign(ratio, correlation)
    gap = y.mean() - stretch * z.mean()
    return gap if abs(gap) > 3 * abs(stretch) else 0.0, stretch
