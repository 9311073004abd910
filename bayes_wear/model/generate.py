"""Draw labels from the factor model: the same experts and items, new true labels and noise."""

from collections.abc import Iterator

import numpy as np

from .factor import ITEM_LATITUDE, FactorModel
from .rows import Labels, lay_out, starts
from .spec import Spec


def generate(
    spec: Spec, labels: Labels, models: FactorModel, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yield ``labels`` afresh, in the user's units, once for each draw of ``models``."""
    item, expert, units = labels.item, labels.expert, spec.units
    rows = lay_out(labels, spec.group, spec.repeat_sd is not None)
    first_factor = starts(rows.n_factors)
    for draw in range(len(models.offset)):
        model = models.take(draw)
        mean = model.intercept[labels.component] + labels.design @ model.coef
        hard_item = rng.random(labels.n_items) < model.hard_rate
        z = rng.normal(mean, np.sqrt(model.item_variance) * np.where(hard_item, ITEM_LATITUDE, 1))
        value = model.offset[expert] + model.loading[expert] * z[item]
        value += np.sqrt(model.variance)[expert] * rng.standard_normal(len(value))
        common = rng.standard_normal(first_factor[-1] + 1)
        for factor, loading in zip(
            rows.factor.T, (model.group, model.cell, model.occasion), strict=True
        ):
            if loading.any():
                alone = rng.standard_normal(len(value))
                value += loading[expert] * np.where(
                    factor < 0, alone, common[first_factor[item] + factor]
                )
        hard = hard_item[item]
        value[hard] += rng.normal(0, np.sqrt(model.hard_variance), hard.sum())
        if spec.intervals.applies.any():
            value = spec.intervals.record(expert, value)
        if model.slip_rate.any():
            slipped = np.flatnonzero(~hard & (rng.random(len(value)) < model.slip_rate[expert]))
            value[slipped] = spec.slips.width[expert[slipped]] * rng.standard_cauchy(len(slipped))
        yield units.expert_centre[expert] + units.expert_unit[expert] * value
