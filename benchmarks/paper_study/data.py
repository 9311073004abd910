"""The study's seven data sets, each as training, validation and test items."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import bayes_wear as bw

EXPERIMENTS = ["experiment 1", "experiment 2", "experiment 3", "experiment 4"]
# Each real set's folder, and the variances of the experts simulated for it.
REAL_SETS = {
    "protein": ("uci_casp", [1, 4, 25, 225]),
    "power": ("uci_tetouan", [1, 9, 64, 40000]),
    "credit": ("uci_credit_default", [1, 9, 64, 40000]),
}


@dataclass(frozen=True)
class Sample:
    """One repetition's items: the training ones first, then validation, then test."""

    features: np.ndarray
    labels: np.ndarray
    truth: np.ndarray
    variances: np.ndarray
    n_train: int
    n_validation: int


def draw(name: str, seed: int, share: float, folder: Path) -> Sample:
    """Draw one repetition of a data set, with `share` of the paper's number of items."""
    rng = np.random.default_rng([seed, [*EXPERIMENTS, *REAL_SETS].index(name)])
    if name in EXPERIMENTS:
        n_items = round(100_000 * share)
        sim = bw.datasets.experiment(EXPERIMENTS.index(name) + 1, n_items, random_seed=rng)
        return Sample(
            sim.panel.features.to_numpy(),
            sim.panel.to_wide().to_numpy(),
            sim.truth.to_numpy(),
            sim.experts["noise_sd"].to_numpy() ** 2,
            n_train=n_items // 10,
            n_validation=n_items // 20,
        )

    subfolder, variances = REAL_SETS[name]
    features = pd.read_csv(folder / subfolder / "features.csv", index_col="item")
    features = features.sample(frac=share, random_state=rng)
    gold = pd.read_csv(folder / subfolder / "truth.csv", index_col="item")["truth"]
    truth = gold.loc[features.index].to_numpy()
    return Sample(
        features.to_numpy(dtype=float),
        truth[:, None] + rng.normal(0, np.sqrt(variances), (len(truth), len(variances))),
        truth,
        np.array(variances, dtype=float),
        n_train=round(0.7 * len(truth)),
        n_validation=round(0.1 * len(truth)),
    )
