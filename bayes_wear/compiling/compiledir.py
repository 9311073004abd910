"""Let PyTensor be imported by a user who cannot write to their home folder."""

import atexit
import os
import shutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path


def rehouse_pytensor() -> None:
    """If PyTensor could not make its usual folder, import it now with a temporary one."""
    flags = os.environ.get("PYTENSOR_FLAGS", "")
    home = Path(os.path.expanduser("~"))  # unlike Path.home(), never raises
    usual = home / ".pytensor" if os.path.exists(home / ".pytensor") else home
    if "pytensor" in sys.modules or "base_compiledir" in flags or os.access(usual, os.W_OK):
        return
    folder = tempfile.mkdtemp(prefix="bayes-wear-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    os.environ["PYTENSOR_FLAGS"] = f"{flags},base_compiledir='{folder}'"
    try:
        import_module("pytensor")
    finally:
        os.environ["PYTENSOR_FLAGS"] = flags
