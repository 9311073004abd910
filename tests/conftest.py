import gc
import os
from pathlib import Path

import matplotlib
import pytest

matplotlib.use("Agg")
# PyTensor's graphs make so many objects that the usual frequent collections slow every test.
gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real sets beside the checkout. Without it a test skips, except in CI."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no real sets at {folder}")
    return folder
