"""The panels that speed is measured on."""

import numpy as np
import pandas as pd

import bayes_wear as bw

from .real_sets import real_panel


def crowd(n_items: int, n_experts: int, labels_an_item: int = 5, seed: int = 1) -> bw.Simulation:
    """A sparse crowd, in which each item goes to a few experts at random."""
    rng = np.random.default_rng(seed)
    experts = pd.DataFrame(
        {
            "noise_sd": rng.lognormal(0.4, 0.4, n_experts),
            "bias": rng.normal(0, 0.5, n_experts),
            "scale": rng.normal(1, 0.1, n_experts),
        }
    )
    truth = pd.Series(rng.normal(0, 3, n_items))
    who = np.concatenate([rng.choice(len(experts), labels_an_item, replace=False) for _ in truth])
    item, theirs = np.repeat(truth.index, labels_an_item), experts.iloc[who]
    mean = theirs["bias"] + theirs["scale"] * truth[item].to_numpy()
    frame = pd.DataFrame(
        {"item": item, "expert": who, "label": rng.normal(mean, theirs["noise_sd"])}
    )
    return bw.Simulation(bw.Panel.from_long(frame), truth, experts, 3.0)


def heavy_tailed(n_items: int) -> bw.Panel:
    """Four experts, each with 2% of slips whose sd is 10 times the true label's."""
    rng = np.random.default_rng(1)
    wide = bw.simulate(n_items, [1, 1, 1.5, 2], random_seed=rng).panel.to_wide()
    return bw.Panel.from_wide(
        wide + (rng.random(wide.shape) < 0.02) * rng.normal(0, 30, wide.shape)
    )


CASES = {
    "experiment_3": lambda: bw.datasets.experiment(3, random_seed=1).panel,
    "experiment_4": lambda: bw.datasets.experiment(4, random_seed=1).panel,
    "movie_reviews": lambda: real_panel("movie_reviews"),
    "crowd": lambda: crowd(20_000, 500).panel,
    "heavy_tails": lambda: heavy_tailed(10_000),
    "shrout_fleiss": lambda: real_panel("shrout_fleiss"),
}
