"""The log density as a C function, which is compiled once and serves every model and process.

The function finds a model's arrays through a table of addresses, so it never needs the GIL and
chains run on every core.
"""

import math
import sys
import warnings
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.core.ccallback import CFunc
from numba.extending import intrinsic

from ..compiling.cache import DiskCache, cache_folder
from ..compiling.jit import source_digest
from ..integrate.layout import Layout
from ..integrate.loop import integrate
from .tape import Tape, run_backwards, run_forwards

_DOUBLES = types.CPointer(types.double)
_DENSITY_SIGNATURE = types.int64(types.uint64, _DOUBLES, _DOUBLES, _DOUBLES, types.voidptr)
_COPY_SIGNATURE = types.int64(types.uint64, types.uint64, _DOUBLES, _DOUBLES, types.voidptr)
# nutpie counts any positive code as a divergence.
_DIVERGED = 3


class Outputs(NamedTuple):
    """Where the tape leaves the rest of the log density, and the integrator's three tables."""

    log_prior: np.ndarray
    table: np.ndarray
    items: np.ndarray
    coef: np.ndarray
    n_plain: np.ndarray


@numba.njit(inline="always")
def log_density(
    point: np.ndarray, out: np.ndarray, tape: Tape, at: Outputs, layout: Layout
) -> float:
    """Return the log density at a point, and leave its gradient in ``out``."""
    numbers = run_forwards(tape, point)
    table, items, coef = np.empty(at.table.shape), np.empty(at.items.shape), np.empty(at.coef.shape)
    _gather(numbers, at.table.ravel(), table.ravel())
    _gather(numbers, at.items.ravel(), items.ravel())
    _gather(numbers, at.coef, coef)
    total, table, items, coef = integrate(
        table, items, coef, layout, at.n_plain[0], np.empty((6, 0)), np.empty((4, 0))
    )
    gradient = np.zeros(len(numbers))
    gradient[at.log_prior[0]] = 1
    _scatter(table.ravel(), at.table.ravel(), gradient)
    _scatter(items.ravel(), at.items.ravel(), gradient)
    _scatter(coef, at.coef, gradient)
    run_backwards(tape, numbers, gradient)
    total += numbers[at.log_prior[0]]
    for k in range(len(out)):
        out[k] = gradient[k]
        total = total if math.isfinite(gradient[k]) else math.nan
    return total


@numba.njit
def _gather(numbers: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    for k in range(len(places)):
        out[k] = numbers[places[k]]


@numba.njit
def _scatter(slopes: np.ndarray, places: np.ndarray, gradient: np.ndarray) -> None:
    for k in range(len(places)):
        gradient[places[k]] += slopes[k]


@intrinsic
def pointer(typing_context: Any, address: Any) -> tuple[Any, Callable]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))

    return types.voidptr(address), generate


_SOURCE = """\
def evaluate(size, point_at, gradient_at, result_at, table_at):
    table = numba.carray(table_at, ({n_arrays}, 3), np.int64)
    point, out = numba.carray(point_at, size), numba.carray(gradient_at, size)
    result_at[0] = log_density(point, out, {arguments})
    return 0 if math.isfinite(result_at[0]) else _DIVERGED


def copy(size, _, point_at, out_at, table_at):
    for k in range(size):
        out_at[k] = point_at[k]
    return 0
"""


class NativeDensity:
    """The compiled density, bound to one model's arrays."""

    def __init__(self, tape: Tape, outputs: Outputs, layout: Layout) -> None:
        # Holding the arrays keeps their addresses valid.
        parts = tape, outputs, layout
        self.arrays = [np.ascontiguousarray(array) for part in parts for array in part]
        self.table = np.array([(a.ctypes.data, *a.shape, 0)[:3] for a in self.arrays], np.int64)
        views = iter(
            f"numba.carray(pointer(table[{k}, 0]), (table[{k}, 1], table[{k}, 2])[:{a.ndim}], "
            f"np.{a.dtype.name})"
            for k, a in enumerate(self.arrays)
        )
        calls = (f"{type(part).__name__}({', '.join(next(views) for _ in part)})" for part in parts)
        source = _SOURCE.format(n_arrays=len(self.arrays), arguments=", ".join(calls))
        self.evaluate, self.copy = _entry_points(source)

    def __call__(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the log density and its gradient at a point of the sampler's space."""
        buffers = np.array(point, float), np.empty(len(point)), np.empty(1)
        function: Any = self.evaluate.ctypes
        pointers = [buffer.ctypes.data_as(function.argtypes[1]) for buffer in buffers]
        diverged = function(len(point), *pointers, self.table.ctypes.data)
        return -np.inf if diverged else float(buffers[2][0]), buffers[1]


def is_compiled() -> bool:
    return _entry_points.cache_info().currsize > 0 or any(cache_folder().glob(f"{_name()}-*"))


def _name() -> str:
    return f"bayes_wear_density_{source_digest()}"


@cache
def _entry_points(source: str) -> tuple[CFunc, CFunc]:
    # Numba finds the module by name when it loads the code.
    module: Any = ModuleType(_name())
    vars(module).update({name: value for name, value in globals().items() if name[:2] != "__"})
    sys.modules[module.__name__] = module
    exec(source, vars(module))
    stored = DiskCache(_name(), source)
    evaluate = _c_function(module.evaluate, _DENSITY_SIGNATURE, stored)
    if stored.error:
        warnings.warn(
            f"The compiled model cannot be kept in {cache_folder()} ({stored.error.strerror}), so "
            "every new process will compile it again. Set BAYES_WEAR_CACHE to a writable folder.",
            stacklevel=2,
        )
    return evaluate, _c_function(module.copy, _COPY_SIGNATURE, DiskCache("copy", source_digest()))


def _c_function(function: Callable, signature: Any, cache: DiskCache) -> CFunc:
    compiled: Any = CFunc(
        function, (signature.args, signature.return_type), {}, {"error_model": "numpy"}
    )
    compiled._cache = cache
    compiled.compile()
    return compiled
