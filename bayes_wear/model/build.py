"""The model in PyMC: once for the user to hold, and once with every size left open, to compile."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pytensor.gradient import DisconnectedType, disconnected_type
from pytensor.graph import Apply, Op, Variable, graph_replace
from pytensor.link.numba import cache as operations_cache
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_and_cache_key

from . import terms
from .factor import FactorModel, Tensor
from .jit import source_digest
from .moments import log_likelihood_of_arrays
from .problem import Problem
from .reported import DIMS, reported
from .rows import Rows
from .spec import Spec
from .terms.parameter import Parameter


class LabelDensity(Op):
    """The labels' log density with z integrated out, and its gradient, from one pass."""

    __props__ = ()

    def make_node(self, *inputs: Tensor) -> Apply:
        """Take the packed factor model, then each array of the rows."""
        return Apply(self, [*map(pt.as_tensor_variable, inputs)], [pt.dscalar(), pt.dvector()])

    def perform(self, node: Apply, inputs: Sequence[Any], outputs: list[list[Any]]) -> None:
        arrays = (np.require(array, requirements=["C", "W"]) for array in inputs)
        outputs[0][0], outputs[1][0] = log_likelihood_of_arrays(*arrays)

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[k == 0, k == 0] for k in range(len(node.inputs))]

    def pullback(
        self, inputs: Sequence[Tensor], outputs: Sequence[Tensor], cotangents: Sequence[Tensor]
    ) -> list[Variable]:
        if not isinstance(cotangents[1].type, DisconnectedType):
            raise NotImplementedError("The labels' density has no second derivative.")
        return [cotangents[0] * outputs[1], *(disconnected_type() for _ in inputs[1:])]


@register_funcify_and_cache_key(LabelDensity)
def _numba_label_density(op: LabelDensity, node: Apply, **kwargs: Any) -> tuple[Callable, str]:
    return numba_njit(log_likelihood_of_arrays), source_digest()


@contextmanager
def compiling_apart() -> Iterator[None]:
    """Keep the user's precision, and PyTensor's cache, which may be damaged, out of our density."""
    # Turning that cache off would do too, but makes compiling a fifth slower.
    usual = operations_cache.NUMBA_CACHE_PATH
    with TemporaryDirectory() as folder, pytensor.config.change_flags(floatX="float64"):
        operations_cache.NUMBA_CACHE_PATH = Path(folder)
        try:
            yield
        finally:
            operations_cache.NUMBA_CACHE_PATH = usual


def pymc_model(spec: Spec, problem: Problem, coords: dict[str, Sequence]) -> pm.Model:
    """Return the model of one panel, with only the variables that it uses."""
    values = {}
    with pm.Model(coords=coords) as model:
        for parameter in problem.parameters:
            if len(parameter.start):
                arguments = {
                    key: model[value] if isinstance(value, str) else value
                    for key, value in parameter.arguments.items()
                }
                variable = _declare(parameter, arguments, dims=parameter.dim)
                values[parameter.name] = pt.atleast_1d(variable)
            else:
                values[parameter.name] = pt.zeros(0)
        known = {name: pt.as_tensor_variable(array) for name, array in problem.constants.items()}
        rows = [pytensor.shared(array) for array in problem.rows]
        factor_model = _observe(values, known, rows)
        for name, quantity in reported(spec, factor_model.take(None)).items():
            pm.Deterministic(name, quantity[0], dims=DIMS.get(name))
    return model


def density_function(problem: Problem) -> Callable:
    """Return a Numba function ``(variables, *problem.inputs()) -> (log density, gradient)``.

    It depends on ``problem`` only through what is the same for every panel.
    """
    inputs = {
        name: pt.tensor(name, dtype=array.dtype.name, shape=(None,) * array.ndim)
        for name, array in problem.inputs().items()
    }
    values: dict[str, Tensor] = {}
    with pm.Model(check_bounds=False) as model:
        for k, parameter in enumerate(problem.parameters):
            arguments = {
                key: values[value].sum()
                if isinstance(value, str)
                else inputs[f"{parameter.name}.{key}"]
                for key, value in parameter.arguments.items()
            }
            values[parameter.name] = _declare(
                parameter, arguments, shape=(inputs["sizes"][k],), default_transform=None
            )
        _observe(values, inputs, [inputs[f"rows.{name}"] for name in Rows._fields])
        flat = pt.dvector("variables")
        parts = pt.split(flat, inputs["sizes"], n_splits=len(values))
        density = graph_replace(model.logp(), dict(zip(model.value_vars, parts, strict=True)))
        density = pm.pytensorf.rewrite_pregrad(density)
        compiled = pm.pytensorf.compile(
            [flat, *inputs.values()],
            [density, pt.grad(density, flat)],
            mode="NUMBA",
            on_unused_input="ignore",
        )
    return compiled.vm.jit_fn


def _declare(parameter: Parameter, arguments: dict[str, Tensor], **options: Any) -> Tensor:
    return getattr(pm, parameter.family)(parameter.name, **arguments, **options)


def _observe(
    values: dict[str, Tensor], known: dict[str, Tensor], rows: list[Tensor]
) -> FactorModel:
    model = terms.assemble(values, known, pt)
    pm.Potential("labels", LabelDensity().make_node(model.pack(pt), *rows).outputs[0])
    return model
