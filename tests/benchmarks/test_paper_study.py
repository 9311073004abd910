from itertools import product

import pandas as pd
import pytest

from benchmarks.paper_study import __main__ as command
from benchmarks.paper_study import run
from benchmarks.paper_study.claims import CLAIMS
from benchmarks.paper_study.data import EXPERIMENTS, draw
from benchmarks.paper_study.methods import LEARNERS, LINEAR, METHODS, Unit, run_unit
from benchmarks.paper_study.results import Results


def invented_unit(unit, folder):
    """WEAR's error is 10% above the oracle's with a tree, and half of Raykar's in experiment 1."""
    error = dict.fromkeys(METHODS, 10.0 + unit.repetition)
    error["oracle"] /= 1.1 if unit.learner == "tree" else 1
    error["Raykar"] *= 2 if unit.data == "experiment 1" else 1
    measures = ["test_mse", "label_mse", "variance_error", "relative_variance_error"]
    return [
        {"method": method, "checks_passed": True, **dict.fromkeys(measures, value)}
        for method, value in error.items()
        if method != "Raykar" or unit.learner == LINEAR
    ]


def test_verdicts_follow_their_rules():
    records = [
        {"data": data, "learner": learner, "repetition": repetition, **record}
        for data, learner, repetition in product(EXPERIMENTS, LEARNERS, range(3))
        for record in invented_unit(Unit(data, learner, repetition, 1, 1), None)
    ]
    verdicts = {key: claim.verdict(Results(pd.DataFrame(records))) for key, claim in CLAIMS.items()}
    assert {key: verdicts[key][0] for key in "abdfg"} == {
        "a": "in part (12 of 16)",
        "b": "holds (4 of 4)",
        "d": "in part (2 of 4)",
        "f": "not run",
        "g": "fails (0 of 2)",
    }
    assert verdicts["a"][1].startswith("experiment 1, tree: +10.0% on oracle")


def test_a_longer_study_runs_only_what_is_new(tmp_path, monkeypatch, capsys):
    ran = []
    monkeypatch.setattr(run, "run_unit", lambda *job: ran.append(job) or invented_unit(*job))
    counts = []
    for options in (["2"], ["3"], ["2", "--fresh"]):
        command.main(["--cache", str(tmp_path), "--repetitions", *options])
        counts.append(len(ran))
    assert counts == [32, 48, 80]
    assert "| experiment 1 | least squares | 11 (0.58) |" in capsys.readouterr().out


def test_a_unit_ranks_the_labels_as_theory_does():
    records = pd.DataFrame(run_unit(Unit("experiment 4", LINEAR, 0, 1, 0.2), None))
    errors = records.set_index("method")["label_mse"]
    assert 0 == errors["oracle"] < errors["ours"] < errors["WEAR"] < errors["mean"]
    assert errors["mean"] == pytest.approx(12604 / 16, rel=3 * (2 / 2000) ** 0.5)


def test_a_real_set_is_split_70_10_20(real_data):
    sample = draw("credit", 0, 1.0, real_data)
    assert (sample.n_train, sample.n_validation, len(sample.truth)) == (21_000, 3_000, 30_000)
