"""Compile the PyMC density once, to a C function that serves every panel and every process.

The function finds a panel's arrays through a table of addresses, so it never needs the GIL and
chains run on every core. Its machine code is kept on disk; loading that builds no graph
and does not import PyMC.
"""

import sys
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.core.ccallback import CFunc
from numba.core.errors import TypingError

from .cache import DiskCache, cache_folder
from .compiledir import rehouse_pytensor
from .coordinates import Coordinates
from .jit import source_digest
from .problem import Problem

_DOUBLES = types.CPointer(types.double)
_DENSITY_SIGNATURE = types.int64(types.uint64, _DOUBLES, _DOUBLES, _DOUBLES, types.voidptr)
_COPY_SIGNATURE = types.int64(types.uint64, types.uint64, _DOUBLES, _DOUBLES, types.voidptr)

_SOURCE = """\
import math

import numpy as np
from numba import carray
from nutpie.compile_pymc import address_as_void_pointer as pointer

from bayes_wear.model.coordinates import Coordinates, pull_back, to_natural

# nutpie counts any positive code as a divergence.
DIVERGED = 3


def evaluate(size, point_at, gradient_at, result_at, table_at):
    table = carray(table_at, ({n_arrays}, 3), np.int64)
    point, out = carray(point_at, size), carray(gradient_at, size)
    coordinates = Coordinates({coordinates})
    inputs = ({inputs})
    try:
        variables, log_jacobian, tape = to_natural(point, coordinates)
        log_density, gradient = density(*((variables,) + inputs))
        pull_back(gradient, point, tape, coordinates, out)
    except Exception:  # a division by zero, far out; uncaught, it would read as success
        return DIVERGED
    result_at[0] = log_density.item() + log_jacobian
    return 0 if math.isfinite(result_at[0] + out.sum()) else DIVERGED


def copy(size, _, point_at, out_at, table_at):
    for k in range(size):
        out_at[k] = point_at[k]
    return 0
"""

_loaded: dict[str, tuple[CFunc, CFunc]] = {}


class NativeDensity:
    """The compiled density, bound to one problem's arrays."""

    def __init__(
        self, problem: Problem, coordinates: Coordinates, on_compile: Callable[[], None]
    ) -> None:
        # Holding the arrays keeps their addresses valid.
        self.arrays = [np.ascontiguousarray(a) for a in (*coordinates, *problem.inputs().values())]
        self.table = np.array([(a.ctypes.data, *a.shape, 0)[:3] for a in self.arrays], np.int64)
        if source_digest() not in _loaded:
            _loaded[source_digest()] = _load(problem, self.arrays, on_compile)
        self.evaluate, self.copy = _loaded[source_digest()]

    def __call__(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the log density and its gradient at a point of the sampler's space."""
        buffers = np.array(point, float), np.empty(len(point)), np.empty(1)
        function: Any = self.evaluate.ctypes
        pointers = [buffer.ctypes.data_as(function.argtypes[1]) for buffer in buffers]
        diverged = function(len(point), *pointers, self.table.ctypes.data)
        return -np.inf if diverged else float(buffers[2][0]), buffers[1]


def _load(
    problem: Problem, arrays: list[np.ndarray], on_compile: Callable[[], None]
) -> tuple[CFunc, CFunc]:
    rehouse_pytensor()  # even the stored code refers to PyTensor's modules
    module: Any = _entry_module(arrays)
    cache = DiskCache("density", source_digest())
    try:
        evaluate = _c_function(module.evaluate, _DENSITY_SIGNATURE, cache)
    except TypingError:  # not in the cache, so Numba looked for `density` and found none
        on_compile()
        from .build import compiling_apart, density_function

        with compiling_apart():
            module.density = density_function(problem)
            evaluate = _c_function(module.evaluate, _DENSITY_SIGNATURE, cache)
    if cache.error:
        warnings.warn(
            f"The compiled model cannot be kept in {cache_folder()} ({cache.error.strerror}), so "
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


def _entry_module(arrays: list[np.ndarray]) -> ModuleType:
    """Make the entry points' module, which Numba finds by name when it loads their code."""
    views = [
        f"carray(pointer(table[{k}, 0]), (table[{k}, 1], table[{k}, 2])[:{a.ndim}], "
        f"np.{a.dtype.name})"
        for k, a in enumerate(arrays)
    ]
    split = len(Coordinates._fields)
    source = _SOURCE.format(
        n_arrays=len(views), coordinates=", ".join(views[:split]), inputs=", ".join(views[split:])
    )
    module = ModuleType(f"bayes_wear_density_{source_digest()}")
    sys.modules[module.__name__] = module
    exec(source, vars(module))
    return module
