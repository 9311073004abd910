"""Can one expert stand in for another?"""

from collections.abc import Hashable

import pandas as pd
from matplotlib.figure import Figure

from ..model.options import expert_position
from ..posterior.answers import Answers
from ..posterior.experts import with_interval
from .canvas import ACCENT, GREY, interval_text, new_figure, scatter, unbox
from .names import literal, short
from .slips import is_slip, note_slips

_LINES = {"upper_limit": "upper limit", "difference": "mean", "lower_limit": "lower limit"}


def plot_agreement(fit: Answers, first: Hashable, second: Hashable) -> Figure:
    """Plot two experts' differences against their means, with the limits of `Fit.agreement`."""
    limits = fit.agreement(first, second)
    pairs = _paired(fit, first, second)
    slipped = pairs["slip_x"] | pairs["slip_y"]
    one, other = pairs.loc[~slipped, ["label_x", "label_y"]].to_numpy().T
    figure = new_figure(4)
    ax = figure.subplots()
    scatter(ax, (one + other) / 2, one - other)
    note_slips(ax, slipped.sum())
    for row, name in _LINES.items():
        mean, lower, upper = limits.loc[row]
        colour = "0.3" if row == "difference" else ACCENT
        ax.axhline(mean, color=colour, linewidth=1.2)
        ax.axhspan(lower, upper, color=colour, alpha=0.12, linewidth=0)
        text = f"{name}\n{with_interval(mean, lower, upper)}"
        ax.text(1.02, mean, text, transform=ax.get_yaxis_transform(), va="center", size="small")
    if pairs.empty:
        note = "They share no item on one occasion: the limits come from the model."
        ax.text(0.5, 0.6, note, transform=ax.transAxes, ha="center", size="small", color=GREY)
        ax.set_xticks([])
    ax.set_title(f"95% limits of agreement, each with its {interval_text(None)}", size="medium")
    ax.set(xlabel="mean of the two labels", ylabel=f"{short(first)} − {short(second)}")
    literal([ax.yaxis.label])
    unbox(ax)
    return figure


def _paired(fit: Answers, first: Hashable, second: Hashable) -> pd.DataFrame:
    """Match single labels by item and occasion, since the limits are not those of averages."""
    panel = fit.panel
    columns = {"item": panel.item_index, "label": panel.values, "slip": is_slip(fit)}

    def labels(name: Hashable) -> pd.DataFrame:
        own = panel.expert_index == expert_position(panel, name, "plot_agreement")
        frame = pd.DataFrame({key: column[own] for key, column in columns.items()})
        linked = panel.replicate_index
        return frame.assign(
            turn=frame.groupby("item").cumcount() if linked is None else linked[own]
        )

    return labels(first).merge(labels(second), on=["item", "turn"])
