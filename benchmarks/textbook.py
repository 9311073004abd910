"""Each family's and each term's posterior, beside that of its brute-force form in ``models/``.

python -m benchmarks.textbook [CASE ...]
"""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import arviz as az
import numpy as np
import nutpie
import pandas as pd
import pymc as pm
import xarray as xr

import bayes_wear as bw
from bayes_wear.model.reported import NAMES
from models import coarse, fatigue, heavy_tails, hierarchical, replicates, shared_error

from .real_sets import PLAIN
from .tables import show


class Case(NamedTuple):
    panel: bw.Panel
    keywords: dict[str, Any]
    textbook: pm.Model


def plain(rng: np.random.Generator) -> Case:
    experts = {"noise_sd": [1.5, 2, 2.5, 3], "bias": [1, 0, -1, 0], "scale": [1, 1.2, 0.8, 1]}
    panel = bw.simulate(80, **experts, f=[2, 1], missing=0.15, random_seed=rng).panel
    return Case(panel, {}, hierarchical.build(panel))


def gold_and_group(rng: np.random.Generator) -> Case:
    simulation = bw.simulate(120, [2] * 5, random_seed=rng)
    wide = simulation.panel.to_wide() + rng.normal(0, 1.5, (120, 1))
    wide.iloc[:, :2] += rng.normal(0, 2, (120, 1))
    panel, group = bw.Panel.from_wide(wide, gold=simulation.truth[:40]), list(wide.columns[:2])
    return Case(panel, {"expert_groups": [group]}, shared_error.build(panel, group))


def linked_replicates(rng: np.random.Generator) -> Case:
    once = bw.simulate(50, [1, 1.2, 1.4, 1], random_seed=rng).panel.to_long()
    long = pd.concat(once.assign(run=run) for run in range(3))
    long["label"] += rng.normal(0, 0.8, (50, 3))[long["item"], long["run"]]
    long["label"] += rng.normal(0, 1.3, len(long))
    panel = bw.Panel.from_long(long, replicate="run")
    return Case(panel, {}, replicates.build(panel))


def with_slips(n_items: int, n_experts: int, rng: np.random.Generator) -> pd.DataFrame:
    """3% of the labels are far out, 2% of the items are hard, and so some labels are doubtful."""
    wide = bw.simulate(n_items, rng.uniform(0.7, 1.1, n_experts), random_seed=rng).panel.to_wide()
    wide += (rng.random((n_items, 1)) < 0.02) * rng.normal(0, 6, wide.shape)
    return wide.mask(rng.random(wide.shape) < 0.03, 8 * rng.standard_t(2, wide.shape))


def slips(n_items: int, n_experts: int) -> Callable[[np.random.Generator], Case]:
    def case(rng: np.random.Generator) -> Case:
        panel = bw.Panel.from_wide(with_slips(n_items, n_experts, rng))
        build = heavy_tails.build_for_few_experts if n_experts < 9 else heavy_tails.build
        return Case(panel, {"heavy_tails": True}, build(panel))

    return case


def rounding(rng: np.random.Generator) -> Case:
    wide = bw.simulate(120, [0.35, 0.4, 0.5, 0.6], item_sd=1, random_seed=rng).panel.to_wide()
    panel = bw.Panel.from_wide((wide + 3).round().clip(1, 5))
    return Case(panel, {"rounding": 1}, coarse.build(panel, step=1))


def rounding_and_slips(rng: np.random.Generator) -> Case:
    wide = bw.simulate(100, rng.uniform(0.7, 1.1, 7), random_seed=rng).panel.to_wide()
    wide = wide.mask(rng.random(wide.shape) < 0.03, rng.uniform(-20, 20, wide.shape)).round()
    panel = bw.Panel.from_wide(wide)
    return Case(panel, {"rounding": 1, "heavy_tails": True}, coarse.build(panel, 1, slips=True))


def bounds(rng: np.random.Generator) -> Case:
    wide = bw.simulate(120, [1, 1.2, 1.5, 2], random_seed=rng).panel.to_wide()
    panel = bw.Panel.from_wide(wide.clip(lower=-2))
    return Case(panel, {"bounds": (-2, None)}, coarse.build(panel, lower=-2))


def own_term(rng: np.random.Generator) -> Case:
    long = bw.simulate(100, [1, 1.2, 1.5, 2], random_seed=rng).panel.to_long()
    time = rng.random(len(long))
    long["label"] += np.resize([2, 0, -1, 0], len(long)) * time + rng.normal(0, 1.5 * time)
    panel = bw.Panel.from_long(long)

    def term(parts: bw.Parts) -> None:
        parts.add_to_bias(pm.Normal("drift", 0, 2, dims="expert")[parts.expert] * time)
        parts.add_to_log_noise(pm.Normal("tiring", 0, 0.5) * time)

    return Case(panel, {"terms": [term]}, fatigue.build(panel, time))


CASES = {
    "plain": plain,
    "gold_and_group": gold_and_group,
    "linked_replicates": linked_replicates,
    "slips_400x2": slips(400, 2),
    "slips_150x4": slips(150, 4),
    "slips_3000x3": slips(3000, 3),
    "slips_100x8": slips(100, 8),
    "slips_16x300": slips(16, 300),
    "rounding": rounding,
    "rounding_and_slips": rounding_and_slips,
    "bounds": bounds,
    "own_term": own_term,
}


def both_posteriors(case: Case, draws: int = 1500) -> tuple[bw.Fit, xr.Dataset]:
    model = bw.ExpertModel(case.panel, **(PLAIN | case.keywords))
    fit = model.fit(draws=draws, random_seed=1, progressbar=False)
    jittered = {rv for rv in case.textbook.free_RVs if rv.name != "z"}  # z may have other modes
    compiled = nutpie.compile_pymc_model(case.textbook, jitter_rvs=jittered)
    options = {"draws": draws, "tune": 600, "target_accept": 0.9, "progress_bar": False}
    return fit, nutpie.sample(compiled, chains=4, seed=1, **options)["posterior"].to_dataset()


def gaps(fit: bw.Fit, theirs: xr.Dataset) -> pd.DataFrame:
    """For each reported number, the gap between the means in posterior sds, and the sds' ratio."""
    ours, rows = fit.idata["posterior"].to_dataset(), []
    for name in (name for name in (*NAMES, "drift", "tiring") if name in ours):
        pair = [side[name].to_numpy().reshape(*side[name].shape[:2], -1) for side in (ours, theirs)]
        mean, sd = (np.array([f(side, axis=(0, 1)) for side in pair]) for f in (np.mean, np.std))
        error = np.hypot(*(np.ravel(az.mcse(side[[name]])[name]) for side in (ours, theirs)))
        columns = {"gap": np.abs(mean[0] - mean[1]) / sd[1], "error": error / sd[1]}
        rows.append(pd.DataFrame(columns).assign(sd_ratio=sd[0] / sd[1], name=name))
    return pd.concat(rows, ignore_index=True)


def textbook(names: list[str]) -> pd.DataFrame:
    """The largest gap of any reported number, in posterior sds, with its Monte Carlo error."""
    rows = {}
    for name in names:
        table = gaps(*both_posteriors(CASES[name](np.random.default_rng(0))))
        worst = table.loc[table["gap"].idxmax()]
        rows[name] = {"numbers": len(table), "largest gap": worst["gap"], "in": worst["name"]}
        rows[name] |= {"its error": worst["error"], "median sd ratio": table["sd_ratio"].median()}
        print(name, rows[name], flush=True)
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    show(textbook, textbook(sys.argv[1:] or list(CASES)))
