"""The online learners' speed beside river and MABWiser, and the forecaster on real forecasts.

python -m benchmarks.online [speed] [forecasts]
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from mabwiser.mab import MAB, LearningPolicy
from river import bandit, base, ensemble

from bayes_wear import online

from .real_sets import DATA

ROUNDS = 10_000
REPEATS = 7

# Ours, river's and MABWiser's, each set to the same rule.
BANDITS: dict[str, tuple[Callable[[int], Any], Callable[[], Any], Any]] = {
    "Greedy": (online.Greedy, partial(bandit.EpsilonGreedy, 0), LearningPolicy.EpsilonGreedy(0)),
    "EpsilonGreedy": (
        partial(online.EpsilonGreedy, epsilon=0.1, random_seed=1),
        partial(bandit.EpsilonGreedy, 0.1, seed=1),
        LearningPolicy.EpsilonGreedy(0.1),
    ),
    "UCB": (online.UCB, partial(bandit.UCB, delta=1, seed=1), LearningPolicy.UCB1(alpha=1)),
    "ThompsonSampling": (
        partial(online.ThompsonSampling, random_seed=1),
        partial(bandit.ThompsonSampling, seed=1),
        LearningPolicy.ThompsonSampling(),
    ),
}


class Column(base.Regressor):
    """An expert for river's forecaster, who reads its advice from the round's row."""

    def __init__(self, position: int) -> None:
        self.position = position

    def learn_one(self, x: Any, y: float) -> None:
        pass

    def predict_one(self, x: Any) -> float:
        return x[self.position]


def our_bandit(make: Callable[[int], Any], rewards: list[list[float]]) -> None:
    policy = make(len(rewards[0]))
    for payouts in rewards:
        arm = policy.select()
        policy.update(arm, payouts[arm])


def river_bandit(make: Callable[[], Any], rewards: list[list[float]]) -> None:
    policy, arms = make(), list(range(len(rewards[0])))
    for payouts in rewards:
        arm = policy.pull(arms)
        policy.update(arm, payouts[arm])


def mabwiser_bandit(rule: Any, rewards: list[list[float]]) -> None:
    arms = list(range(len(rewards[0])))
    policy = MAB(arms, rule, seed=1)
    policy.fit(arms, rewards[0])
    for payouts in rewards:
        arm = policy.predict()
        policy.partial_fit([arm], [payouts[arm]])


def our_forecaster(advice: list[list[float]]) -> None:
    forecaster = online.ExponentialForecaster(len(advice[0]), learning_rate=0.5)
    for row in advice:
        forecaster.predict(row)
        forecaster.update(row, 0.5)


def river_forecaster(advice: list[list[float]]) -> None:
    forecaster: Any = ensemble.EWARegressor(map(Column, range(len(advice[0]))), learning_rate=0.5)
    for row in advice:
        forecaster.predict_one(row)
        forecaster.learn_one(row, 0.5)


def rounds_per_second(runs: dict[str, tuple[Callable[[Any], None], list]]) -> dict[str, float]:
    """The best of several turns each, taken in rotation so that a busy spell hits all alike."""
    rates = dict.fromkeys(runs, 0.0)
    for _ in range(REPEATS):
        for name, (run, rounds) in runs.items():
            start = time.perf_counter()
            run(rounds)
            rates[name] = max(rates[name], len(rounds) / (time.perf_counter() - start))
    return rates


def speed() -> None:
    rng, rows = np.random.default_rng(1), {}
    for size in (2, 10, 100):
        rewards = (1.0 * (rng.random((ROUNDS, size)) < np.linspace(0.2, 0.8, size))).tolist()
        for name, (ours, rivers, rule) in BANDITS.items():
            runs: dict[str, Any] = {
                "ours": (partial(our_bandit, ours), rewards),
                "river": (partial(river_bandit, rivers), rewards),
                "MABWiser": (partial(mabwiser_bandit, rule), rewards[: ROUNDS // 50]),
            }
            rows[name, size] = rounds_per_second(runs)
        advice = rng.random((ROUNDS, size)).tolist()
        runs = {"ours": (our_forecaster, advice), "river": (river_forecaster, advice)}
        rows["ExponentialForecaster", size] = rounds_per_second(runs)
    table = pd.DataFrame(rows).T.sort_index().rename_axis(["learner", "arms or experts"])
    ratio = table["ours"] / table[["river", "MABWiser"]].max(axis=1)
    print("Rounds a second (one choice and one update), and ours over the faster peer's")
    print(table.round().astype("Int64").assign(ratio=ratio.round(1)).to_string())


def forecasts() -> None:
    folder = DATA / "spf_unemployment_h0"
    truth = pd.read_csv(folder / "truth.csv", index_col="item")["truth"].dropna().sort_index()
    labels = pd.read_csv(folder / "labels.csv")
    advice = labels.pivot(index="item", columns="expert", values="label").loc[truth.index]
    forecaster = online.ExponentialForecaster(advice.shape[1])
    answers = {
        "forecaster": online.replay_advice(forecaster, advice, truth)["prediction"],
        "plain mean": advice.mean(axis=1),
    }
    losses = pd.DataFrame(answers).sub(truth, axis=0) ** 2
    print(f"Mean squared error over all {len(truth)} quarters of spf_unemployment_h0")
    print(losses.mean().round(4).to_string())
    difference = losses["forecaster"] - losses["plain mean"]
    print(f"difference {difference.mean():.4f}, standard error {difference.sem():.4f}\n")

    # Nobody answered every quarter, so each comparison is over that person's own quarters.
    own_losses, rows = advice.sub(truth, axis=0) ** 2, {}
    for fewest in (20, 40, 80):
        regulars = own_losses.loc[:, own_losses.count() >= fewest]
        best = regulars[regulars.mean().idxmin()].dropna()
        rows[fewest] = {
            "candidates": regulars.shape[1],
            "best": best.name,
            "quarters": len(best),
            "best's loss": best.mean(),
            **losses.loc[best.index].mean(),
        }
    print("The best person in hindsight, and mean squared errors over that person's quarters")
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("fewest quarters")
    print(table.round(4).to_string())


if __name__ == "__main__":
    parts = {"speed": speed, "forecasts": forecasts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=list(parts))
    for part in parser.parse_args().parts or parts:
        parts[part]()
