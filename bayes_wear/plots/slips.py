"""Keep slips off a plot of labels, where one typing error would flatten everything else."""

import numpy as np
from matplotlib.axes import Axes

from ..posterior.answers import Answers
from .canvas import ACCENT


def is_slip(fit: Answers) -> np.ndarray:
    """Return, for each label of the panel, whether `Fit.slips` lists it."""
    if not fit.spec.slips.possible:
        return np.zeros(fit.panel.n_labels, bool)
    keys = ["item", "expert", "label"]
    return fit.panel.to_long().set_index(keys).index.isin(fit.slips().set_index(keys).index)


def note_slips(ax: Axes, count: int) -> None:
    if count:
        note = f"{count:,} slip{'s' * int(count > 1)} left out"
        ax.text(0.03, 0.98, note, transform=ax.transAxes, va="top", size="small", color=ACCENT)
