"""Who is best?"""

import arviz_plots
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..posterior.answers import Answers
from ..posterior.experts import LEAST_RELIABILITY, error_sd
from ..posterior.intervals import tails
from .canvas import ACCENT, GREY, INK, WIDTH, arviz_figure, interval_text, unbox
from .names import literal, short

MOST_ROWS = 30
N_BEST, N_WORST = 12, 6  # named in a larger panel


def plot_experts(fit: Answers, ci_prob: float | None = None) -> Figure:
    """Plot each expert's ``error_sd``, best first. A crowd gets an overview, and its two ends."""
    table, posterior = fit.experts(ci_prob), fit.idata["posterior"]
    order = np.argsort(table["error_sd"].to_numpy(), kind="stable")
    table, crowd = table.iloc[order], len(table) > MOST_ROWS
    named = np.r_[:N_BEST, -N_WORST:0] if crowd else np.arange(len(table))
    useless = np.sqrt(1 / LEAST_RELIABILITY - 1) * float(posterior["total_sd"].mean())
    # A scale near 0 sends error_sd towards infinity, which would squash everyone else.
    edge = min(1.05 * table["error_sd_upper"].max(), 4 * max(useless, table["error_sd"].min()))
    draws = error_sd(
        {name: posterior[name].to_numpy()[..., order[named]] for name in ("noise_sd", "scale")}
    )

    rows_height = 0.9 + (0.3 if len(named) <= 12 else 0.21) * len(named)
    figure, forest = _forest(np.minimum(draws, edge), ci_prob, rows_height + 2.4 * crowd)
    grid = figure.add_gridspec(1 + crowd, height_ratios=[2.2] * crowd + [rows_height])
    forest.set_subplotspec(grid[-1])
    _name_rows(forest, table.iloc[named], edge)
    axes = [forest]
    if crowd:
        forest.axhline(N_WORST - 0.5, color=GREY, linewidth=0.8, linestyle=":")
        forest.set_title(f"The best {N_BEST} and the worst {N_WORST}", loc="left", size="medium")
        axes.append(_overview(figure.add_subplot(grid[0]), table, edge))
    for ax in axes:
        _error_axis(ax, table, edge, useless)
    forest.set_xlabel(
        f"error_sd: noise on the scale of the {fit.target}\n(median and {interval_text(ci_prob)})"
    )
    unbox(*axes)
    return figure


def _forest(draws: np.ndarray, ci_prob: float | None, height: float) -> tuple[Figure, Axes]:
    """Draw (chain, draw, expert) with ArviZ, the first expert on top."""
    mass = 1 - 2 * tails(ci_prob)[0]
    rows = {"row": np.arange(draws.shape[-1])}
    figure = arviz_figure(
        arviz_plots.plot_forest,
        xr.Dataset({"error_sd": (("chain", "draw", "row"), draws)}, rows),
        (WIDTH, height),
        combined=True,
        point_estimate="median",
        ci_kind="eti",
        ci_probs=(mass / 2, mass),
        labels=[],
        visuals={
            "trunk": False,
            "twig": {"color": INK, "width": 2.5},
            "point_estimate": {"color": INK, "facecolor": "white", "size": 30, "width": 1.5},
        },
    )
    labels, forest = figure.axes
    labels.remove()  # ArviZ's column has a fixed width; tick labels take the room that they need
    return figure, forest


def _name_rows(ax: Axes, table: pd.DataFrame, edge: float) -> None:
    rows = np.arange(len(table))[::-1]
    ax.yaxis.set_visible(True)
    ax.set_yticks(rows, [short(name) for name in table.index])
    ax.tick_params(axis="y", labelleft=True, length=0, labelsize="medium")
    ax.tick_params(axis="x", labelsize="medium")
    ax.set_ylim(-0.6, len(table) - 0.4)
    literal(ax.get_yticklabels())
    beyond = rows[table["error_sd_upper"] > edge]
    ax.scatter(np.full(len(beyond), edge), beyond, 60, INK, marker=">", clip_on=False, zorder=5)


def _overview(ax: Axes, table: pd.DataFrame, edge: float) -> Axes:
    rank = np.arange(1, len(table) + 1)
    lower, middle, upper = (
        table[f"error_sd{end}"].clip(upper=edge) for end in ("_lower", "", "_upper")
    )
    ax.hlines(rank, lower, upper, INK, alpha=0.35, linewidth=min(2, 140 / len(table)))
    ax.plot(middle, rank, color=INK)
    ax.set(ylim=(1.02 * len(table), -0.02 * len(table)), ylabel="rank")
    ax.set_yticks(np.linspace(1, len(table), 3).round())
    ax.set_title(f"All {len(table):,} experts", loc="left", size="medium")
    return ax


def _error_axis(ax: Axes, table: pd.DataFrame, edge: float, useless: float) -> None:
    if edge > 12 * table["error_sd"].min():
        start = max(0.9 * table["error_sd_lower"].min(), 0.1 * table["error_sd"].min())
        ax.set(xscale="log", xlim=(start, edge))
        ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 3) if edge < 1e3 * start else (1,)))
        ax.xaxis.set(major_formatter="{x:g}", minor_formatter=ticker.NullFormatter())
    else:
        ax.set_xlim(0, edge)
    ax.grid(axis="x", color="0.9")
    ax.set_axisbelow(True)
    if useless < edge:
        ax.axvspan(useless, edge, color=ACCENT, alpha=0.08, linewidth=0)
        note = ax.text(0.99, 0.98, "uninformative", transform=ax.transAxes, ha="right", va="top")
        note.set(color=ACCENT, size="small")
