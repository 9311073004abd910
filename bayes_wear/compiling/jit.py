"""How this package compiles its loops, and how it knows when compiled code is out of date."""

from collections.abc import Callable
from functools import cache, partial
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numba

from .cache import DiskCache

# Every fast-math flag but those that assume away NaN and infinity, which the sampler relies on.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"arcp", "contract", "afn", "reassoc", "nsz"},
    "no_cfunc_wrapper": True,
}
# Counting references to arrays would cost more than the arithmetic of a short case.
_INNER: dict[str, Any] = _OPTIONS | {"_nrt": False, "no_cpython_wrapper": True}

inlined: Any = numba.njit(forceinline=True, **_INNER)
jit_without_allocation: Any = partial(numba.njit, **_INNER)

_COMPILED_FROM = ("compiling/jit.py", "integrate/*.py", "inference/tape.py", "inference/native.py")


@cache
def source_digest() -> str:
    """Hash the source of every compiled loop, and the version of the compiler."""
    package = Path(__file__).parents[1]
    files = sorted(file for pattern in _COMPILED_FROM for file in package.glob(pattern))
    digest = sha256(b"".join(file.read_bytes() for file in files) + version("numba").encode())
    return digest.hexdigest()[:24]


def jit(function: Callable) -> Any:
    """Compile a function on first use, and keep the result on disk."""
    compiled: Any = numba.njit(function, nogil=True, **_OPTIONS)
    compiled._cache = DiskCache(function.__name__, source_digest())
    return compiled
