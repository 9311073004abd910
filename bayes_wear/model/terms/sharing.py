"""Errors that labels share: within a group of experts, within a cell, and on one occasion.

Each takes a fraction of what is left of an expert's noise, so ``noise_sd`` stays the whole.
"""

from types import ModuleType

import numpy as np

from ..factor import FactorModel, Tensor, positions, spread_over
from ..spec import COPY_CORRELATION, Spec
from .parameter import Link, Parameter

_FIELDS = ("group", "cell", "occasion")


def parameters(spec: Spec) -> list[Parameter]:
    members = spec.group >= 0
    overlap = np.full(len(spec.group_correlation), np.inf)
    np.minimum.at(overlap, spec.group[members], spec.n_labels[members])
    cell = np.empty(0)
    if spec.repeat_sd is not None:
        cell = np.clip(1 - (spec.repeat_sd / spec.start.noise_sd) ** 2, 0.03, 0.995)
    occasion = np.full(len(cell) * (spec.panel.replicate_index is not None), 0.5)
    # Copies are known to share nearly everything. The noise floor holds the last 1% of variance.
    copies = spec.group_correlation > COPY_CORRELATION
    start = np.minimum(spec.group_correlation + 0.01 * copies, 0.9999)
    return [
        _share("group_share", "group", start, overlap, np.where(copies, 1 / (1 - start), 1)),
        _share("cell_share", "expert", cell, spec.n_labels[: len(cell)]),
        _share("occasion_share", "expert", occasion, spec.n_labels[: len(occasion)]),
    ]


def _share(
    name: str, dim: str, start: np.ndarray, count: np.ndarray, alpha: np.ndarray | float = 1.0
) -> Parameter:
    """Declare fractions of a variance, seen in ``count`` items; by default each is uniform."""
    se = 2 * start * (1 - start) / np.sqrt(count / 4 + 1)
    return Parameter(name, dim, "Beta", {"alpha": alpha, "beta": 1}, start, se, Link.LOGISTIC)


def constants(spec: Spec) -> dict[str, np.ndarray]:
    repeats = np.full(spec.panel.n_experts, spec.repeat_sd is not None)
    return {
        "group_at": spec.group,
        "cell_at": positions(repeats),
        "occasion_at": positions(repeats & (spec.panel.replicate_index is not None)),
    }


def edit(
    model: FactorModel, values: dict[str, Tensor], known: dict[str, Tensor], xp: ModuleType
) -> FactorModel:
    for field in _FIELDS:
        # The root comes first, since its slope at an absent share of 0 would be infinite.
        root = xp.sqrt(values[f"{field}_share"])
        root = spread_over(root, known[f"{field}_at"], model.variance, xp)
        model = model._replace(
            variance=model.variance * (1 - root**2), **{field: xp.sqrt(model.variance) * root}
        )
    return model
