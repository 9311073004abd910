"""Who runs high or low, and who stretches or squeezes the scale?"""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import TABLEAU_COLORS
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..model.units import Role
from ..posterior.answers import Answers
from .canvas import GREY, interval_text, new_figure, unbox
from .names import literal, short

MOST_NAMED = 9
# The markers tell experts apart where the colours do not.
_MARKERS = "osD^vPX<>"
_COLOURS = [name for name in TABLEAU_COLORS if name != "tab:gray"]


def plot_bias_scale(fit: Answers, ci_prob: float | None = None) -> Figure:
    """Plot each expert's bias against its scale, naming those furthest from (1, 0)."""
    table = fit.experts(ci_prob)
    spread = float(fit.idata["posterior"]["total_sd"].mean())
    distance = np.hypot(table["scale"] - 1, table["bias"] / spread)
    # One expert in other units would squeeze all the rest into a dot.
    apart = (fit.spec.units.role != Role.ORDINARY) & (distance > 5)
    apart &= not apart.all()
    shown = table[~apart]
    named = shown.index.isin(distance[~apart].nlargest(MOST_NAMED).index)

    figure = new_figure(4.8)
    ax = figure.subplots()
    ax.axhline(0, color="0.3", linestyle="--", linewidth=1)
    ax.axvline(1, color="0.3", linestyle="--", linewidth=1)
    _crosses(ax, shown[~named], GREY, ".", opacity=min(0.3, 20 / len(shown)))
    styles = zip(np.flatnonzero(named), _COLOURS, _MARKERS, strict=False)
    marks = [_crosses(ax, shown.iloc[[j]], colour, marker, 0.8) for j, colour, marker in styles]
    names = [short(name) for name in shown.index[named]]
    title = None if named.all() else f"The {MOST_NAMED} furthest out, of {len(shown):,}"
    legend = figure.legend(
        marks, names, loc="outside lower center", ncols=3, frameon=False, title=title
    )
    ax.set_xlabel(f"scale: change in the label for a unit of the {fit.target}")
    ax.set_ylabel(f"bias: the label − the {fit.target}")
    heading = f"Means and {interval_text(ci_prob)}s"
    if apart.any():
        others = ", ".join(map(short, table.index[apart][:2])) + ", …" * int(apart.sum() > 2)
        heading += f"\nOff the chart: {others}"
    literal([*legend.get_texts(), ax.set_title(heading, loc="left", size="medium")])
    unbox(ax)
    return figure


def _crosses(ax: Axes, rows: pd.DataFrame, colour: str, marker: str, opacity: float) -> Line2D:
    scale, bias = rows["scale"], rows["bias"]
    ax.hlines(bias, rows["scale_lower"], rows["scale_upper"], colour, alpha=opacity)
    ax.vlines(scale, rows["bias_lower"], rows["bias_upper"], colour, alpha=opacity)
    return ax.plot(scale, bias, marker, color=colour)[0]
