"""Which experts does the panel need?"""

from itertools import combinations
from math import comb

import numpy as np
import pandas as pd

from ..integrate.labels import Labels
from ..integrate.moments import condition
from ..integrate.parameters import Parameters
from .draws import Posterior
from .intervals import summarise

_DRAWS = 200
# Beyond this many candidate panels, the search adds one expert at a time.
MOST_PANELS = 3000


def drop_one(posterior: Posterior, ci_prob: float | None) -> pd.DataFrame:
    """Return the labels' expected RMSE on this panel's items without each expert's labels."""
    spec, n_experts = posterior.spec, posterior.spec.panel.n_experts
    labels = spec.subsample
    # The subsample keeps more of a rare expert's items, so scale each gain to the whole panel.
    sampled = np.maximum(np.bincount(labels.expert, minlength=n_experts), 1)
    per_item = spec.n_labels / sampled / spec.panel.n_items
    cells, cell = np.unique(labels.item * n_experts + labels.expert, return_inverse=True)
    item, expert = np.divmod(cells, n_experts)
    draws = posterior.thinned(int(np.clip(20_000_000 // len(cells), 40, _DRAWS)))
    drawn = posterior.as_normal(posterior.parameters(draws))
    layout = spec.as_normal(labels)
    stretch, unseen = (part[:, 0] for part in posterior.anchor(drawn)[1:])

    full, without = np.empty(len(draws)), np.empty((len(draws), n_experts))
    alone = np.bincount(cell) == 1
    repeated = labels.of_items(item[~alone])
    repeated = repeated.where(repeated.expert != expert[~alone][repeated.item])
    rest = spec.as_normal(repeated)
    for k in range(len(draws)):
        params = drawn.take(k)
        moments = condition(params, layout, by_label=True)
        variance = moments.variance[labels.item]
        # Removing one label undoes a rank-one update; a cell of replicates needs a second pass.
        gain = np.bincount(cell, (variance * moments.weight) ** 2 / moments.information)
        gain[~alone] = condition(params, rest).variance - moments.variance[item[~alone]]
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
    drawn = posterior.as_normal(posterior.for_new_items(posterior.thinned(_DRAWS)))
    if comb(n, k) <= MOST_PANELS:
        panels = np.array(list(combinations(range(n), k)))
    else:
        few, panels = drawn.take(slice(None, None, 8)), np.empty((1, 0), int)
        for _ in range(k):
            best = panels[np.argmin(np.mean(_rmse(posterior, few, panels) ** 2, axis=0))]
            others = np.setdiff1d(np.arange(n), best)
            panels = np.column_stack([np.tile(best, (len(others), 1)), others])
    rmse = _rmse(posterior, drawn, panels)
    table = pd.DataFrame(
        {"experts": [tuple(spec.panel.experts[np.sort(panel)]) for panel in panels]}
        | summarise("rmse", rmse, ci_prob)
        | {"p_best": np.bincount(rmse.argmin(axis=1), minlength=len(panels)) / len(rmse)}
    )
    return table.sort_values("rmse", ignore_index=True).head(10)


def _rmse(posterior: Posterior, drawn: Parameters, panels: np.ndarray) -> np.ndarray:
    """Return (draws, panels)."""
    spec, (n_panels, size) = posterior.spec, panels.shape
    labels = Labels(
        np.repeat(np.arange(n_panels), size),
        panels.ravel(),
        np.zeros(panels.size),
        np.zeros(panels.size, int),
        np.zeros((n_panels, drawn.coef.shape[1])),
        np.zeros(n_panels, int),
    )
    layout = spec.as_normal(labels)
    variance = np.array([condition(drawn.take(k), layout).variance for k in range(len(drawn.coef))])
    _, stretch, unseen = posterior.anchor_for_new_items(drawn)
    return np.sqrt(stretch**2 * variance + unseen)
