"""Draw labels from the distribution that `Parameters` describes."""

from collections.abc import Iterable, Iterator

import numpy as np

from ..integrate.labels import Labels, starts
from ..integrate.parameters import Parameters
from .spec import Spec


def draw_labels(
    spec: Spec, labels: Labels, draws: Iterable[Parameters], rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yield ``labels`` afresh, with new true labels and in the user's units, once for each draw."""
    item, expert, row, intervals = labels.item, labels.expert, labels.row, spec.intervals
    layout = spec.as_normal(labels)
    first_factor, (centre, unit) = starts(layout.n_factors), spec.label_units(expert)
    for easy in draws:
        hard = easy.if_hard()
        is_hard = rng.random(labels.n_items) < easy.hard_rate
        state = row + len(easy.offset) * is_hard[item] if is_hard.any() else row
        z = easy.intercept[labels.intercept] + labels.design @ easy.coef
        z = rng.normal(z, np.sqrt(np.where(is_hard, hard.item_variance, easy.item_variance)))
        value = easy.offset[row] + easy.loading[row] * z[item]
        value += np.sqrt(np.r_[easy.variance, hard.variance])[state] * rng.standard_normal(len(row))
        common = rng.standard_normal(first_factor[-1] + 1)
        loadings = easy.group, easy.cell, easy.occasion
        for factor, loading in zip(layout.factor.T, loadings, strict=True):
            if loading.any():
                alone = rng.standard_normal(len(row))
                value += loading[row] * np.where(
                    factor < 0, alone, common[first_factor[item] + factor]
                )
        if intervals.applies.any():
            value = intervals.clipped(expert, value)
        if easy.slip_rate.any():
            slipped = rng.random(len(row)) < np.r_[easy.slip_rate, hard.slip_rate][state]
            value[slipped] = spec.slips.draw(expert[slipped], rng)
        if intervals.applies.any():
            is_open = (value == intervals.lower[expert]) | (value == intervals.upper[expert])
            value = np.where(is_open, value, intervals.rounded(expert, value))
        yield centre + unit * value
