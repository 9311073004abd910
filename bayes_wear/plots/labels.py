"""What do an expert's labels look like beside the estimate?"""

from collections.abc import Hashable, Sequence
from math import ceil

import numpy as np
from matplotlib.figure import Figure

from ..model.options import expert_position
from ..posterior.answers import Answers
from .canvas import ACCENT, diagonal, new_figure, scatter, unbox
from .names import literal, short
from .slips import is_slip, note_slips

N_SHOWN = 6
MOST_CHOSEN = 30
ENOUGH_LABELS = 20  # to show a shape


def plot_labels(fit: Answers, experts: Sequence[Hashable] | None = None) -> Figure:
    """Plot labels against the estimate: by default for six experts, from the best to the worst."""
    panel, table = fit.panel, fit.experts()
    if experts is None:
        chosen = _spread_out(table["error_sd"].to_numpy(), table["n_labels"].to_numpy())
    else:
        names = [experts] if isinstance(experts, str) else list(experts)
        if not 0 < len(names) <= MOST_CHOSEN:
            raise ValueError(f"experts must name 1 to {MOST_CHOSEN} experts; got {len(names)}.")
        chosen = np.array([expert_position(panel, name, "plot_labels") for name in names])
    estimate, slipped = fit.labels()["mean"].to_numpy(), is_slip(fit)

    n_columns = 2 if len(chosen) == 4 else min(len(chosen), 3)
    n_rows = ceil(len(chosen) / n_columns)
    figure = new_figure(0.9 + n_rows * (2.1 if n_rows > 1 else 2.6))
    first = None
    for place, j in enumerate(chosen, 1):
        ax = figure.add_subplot(n_rows, n_columns, place, sharex=first)
        first = first or ax
        own = panel.expert_index == j
        note_slips(ax, slipped[own].sum())
        own &= ~slipped
        x, y = estimate[panel.item_index[own]], panel.values[own]
        scatter(ax, x, y)
        if own.any():
            ends = np.array([x.min(), x.max()])
            ax.plot(ends, y.mean() + table["scale"].iloc[j] * (ends - x.mean()), color=ACCENT)
        title = f"{short(panel.experts[j])}\nerror_sd {table['error_sd'].iloc[j]:.3g}"
        literal([ax.set_title(title, size="medium")])
    for ax in figure.axes:
        diagonal(ax, estimate.mean())
    figure.supxlabel(f"{fit.target} (dashed: equality; solid: the expert's scale)", size="medium")
    figure.supylabel("the expert's label", size="medium")
    unbox(*figure.axes)
    return figure


def _spread_out(error_sd: np.ndarray, n_labels: np.ndarray) -> np.ndarray:
    least = min(ENOUGH_LABELS, np.sort(n_labels)[-N_SHOWN:][0])
    order = np.argsort(error_sd, kind="stable")
    order = order[n_labels[order] >= max(least, 1)]
    return order[np.linspace(0, len(order) - 1, min(N_SHOWN, len(order))).round().astype(int)]
