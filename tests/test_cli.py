import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import bayes_wear as bw
from bayes_wear.cli import main


@pytest.fixture
def ratings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    noise_sd = {"<script>": 1, "=1+1": 2, "$x^2$": 2, "李": 3}
    simulation = bw.simulate(80, noise_sd, bias=[0, -3, 0, 0], f=[2], random_seed=1)
    frame = simulation.panel.to_wide().assign(age=simulation.panel.features["x1"])
    frame.set_axis(frame.index - 5).rename_axis("case").to_csv("labels.csv", sep="\t")
    return tmp_path / "labels.csv"


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-c", "from bayes_wear.cli import main; main()"]
    shown = subprocess.run([*command, "fit", "--help"], capture_output=True, text=True, check=True)
    assert "--gold COLUMN" in shown.stdout
    assert "argparse" in shown.stderr
    assert "numpy" not in shown.stderr


def test_demo_prints_the_truth_beside_the_estimates(capsys):
    assert main(["demo"]) == 0
    lines = capsys.readouterr().out.splitlines()
    _, truth, estimate, *_ = next(line for line in lines if line.startswith("ed ")).split()
    assert truth == "4.00"
    assert float(estimate) == pytest.approx(4, abs=0.4)


def test_fit_writes_what_the_library_gives_for_that_seed(ratings, capsys):
    options = "--out new/results --seed 3 --features age --sep tab --ci-prob 0.5 --draws 40"
    assert main(["fit", "labels.csv", *options.split(), "--experts", "<script>,=1+1,$x^2$,李"]) == 3
    printed, folder = " ".join(capsys.readouterr().out.split()), ratings.parent / "new" / "results"
    assert "'=1+1' labels lower than the consensus" in printed
    assert "such as --draws 8000 --tune 2000" in printed

    panel = bw.read(ratings, features=["age"], quiet=True)
    fit = bw.ExpertModel(panel).fit(draws=40, random_seed=3, progressbar=False)
    experts = pd.read_csv(folder / "experts.csv", index_col="expert")
    assert experts.index.tolist() == ["<script>", "'=1+1", "$x^2$", "李"]
    assert experts.to_numpy() == pytest.approx(fit.experts(0.5).to_numpy())
    labels = pd.read_csv(folder / "labels.csv", index_col="case")
    assert labels.index[0] == -5
    assert set(labels.pop("target")) == {"consensus"}
    assert labels.to_numpy() == pytest.approx(fit.labels(ci_prob=0.5).to_numpy())
    assert bw.load(folder / "fit.nc").experts().equals(fit.experts())
    assert "50% interval" in (folder / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.csv --out results", "absent.csv: No such file"),
        ("labels.csv --out .", "would overwrite the input"),
        ("labels.csv --out results/..", "would overwrite the input"),
        ("labels.csv --out labels.csv/results", "Cannot write to --out"),
        ("labels.csv --out results --gold biopsy", "'biopsy'"),
        ("labels.csv --out results --sheet one", "--sheet does not apply"),
        ("labels.csv --out results --encoding klingon", "klingon"),
        ("labels.csv --out results --features age --reference zed", "'zed'"),
        ("labels.csv --out results --features age --draws 0", "draws must be"),
    ],
)
def test_an_error_is_one_line_and_changes_nothing(ratings, capsys, arguments, cause):
    before = ratings.read_bytes()
    assert main(["fit", *arguments.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("bayes-wear: error: ")
    assert cause in line
    assert list(ratings.parent.iterdir()) == [ratings]
    assert ratings.read_bytes() == before


@pytest.mark.parametrize("arguments", ["", "fit a.csv", "demo --seed -1", "fit a --ci-prob 90"])
def test_a_misused_option_is_one_line(capsys, arguments):
    with pytest.raises(SystemExit, match="2"):
        main(arguments.split())
    (line,) = capsys.readouterr().err.splitlines()
    assert "--help" in line


def test_a_fit_that_passes_the_checks_has_status_0(ratings, capsys):
    assert main(["fit", "labels.csv", "--out", "results", "--features", "age", "--seed", "1"]) == 0
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("name", "change", "n_items"),
    [
        ("long_two_systems.csv", ("system", "the system, it's"), 40),
        ("mean_and_sd_columns.csv", ("v1", "-v1"), 60),
        ("summary_rows.csv", ("", ""), 20),
        ("expert_who_skips.csv", ("skip", "can't say"), 20),
        ("stray_quote.tsv", ("", ""), 30),
        ("experts_in_rows.csv", ("", ""), 8),
    ],
)
def test_a_refusals_options_can_be_pasted(name, change, n_items, tmp_path, capsys):
    old, new = change
    text = (Path(__file__).parent / "cases" / "files" / name).read_text("utf-8")
    (tmp_path / name).write_text(text.replace(old, f'"{new}"') if old else text, "utf-8")
    command = ["fit", str(tmp_path / name), "--out", str(tmp_path / "results")]
    assert main(command) == 1
    (line,) = capsys.readouterr().err.splitlines()
    options = shlex.split(line.split(" ; ")[1].split(": ", 1)[1])
    # --draws 0 stops the command once it has read the file.
    assert main([*command, *options, "--draws", "0"]) == 1
    printed = capsys.readouterr()
    assert f"items      {n_items}" in printed.out
    assert "draws must be" in printed.err
