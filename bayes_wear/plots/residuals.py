"""Which experts err together?"""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from ..checks.pairs import FALSE_ALARM, LEAST_OVERLAP
from ..posterior.answers import Answers
from .canvas import new_figure
from .names import literal, short

MOST_EXPERTS = 20
MOST_NUMBERED = 8


def plot_residuals(fit: Answers) -> Figure:
    """Plot how far each pair's residual correlation exceeds the model's.

    Of a crowd, it shows the experts of the most suspicious pairs.
    """
    pairs, everyone = fit.residual_correlations(), fit.panel.experts
    if pairs.empty:
        figure = new_figure(1)
        note = (
            f"No pair to test: no two independent, informative experts share {LEAST_OVERLAP} items."
        )
        figure.text(0.5, 0.5, note, ha="center", va="center")
        return figure
    critical_z = -ndtri(FALSE_ALARM / len(pairs) / 2)
    # An interval's residual is not Normal, so the test does not hold for it.
    rough = everyone[fit.spec.intervals.applies]
    exact = ~(pairs["first"].isin(rough) | pairs["second"].isin(rough))
    pairs = pairs.assign(clear=exact & (pairs["z"].abs() > critical_z))
    # Pairs that are off the plot count too.
    verdict = _verdict(fit, pairs["clear"].any(), exact.all())
    tested = pd.unique(pairs[["first", "second"]].to_numpy().ravel())  # most suspicious first
    names = everyone[everyone.isin(tested[:MOST_EXPERTS])]
    pairs = pairs[pairs["first"].isin(names) & pairs["second"].isin(names)]

    figure = new_figure(min(3 + 0.3 * len(names), 6))
    ax = figure.subplots()
    _triangle(ax, pairs, names, critical_z)
    heading = f"Residual correlation beyond the model's\n{verdict}"
    if len(tested) > MOST_EXPERTS:
        heading += f"\nThe {len(names)} most suspicious of {len(everyone):,} experts"
    figure.suptitle(heading, size="medium")
    return figure


def _verdict(fit: Answers, clear: bool, exact: bool) -> str:
    if clear:
        return "• more than chance explains"
    if not exact:
        return "Rounded or censored labels are not tested"
    if fit.diagnose().table["result"]["residual_correlation"] == "not examined":
        return "Too few independent experts to show shared errors"
    return "No single pair is beyond chance"


def _triangle(ax: Axes, pairs: pd.DataFrame, names: pd.Index, critical_z: float) -> None:
    """Draw each pair once, so the first expert needs no row and the last no column."""
    column, row = np.sort([names.get_indexer(pairs[side]) for side in ("first", "second")], axis=0)
    z = np.full((len(names) - 1, len(names) - 1), np.nan)
    z[row - 1, column] = pairs["z"]
    # By the correlation itself, a crowd's pairs with few shared items would look the worst.
    reach, edges = 2.5 * critical_z, np.arange(len(names)) - 0.5
    mesh = ax.pcolormesh(edges, edges, z, cmap="RdBu_r", vmin=-reach, vmax=reach, edgecolors="w")
    ax.figure.colorbar(mesh, shrink=0.7, extend="both", label="in standard errors")
    for x, y, pair in zip(column, row - 1, pairs.itertuples(), strict=True):
        mark = f"{pair.excess:z.2f}" * (len(names) <= MOST_NUMBERED) + "•" * int(pair.clear)
        colour = "w" if abs(pair.z) > 0.6 * reach else "k"
        ax.text(x, y, mark, ha="center", va="center", color=colour)
    labels, ticks = [short(name) for name in names], range(len(names) - 1)
    ax.set_xticks(ticks, labels[:-1], rotation=45, ha="right", rotation_mode="anchor")
    ax.set_yticks(ticks, labels[1:])
    literal([*ax.get_xticklabels(), *ax.get_yticklabels()])
    ax.invert_yaxis()
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
