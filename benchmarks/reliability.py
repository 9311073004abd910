"""Do the intraclass correlations' intervals cover? No model is fitted."""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd

import bayes_wear as bw
from bayes_wear.posterior.reliability import reliability

from .tables import show

type Maker = Callable[[np.random.Generator, int, np.ndarray], np.ndarray]


def normal(rng: np.random.Generator, n: int, bias: np.ndarray) -> np.ndarray:
    """Return labels shaped (items, experts, replicates)."""
    return rng.normal(0, 2, (n, 1, 1)) + bias[:, None] + rng.normal(0, 1.3, (n, len(bias), 1))


def slips(rng: np.random.Generator, n: int, bias: np.ndarray) -> np.ndarray:
    y = normal(rng, n, bias)
    return np.where(rng.random(y.shape) < 0.05, rng.uniform(-25, 25, y.shape), y)


def skewed(rng: np.random.Generator, n: int, bias: np.ndarray) -> np.ndarray:
    return normal(rng, n, bias) + rng.exponential(4, (n, 1, 1))


def replicates(rng: np.random.Generator, n: int, bias: np.ndarray) -> np.ndarray:
    y = normal(rng, n, bias) + rng.normal(0, 1.5, (n, len(bias), 3))
    return y + rng.normal(0, 1, (n, 1, 3))


def likert(rng: np.random.Generator, n: int, bias: np.ndarray) -> np.ndarray:
    return np.clip(np.round(normal(rng, n, bias) / 2 + 4), 1, 5)


def other_units(rng: np.random.Generator, n: int, bias: np.ndarray) -> np.ndarray:
    y = normal(rng, n, 0 * bias)
    y[:, 0] *= 10
    return y + bias[:, None]


# The labels, the numbers of items and of experts, and the share of cells that are kept.
SETTINGS: dict[str, tuple[Maker, int, int, float]] = {
    "Normal, 6 items × 4 experts": (normal, 6, 4, 1),
    "Normal, 30 × 2": (normal, 30, 2, 1),
    "Normal, 200 × 4": (normal, 200, 4, 1),
    "5% slips, 200 × 4": (slips, 200, 4, 1),
    "5% slips, 40 × 4": (slips, 40, 4, 1),
    "skewed items, 100 × 4": (skewed, 100, 4, 1),
    "3 linked replicates, 60 × 3": (replicates, 60, 3, 1),
    "rounded and bounded, 100 × 5": (likert, 100, 5, 1),
    "one expert in units × 10, 100 × 5": (other_units, 100, 5, 1),
    "40% missing, 100 × 5": (normal, 100, 5, 0.6),
    "a crowd, 300 × 60, 3 labels an item": (normal, 300, 60, 0.05),
    "a crowd, 300 × 300, 3 labels an item": (normal, 300, 300, 0.01),
    "a crowd with 5% slips, 300 × 60": (slips, 300, 60, 0.05),
}


def panel_of(y: np.ndarray, kept: np.ndarray) -> bw.Panel:
    index = np.nonzero(np.broadcast_to(kept[..., None], y.shape))
    frame = pd.DataFrame(dict(zip(("item", "expert", "run"), index, strict=True)))
    return bw.Panel.from_long(frame.assign(label=y[index]), replicate="run")


def coverage(make: Maker, n: int, n_experts: int, share: float, trials: int) -> dict[str, float]:
    """Score forms 1 and 3 for one set of experts, and form 2 with new biases in every panel."""
    rng = np.random.default_rng(0)
    bias = rng.normal(size=n_experts)
    bias = (bias - bias.mean()) / bias.std(ddof=1)

    def table(n: int, bias: np.ndarray) -> pd.DataFrame:
        kept = rng.random((n, n_experts)) < share
        return reliability(panel_of(make(rng, n, bias), kept), 0.9)

    truth = sum(table(300_000 // n_experts, bias)["mean"] for _ in range(10)) / 10
    found = []
    for _ in range(trials):
        same, new = table(n, bias), table(n, rng.normal(size=n_experts))
        same.loc[["ICC(2,1)", "ICC(2,k)"]] = new
        found.append(truth.between(same["lower"], same["upper"]))
    return (100 * pd.DataFrame(found).mean()).to_dict()


def intervals(trials: int) -> pd.DataFrame:
    """The percentage of 90% intervals that hold the value of a very large panel."""
    return pd.DataFrame({name: coverage(*how, trials) for name, how in SETTINGS.items()}).T


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    show(intervals, intervals(parser.parse_args().trials))
