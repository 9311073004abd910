"""Which expert should be asked about which item next?

A label that adds precision p to an item of posterior variance v lowers it by v²p/(1 + vp). Pairs
are taken one at a time by that gain over its cost, and each lowers its item's v for the next.

That alone would never try a little-known expert, so there are two departures from it. A label
that can be checked against others on its item goes to the expert who is best in one posterior
draw (Thompson sampling). And since an item's only label says next to nothing about its expert,
new items get several labels at once while learning whom to trust is worth more than it costs.
"""

import heapq
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle, islice
from numbers import Integral

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ..data.names import locate, show, show_all, storable_names
from ..data.panel import Panel
from ..integrate.labels import Labels, ranges
from ..integrate.layout import lay_out
from ..integrate.moments import condition
from ..integrate.parameters import Parameters
from ..model.anchor import Anchor
from ..model.reported import z_variance
from .draws import Posterior
from .labels import own_items, pieces

type Costs = Mapping[Hashable, float] | pd.Series | Sequence[float] | np.ndarray | None

_DRAWS = 400
_PAIRS_AT_ONCE = 200_000
_LABELS_A_CHECKED_ITEM = 3


def suggest(
    posterior: Posterior,
    n: int = 20,
    costs: Costs = None,
    *,
    available: pd.DataFrame | None = None,
    explore: bool = True,
) -> pd.DataFrame:
    """Return up to n pairs in the order chosen; `Fit.suggest` describes the arguments."""
    if isinstance(n, bool) or not isinstance(n, Integral) or n < 1:
        raise ValueError(f"n must be a whole number of at least 1; got {show(n)}.")
    panel = posterior.spec.panel
    batch = _Batch(posterior, _expert_costs(costs, panel.experts), _offered(available, panel))
    chosen = list(islice(batch.pairs(explore), n))
    table = pd.DataFrame(chosen, columns=["item", "expert", "gain", "exploring"])
    item, expert = (table[name].to_numpy(int) for name in ("item", "expert"))
    table.insert(3, "cost", batch.cost[expert])
    table = table.assign(item=panel.items[item], expert=panel.experts[expert])
    return table.astype({"gain": float, "exploring": bool})


class _Batch:
    """The items' variances and labels, as they will be after the pairs chosen so far."""

    def __init__(self, posterior: Posterior, cost: np.ndarray, offered: csr_array | None) -> None:
        panel = posterior.spec.panel
        self.cost, self.offered = cost, offered
        self.labelled = _pair_table(panel.item_index, panel.expert_index, panel)
        self.has_gold = ~np.isnan(panel.gold)
        self.asked: dict[int, list[int]] = {}
        self.variance = _reducible_variance(posterior)
        self.precision = _AddedPrecision(posterior)

    def pairs(self, explore: bool) -> Iterator[tuple[int, int, float, bool]]:
        """Yield item, expert, gain and whether the pair is there to explore, until none is left."""
        n_items, step = len(self.variance), max(_PAIRS_AT_ONCE // len(self.cost), 1)
        chunks = np.split(np.arange(n_items), range(step, n_items, step))
        best = np.concatenate([self._worth(items).max(axis=1) for items in chunks])
        # Ties are shuffled, lest a sorted table have its first rows labelled first.
        tiebreak = np.random.default_rng(0).permutation(n_items)
        queue = [(-best[i], tiebreak[i], i) for i in np.flatnonzero(best >= 0).tolist()]
        heapq.heapify(queue)
        n_labels = np.diff(self.labelled.indptr)
        fresh = np.flatnonzero((n_labels == 0) & (best >= 0))
        checks = self._checks_worth_buying(fresh, np.sum(n_labels - (n_labels > 0))) * explore
        draws = cycle(range(self.precision.n_draws))

        while queue:
            _, _, item = heapq.heappop(queue)
            items = np.array([item])
            checked = checks > 0 and not n_labels[item]
            for turn in range(_LABELS_A_CHECKED_ITEM if checked else 1):
                expert = likeliest = int(self._worth(items).argmax())
                if explore and (checked or n_labels[item]):
                    expert = int(self._worth(items, next(draws)).argmax())
                added = self.precision(self._experts_of(items))[0, expert]
                gain = float(_gain(self.variance[item], added))
                yield item, expert, gain, turn > 0 or expert != likeliest
                self.variance[item] -= gain
                self.asked.setdefault(item, []).append(expert)
                n_labels[item] += 1
                checks -= turn > 0
                if (worth := self._worth(items).max()) < 0:
                    break
            else:
                heapq.heappush(queue, (-worth, tiebreak[item], item))

    def _checks_worth_buying(self, fresh: np.ndarray, n_checks: int) -> float:
        """How many labels to spend on learning about the experts before the fresh items are done.

        Each of H fresh items loses r, on average, because the best expert is not known. With N
        labels checked so far, take r to fall as 1/N. Then m more checks save H r m/(N + m), and
        the last of them is as useful as an ordinary second label, g, when (N + m)² = H r N/g.
        """
        if not fresh.size:
            return 0.0
        sample = fresh[:: -(-len(fresh) // 20)]
        worth = np.array([self._worth(sample, draw) for draw in range(self.precision.n_draws)])
        loss = np.mean(worth.max(axis=2).mean(axis=0) - worth.mean(axis=0).max(axis=1))
        expert = self._worth(sample).argmax(axis=1)
        variance, added = self.variance[sample], self.precision.alone[-1, expert]
        second = np.mean(_gain(variance - _gain(variance, added), added) / self.cost[expert])
        n_checks = max(n_checks, 1)
        return np.sqrt(len(fresh) * max(loss, 0) * n_checks / max(second, 1e-300)) - n_checks

    def _worth(self, items: np.ndarray, draw: int = -1) -> np.ndarray:
        """Return gain over cost by item and expert, and -1 for a pair that cannot be asked."""
        present = self._experts_of(items)
        closed = present | self.has_gold[items, None] | np.isinf(self.cost)
        if self.offered is not None:
            closed |= ~_dense_rows(self.offered, items)
        gain = _gain(self.variance[items, None], self.precision(present, draw))
        return np.where(closed, -1, gain / self.cost)

    def _experts_of(self, items: np.ndarray) -> np.ndarray:
        present = _dense_rows(self.labelled, items)
        for row, item in enumerate(items.tolist() if self.asked else ()):
            present[row, self.asked.get(item, [])] = True
        return present


class _AddedPrecision:
    """What one more label would add to an item's precision, in the user's units.

    Draw -1 is the posterior's average, with doubt about bias and scale counted as noise.
    """

    def __init__(self, posterior: Posterior) -> None:
        self.spec = posterior.spec
        drawn = posterior.as_normal(posterior.parameters(posterior.thinned(_DRAWS)))
        self.n_draws = len(drawn.offset)
        self.stretch = posterior.anchor(drawn).stretch.mean()
        mean = drawn.average()
        doubt = (
            drawn.offset.var(0) + drawn.loading.var(0) * z_variance(posterior.spec, drawn).mean()
        )
        self.drawn = [drawn.take(draw) for draw in range(self.n_draws)]
        self.drawn.append(mean._replace(variance=mean.variance + doubt))
        n_experts = self.spec.panel.n_experts
        everyone = np.arange(n_experts)
        self.alone = self._of_sets(self.drawn, everyone, everyone, n_experts)
        group = self.spec.group
        self.groups = [np.flatnonzero(group == name) for name in np.unique(group[group >= 0])]

    def __call__(self, present: np.ndarray, draw: int = -1) -> np.ndarray:
        """Return it by item and expert, given who has labelled each item."""
        added = np.tile(self.alone[draw], (len(present), 1))
        # Only labels from an expert's own group change what that expert adds.
        for members in self.groups:
            if (items := np.flatnonzero(present[:, members].any(axis=1))).size:
                block = np.ix_(items, members)
                sets, which = np.unique(present[block], axis=0, return_inverse=True)
                # Each set as it is, and then with each member in turn.
                trials = sets[:, None] | np.eye(len(members) + 1, len(members), -1, dtype=bool)
                row, member = np.nonzero(trials.reshape(-1, len(members)))
                found = self._of_sets([self.drawn[draw]], row, members[member], row[-1] + 1)
                found = found.reshape(len(sets), -1)
                added[block] = np.maximum(found[:, 1:] - found[:, :1], 0)[which]
        return added

    def _of_sets(
        self, drawn: list[Parameters], row: np.ndarray, expert: np.ndarray, n_sets: int
    ) -> np.ndarray:
        """Return the precision of one label from each expert of a set, by draw and set."""
        design = np.zeros((n_sets, len(drawn[0].coef)))
        labels = Labels(row, expert, np.zeros(len(row)), None, design, np.zeros(n_sets, int))
        layout = lay_out(labels, self.spec.group)
        return np.array([condition(params, layout).precision for params in drawn]) / self.stretch**2


def _gain(variance: np.ndarray, precision: np.ndarray) -> np.ndarray:
    return variance**2 * precision / (1 + variance * precision)


def _reducible_variance(posterior: Posterior) -> np.ndarray:
    """Return each item's variance, less what gold shows that all the experts miss."""
    query = own_items(posterior, posterior.thinned(40))
    shift, stretch, unseen = query.anchor
    fixed = Anchor(0 * shift + shift.mean(axis=0), 0 * stretch + stretch.mean(), 0 * unseen)
    parts = pieces(posterior, replace(query, anchor=fixed))
    return np.concatenate([piece.truth.moments()[1] for piece in parts]) ** 2


def _pair_table(item: np.ndarray, expert: np.ndarray, panel: Panel) -> csr_array:
    return csr_array((np.ones(len(item), bool), (item, expert)), (panel.n_items, panel.n_experts))


def _dense_rows(table: csr_array, items: np.ndarray) -> np.ndarray:
    # SciPy's own indexing takes many times longer for a single row.
    first, sizes = table.indptr[items], table.indptr[items + 1] - table.indptr[items]
    dense = np.zeros((len(items), table.shape[1]), bool)
    dense[np.repeat(np.arange(len(items)), sizes), table.indices[ranges(first, sizes)]] = True
    return dense


def _offered(available: pd.DataFrame | None, panel: Panel) -> csr_array | None:
    if available is None:
        return None
    if not (isinstance(available, pd.DataFrame) and {"item", "expert"} <= set(available.columns)):
        raise ValueError("available must be a DataFrame with the columns 'item' and 'expert'.")
    item = _positions(available["item"], panel.items, "available", "item")
    expert = _positions(available["expert"], panel.experts, "available", "expert")
    return _pair_table(item, expert, panel)


def _expert_costs(costs: Costs, experts: pd.Index) -> np.ndarray:
    cost = np.ones(len(experts))
    if isinstance(costs, Mapping | pd.Series):
        named = pd.Series(costs)
        cost[_positions(named.index, experts, "costs", "expert")] = named.to_numpy(float)
    elif costs is not None:
        cost = np.asarray(costs, float)
        if cost.shape != (len(experts),):
            raise ValueError(
                f"costs must be a dict by expert, or one number for each of the {len(experts)} "
                f"experts; got shape {cost.shape}."
            )
    if not np.all(cost > 0):
        bad = np.argmin(cost > 0)
        raise ValueError(f"costs must be positive; got {cost[bad]} for {show(experts[bad])}.")
    return cost


def _positions(names: pd.Series | pd.Index, among: pd.Index, source: str, role: str) -> np.ndarray:
    code, distinct = names.factorize(use_na_sentinel=False)
    found = locate(storable_names(distinct, role), among)
    if np.any(found < 0):
        raise ValueError(
            f"{source} names the {role} {show(distinct[found.argmin()])}, but the panel's {role}s "
            f"are {show_all(among, 8)}."
        )
    return found[code]
