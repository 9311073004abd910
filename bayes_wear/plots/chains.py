"""Did the chains mix? ArviZ's plots, of as many quantities as fit on a page."""

from collections.abc import Callable, Sequence
from math import ceil

import arviz_plots
import arviz_stats
import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from ..data.names import show, show_all
from ..posterior.answers import Answers
from .canvas import arviz_figure, unbox
from .names import literal, short

MOST_PANELS = 12
_USUAL = ("noise_sd", "bias", "scale", "item_sd")


def plot_trace(fit: Answers, var_names: Sequence[str] | None = None) -> Figure:
    """Plot each chain's draws, for the entries of each variable with the highest R-hat."""
    visuals = {"trace": {"width": 0.5, "alpha": 0.7}}
    return _grid(arviz_plots.plot_trace, fit, var_names, visuals, "draw")


def plot_rank(fit: Answers, var_names: Sequence[str] | None = None) -> Figure:
    """Plot how far each chain's ranks are from uniform, for the entries that `plot_trace` shows."""
    if fit.idata["posterior"].sizes["chain"] < 2:
        raise ValueError("plot_rank compares chains, and this fit has one. Try plot_trace.")
    visuals = {"ecdf_lines": {"width": 1}}
    return _grid(arviz_plots.plot_rank, fit, var_names, visuals, "fractional rank")


def _grid(
    plot: Callable, fit: Answers, var_names: Sequence[str] | None, visuals: dict, x_label: str
) -> Figure:
    entries, n_entries = _least_mixed(fit.idata["posterior"].to_dataset(), var_names)
    # ArviZ gets numbers, since a user's name may not be one that xarray allows.
    draws = xr.Dataset({f"entry_{k}": entry for k, (_, entry) in enumerate(entries)})
    n_columns = min(len(entries), 3)
    figure = arviz_figure(
        plot,
        xr.DataTree.from_dict({"posterior": draws, "sample_stats": fit.idata["sample_stats"]}),
        (9, 0.9 + 1.6 * ceil(len(entries) / n_columns)),
        col_wrap=n_columns,
        visuals=visuals | {"xlabel": False, "title": False},
    )
    for ax, (title, _) in zip(figure.axes, entries, strict=False):
        literal([ax.set_title(title, size="medium")])
    figure.supxlabel(x_label, size="medium")
    if len(entries) < n_entries:
        heading = f"{len(entries)} of {n_entries:,}: each variable's highest R-hats"
        figure.suptitle(heading, size="medium")
    unbox(*figure.axes)
    return figure


def _least_mixed(
    posterior: xr.Dataset, var_names: Sequence[str] | None
) -> tuple[list[tuple[str, xr.DataArray]], int]:
    """Return the titles and draws of the scalars to show, and the number to choose from."""
    names = [var_names] if isinstance(var_names, str) else list(var_names or _USUAL)
    candidates = []
    for name in names:
        if name not in posterior.data_vars:
            raise ValueError(
                f"There is no variable {show(name)}. The fit has {show_all(posterior.data_vars)}."
            )
        variable = posterior[name]
        values = variable.to_numpy().reshape(*variable.shape[:2], -1)
        varies = np.flatnonzero(np.ptp(values, (0, 1)) > 1e-12 * np.abs(values[0, 0]) + 1e-300)
        if len(varies):
            r_hat = arviz_stats.rhat(values[..., varies], chain_axis=0, draw_axis=1)
            candidates += [(turn, name, at) for turn, at in enumerate(varies[np.argsort(-r_hat)])]
    if not candidates:
        raise ValueError(f"The model fixes {show_all(names)}, so there are no draws to plot.")
    # The variables take turns, so that each is shown.
    chosen = sorted(candidates, key=lambda candidate: candidate[0])[:MOST_PANELS]
    chosen.sort(key=lambda candidate: (names.index(candidate[1]), candidate[2]))
    return [_entry(posterior[name], at) for _, name, at in chosen], len(candidates)


def _entry(variable: xr.DataArray, position: int) -> tuple[str, xr.DataArray]:
    if variable.ndim == 2:
        return str(variable.name), variable
    dim = variable.dims[2]
    title = f"{variable.name}[{short(variable.get_index(dim)[position])}]"
    return title, variable.isel({dim: position}, drop=True)
