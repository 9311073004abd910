"""Labelling on a budget: `Fit.suggest` against random labels, under one aggregator.

python -m benchmarks.budget [SET ...] [--runs N] [--plot DIR]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import bayes_wear as bw
from bayes_wear import online

from .real_sets import DATA

RUNS = {"simulated": 40, "video_nflx": 20, "summeval_relevance": 10, "summeval_relevance+gold": 10}
# In labels an item. A random policy ignores the fit, so it needs only the points that are shown.
SHOWN = [0.15, 1.5, 2.0, 3.0]
POLICIES = {
    "suggest": (online.ask_suggested, [*np.linspace(0.15, 1.5, 10), 2.0, 3.0]),
    "random": (online.ask_at_random, [0.15, 0.6, 1.05, 1.5, 2.0, 3.0]),
}


def labels_and_truth(name: str, seed: int) -> tuple[bw.Panel, pd.Series]:
    if name == "simulated":
        simulation = bw.simulate(1000, np.linspace(1, 3, 20), random_seed=seed)
        return simulation.panel, simulation.truth
    if name.endswith("+gold"):
        panel, truth = labels_and_truth(name.removesuffix("+gold"), seed)
        return panel.with_gold(truth.sample(30, random_state=seed)), truth
    panel = bw.Panel.from_long(pd.read_csv(DATA / name / "labels.csv"))
    if (truth := DATA / name / "truth.csv").exists():
        return panel, pd.read_csv(truth, index_col="item")["truth"]
    return panel, panel.to_wide().mean(axis=1)


def aggregator(panel: bw.Panel) -> "bw.Fit":
    """The default model. One short chain is enough for posterior means."""
    return bw.ExpertModel(panel).fit(
        draws=300, tune=200, chains=1, cores=1, random_seed=0, progressbar=False
    )


def replays(name: str, runs: int) -> pd.DataFrame:
    found = []
    for seed in range(runs):
        panel, truth = labels_and_truth(name, seed)
        for label, (policy, shares) in POLICIES.items():
            steps = np.round(np.multiply(shares, panel.n_items)).astype(int).tolist()
            replay = online.replay_labelling(
                panel, truth, policy, steps=steps, aggregator=aggregator, random_seed=seed
            )
            found.append(replay.assign(policy=label, seed=seed, an_item=np.round(shares, 2)))
    return pd.concat(found)


def report(name: str, found: pd.DataFrame) -> None:
    rmse = found.pivot(index="seed", columns=["policy", "an_item"], values="rmse")
    print(f"\n{name}: mean RMSE (standard error) over {len(rmse)} runs, by labels an item")
    cells = rmse.agg(lambda column: f"{column.mean():.3f} ({column.sem():.3f})")
    print(cells.unstack()[SHOWN].to_string())
    labelled = found.query("policy == 'suggest'").groupby("an_item")["items"].mean()
    print(f"suggest at 1.5 has labelled {labelled[1.5]:.1f} items on average")
    half, full = rmse["suggest", 1.5], rmse["random", 3.0]
    print(
        f"suggest at 1.5 minus random at 3: {(half - full).mean():+.3f} "
        f"({(half - full).sem():.3f}); no worse in {(half <= full).sum()} of {len(rmse)} runs"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", choices=list(RUNS))
    parser.add_argument("--runs", type=int, help="how many seeds, counting from 0")
    parser.add_argument("--plot", type=Path, help="a folder for one figure a set")
    arguments = parser.parse_args()
    for name in arguments.sets or RUNS:
        found = replays(name, arguments.runs or RUNS[name])
        report(name, found)
        if arguments.plot:
            means = found.groupby(["policy", "labels"], as_index=False)["rmse"].mean()
            ax = online.plot_labelling(dict(list(means.groupby("policy"))))
            ax.set_title(name)
            arguments.plot.mkdir(parents=True, exist_ok=True)
            ax.figure.savefig(arguments.plot / f"{name}.png")
