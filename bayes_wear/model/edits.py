"""Refuse the edits to a PyMC model that its answers could not follow."""

import numpy as np
import pymc as pm

from .distribution import labels_of
from .observed import observed_values
from .reported import NAMES


def check_edits(model: pm.Model) -> None:
    spec, _, label = labels_of(model)
    for name in NAMES:
        if name in model.named_vars and model[name] not in model.deterministics:
            free = ", ".join(rv.name for rv in model.free_RVs)
            raise ValueError(
                f"{name} is computed from the model's variables, so fixing it changes nothing. "
                f"Observe it with a small error instead, or fix one of these: {free}."
            )
    data = model.rvs_to_values[label]
    if not np.array_equal(getattr(data, "data", []), observed_values(spec)):
        raise ValueError(
            "The variable 'label' no longer holds the panel's labels, which every answer uses. "
            "To fit other labels, make an ExpertModel of a Panel that has them."
        )
