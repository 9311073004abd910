"""Does the fit find what a simulation put in?"""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..data.simulate import Simulation
from ..posterior.answers import Answers
from ..posterior.recovery import anchored_truth
from .canvas import ACCENT, INK, diagonal, interval_text, new_figure, scatter, unbox
from .names import literal, short

MOST_NAMED = 20


def plot_recovery(fit: Answers, simulation: Simulation, ci_prob: float | None = None) -> Figure:
    """Plot the parameters and the labels against the truth, as the fit's anchor sees it."""
    table, labels = fit.recovery(simulation, ci_prob), fit.labels(ci_prob=ci_prob)
    truth = anchored_truth(fit.spec, simulation)[1].to_numpy()
    n_experts = fit.panel.n_experts
    rows_height = 1.1 + 0.2 * n_experts if n_experts <= MOST_NAMED else 3
    figure = new_figure(rows_height + 3)
    top, bottom = figure.subfigures(2, height_ratios=[rows_height, 3], squeeze=False).flat

    axes = top.subplots(1, 3, sharey=True)
    for ax, name in zip(axes, ("noise_sd", "bias", "scale"), strict=True):
        rows = table.loc[name]
        _intervals(ax, name, rows if n_experts <= MOST_NAMED else rows.sort_values("truth"))
    if n_experts <= MOST_NAMED:
        axes[0].set_yticks(range(n_experts), [short(name) for name in fit.panel.experts])
        literal(axes[0].get_yticklabels())
    else:
        axes[0].set_ylabel(f"{n_experts:,} experts, by true value")
    top.suptitle(f"The simulated truth (orange) and each {interval_text(ci_prob)}", size="medium")

    cloud, spread = bottom.subplots(1, 2, width_ratios=[3, 1])
    scatter(cloud, truth, labels["mean"].to_numpy())
    diagonal(cloud, truth.mean())
    # Gold is known exactly, so it would flatter both figures.
    unknown = np.isnan(fit.panel.gold)
    if unknown.any():
        covered = ((labels["lower"] <= truth) & (truth <= labels["upper"]))[unknown].mean()
        rmse = np.sqrt(((labels["mean"] - truth)[unknown] ** 2).mean())
        cloud.set_title(f"labels\n{covered:.0%} covered, RMSE {rmse:.3g}", size="medium")
    cloud.set(xlabel="simulated truth", ylabel=fit.target)
    _intervals(spread, "item_sd", table.loc["item_sd"])
    unbox(*axes, cloud, spread)
    return figure


def _intervals(ax: Axes, name: str, rows: pd.DataFrame) -> None:
    place, few = np.arange(len(rows)), len(rows) <= MOST_NAMED
    width, opacity = (2.5, 1) if few else (min(2, 150 / len(rows)), 0.6)
    ax.hlines(place, rows["lower"], rows["upper"], INK, linewidth=width, alpha=opacity)
    ax.plot(rows["truth"], place, "|" if few else "-", color=ACCENT, markersize=11, mew=1.5)
    ax.set(yticks=[], ylim=(len(rows) - 0.4, -0.6))
    ax.tick_params(axis="y", length=0)
    ax.set_title(f"{name}\n{rows['covered'].sum():,} of {len(rows):,} covered", size="medium")
