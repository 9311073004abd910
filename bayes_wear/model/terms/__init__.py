"""The model's terms. Each declares its parameters and constants, and edits the factor model.

The edits are written once for two array libraries: PyTensor, for the density and its gradient,
and NumPy, for reading draws.
"""

from types import ModuleType

import numpy as np

from ..factor import FactorModel, Tensor
from ..spec import Spec
from . import core, gold, sharing, slipping
from .parameter import Parameter as Parameter

_TERMS = (core, sharing, slipping, gold)


def parameters(spec: Spec) -> list[Parameter]:
    """List every term's parameters, always the same ones in the same order."""
    return [parameter for term in _TERMS for parameter in term.parameters(spec)]


def constants(spec: Spec) -> dict[str, np.ndarray]:
    return {name: array for term in _TERMS for name, array in term.constants(spec).items()}


def assemble(
    values: dict[str, Tensor], known: dict[str, Tensor], xp: ModuleType = np
) -> FactorModel:
    """Return the factor model for these values of the parameters."""
    model = core.begin(values, known, xp)
    model = core.finish(sharing.edit(model, values, known, xp), known)
    return gold.edit(slipping.edit(model, values, known, xp), values, known, xp)


def starting_model(spec: Spec) -> FactorModel:
    return assemble({p.name: p.start for p in parameters(spec)}, constants(spec))
