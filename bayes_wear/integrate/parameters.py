"""Everything that the labels' distribution depends on."""

import math
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

# NumPy arrays when reading draws, PyTensor variables when building the model.
type Tensor = Any

LOG_2PI = math.log(2 * math.pi)


class Parameters(NamedTuple):
    """The distribution of an item's labels, in standardised units.

        z ~ Normal(intercept + x · coef, item_variance)
        y = offset + loading z + group u_g + cell u_c + occasion u_o + Normal(0, variance)

    where each u is standard Normal, and is common to the item's labels from one group, from one
    expert or on one occasion. With probability ``slip_rate`` a label is replaced by a slip. With
    probability ``hard_rate`` the item is hard instead: no label slips, each has ``hard_variance``
    more, and z has ``hard_widening`` times its sd.

    Each label points to a *row* of the first eight fields, and each item to an entry of
    ``intercept``. The first rows are the experts', then comes the gold's, and a term that varies
    within an expert adds more. Every field may have leading axes for draws.
    """

    offset: Tensor
    loading: Tensor
    variance: Tensor
    group: Tensor
    cell: Tensor
    occasion: Tensor
    slip_rate: Tensor
    hard_variance: Tensor
    hard_rate: Tensor
    hard_widening: Tensor
    item_variance: Tensor
    intercept: Tensor
    coef: Tensor

    @classmethod
    def independent(
        cls,
        offset: np.ndarray,
        loading: np.ndarray,
        variance: np.ndarray,
        item_variance: np.ndarray,
        intercept: np.ndarray,
        coef: np.ndarray,
    ) -> "Parameters":
        """Return those of experts who share nothing but z, and never slip."""
        unused = [0 * offset] * 5 + [0 * item_variance, 0 * item_variance + 1]
        return cls._make([offset, loading, variance, *unused, item_variance, intercept, coef])

    @property
    def noise_variance(self) -> Tensor:
        """Everything in a label that z does not explain."""
        return self.variance + self.group**2 + self.cell**2 + self.occasion**2

    def by_row(self) -> dict[str, Tensor]:
        return dict(zip(ROW_FIELDS, self, strict=False))

    def if_hard(self) -> "Parameters":
        """Return those of an item that is known to be hard."""
        return self._replace(
            variance=self.variance + self.hard_variance,
            slip_rate=0 * self.slip_rate,
            item_variance=self.item_variance * self.hard_widening**2,
        )

    def tables(self, with_hard: bool, xp: ModuleType = np) -> tuple[Tensor, Tensor, Tensor]:
        """Return what the integrator reads: the labels' table, the items' table and ``coef``.

        With hard items, the second half of each table is for them.
        """
        states = [(self, xp.log1p(-self.hard_rate))]
        if with_hard:
            states.append((self.if_hard(), xp.log(self.hard_rate)))
        ones = xp.ones_like(self.intercept)
        by_label = [xp.stack(state[: SLIP_RATE + 1]) for state, _ in states]
        by_item = [
            xp.stack([self.intercept, state.item_variance * ones, log_chance * ones])
            for state, log_chance in states
        ]
        return xp.concatenate(by_label, axis=1), xp.concatenate(by_item, axis=1), self.coef

    def with_rows_of(self, other: "Parameters") -> "Parameters":
        joined = [np.concatenate([self[k], other[k]], axis=-1) for k in range(len(ROW_FIELDS))]
        return Parameters(*joined, *self[len(ROW_FIELDS) :])

    def take(self, draws: Any) -> "Parameters":
        """Select along the leading axis."""
        return Parameters(*(field[draws] for field in self))

    def average(self) -> "Parameters":
        """Average over the leading axis."""
        return Parameters(*(field.mean(axis=0) for field in self))

    def each(self) -> list["Parameters"]:
        """Split along the leading axis."""
        return [self.take(draw) for draw in range(len(self.offset))]


ROW_FIELDS = Parameters._fields[: Parameters._fields.index("hard_rate")]
# The lines of the labels' table, and of the items' table.
OFFSET, LOADING, VARIANCE, GROUP, CELL, OCCASION, SLIP_RATE = range(7)
INTERCEPT, ITEM_VARIANCE, LOG_CHANCE = range(3)
