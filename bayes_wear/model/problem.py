"""The numbers that the density takes as input, which is all that differs between two panels."""

from dataclasses import dataclass

import numpy as np

from . import terms
from .compress import compress
from .rows import Rows
from .spec import Spec
from .terms.parameter import Parameter


@dataclass(frozen=True)
class Problem:
    """A specification reduced to parameters, constants and compressed labels."""

    parameters: list[Parameter]
    constants: dict[str, np.ndarray]
    rows: Rows

    @classmethod
    def of(cls, spec: Spec) -> "Problem":
        labels = spec.labels.with_gold(spec.gold, spec.panel.n_experts)
        rows, _ = spec.rows(labels, terms.starting_model(spec))
        return cls(terms.parameters(spec), terms.constants(spec), compress(rows))

    @property
    def sizes(self) -> np.ndarray:
        return np.array([len(parameter.start) for parameter in self.parameters])

    def inputs(self) -> dict[str, np.ndarray]:
        """Name every array, in an order and with types that are the same for any panel."""
        arguments = {
            f"{parameter.name}.{key}": np.full(len(parameter.start), value, float)
            for parameter in self.parameters
            for key, value in parameter.arguments.items()
            if not isinstance(value, str)
        }
        rows = {f"rows.{name}": array for name, array in self.rows._asdict().items()}
        return {"sizes": self.sizes, **arguments, **self.constants, **rows}

    def split(self, flat: np.ndarray) -> dict[str, np.ndarray]:
        """Name the parameters along the last axis."""
        parts = np.split(flat, np.cumsum(self.sizes)[:-1], axis=-1)
        return {p.name: part for p, part in zip(self.parameters, parts, strict=True)}
