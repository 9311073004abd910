"""Default settings against culprits, slips and rounding, and on panels that have none.

python -m benchmarks.robustness [culprits] [slips] [rounding] [clean] [experiments]
"""

import numpy as np
import pandas as pd

import bayes_wear as bw

from .real_sets import PLAIN
from .tables import run

HONEST = {"ann": 1, "bo": 1, "cy": 1.5, "di": 2}
CULPRITS = ("copy", "correlated", "constant", "reversed", "units")
SLIPS = ("2% gross slips", "one label × 100")


def fitted(labels: pd.DataFrame | bw.Panel, seed: int, **terms: object) -> bw.Fit:
    panel = labels if isinstance(labels, bw.Panel) else bw.Panel.from_wide(labels)
    return bw.ExpertModel(panel, **terms).fit(random_seed=seed, progressbar=False)


def rmse(fit: bw.Fit, truth: pd.Series) -> float:
    return float(np.sqrt(np.mean((fit.labels()["mean"] - truth) ** 2)))


def honest_panel(seed: int) -> tuple[pd.DataFrame, pd.Series]:
    """Four honest experts, on a scale whose centre is 20 so that × 10 and × 100 move labels."""
    simulation = bw.simulate(300, HONEST, item_sd=3, random_seed=seed)
    return simulation.panel.to_wide() + 20, simulation.truth + 20


def verdict(fit: bw.Fit, named: bool, truth: pd.Series, baseline: float) -> dict[str, float]:
    noise = fit.experts().loc[list(HONEST), "noise_sd"] / list(HONEST.values())
    found = {
        "named": named,
        "noise within 20%": np.abs(noise - 1).max() <= 0.2,
        "RMSE within 15%": rmse(fit, truth) <= 1.15 * baseline,
    }
    return found | {"all three": all(found.values()), "checks pass": fit.diagnose().ok}


def culprit_trial(kind: str, seed: int, baseline: float) -> dict[str, float]:
    """Add a fifth expert. A copier's source changes with the seed."""
    wide, truth = honest_panel(seed)
    source, fresh = list(HONEST)[seed % 4], np.random.default_rng([seed, 1]).normal(size=300)
    error = wide[source] - truth
    wide["eve"] = {
        "copy": wide[source],
        "correlated": truth + 0.9 * error + np.sqrt(1 - 0.9**2) * HONEST[source] * fresh,
        "constant": 23.0,
        "reversed": 40 - truth + fresh,
        "units": 10 * (truth + fresh),
    }[kind]
    fit = fitted(wide, seed)
    names = f"'{source}', 'eve' " if kind in CULPRITS[:2] else ": 'eve'."
    return verdict(fit, any(names in alarm for alarm in fit.diagnose().alarms), truth, baseline)


def slip_trial(kind: str, seed: int, baseline: float) -> dict[str, float]:
    """Spoil one expert's labels; a gross slip is 15 to 60 out, either way."""
    wide, truth = honest_panel(seed)
    rng, expert = np.random.default_rng([seed, 2]), list(HONEST)[seed % 4]
    items = rng.choice(300, 6 if kind == SLIPS[0] else 1, replace=False)
    if kind == SLIPS[0]:
        wide.loc[items, expert] += rng.choice([-1, 1], 6) * rng.uniform(15, 60, 6)
    else:
        wide.loc[items, expert] *= 100
    fit = fitted(wide, seed)
    listed = set(fit.slips()[["item", "expert"]].itertuples(index=False, name=None))
    return verdict(fit, listed >= {(item, expert) for item in items}, truth, baseline)


def clean_baseline(seed: int) -> float:
    wide, truth = honest_panel(seed)
    return rmse(fitted(wide, seed), truth)


def _count(trial: object, kinds: tuple[str, ...]) -> pd.DataFrame:
    baselines = [clean_baseline(seed) for seed in range(10)]
    return pd.DataFrame(
        {
            kind: pd.DataFrame([trial(kind, *case) for case in enumerate(baselines)]).sum()
            for kind in kinds
        }
    ).T


def culprits() -> pd.DataFrame:
    """Seeds, of 10, in which a fifth expert is named and does no harm."""
    return _count(culprit_trial, CULPRITS)


def slips() -> pd.DataFrame:
    """Seeds, of 10, in which the slips are listed and do no harm."""
    return _count(slip_trial, SLIPS)


def rounding_trial(noise_sd: float, seed: int, **terms: object) -> dict[str, float]:
    simulation = bw.simulate(300, [noise_sd] * 4, item_sd=1, random_seed=seed)
    fit = fitted((simulation.panel.to_wide() + 3).round().clip(1, 5), seed, **terms)
    labels = fit.labels(ci_prob=0.9)
    covered = (simulation.truth + 3).between(labels["lower"], labels["upper"]).mean()
    return {"covered": covered, "checks pass": fit.diagnose().ok}


def rounding() -> pd.DataFrame:
    """Coverage of 90% intervals when four experts round to 1 to 5; means of 5 seeds."""
    rows = {}
    for noise_sd in (0.05, 0.1, 0.2, 0.3, 0.5):
        ours = pd.DataFrame([rounding_trial(noise_sd, seed) for seed in range(5)]).mean()
        plain = np.mean([rounding_trial(noise_sd, seed, **PLAIN)["covered"] for seed in range(2)])
        rows[f"noise {noise_sd}"] = {**ours, "plain model (2 seeds)": plain}
    return pd.DataFrame(rows).T


def clean_panel(seed: int) -> bw.Simulation:
    """A panel that obeys the plain model, of a random size and shape."""
    rng = np.random.default_rng([seed, 3])
    n = rng.choice([3, 4, 5, 8, 20])
    return bw.simulate(
        rng.choice([40, 100, 300, 1000]),
        rng.uniform(0.7, 2.5, n).tolist(),
        bias=rng.normal(0, 0.5, n),
        scale=rng.normal(1, 0.1, n),
        missing=0.7 if n == 20 else rng.choice([0, 0.2]),
        f=[2, 1] if rng.random() < 0.3 else None,
        random_seed=rng,
    )


def _against_plain(simulations: list[bw.Simulation]) -> dict[str, float]:
    rows = []
    for seed, simulation in enumerate(simulations):
        fit = fitted(simulation.panel, seed)
        plain = fitted(simulation.panel, seed, **PLAIN)
        ratio = rmse(fit, simulation.truth) / rmse(plain, simulation.truth)
        found = fit.diagnose().alarms + fit.diagnose().notes
        rows.append((bool(found), fit.diagnose().ok, ratio))
        if found:
            print(seed, simulation.panel, found)
    alarms, passed, ratio = np.array(rows, float).T
    return {
        "panels": len(rows),
        "with an alarm or a note": alarms.sum(),
        "checks pass": passed.sum(),
        "RMSE above the plain model's, mean %": 100 * (ratio.mean() - 1),
        "worst %": 100 * (ratio.max() - 1),
    }


def clean() -> pd.DataFrame:
    """Alarms, and the defaults' cost in RMSE, where nothing is wrong."""
    shapes = {
        "the four honest experts": lambda seed: bw.simulate(300, HONEST, random_seed=100 + seed),
        "random shapes": clean_panel,
    }
    return pd.DataFrame(
        {k: _against_plain([*map(make, range(100))]) for k, make in shapes.items()}
    ).T


def experiments() -> pd.DataFrame:
    """The same for the paper's experiments, at 10,000 items with a linear f."""
    rows = {
        f"experiment {number}": _against_plain(
            [bw.datasets.experiment(number, random_seed=seed) for seed in range(5)]
        )
        for number in (1, 2, 3, 4)
    }
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    run(__doc__, culprits, slips, rounding, clean, experiments)
