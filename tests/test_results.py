import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import bayes_wear as bw
from bayes_wear.cli.results import OUTPUTS, check_folder, write_results

SAVED = Path(__file__).parent / "fixtures" / "fit_format_1.nc"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="POSIX limits and permissions")


@pytest.fixture(scope="module")
def fit():
    return bw.load(SAVED)


@pytest.fixture(scope="module")
def written(fit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("written") / "new" / "results"
    write_results(fit, folder)
    return folder


@pytest.fixture
def folder(written, tmp_path):
    """Earlier results, each of which differs from what a new run writes."""
    folder = shutil.copytree(written, tmp_path / "results")
    shutil.copyfile(SAVED, folder / "fit.nc")
    for name in ("experts.csv", "labels.csv", "report.html"):
        with (folder / name).open("ab") as file:
            file.write(b"\n")
    return folder


@pytest.fixture
def quick_report(written, monkeypatch):
    monkeypatch.setattr(bw.Fit, "report", lambda _, to: shutil.copy(written / "report.html", to))


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def test_checking_a_folder_imports_nothing_heavy():
    code = "import sys, bayes_wear.cli.results; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_our_own_results_are_replaced(fit, folder, quick_report):
    before = contents(folder)
    check_folder(folder, SAVED)
    write_results(fit, folder)
    after = contents(folder)
    assert sorted(after) == sorted(OUTPUTS)
    assert all(after[name] != before[name] for name in ("experts.csv", "labels.csv", "report.html"))
    assert bw.load(folder / "fit.nc").labels().equals(fit.labels())


def test_the_first_releases_results_are_recognised(tmp_path):
    measures = ["noise_sd", "bias", "scale", "error_sd", "weight", "rank", "repeatability_sd"]
    intervals = ",".join(f"{name},{name}_lower,{name}_upper" for name in measures)
    texts = {
        "experts.csv": f"\ufeffexpert,n_labels,{intervals},p_best,p_uninformative\r\n",
        "labels.csv": '\ufeff"case,\nno.",mean,sd,lower,upper,n_labels,training_label,target\n',
        "report.html": "<footer>Made with bayes-wear 0.1.0.</footer>\n</body>\n</html>",
    }
    for name, text in texts.items():
        (tmp_path / name).write_bytes(text.encode())
    shutil.copyfile(SAVED, tmp_path / "fit.nc")
    check_folder(tmp_path, SAVED)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("labels.csv", lambda _, path: path.write_text("item,ann,bo\n1,2,3\n", "utf-8-sig")),
        ("labels.csv", lambda _, path: path.write_text("item,ann,bo\n1,2,3\n", "utf-16")),
        ("labels.csv", lambda _, path: path.write_bytes(b"")),
        ("labels.csv", lambda fit, path: fit.labels().to_csv(path, encoding="utf-8-sig")),
        ("experts.csv", lambda _, path: path.write_text("expert,n_labels\nann,3\n", "utf-8-sig")),
        (
            "experts.csv",
            lambda fit, path: fit.experts().assign(note="ask").to_csv(path, encoding="utf-8-sig"),
        ),
        ("fit.nc", lambda fit, path: fit.idata.to_netcdf(path)),
        ("report.html", lambda _, path: path.write_text("<p>We used bayes-wear 0.1.0.</p>")),
    ],
)
def test_someone_elses_file_is_never_replaced(fit, folder, quick_report, name, make):
    make(fit, folder / name)
    before = contents(folder)
    with pytest.raises(ValueError, match=f"{name} is not as bayes-wear writes it"):
        check_folder(folder, SAVED)
    with pytest.raises(ValueError, match=f"{name} is not as bayes-wear writes it"):
        write_results(fit, folder)
    assert contents(folder) == before


def test_the_input_and_a_folder_are_not_replaced(folder):
    with pytest.raises(ValueError, match="would overwrite the input"):
        check_folder(folder / "absent" / "..", folder / "labels.csv")
    (folder / "fit.nc").unlink()
    (folder / "fit.nc").mkdir()
    with pytest.raises(ValueError, match="is a folder"):
        check_folder(folder, SAVED)


@pytest.mark.parametrize("error", [PermissionError(13, "In use"), KeyboardInterrupt()])
@pytest.mark.parametrize("name", OUTPUTS)
@pytest.mark.parametrize("way", ["out", "in"])
def test_a_failed_rename_is_rolled_back(fit, folder, quick_report, monkeypatch, error, name, way):
    before, rename, errors = contents(folder), os.replace, [error]

    def fail_once(source, destination):
        if errors and Path(source if way == "out" else destination) == folder / name:
            raise errors.pop()
        rename(source, destination)

    monkeypatch.setattr(os, "replace", fail_once)
    monkeypatch.setattr(bw.Fit, "save", lambda _, to: to.write_text("new"))
    with pytest.raises(type(error)):
        write_results(fit, folder)
    assert contents(folder) == before


ON_A_FULL_DISK = """
import resource, sys
from pathlib import Path
import bayes_wear as bw
from bayes_wear.cli.results import write_results

fit = bw.load(sys.argv[1])
for room, write in [
    (500, lambda: write_results(fit, Path("results"))),
    (20_000, lambda: write_results(fit, Path("results"))),
    (20_000, lambda: write_results(fit, Path("new", "results"))),
    (100_000, lambda: fit.save("results/fit.nc")),
]:
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    try:
        write()
    except OSError as error:
        print(Path(error.filename).relative_to(Path.cwd()), error.strerror)
"""


@posix_only
def test_a_full_disk_is_one_error_and_changes_nothing(folder):
    before = contents(folder)
    command = [sys.executable, "-B", "-c", ON_A_FULL_DISK, SAVED]
    child = subprocess.run(command, cwd=folder.parent, capture_output=True, text=True)
    assert (child.returncode, child.stderr) == (0, "")
    names = "results/experts.csv", "results/fit.nc", "new/results/fit.nc", "results/fit.nc"
    assert child.stdout.splitlines() == [f"{name} File too large" for name in names]
    assert contents(folder) == before
    assert list(folder.parent.iterdir()) == [folder]


@posix_only
def test_new_results_get_the_usual_permissions_and_old_ones_keep_theirs(fit, folder, quick_report):
    (folder / "labels.csv").chmod(0o400)
    (folder / "fit.nc").unlink()
    (folder / "usual").touch()
    write_results(fit, folder)
    assert (folder / "labels.csv").stat().st_mode & 0o777 == 0o400
    assert (folder / "fit.nc").stat().st_mode == (folder / "usual").stat().st_mode
