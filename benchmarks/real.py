"""Accuracy, coverage and the sampler's checks on every real set, with default settings.

python -m benchmarks.real [consensus] [gold] [published] [--sets NAME ...]
"""

import argparse
import contextlib
import io
from time import perf_counter
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.stats import gmean

import bayes_wear as bw

from .real_sets import PLAIN, WITH_GOLD, WITHOUT_GOLD, real_panel, real_truth
from .tables import show

N_GOLD, N_DRAWS_OF_GOLD = 30, 5


def timed_fit(panel: bw.Panel, seed: int = 1, **terms: object) -> tuple[bw.Fit, float]:
    start = perf_counter()
    fit = bw.ExpertModel(panel, **terms).fit(random_seed=seed, progressbar=False)
    return fit, perf_counter() - start


def sureal_fit(panel: bw.Panel) -> tuple[pd.Series, np.ndarray]:
    """Return the labels and biases of sureal's subject model."""
    from sureal.subjective_model import SubjectMLEModelProjectionSolver

    scores = panel.to_wide().to_numpy()[:, :, None]
    reader = SimpleNamespace(opinion_score_3darray=scores)
    with contextlib.redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
        found = SubjectMLEModelProjectionSolver._run_modeling(reader)
    return pd.Series(found["quality_scores"], panel.items), np.array(found["observer_bias"])


def relative_rmse(labels: pd.Series, panel: bw.Panel, truth: pd.Series) -> float:
    errors = (guess[truth.index] - truth for guess in (labels, panel.to_wide().mean(axis=1)))
    return float(np.sqrt(np.divide(*(np.mean(error**2) for error in errors))))


def with_geometric_means(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    others = table.drop(index="population_log10", errors="ignore")
    table.loc["geometric mean"] = table[columns].dropna().astype(float).apply(gmean)
    table.loc["without population_log10"] = others[columns].dropna().astype(float).apply(gmean)
    return table


def consensus(sets: list[str]) -> pd.DataFrame:
    """RMSE ÷ the plain mean's without gold, the checks, and the time ÷ the plain model's."""
    timed_fit(bw.simulate(20, random_seed=0).panel)  # load the compiled density
    rows = {}
    for name in sets:
        panel = real_panel(name)
        fit, seconds = timed_fit(panel)
        rows[name] = {}
        if name in WITH_GOLD:
            truth = real_truth(name, panel)
            guesses = {
                "ours": fit.labels()["mean"],
                "median": panel.to_wide().median(axis=1),
                "sureal": sureal_fit(panel)[0],
            }
            rows[name] = {key: relative_rmse(guess, panel, truth) for key, guess in guesses.items()}
        rows[name] |= {
            "checks pass": fit.diagnose().ok,
            "draws": fit.idata["posterior"].sizes["draw"],
            "seconds": seconds,
            "terms": ", ".join(dict.fromkeys(c.keyword for c in fit.spec.choices if c.detected)),
        }
        # The plain model does not converge on population_log10, so time only its first attempt.
        start = perf_counter()
        bw.ExpertModel(panel, **PLAIN).fit(draws=1000, random_seed=1, progressbar=False)
        rows[name]["time ÷ plain"] = seconds / (perf_counter() - start)
        print(name, rows[name], flush=True)
    return with_geometric_means(pd.DataFrame(rows).T, ["ours", "median", "sureal"])


def gold(sets: list[str]) -> pd.DataFrame:
    """With a few random gold items: RMSE ÷ the plain mean's, and coverage, on the other items."""
    rows = []
    for name in (name for name in sets if name in WITH_GOLD):
        panel = real_panel(name)
        truth = real_truth(name, panel)
        for seed in range(N_DRAWS_OF_GOLD):
            known = truth.sample(N_GOLD, random_state=seed)
            # A default fit of this one takes minutes, and its labels need far fewer draws.
            short = {"draws": 500, "chains": 2} if name == "population_log10" else {}
            model = bw.ExpertModel(panel.with_gold(known))
            fit = model.fit(random_seed=seed, progressbar=False, **short)
            rest = truth.drop(known.index)
            labels = fit.labels(ci_prob=0.9).loc[rest.index]
            rows.append(
                {
                    "set": name,
                    "ours": relative_rmse(labels["mean"], panel, rest),
                    "90% intervals cover": rest.between(labels["lower"], labels["upper"]).mean(),
                    "checks pass": np.nan if short else fit.diagnose().ok,
                }
            )
            print(rows[-1], flush=True)
    return with_geometric_means(pd.DataFrame(rows).groupby("set", sort=False).mean(), ["ours"])


def published(sets: list[str]) -> pd.DataFrame:
    """Our values beside published or closed-form ones."""
    rows = {}
    wind, names = real_panel("wind_triple_collocation"), ["buoy", "ascat", "ecmwf"]
    normal = timed_fit(wind, heavy_tails=False)[0].experts().loc[names]
    robust = timed_fit(wind, reference="buoy")[0]
    experts = robust.experts().loc[names]
    # KNMI states bias at a wind of 0, and we state it at the typical wind.
    at_zero = experts["bias"] - (experts["scale"] - 1) * robust.labels()["mean"].mean()
    for key, ours, theirs in (
        ("wind noise, heavy_tails=False", normal["noise_sd"], [1.324, 0.614, 1.442]),
        ("wind error_sd (KNMI)", experts["error_sd"], [1.170, 0.570, 1.418]),
        ("wind scale (KNMI)", experts["scale"], [1, 1.000, 0.968]),
        ("wind bias at 0 (KNMI)", at_zero, [0, 0.166, 0.030]),
    ):
        rows[key] = list(ours), theirs

    icc = timed_fit(real_panel("shrout_fleiss"))[0].reliability()
    for form, value in (("ICC(2,1)", 0.29), ("ICC(3,1)", 0.71)):
        rows[f"shrout_fleiss {form}: lower, mean, upper"] = icc.loc[form].iloc[[1, 0, 2]], [value]

    sbp = timed_fit(real_panel("sbp"))[0]
    for first, limits in (("S", [-24.3, 55.5]), ("R", [-4.5, 4.3])):
        ours = sbp.agreement(first, "J").loc[["lower_limit", "upper_limit"], "mean"]
        rows[f"sbp limits of {first} − J"] = ours, limits
    repeatability = sbp.experts().loc[["J", "R", "S"], "repeatability_sd"]
    rows["sbp repeatability of J, R, S"] = repeatability, [6.1, 6.2, 9.1]
    share = sbp.idata["posterior"]["occasion_share"].sel(expert=["J", "R"])
    rows["sbp correlation of J's and R's errors"] = [np.sqrt(share.prod("expert")).mean()], [0.93]

    video = real_panel("video_nflx")
    fit, (labels, biases) = timed_fit(video)[0], sureal_fit(video)
    pairs = (fit.labels()["mean"], labels), (fit.experts()["bias"], biases)
    rows["video_nflx labels and biases: correlation with sureal's"] = (
        [np.corrcoef(*pair)[0, 1] for pair in pairs],
        [0.99, 0.99],
    )
    text = {k: [", ".join(f"{float(v):z.3f}" for v in side) for side in r] for k, r in rows.items()}
    return pd.DataFrame(text, ["ours", "reference"]).T


if __name__ == "__main__":
    parts = {part.__name__: part for part in (consensus, gold, published)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=list(parts))
    parser.add_argument("--sets", nargs="+", default=[*WITHOUT_GOLD, *WITH_GOLD])
    arguments = parser.parse_args()
    for part in arguments.parts or parts:
        show(parts[part], parts[part](arguments.sets))
