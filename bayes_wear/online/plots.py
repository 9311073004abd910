"""Plots of replays."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

type Replays = pd.DataFrame | Mapping[Hashable, pd.DataFrame]


def plot_regret(replays: Replays, *, ax: "Axes | None" = None) -> "Axes":
    """Plot regret by round, with each learner's bound dashed in the same colour.

    Parameters
    ----------
    replays : DataFrame, or dict of them by name
        From `replay_advice` or `replay_bandit`.
    ax : matplotlib.axes.Axes, optional
    """
    ax, lines = _axes(ax), {}
    for name, replay in _by_name(replays, "learner").items():
        rounds = np.arange(1, len(replay) + 1)
        (line,) = ax.plot(rounds, replay["regret"])
        lines[str(name)] = line
        if replay["regret_bound"].notna().any():
            (bound,) = ax.plot(rounds, replay["regret_bound"], "--", color=line.get_color())
            lines[f"{name}: bound"] = bound
    ax.set(xlabel="Round", ylabel="Regret")
    _legend(ax, lines)
    return ax


def plot_labelling(replays: Replays, *, ax: "Axes | None" = None) -> "Axes":
    """Plot error against labels spent.

    Parameters
    ----------
    replays : DataFrame, or dict of them by name
        From `replay_labelling`.
    ax : matplotlib.axes.Axes, optional
    """
    ax = _axes(ax)
    lines = {
        str(name): ax.plot(replay["labels"], replay["rmse"], marker="o")[0]
        for name, replay in _by_name(replays, "policy").items()
    }
    ax.set(xlabel="Labels spent", ylabel="RMSE of the estimated labels")
    ax.set_ylim(bottom=0)
    ax.grid(axis="y", alpha=0.3)
    _legend(ax, lines)
    return ax


def _by_name(replays: Replays, default: str) -> Mapping[Hashable, pd.DataFrame]:
    return {default: replays} if isinstance(replays, pd.DataFrame) else replays


def _axes(ax: "Axes | None") -> "Axes":
    # Imported here so that a service that only runs a learner never loads matplotlib.
    import matplotlib.pyplot as plt

    return plt.subplots(layout="constrained")[1] if ax is None else ax


def _legend(ax: "Axes", lines: Mapping[str, "Line2D"]) -> None:
    """Name the lines literally, whatever dollar signs or leading underscores the names hold."""
    for text in ax.legend(list(lines.values()), list(lines), frameon=False).get_texts():
        text.set_parse_math(False)
