"""Experts as members of a population whose spread is learned."""

from dataclasses import dataclass

import numpy as np
import pymc as pm

from ...integrate.parameters import Tensor
from ..priors import SPREAD_DF


@dataclass(frozen=True)
class Population:
    """What the sampler needs in order to take the funnel out: two variables' names, and a prior."""

    precision: str
    centre: str | None
    spread: float
    freedom: float

    @property
    def gamma(self) -> tuple[float, float]:
        """The shape and the rate of the precision's prior."""
        return self.freedom / 2, self.freedom / 2 * self.spread**2


def population(
    name: str,
    spread: float,
    *,
    centre: Tensor | float = 0.0,
    pooling: str | None = None,
    freedom: float = SPREAD_DF,
    dims: str = "expert",
) -> Tensor:
    """Declare a value for each expert, Normal about ``centre`` with an unknown sd.

    That sd is likely to be near ``spread``: 1/sd² ~ Gamma(freedom/2, freedom × spread²/2). That
    precision is the variable ``pooling``, or else ``name + "_pooling"``.
    """
    centre_name = getattr(centre, "name", None)
    described = Population(pooling or f"{name}_pooling", centre_name, spread, freedom)
    precision = pm.Gamma(described.precision, *described.gamma)
    members = pm.Normal(name, centre, tau=precision, dims=dims)
    if centre_name or (np.isscalar(centre) and centre == 0):
        members.tag.population = described
    return members
