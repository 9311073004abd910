"""Keep Numba's machine code on disk, where a damaged or unwritable file costs only time.

Numba's own cache cannot be read without the right to write it, and runs whatever it finds there.
"""

import os
import pickle
import secrets
import sys
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("BAYES_WEAR_CACHE") or user_cache_path("bayes_wear"))


class DiskCache(NullCache):
    """One function's code: a file for each signature and processor, led by its own digest.

    ``version`` must change whenever the code would. ``error`` is why a save failed, if one did.
    """

    def __init__(self, name: str, version: str) -> None:
        self.name, self.version = name, version
        self.error: OSError | None = None

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        context.refresh()
        try:
            content = self._path(signature, context).read_bytes()
        except OSError:
            return None
        digest, code = content[:32], content[32:]
        if sha256(code).digest() != digest:
            return None
        return CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that only this process knows
            return
        path, code = self._path(signature, compiled.target_context), dumps(compiled._reduce())
        # Not tempfile's file, which only its owner could read.
        draft = path.with_suffix(f".{secrets.token_hex(8)}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(sha256(code).digest() + code)
            draft.replace(path)
        except OSError as error:
            self.error = error
            with suppress(OSError):
                draft.unlink()

    def _path(self, signature: Any, context: Any) -> Path:
        key = self.version, signature, context.codegen().magic_tuple(), sys.implementation.cache_tag
        return cache_folder() / f"{self.name}-{sha256(repr(key).encode()).hexdigest()[:24]}.code"
