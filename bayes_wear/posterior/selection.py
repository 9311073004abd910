"""Which experts does the panel need?"""

from itertools import combinations
from math import comb

import numpy as np
import pandas as pd

from ..model.factor import FactorModel
from ..model.moments import condition
from ..model.rows import Labels, lay_out
from .draws import Posterior
from .intervals import summarise

_DRAWS = 200
# Beyond this many candidate panels, the search adds one expert at a time.
MOST_PANELS = 3000


def drop_one(posterior: Posterior, ci_prob: float | None) -> pd.DataFrame:
    """Return the labels' expected RMSE on this panel's items without each expert's labels."""
    spec, n_experts = posterior.spec, posterior.spec.panel.n_experts
    labels = spec.survey
    # The survey keeps more of a rare expert's items, so scale each gain to the whole panel.
    surveyed = np.maximum(np.bincount(labels.expert, minlength=n_experts), 1)
    per_item = spec.n_labels / surveyed / spec.panel.n_items
    cells, cell = np.unique(labels.item * n_experts + labels.expert, return_inverse=True)
    item, expert = np.divmod(cells, n_experts)
    draws = posterior.thinned(int(np.clip(20_000_000 // len(cells), 40, _DRAWS)))
    models = posterior.as_normal(draws)
    rows = lay_out(labels, spec.groups_of(models), spec.repeat_sd is not None)
    stretch, unseen = (part[:, 0] for part in posterior.gauge(models)[1:])

    full, without = np.empty(len(draws)), np.empty((len(draws), n_experts))
    alone = np.bincount(cell) == 1
    repeated = labels.of_items(item[~alone])
    repeated = repeated.where(repeated.expert != expert[~alone][repeated.item])
    rest = lay_out(repeated, rows.grouped, spec.repeat_sd is not None)
    for k in range(len(draws)):
        model = models.take(k)
        moments = condition(model, rows, by_label=True)
        variance = moments.variance[labels.item]
        # Removing one label undoes a rank-one update; a cell of replicates needs a second pass.
        gain = np.bincount(cell, (variance * moments.pull) ** 2 / moments.information)
        gain[~alone] = condition(model, rest).variance - moments.variance[item[~alone]]
        full[k] = moments.variance.mean()
        without[k] = full[k] + per_item * np.bincount(expert, gain, n_experts)
    full = np.sqrt(stretch**2 * full + unseen)[:, None]
    without = np.sqrt(stretch[:, None] ** 2 * without + unseen[:, None])
    table = summarise("rmse", without, ci_prob) | summarise("increase", without / full - 1, ci_prob)
    return pd.DataFrame(table, spec.panel.experts.rename("expert"))


def select_experts(posterior: Posterior, k: int, ci_prob: float | None) -> pd.DataFrame:
    """Rank panels of k experts by the expected RMSE of an item that each of them labels once."""
    spec = posterior.spec
    n = spec.panel.n_experts
    if not (isinstance(k, int | np.integer) and 1 <= k <= n):
        raise ValueError(f"k must be a whole number from 1 to {n}; got {k!r}.")
    models = posterior.as_normal(posterior.thinned(_DRAWS))
    if comb(n, k) <= MOST_PANELS:
        panels = np.array(list(combinations(range(n), k)))
    else:
        few, panels = models.take(slice(None, None, 8)), np.empty((1, 0), int)
        for _ in range(k):
            best = panels[np.argmin(np.mean(_rmse(posterior, few, panels) ** 2, axis=0))]
            others = np.setdiff1d(np.arange(n), best)
            panels = np.column_stack([np.tile(best, (len(others), 1)), others])
    rmse = _rmse(posterior, models, panels)
    table = pd.DataFrame(
        {"experts": [tuple(spec.panel.experts[np.sort(panel)]) for panel in panels]}
        | summarise("rmse", rmse, ci_prob)
        | {"p_best": np.bincount(rmse.argmin(axis=1), minlength=len(panels)) / len(rmse)}
    )
    return table.sort_values("rmse", ignore_index=True).head(10)


def _rmse(posterior: Posterior, models: FactorModel, panels: np.ndarray) -> np.ndarray:
    """Return (draws, panels)."""
    spec, (n_panels, size) = posterior.spec, panels.shape
    labels = Labels(
        np.repeat(np.arange(n_panels), size),
        panels.ravel(),
        np.zeros(panels.size),
        np.zeros(panels.size, int),
        np.zeros((n_panels, models.coef.shape[1])),
        np.zeros(n_panels, int),
    )
    rows = lay_out(labels, spec.groups_of(models), spec.repeat_sd is not None)
    variance = np.array([condition(models.take(k), rows).variance for k in range(len(models.coef))])
    _, stretch, unseen = posterior.gauge(models)
    return np.sqrt(stretch**2 * variance + unseen)
