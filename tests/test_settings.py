"""Other libraries' settings, and machines on which little can be written."""

import inspect
import os
import shutil
import subprocess
import sys
from pathlib import Path

import arviz as az
import matplotlib.pyplot as plt
import pandas as pd
import pytest
import xarray as xr
from platformdirs import user_cache_path

import bayes_wear as bw

SIMULATION = bw.simulate(40, {"ann": 1, "bo": 2, "cy": 2}, f=[2], missing=0.1, random_seed=1)


def quick_fit():
    return bw.ExpertModel(SIMULATION.panel).fit(draws=50, random_seed=2, progressbar=False)


def every_answer(folder):
    """Call each public method of a new fit, and return what can be compared."""
    fit, answers = quick_fit(), {}
    arguments = {
        "first": "ann",
        "second": "bo",
        "k": 2,
        "by": {item: item % 2 for item in fit.panel.items},
        "threshold": 0,
        "simulation": SIMULATION,
        "new_features": fit.panel.features,
        "random_seed": 1,
    }
    for name, method in inspect.getmembers(fit, inspect.ismethod):
        if not name.startswith("_") and name != "from_idata":
            given = arguments | {"path": folder / name}
            answer = method(
                **{k: given[k] for k in inspect.signature(method).parameters if k in given}
            )
            if isinstance(answer, plt.Figure):
                answer = [[line.get_xydata().tolist() for line in ax.lines] for ax in answer.axes]
                plt.close("all")
            answers[name] = answer.to_csv() if isinstance(answer, pd.DataFrame) else repr(answer)
    return answers, fit.idata, bw.load(folder / "save").idata


@pytest.fixture(scope="module")
def usual_answers(tmp_path_factory):
    return every_answer(tmp_path_factory.mktemp("usual"))


@pytest.mark.parametrize("sample_dims", [["sample"], ["draw", "chain"]])
def test_arvizs_settings_change_no_answer(usual_answers, tmp_path, sample_dims):
    with az.rc_context({"data.index_origin": 1, "data.sample_dims": sample_dims}):
        answers, *trees = every_answer(tmp_path)
    assert {"diagnose", "plot_trace", "plot_rank", "report"} <= set(answers)
    for name, answer in answers.items():
        if not answer.startswith("<xarray"):
            assert answer == usual_answers[0][name], name
    for tree, usual in zip(trees, usual_answers[1:], strict=True):
        xr.testing.assert_equal(tree, usual)


FIT_AND_SAY_IF_COMPILED = """
import os
import bayes_wear as bw
from bayes_wear.inference.tape import run_each

assert not os.access(os.path.dirname(bw.__file__), os.W_OK, effective_ids=True)
panel = bw.simulate(40, {"ann": 1, "bo": 2, "cy": 2}, f=[2], missing=0.1, random_seed=1).panel
fit = bw.ExpertModel(panel).fit(draws=50, random_seed=2, progressbar=False)
print(fit.labels()["mean"].tolist(), bool(run_each.stats.cache_misses))
"""


def make_read_only(folder):
    for path in [folder, *folder.rglob("*")]:
        path.chmod(path.stat().st_mode & ~0o222)


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
def test_a_damaged_cache_is_rebuilt_in_a_locked_machine_and_serves_another_user(tmp_path):
    """One test for all that needs a compilation."""
    is_root = os.geteuid() == 0
    if is_root and not shutil.which("setpriv"):
        pytest.skip("root ignores permissions, and setpriv is not here to make it obey them")
    expected = quick_fit().labels()["mean"].tolist()

    cache, home, site = (tmp_path / name for name in ("cache", "home", "site"))
    usual_cache = os.environ.get("BAYES_WEAR_CACHE") or user_cache_path("bayes_wear")
    shutil.copytree(usual_cache, cache, ignore=shutil.ignore_patterns("datasets"))
    # The integrator is kept in the same way as these, but takes long to compile.
    small = ("run_each", "copy", "_fingerprints", "_cross_products")
    for k, path in enumerate(path for name in small for path in sorted(cache.glob(f"{name}-*"))):
        whole = path.read_bytes()
        half = len(whole) // 2
        path.write_bytes(whole[:half] + (bytes(4096) + whole[half + 4096 :] if k % 2 else b""))
    package = Path(bw.__file__).parent
    shutil.copytree(package, site / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    home.mkdir()
    make_read_only(site)
    make_read_only(home)

    def run():
        obey = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if is_root else []
        settings = {"HOME": home, "BAYES_WEAR_CACHE": cache, "PYTENSOR_FLAGS": "floatX=float32"}
        child = subprocess.run(
            [*obey, sys.executable, "-c", FIT_AND_SAY_IF_COMPILED],
            cwd=site,
            env={"PATH": os.environ["PATH"]} | settings,
            umask=0o022,
            capture_output=True,
            text=True,
        )
        assert child.returncode == 0, child.stderr
        return child.stdout.strip()

    started = home.stat().st_ctime_ns
    assert run() == f"{expected} True"

    built = [
        path for path in cache.rglob("*") if path.is_file() and path.stat().st_mtime_ns > started
    ]
    assert all(path.stat().st_mode & 0o004 for path in built)
    # The other user must compile this small part again, and cannot store it.
    min(built, key=lambda path: path.stat().st_size).unlink()
    make_read_only(cache)
    for path in [cache, *cache.rglob("*")] if is_root else []:
        os.chown(path, 65534, 65534)
    assert run() == f"{expected} False"
