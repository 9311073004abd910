"""The figure that every plot is drawn on, and the marks that they share."""

import warnings
from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..posterior.intervals import tails

INK, ACCENT, GREY = "#1f5f8b", "#c8501e", "#777777"
WIDTH = 6.4  # inches: ten-point text is still legible when this fills a phone's screen
MOST_POINTS = 3000


class ShownOnce(Figure):
    """A figure that a notebook shows once, whether or not it is the cell's value."""

    def _repr_html_(self) -> str | None:
        # The inline backend shows every figure that is still open when the cell ends.
        if "inline" in plt.get_backend():
            plt.close(self)
        return super()._repr_html_()  # type: ignore[misc]


_FIGURE: dict[str, Any] = {"FigureClass": ShownOnce, "layout": "constrained"}


def new_figure(height: float) -> Figure:
    return plt.figure(figsize=(WIDTH, height), **_FIGURE)


def arviz_figure(plot: Callable, draws: Any, size: tuple[float, float], **options: Any) -> Figure:
    """Call one of ArviZ's plots, on a figure like `new_figure`'s."""
    with warnings.catch_warnings():
        # ArviZ calls a method that xarray is retiring, which the user can do nothing about.
        warnings.filterwarnings("ignore", ".*to_array is deprecated", FutureWarning)
        collection = plot(
            draws,
            sample_dims=["chain", "draw"],
            backend="matplotlib",
            figure_kwargs={"figsize": size, **_FIGURE},
            **options,
        )
    return collection.get_viz("figure")


def unbox(*axes: Axes) -> None:
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)


def interval_text(ci_prob: float | None) -> str:
    return f"{100 * (1 - 2 * tails(ci_prob)[0]):.4g}% interval"


def scatter(ax: Axes, x: np.ndarray, y: np.ndarray) -> None:
    """Draw a cloud of items, or a random but repeatable sample of a large one."""
    n = min(len(x), MOST_POINTS)
    shown = np.random.default_rng(0).choice(len(x), n, replace=False)
    size, alpha = (float(np.interp(n, [50, 1000], ends)) for ends in ([14, 4], [0.7, 0.25]))
    ax.scatter(x[shown], y[shown], size, INK, alpha=alpha, linewidths=0, rasterized=n > 200)
    if n < len(x):
        note = f"{n:,} of {len(x):,}"
        ax.text(0.98, 0.02, note, transform=ax.transAxes, ha="right", size="small", color=GREY)


def diagonal(ax: Axes, through: float) -> None:
    """Draw y = x without moving the limits."""
    ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
    ax.axline((through, through), slope=1, color="0.3", linestyle="--", linewidth=1)
