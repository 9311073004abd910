"""Running the units through joblib, with each result kept on disk as it arrives."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, astuple
from pathlib import Path

import joblib
import pandas as pd
from tqdm import tqdm

from .methods import Unit, run_unit


def run_study(units: list[Unit], folder: Path, cache: Path, *, fresh: bool = False) -> pd.DataFrame:
    """Run the units that `cache` lacks, or all if `fresh`, and return the records of all."""
    cache.mkdir(parents=True, exist_ok=True)
    paths = {unit: cache / ("_".join(map(str, astuple(unit))) + ".json") for unit in units}
    if fresh:
        for path in paths.values():
            path.unlink(missing_ok=True)
    pending = [unit for unit in units if not paths[unit].exists()]
    # Only this process writes, so a cluster's workers need no shared cache.
    finished = joblib.Parallel(return_as="generator_unordered", batch_size=1)(
        joblib.delayed(_named_result)(unit, folder) for unit in pending
    )
    for unit, records in tqdm(finished, initial=len(units) - len(pending), total=len(units)):
        unfinished = paths[unit].with_suffix(".partial")
        unfinished.write_text(json.dumps(records))
        unfinished.replace(paths[unit])
    return pd.DataFrame(
        asdict(unit) | record for unit in units for record in json.loads(paths[unit].read_text())
    )


@contextmanager
def workers(jobs: int, *, dask: bool) -> Iterator[None]:
    """Make joblib use `jobs` processes of its own, or those of a local Dask cluster."""
    if not dask:
        with joblib.parallel_config(n_jobs=jobs):
            yield
        return
    from distributed import Client, LocalCluster

    size = joblib.effective_n_jobs(jobs)
    with (
        LocalCluster(n_workers=size, threads_per_worker=1, dashboard_address=None) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask", n_jobs=-1),
    ):
        yield


def _named_result(unit: Unit, folder: Path) -> tuple[Unit, list[dict]]:
    return unit, run_unit(unit, folder)
