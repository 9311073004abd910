"""The units in which the model sees each expert's labels."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from ..integrate.labels import Labels


class Role(IntEnum):
    """How an expert's labels relate to the panel's."""

    ORDINARY = 0
    OTHER_UNITS = 1
    REVERSED = 2
    UNINFORMATIVE = 3
    CONSTANT = 4


@dataclass(frozen=True)
class Units:
    """z is ``centre + unit × standard z``; expert j's labels have a centre and unit of their own.

    They differ from the panel's only for an expert who is constant, reversed or in other units.
    """

    centre: float
    unit: float
    expert_centre: np.ndarray
    expert_unit: np.ndarray
    role: np.ndarray

    @classmethod
    def common(cls, centre: float, unit: float, n_experts: int) -> "Units":
        ordinary = np.full(n_experts, Role.ORDINARY.value)
        return cls(centre, unit, np.full(n_experts, centre), np.full(n_experts, unit), ordinary)

    @property
    def shared(self) -> np.ndarray:
        """Which experts label on the panel's own scale, and so count in its average label."""
        return (self.role == Role.ORDINARY) | (self.role == Role.UNINFORMATIVE)

    def standardise(self, labels: Labels) -> Labels:
        value = labels.value - self.expert_centre[labels.expert]
        value /= self.expert_unit[labels.expert]
        return replace(labels, value=value)
