import dataclasses
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import arviz as az
import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import bayes_wear as bw
from bayes_wear.storage.spreadsheet import write_csv

FIXTURES = Path(__file__).parent / "fixtures"
NOISE_SD = {"ann": 1, "a/b": 1.5, "李": 2, "=1+1": 2}


class Average(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.mean_ = float(np.mean(y))
        return self

    def predict(self, X):
        return self.mean_ + np.asarray(X)[:, 0]


def quick_fit(panel, **options):
    model = bw.ExpertModel(panel, **options)
    return model.fit(draws=30, tune=60, chains=2, random_seed=1, progressbar=False)


@pytest.fixture(scope="module")
def simulation():
    return bw.simulate(60, NOISE_SD, f=[2, 1, -1], missing=0.1, random_seed=1)


@pytest.fixture(scope="module")
def fit(simulation):
    return quick_fit(simulation.panel.with_gold(simulation.truth.head(12)))


@pytest.fixture
def path(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    return tmp_path / "fit.nc"


def assert_same_fields(loaded, original):
    if dataclasses.is_dataclass(original):
        assert type(loaded) is type(original)
        for field in dataclasses.fields(original):
            assert_same_fields(getattr(loaded, field.name), getattr(original, field.name))
    elif isinstance(original, pd.Index | pd.DataFrame):
        assert loaded.equals(original)
    elif isinstance(original, np.ndarray):
        np.testing.assert_array_equal(loaded, original, strict=True)
    else:
        np.testing.assert_equal(loaded, original)


def assert_same_answers(loaded, fit):
    assert_same_fields(loaded.spec, fit.spec)
    for ask in (
        lambda one: one.experts(),
        lambda one: one.labels(),
        lambda one: one.predict(fit.panel.features),
        lambda one: one.diagnose().table,
    ):
        pd.testing.assert_frame_equal(ask(loaded), ask(fit), check_exact=True)
    assert loaded.describe() == fit.describe()


def test_a_loaded_fit_can_be_saved_over_its_own_file(fit, path):
    bw.load(path).save(path)
    assert_same_answers(bw.load(path), fit)
    assert list(path.parent.iterdir()) == [path]


def test_optional_terms_and_other_kinds_of_name_survive(simulation, tmp_path):
    rows = simulation.panel.to_long()
    rows["item"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rows["item"], "D")
    rows["expert"] = pd.factorize(rows["expert"])[0] + 10
    again = rows.assign(label=rows["label"] + np.random.default_rng(1).normal(size=len(rows)))
    panel = bw.Panel.from_long(pd.concat([rows, again]))
    fit = quick_fit(panel, reference=10, expert_groups=[[11, 12]], heavy_tails=True)
    fit.save(tmp_path / "fit.nc")
    assert_same_answers(bw.load(tmp_path / "fit.nc"), fit)


def test_a_fixed_item_sd_survives(simulation, tmp_path):
    fit = quick_fit(simulation.panel, item_sd=3)
    fit.save(tmp_path / "fit.nc")
    assert_same_answers(bw.load(tmp_path / "fit.nc"), fit)


def test_arviz_opens_the_file_and_added_groups_come_back(path):
    fit = bw.load(path)
    fit.compute_log_likelihood()
    fit.save(path)
    with az.from_netcdf(path) as tree:
        assert "noise_sd[李]" in az.summary(tree, var_names=["noise_sd"]).index
    loaded = bw.load(path).idata
    assert set(loaded.children) == {"posterior", "sample_stats", "observed_data", "log_likelihood"}
    xr.testing.assert_equal(loaded["log_likelihood"].dataset, fit.idata["log_likelihood"].dataset)


ANSWER_THEN_DIE_SAVING = """
import resource, signal, sys
import pandas as pd
import bayes_wear as bw

fit = bw.load("fit.nc")
pd.to_pickle([fit.experts(), fit.labels(), fit.predict(fit.panel.features)], "answers.pkl")
print([name for name in ("pymc", "pytensor", "nutpie") if name in sys.modules], flush=True)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
fit.save("fit.nc")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="a limit on file size does the killing")
def test_a_new_process_answers_alike_and_its_killed_write_harms_nothing(fit, path):
    before = path.read_bytes()
    command = [sys.executable, "-c", ANSWER_THEN_DIE_SAVING]
    child = subprocess.run(command, cwd=path.parent, capture_output=True, text=True)
    assert child.returncode == -signal.SIGXFSZ, child.stderr
    assert child.stdout.strip() == "[]"
    assert list(path.parent.glob(".bayes-wear-draft-*/fit.nc"))
    assert path.read_bytes() == before
    own = fit.experts(), fit.labels(), fit.predict(fit.panel.features)
    for theirs, ours in zip(pd.read_pickle(path.parent / "answers.pkl"), own, strict=True):
        pd.testing.assert_frame_equal(theirs, ours, check_exact=True)


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
def test_saving_keeps_a_link_and_the_old_files_permissions(fit, path):
    path.chmod(0o640)
    link = path.with_name("latest.nc")
    link.symlink_to(path)
    fit.save(link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o640


def test_a_learner_is_loaded_and_not_trained_again(simulation, tmp_path, monkeypatch):
    fit = quick_fit(simulation.panel, learner=Ridge())
    fit.save(tmp_path / "fit.nc")
    monkeypatch.setattr(Ridge, "fit", lambda *_: pytest.fail("trained again"))
    assert_same_answers(bw.load(tmp_path / "fit.nc"), fit)


def test_an_unknown_type_loads_only_if_it_is_named(simulation, tmp_path):
    fit, path = quick_fit(simulation.panel, learner=Average()), tmp_path / "fit.nc"
    fit.save(path)
    with pytest.raises(ValueError, match=r"not trusted by default.*trusted=\['.*Average'\]"):
        bw.load(path)
    with pytest.raises(TypeError, match="list of types"):
        bw.load(path, trusted=True)
    assert_same_answers(bw.load(path, trusted=[f"{__name__}.Average"]), fit)


def test_a_learner_that_cannot_be_stored_leaves_the_old_file(simulation, path):
    before = path.read_bytes()
    learner = make_pipeline(FunctionTransformer(lambda x: 2 * x), Ridge())
    with pytest.raises(ValueError, match="cannot store this Pipeline"):
        quick_fit(simulation.panel, learner=learner).save(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("share", [0, 0.5, 0.999])
def test_a_truncated_file(path, share):
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match="truncated"):
        bw.load(path)


@pytest.mark.parametrize("offset", [0, 9, 2048])
def test_any_zeroed_block_is_refused(path, offset):
    whole = path.read_bytes()
    for start in [*range(offset, len(whole), 4096), len(whole) - 4096, len(whole) - 1]:
        block = whole[start : start + 4096]
        if any(block):
            path.write_bytes(whole[:start] + bytes(len(block)) + whole[start + 4096 :])
            with pytest.raises(ValueError, match="damaged"):
                bw.load(path)


def test_other_readers_notice_damaged_numbers(fit, path):
    whole, labels = path.read_bytes(), fit.panel.values[:4].tobytes()
    path.write_bytes(whole.replace(labels, bytes(len(labels))))
    with pytest.raises(OSError, match="read data"):
        xr.load_dataset(path, group="observed_data")


def test_foreign_and_missing_files(fit, tmp_path):
    fit.idata.to_netcdf(tmp_path / "draws.nc")
    with pytest.raises(ValueError, match=r"not one that fit\.save wrote"):
        bw.load(tmp_path / "draws.nc")
    with pytest.raises(ValueError, match="not a saved fit"):
        bw.load(__file__)
    with pytest.raises(FileNotFoundError):
        bw.load(tmp_path / "absent.nc")
    with pytest.raises(FileNotFoundError, match="no such folder"):
        fit.save(tmp_path / "absent" / "fit.nc")


def test_newer_and_edited_files(path):
    edited = shutil.copy(path, path.with_name("edited.nc"))
    with h5py.File(path, "r+") as newer, h5py.File(edited, "r+") as other:
        newer["bayes_wear"].attrs["format"] = 3
        del other["posterior/log_noise"]
    with pytest.raises(ValueError, match=r"newer format 3.*Upgrade"):
        bw.load(path)
    with pytest.raises(ValueError, match=r"changed after it was saved.*log_noise"):
        bw.load(edited)


def test_format_1_still_gives_its_tables():
    fit = bw.load(FIXTURES / "fit_format_1.nc")
    tables = {
        "experts": fit.experts(0.9),
        "labels": fit.labels(ci_prob=0.9),
        "predictions": fit.predict(fit.panel.features.head(4), 0.9),
    }
    for name, table in tables.items():
        expected = pd.read_csv(FIXTURES / f"fit_format_1_{name}.csv", index_col=0)
        assert table.index.tolist() == expected.index.tolist()
        # A prediction's interval is now the mixture's, and was that of a t with its moments.
        slack = 0.01 * expected["sd"].min() if name == "predictions" else 1e-9
        np.testing.assert_allclose(table[expected.columns], expected, rtol=1e-6, atol=slack)


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("format_1/*.nc")), ids=lambda path: path.stem)
def test_format_1_opens_whole_with_each_kind_of_term(path, tmp_path):
    fit = bw.load(path)
    with xr.open_datatree(path) as stored:
        draws = stored["posterior"].to_dataset()
        xr.testing.assert_equal(fit.idata["posterior"].to_dataset()[list(draws)], draws)
        np.testing.assert_array_equal(fit.panel.values, stored["observed_data"]["label"])
        np.testing.assert_allclose(
            fit.experts()["noise_sd"], draws["noise_sd"].mean(["chain", "draw"])
        )
    then, now = pd.read_csv(path.with_suffix(".csv")), fit.labels()
    moved = np.abs(now["mean"].to_numpy() - then["mean"]) / then["sd"].where(then["sd"] > 0)
    assert moved.median() < (0.2 if "slip_rate" in draws else 1e-4)
    assert "r_hat" in fit.diagnose().table.index
    assert np.isfinite(fit.compute_log_prior()["log_prior"]["log_noise"]).all()
    fit.save(tmp_path / "again.nc")
    assert bw.load(tmp_path / "again.nc").labels().equals(now)


def test_a_spreadsheet_gets_text_for_formulas_and_numbers_for_numbers(tmp_path):
    names = pd.Index(["=1+1", "+a", "-2+3", "@b", " =c", "-4", "李", "a-b"], name="=id")
    write_csv(pd.DataFrame({"bias": -1.5}, names), tmp_path / "table.csv")
    cells = ["'=1+1", "'+a", "'-2+3", "'@b", "' =c", "-4", "李", "a-b"]
    lines = (tmp_path / "table.csv").read_text("utf-8").splitlines()
    assert lines == ["\ufeff'=id,bias", *(f"{cell},-1.5" for cell in cells)]
