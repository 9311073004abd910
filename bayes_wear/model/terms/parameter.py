"""How a term declares a free variable: its prior, and how the sampler should move in it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np


class Link(IntEnum):
    """The map from the sampler's coordinate to a variable."""

    LINEAR = 0
    # A standard deviation is linear where the data bound it above, and logarithmic near 0.
    SOFTPLUS = 1
    LOG_SOFTPLUS = 2
    LOGISTIC = 3


@dataclass(frozen=True)
class Pool:
    """Marks a variable that is Normal between experts, with an unknown spread.

    ``precision`` and ``centre`` name the variables that hold 1/spread² and the mean, which is 0
    if None. ``weak`` experts are known mostly from the population.
    """

    precision: str
    centre: str | None
    prior_spread: float
    prior_freedom: float
    weak: np.ndarray
    component: np.ndarray


@dataclass(frozen=True)
class Parameter:
    """A vector of free variables; one that is switched off has length 0.

    ``family`` and ``arguments`` name a PyMC distribution; an argument that is a string is another
    parameter. ``dim`` is None for a scalar. ``start`` and ``se`` roughly describe the posterior.
    """

    name: str
    dim: str | None
    family: str
    arguments: Mapping[str, float | np.ndarray | str]
    start: np.ndarray
    se: np.ndarray | float = 1.0
    link: Link = Link.LINEAR
    pool: Pool | None = None

    def describe(self) -> str:
        def text(value: float | np.ndarray | str) -> str:
            return (
                value if isinstance(value, str) else "|".join(f"{v:.3g}" for v in np.unique(value))
            )

        shown = (f"{key}={text(value)}" for key, value in self.arguments.items())
        dim = f"[{self.dim}]" if self.dim else ""
        return f"{self.name}{dim} ~ {self.family}({', '.join(shown)})"
