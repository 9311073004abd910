"""Do the intervals mean what they say?

python -m benchmarks.calibration [coverage] [ranks]
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats
from sklearn.ensemble import RandomForestRegressor

import bayes_wear as bw
from bayes_wear.model.build import build_model
from bayes_wear.posterior.adopt import prior_of
from bayes_wear.posterior.quantities import quantities
from bayes_wear.posterior.recovery import anchored_truth
from bayes_wear.posterior.workflow import predictive_group

from .real_sets import PLAIN
from .tables import run

N_PANELS = 200
# Coverage needs far fewer draws than a default fit takes.
SAMPLING = {"draws": 500, "chains": 2, "cores": 1, "progressbar": False}


def sparse_crowd(seed: int) -> bw.Simulation:
    rng = np.random.default_rng([seed, 1])
    return bw.simulate(
        200,
        rng.lognormal(0.4, 0.4, 30).tolist(),
        bias=rng.normal(0, 0.5, 30),
        scale=rng.normal(1, 0.1, 30),
        missing=0.87,
        f=[2, 1],
        random_seed=rng,
    )


FOREST = "experiment 1 × 300, with a forest"
SETTINGS: dict[str, Callable[[int], bw.Simulation]] = {
    "4 similar experts × 200": lambda seed: bw.datasets.experiment(3, 200, seed),
    "experiment 4's experts × 200": lambda seed: bw.datasets.experiment(4, 200, seed),
    "3 experts × 30": lambda seed: bw.simulate(30, [1, 1.5, 2], f=[2, 1], random_seed=seed),
    "30 experts × 200, 4 labels an item": sparse_crowd,
    FOREST: lambda seed: bw.datasets.experiment(1, 300, seed),
}


def covered(setting: str, seed: int) -> dict[str, float]:
    simulation = SETTINGS[setting](seed)
    forest = RandomForestRegressor(25, min_samples_leaf=5) if setting == FOREST else None
    fit = bw.ExpertModel(simulation.panel, learner=forest).fit(random_seed=seed, **SAMPLING)
    labels, truth = fit.labels(ci_prob=0.9), anchored_truth(fit.spec, simulation)[1]
    recovery = fit.recovery(simulation, ci_prob=0.9)["covered"].groupby("parameter").mean()
    shares = recovery[["noise_sd", "bias", "scale"]].to_dict()
    return shares | {"true labels": truth.between(labels["lower"], labels["upper"]).mean()}


def coverage() -> pd.DataFrame:
    """The share of truths inside 90% intervals, with its standard error over 200 panels."""
    rows = {}
    for setting in SETTINGS:
        trials = pd.DataFrame(Parallel(-1)(delayed(covered)(setting, s) for s in range(N_PANELS)))
        rows[setting] = {key: f"{v.mean():.1%} ± {v.sem():.1%}" for key, v in trials.items()}
    return pd.DataFrame(rows).T


def fixed_design(shared: bool) -> bw.ExpertModel:
    """Return a specification to draw panels from, whose priors then stay put.

    A fit scales its priors to its labels, and simulation-based calibration needs them fixed.
    """
    simulation = bw.simulate(40, [1.5] * 5, f=[2], missing=0.1, random_seed=0)
    priors = {"noise_doubt": 0.3, "intercept": 0.5}
    if not shared:
        return bw.ExpertModel(simulation.panel, priors=priors, **PLAIN)
    twice = pd.concat([simulation.panel.to_long().assign(run=run) for run in (1, 2)])
    twice["label"] += np.random.default_rng(0).normal(size=len(twice))
    panel = bw.Panel.from_long(twice, replicate="run")
    terms = PLAIN | {"expert_groups": [["expert_1", "expert_2"]]}
    return bw.ExpertModel(panel, priors=priors, **terms)


def rank_of_truth(model: bw.ExpertModel, seed: int) -> dict[str, int]:
    """Draw parameters, then labels, and count how many of 99 posterior draws lie below each."""
    rng = np.random.default_rng(seed)
    prior = prior_of(model.pymc, 1, rng)
    labels = predictive_group(prior, rng)["label"].to_numpy().ravel()
    spec, units = model.spec, model.spec.label_units(model.spec.panel.expert_index)
    drawn = replace(
        spec, panel=replace(spec.panel, values=labels), values=(labels - units[0]) / units[1]
    )
    original, model.pymc = model.pymc, build_model(drawn)
    fit = model.fit(draws=990, chains=1, cores=1, random_seed=seed, progressbar=False)
    model.pymc = original
    truth, draws = quantities(prior), fit.idata["posterior"]
    found = {name: draws[name].to_numpy()[0] for name in truth}
    return {name: int(np.sum(found[name][::10] < truth[name], axis=0).flat[0]) for name in found}


def uniformity(shared: bool, n_panels: int) -> pd.Series:
    model = fixed_design(shared)
    ranks = pd.DataFrame([rank_of_truth(model, seed) for seed in range(n_panels)])
    return ranks.apply(lambda r: stats.chisquare(np.bincount(r // 10, minlength=10)).pvalue)


def ranks() -> pd.DataFrame:
    """Simulation-based calibration over 400 panels: the p-value that the ranks are uniform."""
    designs = {"plain": False, "a group and linked replicates": True}
    return pd.DataFrame({name: uniformity(shared, 400) for name, shared in designs.items()})


if __name__ == "__main__":
    run(__doc__, coverage, ranks)
