"""How this package compiles its loops, and how it knows when compiled code is out of date."""

from collections.abc import Callable
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numba

from .cache import DiskCache

# Every fast-math flag but those that assume away NaN and infinity, which the sampler relies on.
FAST_MATH = {"arcp", "contract", "afn", "reassoc", "nsz"}

inlined = numba.njit(forceinline=True, error_model="numpy", fastmath=FAST_MATH)

_COMPILED_FROM = (
    "build",
    "coordinates",
    "factor",
    "jit",
    "moments",
    "native",
    "problem",
    "quadrature",
    "rows",
    "woodbury",
)


@cache
def source_digest() -> str:
    """Hash the source of the density, and the versions of the libraries that translate it."""
    folder = Path(__file__).parent
    files = [folder / f"{name}.py" for name in _COMPILED_FROM] + sorted(folder.glob("terms/*.py"))
    digest = sha256(b"".join(file.read_bytes() for file in files))
    digest.update(" ".join(map(version, ("pymc", "pytensor", "numba"))).encode())
    return digest.hexdigest()[:24]


def jit(function: Callable) -> Any:
    """Compile a function on first use, and keep the result on disk."""
    own_source = sha256(Path(function.__code__.co_filename).read_bytes()).hexdigest()
    compiled: Any = numba.njit(function, nogil=True, error_model="numpy", fastmath=FAST_MATH)
    compiled._cache = DiskCache(function.__name__, source_digest() + own_source)
    return compiled
