"""The factor model that every term edits and every answer is computed from."""

import math
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

# NumPy arrays when reading draws, PyTensor variables when building the density.
type Tensor = Any

LOG_2PI = math.log(2 * math.pi)

# True labels are seldom quite Normal. Wherever a label might be blamed, z is allowed to stray this
# many times further, so that an unusual item is not mistaken for bad labels.
ITEM_LATITUDE = 5.0


class FactorModel(NamedTuple):
    """One item's labels, in standardised units.

    ``y_j = offset_j + loading_j z + group_j u_g + cell_j u_j + occasion_j u_r + noise_j``, where
    ``z ~ Normal(intercept + x · coef, item_variance)``, each u is standard Normal and the noise
    has ``variance``. With probability ``slip_rate`` a label is replaced by a slip. With
    probability ``hard_rate`` the item is hard instead, and each label has ``hard_variance`` more,
    while z has ITEM_LATITUDE times its sd.

    The first seven fields have one entry an expert, and one more for gold if there is any.
    Every field may have leading axes for draws.
    """

    offset: Tensor
    loading: Tensor
    variance: Tensor
    group: Tensor
    cell: Tensor
    occasion: Tensor
    slip_rate: Tensor
    hard_rate: Tensor
    hard_variance: Tensor
    item_variance: Tensor
    intercept: Tensor
    coef: Tensor

    @classmethod
    def independent(
        cls,
        offset: Tensor,
        loading: Tensor,
        variance: Tensor,
        item_variance: Tensor,
        intercept: Tensor,
        coef: Tensor,
    ) -> "FactorModel":
        """Return the model in which experts share nothing but z, and never slip."""
        unused = [0 * offset] * 4 + [0 * item_variance] * 2
        return cls._make([offset, loading, variance, *unused, item_variance, intercept, coef])

    @property
    def noise_variance(self) -> Tensor:
        """Everything in a label that z does not explain."""
        return self.variance + self.group**2 + self.cell**2 + self.occasion**2

    def pack(self, xp: ModuleType = np) -> Tensor:
        """Join the fields into the one vector that `condition` reads."""
        return xp.concatenate(list(self), axis=-1)

    def unpack(self, packed: np.ndarray) -> "FactorModel":
        """Split a vector laid out as this model's `pack`, such as its gradient."""
        ends = np.cumsum([field.shape[-1] for field in self])
        return FactorModel(*np.split(packed, ends[:-1], axis=-1))

    def with_experts_of(self, other: "FactorModel", xp: ModuleType = np) -> "FactorModel":
        """Append another model's experts."""
        joined = [xp.concatenate([self[k], other[k]], axis=-1) for k in range(N_EXPERT_FIELDS)]
        return FactorModel(*joined, *self[N_EXPERT_FIELDS:])

    def take(self, draws: Any) -> "FactorModel":
        """Select along the leading axis."""
        return FactorModel(*(field[draws] for field in self))

    def average(self) -> "FactorModel":
        """Average over the leading axis."""
        return FactorModel(*(field.mean(axis=0) for field in self))


N_EXPERT_FIELDS = FactorModel._fields.index("hard_rate")
# The rows of the experts' fields in a packed model.
OFFSET, LOADING, VARIANCE, GROUP, CELL, OCCASION, SLIP_RATE = range(N_EXPERT_FIELDS)


def spread_over(values: Tensor, position: Tensor, like: Tensor, xp: ModuleType) -> Tensor:
    """Return ``values[position]``, with zero where the position is -1.

    A term that is switched off has no values and only such positions, which lets one compiled
    density serve every choice of terms. ``like`` supplies the leading axes.
    """
    return xp.concatenate([values, 0 * like[..., :1]], axis=-1)[..., position]


def positions(members: np.ndarray) -> np.ndarray:
    """Number the true entries of a mask from 0, and the others -1, for `spread_over`."""
    return np.where(members, np.cumsum(members) - 1, -1)
