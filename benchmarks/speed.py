"""Effective samples a second, beside the other ways to get the same posterior.

python -m benchmarks.speed [--cases NAME ...] [--methods NAME ...]

Every measurement is a new process, timed after its imports, with compilation included. The
measure is the smallest bulk ESS over the experts' parameters, from 4 chains of 1,000 draws.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile

import pandas as pd

from .panels import CASES
from .tables import show

METHODS = ["ours", "nutpie", "numpyro", "bambi"]
# Bambi has no mixtures.
CANNOT = {("bambi", "heavy_tails")}


def measure(method: str, case: str, cache: str, limit: float, *flags: str) -> dict[str, float]:
    """Return nothing for a method that runs out of time or is killed for want of memory."""
    caches = {"BAYES_WEAR_CACHE": cache, "NUMBA_CACHE_DIR": cache}
    caches["PYTENSOR_FLAGS"] = f"base_compiledir={cache}"
    command = [sys.executable, "-m", "benchmarks.peers", method, case, *flags]
    try:
        done = subprocess.run(
            command, env=os.environ | caches, stdout=subprocess.PIPE, timeout=limit
        )
    except subprocess.TimeoutExpired:
        return {}
    if done.returncode == -signal.SIGKILL:
        return {}
    done.check_returncode()
    return json.loads(done.stdout.splitlines()[-1])


def speed(cases: list[str], methods: list[str], limit: float) -> pd.DataFrame:
    """Our ESS a second, with a warm and an empty disk cache, ÷ each method's with a warm one."""
    rows = {}
    for case in cases:
        for method in (method for method in methods if (method, case) not in CANNOT):
            with tempfile.TemporaryDirectory() as cache:
                row = {"case": case}
                if method == "ours":
                    row["seconds, empty cache"] = measure(method, case, cache, limit)["seconds"]
                elif method != "numpyro":  # JAX keeps nothing on disk
                    measure(method, case, cache, limit, "--only-compile")
                rows[f"{case}: {method}"] = row = row | measure(method, case, cache, limit)
            print(method, row, flush=True)
    table = pd.DataFrame.from_dict(rows, orient="index")
    ours = table.loc[table["case"] + ": ours"].set_axis(table.index)
    for column, seconds in (("ratio", "seconds"), ("ratio, empty cache", "seconds, empty cache")):
        table[column] = ours["ess"] / ours[seconds] / (table["ess"] / table["seconds"])
    return table.drop(columns="case")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=list(CASES))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--limit", type=float, default=200, help="seconds for one measurement")
    arguments = parser.parse_args()
    show(speed, speed(arguments.cases, arguments.methods, arguments.limit))
