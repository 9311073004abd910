"""How time and memory grow with the input.

python -m benchmarks.scaling [items] [crowd] [calls] [start]
"""

import copy
import resource
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

import bayes_wear as bw

from . import panels
from .tables import run


def seconds(call: Callable[[], object]) -> float:
    start = perf_counter()
    call()
    return perf_counter() - start


def in_new_process(function: Callable, *arguments: object) -> dict[str, float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def fit_fixed_panel(n_items: int) -> dict[str, float]:
    panel, model = bw.datasets.experiment(4, n_items, random_seed=1).panel, bw.ExpertModel
    frame = pd.concat([panel.to_wide(), panel.features], axis=1)
    columns = {"experts": list(panel.experts), "features": list(panel.features)}

    def fit() -> bw.Fit:
        return model(bw.Panel.from_wide(frame, **columns)).fit(random_seed=1, progressbar=False)

    first, later = seconds(fit), float(np.median([seconds(fit) for _ in range(5)]))
    return {
        "first fit, s": first,
        "later fits, s": later,
        "labels(), s": seconds(fit().labels),
        "peak GB": peak_gigabytes(),
    }


def items() -> pd.DataFrame:
    """Experiment 4, from a DataFrame to a fit, each size in a new process."""
    in_new_process(fit_fixed_panel, 100)  # fill the disk cache
    table = pd.DataFrame(
        {f"{n:,} items": in_new_process(fit_fixed_panel, n) for n in (10**4, 10**6)}
    )
    return table.assign(ratio=table.iloc[:, 1] / table.iloc[:, 0]).T


def fit_crowd() -> dict[str, float]:
    panel, start = panels.crowd(200_000, 1000).panel, perf_counter()
    fit = bw.ExpertModel(panel).fit(draws=1000, random_seed=1, progressbar=False)
    r_hat = fit.convergence.table["r_hat"].max()
    found = {"fit, s": perf_counter() - start, "R-hat": f"{r_hat:.4f}"}
    return found | {"labels(), s": seconds(fit.labels), "peak GB": peak_gigabytes()}


def crowd() -> pd.DataFrame:
    """A crowd of 1,000,000 labels from 1,000 experts, with 4 chains of 1,000 draws."""
    return pd.DataFrame({"crowd": in_new_process(fit_crowd)}).T


def public_calls(simulation: bw.Simulation, folder: Path) -> dict[str, Callable[[], object]]:
    panel = simulation.panel
    model, (first, second) = bw.ExpertModel(panel), panel.experts[:2]
    sampling = {"draws": 250, "tune": 150, "random_seed": 1, "progressbar": False}
    sampled = model.fit(**sampling)
    sampled.save(folder / "fit.nc")
    panel.to_long().to_csv(folder / "labels.csv", index=False)
    groups = pd.Series(np.arange(panel.n_items) % 7, panel.items)
    on_fit = {
        "experts": (), "labels": (), "predict": (panel.features,), "diagnose": (), "drop_one": (),
        "select_experts": (3,), "agreement": (first, second), "reliability": (), "slips": (),
        "review": (), "group_means": (groups,), "probability_above": (0,), "suggest": (),
        "compute_log_likelihood": (), "sample_posterior_predictive": (), "plot_experts": (),
        "plot_labels": (), "plot_residuals": (), "plot_recovery": (simulation,), "plot_trace": (),
        "save": (folder / "again.nc",), "report": (folder / "report.html",),
    }  # fmt: skip
    untouched = model.fit(**sampling)
    calls = {
        "read": lambda: bw.read(folder / "labels.csv", quiet=True),
        "ExpertModel": lambda: bw.ExpertModel(panel),
        "fit": lambda: model.fit(**sampling),
        "load": lambda: bw.load(folder / "fit.nc"),
    }
    for name, arguments in on_fit.items():  # on a copy, since a fit remembers its answers
        calls[name] = lambda n=name, a=arguments: getattr(copy.copy(untouched), n)(*a)
    if panel.features.shape[1]:
        candidates = {"mean": bw.MeanLabelRegressor(Ridge()), "WEAR": bw.WEARRegressor(Ridge())}
        calls["compare"] = lambda: bw.evaluate.compare(candidates, panel, cv=5, progressbar=False)
    return calls


def measure(simulation: bw.Simulation) -> pd.DataFrame:
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, call in public_calls(simulation, Path(folder)).items():
            tracemalloc.start()
            call()
            megabytes = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            rows[name] = {"s": min(seconds(call) for _ in range(3)), "MB": megabytes}
            plt.close("all")
    return pd.DataFrame(rows).T


def calls() -> pd.DataFrame:
    """Each call on 1,000 draws, best of 3: seconds on the large input, and growth for 10× items."""
    shapes = {
        "6 experts × 30,000": lambda n: bw.simulate(
            n, [1, 1.2, 1.5, 2, 2, 3], f=[2, 1, 1], missing=0.2, random_seed=7
        ),
        "60 experts × 10,000": lambda n: panels.crowd(n // 3, 60, 4, seed=7),
    }
    columns = {}
    for name, make in shapes.items():
        small, large = measure(make(3000)), measure(make(30_000))
        growth = large / small
        columns |= {
            f"{name}, s": large["s"],
            f"time ×, {name.split()[0]}": growth["s"],
            f"memory ×, {name.split()[0]}": growth["MB"],
        }
    return pd.DataFrame(columns)


def start() -> pd.DataFrame:
    """Seconds for a new process."""
    scripts = {
        "import bayes_wear": "import bayes_wear",
        "bayes-wear --help": "from bayes_wear.cli import main; main(['--help'])",
        "bw.ExpertModel": "import bayes_wear as bw; bw.ExpertModel",
    }
    quiet = {"stdout": subprocess.DEVNULL, "check": True}
    times = {
        name: seconds(lambda s=script: subprocess.run([sys.executable, "-c", s], **quiet))
        for name, script in scripts.items()
    }
    return pd.Series(times).to_frame("seconds")


if __name__ == "__main__":
    run(__doc__, items, crowd, calls, start)
