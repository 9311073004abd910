"""The density that NUTS samples, against the PyMC model that it came from."""

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import pytest
from pymc.model.transform.conditioning import remove_value_transforms
from scipy import stats

import bayes_wear as bw
from bayes_wear.inference import density as densities
from bayes_wear.inference.nuts import Run
from bayes_wear.inference.sample import TapeSampler
from bayes_wear.integrate.parameters import Parameters
from bayes_wear.model.reported import reported

PYTHON = {"mode": "FAST_COMPILE"}


def many_operations(parts):
    """Priors and effects that take every kind of step on a tape."""
    n_items = parts.panel.n_items
    level = pm.StudentT("level", 4, shape=3)
    sd = pm.Uniform("sd", 0.2, 2)
    walk = pm.GaussianRandomWalk("walk", 0, sd, init_dist=pm.Normal.dist(), steps=3)
    pace = bw.population("pace", 0.1)
    turn = pm.Laplace("turn", 0.5, 0.1)
    time = np.linspace(0, 1, n_items)
    basis = np.column_stack([time, time**2, np.cos(time)])
    parts.add_to_truth(basis @ level + pt.tanh(time - turn) + pt.sin(sd * time))
    parts.add_to_bias(pt.cumsum(walk), by=parts.item % 4)
    parts.add_to_scale(pt.maximum(pace, 0)[parts.expert] * time[parts.item])
    parts.add_to_log_noise(
        pt.switch(turn > 0.5, level[:2], 0).reshape((2, 1))[:, 0], by=parts.item < 9
    )
    pm.Potential("nudge", -pt.abs(level[0].set(sd) - 1).sum())
    pm.Normal("pilot_study", level[1], 1, observed=[0.3, 0.5])


@pytest.fixture(scope="module")
def every_term():
    """Two components, a rare expert, a group, linked replicates, slips, gold and a feature."""
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 3, 60)
    cells = [(i, e, r) for i in range(60) for e in ("abc" if i < 40 else "ef") for r in range(2)]
    frame = pd.DataFrame([*cells, (50, "rare", 0)], columns=["item", "expert", "run"])
    frame["label"] = truth[frame["item"]] + rng.normal(size=len(frame))
    frame.loc[5, "label"] = 80
    panel = bw.Panel.from_long(
        frame,
        replicate="run",
        gold=pd.Series(truth[:10]),
        features=pd.DataFrame({"x": truth + rng.normal(0, 3, 60)}),
    )
    terms = {"expert_groups": [["a", "b"]], "heavy_tails": True, "terms": [many_operations]}
    return bw.ExpertModel(panel, **terms).pymc


@pytest.fixture(scope="module")
def in_full(every_term):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(densities, "MOST_IN_FULL", np.inf)
        return TapeSampler(every_term)


def jacobian(function, point):
    steps = 1e-6 * np.eye(len(point))
    return np.array([(function(point + step) - function(point - step)) / 2e-6 for step in steps])


@pytest.mark.parametrize("seed", range(2))
def test_the_gradient_matches_differences(every_term, seed):
    sampler = TapeSampler(every_term)
    point = np.random.default_rng(seed).normal(size=sampler.target.size)
    expected = jacobian(lambda at: sampler.density(at)[0], point)
    assert sampler.density(point)[1] == pytest.approx(expected, rel=1e-4, abs=1e-4)


def test_the_density_is_the_pymc_models_times_the_jacobian(every_term, in_full):
    target, gaps = in_full.target, []
    log_density = remove_value_transforms(every_term).compile_logp(**PYTHON)

    def variables(point):
        return [values[0] for values in target.at(point[None], list(target.variables.values()))]

    for point in np.random.default_rng(0).normal(size=(3, target.size)):
        volume = np.linalg.slogdet(jacobian(lambda at: np.hstack(variables(at)), point))[1]
        values = dict(zip(target.variables, variables(point), strict=True))
        gaps.append(in_full.density(point)[0] - log_density(values) - volume)
    assert np.ptp(gaps) < 1e-4


def test_pymcs_own_gradient_matches_differences():
    wide = bw.simulate(12, [1, 1, 2], random_seed=1).panel.to_wide()
    wide.iloc[0, 0] = 50
    model = bw.ExpertModel(bw.Panel.from_wide(wide), heavy_tails=True).pymc
    point = model.initial_point()
    log_density, slopes = (
        model.compile_logp(**PYTHON),
        model.compile_dlogp([model["log_noise"]], **PYTHON),
    )
    expected = jacobian(lambda at: log_density(point | {"log_noise": at}), point["log_noise"])
    assert slopes(point) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("n_items", "n_experts"), [(3000, 4), (800, 2), (20, 200)])
def test_pruning_the_slips_hardly_changes_the_posterior(n_items, n_experts):
    rng = np.random.default_rng(n_experts)
    wide = bw.simulate(n_items, rng.uniform(1, 2, n_experts), random_seed=rng).panel.to_wide()
    wide += (rng.random(wide.shape) < 0.03) * rng.normal(0, 15, wide.shape)
    sampler = TapeSampler(bw.ExpertModel(bw.Panel.from_wide(wide), heavy_tails=True).pymc)
    points, _ = sampler.points(Run(300, 150, 1, 0.8), seed=1, cores=1, progressbar=False)
    full = densities.density(sampler.target, points)
    log_weights = np.array([full(point)[0] - sampler.density(point)[0] for point in points])
    assert np.ptp(log_weights) > 0
    # To first order, reweighting moves a mean by its covariance with the log weights.
    params = Parameters(*sampler.target.at(points, list(sampler.target.params)))
    for draws in reported(sampler.target.spec, params).values():
        moves = (log_weights - log_weights.mean()) @ stats.zscore(draws) / len(points)
        assert np.abs(moves).max() < 0.1


def test_a_point_too_far_out_to_evaluate_is_a_divergence(in_full, capfd):
    for far in (-1e6, 1e6):
        assert in_full.density(np.full(in_full.target.size, far))[0] == -np.inf
    assert not capfd.readouterr().err
