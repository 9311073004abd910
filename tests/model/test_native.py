"""The compiled density against the PyMC model, and the sampler's change of variables."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import bayes_wear as bw
from bayes_wear.model.coordinates import coordinates_of, to_natural
from bayes_wear.model.native import NativeDensity
from bayes_wear.model.problem import Problem


@pytest.fixture(scope="module")
def every_term():
    """Two components, a rare expert, a group, linked replicates, slips, gold and a feature."""
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 3, 60)
    cells = [(i, e, r) for i in range(60) for e in ("abcd" if i < 40 else "ef") for r in range(2)]
    frame = pd.DataFrame([*cells, (0, "rare", 0)], columns=["item", "expert", "run"])
    frame["label"] = truth[frame["item"]] + rng.normal(size=len(frame))
    frame.loc[5, "label"] = 80
    panel = bw.Panel.from_long(
        frame,
        replicate="run",
        gold=pd.Series(truth[:10]),
        features=pd.DataFrame({"x": truth + rng.normal(0, 3, 60)}),
    )
    return bw.ExpertModel(panel, expert_groups=[["a", "b"]], heavy_tails=True)


def native(model):
    problem = Problem.of(model.spec)
    coordinates = coordinates_of(problem.parameters)
    return problem, coordinates, NativeDensity(problem, coordinates, lambda: None)


def jacobian(function, point):
    steps = 1e-6 * np.eye(len(point))
    return np.array([(function(point + step) - function(point - step)) / 2e-6 for step in steps])


def test_the_case_uses_every_parameter_and_both_kinds_of_expert(every_term):
    problem, coordinates, _ = native(every_term)
    assert problem.sizes.all()
    weak = [p.pool.weak for p in problem.parameters if p.pool]
    assert any(mask.any() for mask in weak)
    assert len(coordinates.segment_size) > 3


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_matches_differences(every_term, seed):
    _, coordinates, density = native(every_term)
    point = np.random.default_rng(seed).normal(size=len(coordinates.link))
    expected = jacobian(lambda at: density(at)[0], point)
    assert density(point)[1] == pytest.approx(expected, rel=1e-4, abs=1e-4)


def test_the_compiled_density_is_the_pymc_models_times_the_jacobian(every_term):
    problem, coordinates, density = native(every_term)
    model, gaps = every_term.pymc, []
    from pymc.model.transform.conditioning import remove_value_transforms

    log_density = remove_value_transforms(model).compile_logp(mode="FAST_COMPILE")
    for point in np.random.default_rng(0).normal(size=(3, len(coordinates.link))):
        values = problem.split(to_natural(point, coordinates)[0])
        values = {
            p.name: values[p.name] if p.dim else values[p.name][0] for p in problem.parameters
        }
        volume = np.linalg.slogdet(jacobian(lambda at: to_natural(at, coordinates)[0], point))[1]
        gaps.append(density(point)[0] - log_density(values) - volume)
    assert np.ptp(gaps) < 1e-4


def test_a_new_process_gives_the_same_draws_and_compiles_nothing():
    script = (
        "import sys, bayes_wear as bw\n"
        "fit = bw.ExpertModel(bw.simulate(50, random_seed=1).panel).fit(draws=50, random_seed=2,"
        " cores=1, progressbar=False)\n"
        "print(fit.experts()['noise_sd'].tolist(), 'pymc' in sys.modules)"
    )
    panel = bw.simulate(50, random_seed=1).panel
    here = bw.ExpertModel(panel).fit(draws=50, random_seed=2, progressbar=False)
    there = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    # Compiling needs PyMC, so its absence shows that the density came from the disk.
    assert there.stdout.strip() == f"{here.experts()['noise_sd'].tolist()} False"


def test_a_point_too_far_out_to_evaluate_is_a_divergence(every_term, capfd):
    _, coordinates, density = native(every_term)
    for far in (-1e6, 1e6):
        assert density(np.full(len(coordinates.link), far))[0] == -np.inf
    assert not capfd.readouterr().err
