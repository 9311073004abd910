"""The model's estimates and decisions against known answers, with default settings.

python -m benchmarks.accuracy [checks] [variances] [constant] [decisions]
"""

from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

import bayes_wear as bw

from .real_sets import real_panel
from .robustness import fitted
from .tables import run


def checks() -> pd.DataFrame:
    """The worst of the sampler's figures over three seeds."""
    panels = {f"experiment {n}": bw.datasets.experiment(n, random_seed=1).panel for n in (3, 4)}
    real = ("movie_reviews", "weather_high", "video_nflx", "shrout_fleiss")
    rows = {}
    for name, panel in (panels | {name: real_panel(name) for name in real}).items():
        fits = [fitted(panel, seed) for seed in (1, 2, 3)]
        rows[name] = {
            "divergences": sum(fit.convergence.divergences for fit in fits),
            "R-hat": f"{max(fit.convergence.table['r_hat'].max() for fit in fits):.4f}",
            "bulk ESS": min(fit.convergence.table["ess_bulk"].min() for fit in fits),
            "ran longer": sum(fit.idata["posterior"].sizes["draw"] > 1000 for fit in fits),
        }
    return pd.DataFrame(rows).T


def variances() -> pd.DataFrame:
    """Mean relative error of σ², in %, over the experts and 20 repetitions of 10,000 items."""
    rows = {}
    for number in (3, 4):
        errors = []
        for seed in range(20):
            simulation = bw.datasets.experiment(number, random_seed=seed)
            panel, truth = simulation.panel, simulation.experts["noise_sd"].to_numpy() ** 2
            ours = fitted(panel, seed).experts()["noise_sd"].to_numpy() ** 2
            wear = bw.WEARRegressor(LinearRegression()).fit(panel.features, panel.to_wide())
            errors.append([np.mean(np.abs(found / truth - 1)) for found in (ours, wear.variances_)])
        rows[f"experiment {number}"] = 100 * np.mean(errors, axis=0)
    return pd.DataFrame(rows, ["ours", "WEAR"]).T


def constant() -> pd.DataFrame:
    """movie_reviews with one more expert, who always says 0.5 ± 0.01."""
    wide = real_panel("movie_reviews").to_wide()
    wide["lazy"] = np.random.default_rng(0).normal(0.5, 0.01, len(wide))
    experts = fitted(wide, 1).experts()
    shown = experts.loc[["lazy"], ["rank", "rank_lower", "rank_upper", "p_uninformative"]]
    return shown.assign(of=len(experts))


def decision_trial(seed: int) -> dict[str, float]:
    """Eight experts and 500 items: choose three, and predict two experts' differences."""
    rng = np.random.default_rng([seed, 4])
    noise, bias, scale = rng.uniform(1, 3, 8), rng.normal(0, 1, 8), rng.normal(1, 0.2, 8)
    past, future = (
        bw.simulate(n, noise.tolist(), bias=bias, scale=scale, random_seed=rng).panel
        for n in (500, 20_000)
    )
    fit = fitted(past, seed)
    precision = pd.Series((scale / noise) ** 2, past.experts)
    rmse = {
        team: (1 / 9 + precision[list(team)].sum()) ** -0.5
        for team in combinations(past.experts, 3)
    }
    lower, upper = fit.agreement(*past.experts[:2]).loc[["lower_limit", "upper_limit"], "mean"]
    differences = future.to_wide().iloc[:, :2] @ [1, -1]
    return {
        "chosen panel's RMSE ÷ the best's": rmse[fit.select_experts(3)["experts"][0]]
        / min(rmse.values()),
        "new differences within the 95% limits": differences.between(lower, upper).mean(),
    }


def decisions() -> pd.DataFrame:
    """select_experts and agreement over 30 simulated panels."""
    return pd.DataFrame(map(decision_trial, range(30))).agg(["mean", "min", "max"]).T


if __name__ == "__main__":
    run(__doc__, checks, variances, constant, decisions)
