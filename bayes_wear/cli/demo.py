"""``bayes-wear demo``."""

import argparse
from collections.abc import Hashable
from textwrap import fill


def run_demo(options: argparse.Namespace) -> int:
    import pandas as pd

    from ..data.simulate import simulate
    from ..expert_model import ExpertModel
    from ..posterior.experts import with_interval
    from ..posterior.intervals import tails

    noise_sd: dict[Hashable, float] = {"ann": 1.0, "bo": 1.5, "cy": 2.0, "di": 2.0, "ed": 4.0}
    simulation = simulate(
        500, noise_sd, bias=[0, 0, 1.5, -1.5, 0], scale=[1, 1, 1, 0.7, 1], random_seed=options.seed
    )
    print("Five simulated experts label 500 items. The model never sees the true labels.")
    fit = ExpertModel(simulation.panel).fit(random_seed=options.seed)
    recovery, columns = fit.recovery(simulation), {}
    for name in ("noise_sd", "bias", "scale"):
        rows = recovery.loc[name]
        columns[name, "truth"] = rows["truth"].map("{:z.2f}".format)
        columns[name, "estimate"] = [
            with_interval(*row) for row in rows[["mean", "lower", "upper"]].to_numpy()
        ]
    mass = 1 - 2 * tails(None)[0]
    print(f"\nEstimates with {mass:.0%} intervals; bias and scale are against the {fit.target}.\n")
    print(pd.DataFrame(columns).rename_axis(None).to_string(), end="\n\n")

    estimates = fit.labels()["mean"], simulation.panel.to_wide().mean(axis="columns")
    own, plain = (((labels - simulation.truth) ** 2).mean() ** 0.5 for labels in estimates)
    print(
        f"RMSE against the true labels: {own:.2f} for the {fit.target}, {plain:.2f} for the mean."
    )
    print(fill(fit.diagnose().verdict, 100))
    return 0
