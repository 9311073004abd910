"""Errors that labels share: within a group of experts, within a cell, and on one occasion.

Each takes a share of what is left of an expert's noise variance, so ``noise_sd`` stays the whole.
"""

import numpy as np
import pymc as pm

from ...integrate.parameters import Tensor
from ..parts import Parts
from ..rough import rough_shares
from ..spec import COPY_CORRELATION


def groups(parts: Parts) -> None:
    spec = parts.spec
    if len(spec.group_correlation):
        # Copies are known to share nearly everything; any other share is uniform.
        copies = spec.group_correlation > COPY_CORRELATION
        alpha = np.where(copies, 1 / (1 - rough_shares(spec)["group"]), 1)
        share = pm.Beta("group_share", alpha, 1, dims="group")
        _share_out(parts, "group", pm.math.sqrt(share)[spec.group] * (spec.group >= 0))


def replicates(parts: Parts) -> None:
    if parts.spec.repeat_sd is not None:
        _share_out(parts, "cell", pm.math.sqrt(pm.Beta("cell_share", 1, 1, dims="expert")))
        if parts.panel.replicate_index is not None:
            share = pm.Beta("occasion_share", 1, 1, dims="expert")
            _share_out(parts, "occasion", pm.math.sqrt(share))


def _share_out(parts: Parts, factor: str, root_of_share: Tensor) -> None:
    variance = parts.params.variance
    parts.set(variance=variance * (1 - root_of_share**2))
    parts.set(**{factor: pm.math.sqrt(variance) * root_of_share})
