"""Replay a labelling campaign on a panel whose labels are hidden until a policy asks for them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..data.align import aligned_gold
from ..data.names import show
from ..data.panel import Panel
from .arguments import Seed, checked_count

if TYPE_CHECKING:
    from ..fit import Fit

# Three is the fewest experts whose noise can be told apart on the items that they share.
_WARM_UP_LABELS_AN_ITEM = 3


@dataclass(frozen=True, eq=False)
class LabellingState:
    """What a policy may see when it chooses the next batch.

    Attributes
    ----------
    panel : Panel
        Every item and expert, with the labels bought so far.
    fit : Fit
        The aggregator's result on `panel`.
    available : pandas.DataFrame
        The pairs that can still be bought, in the columns item and expert.
    rng : numpy.random.Generator
    """

    panel: Panel
    fit: "Fit"
    available: pd.DataFrame
    rng: np.random.Generator


type Policy = Callable[[LabellingState, int], pd.DataFrame]


def ask_suggested(state: LabellingState, n: int) -> pd.DataFrame:
    """The policy that asks for what `Fit.suggest` suggests."""
    return state.fit.suggest(n, available=state.available)


def ask_at_random(state: LabellingState, n: int) -> pd.DataFrame:
    """The policy that spreads labels evenly over the items, and picks experts at random."""
    panel, pairs = state.panel, state.available.sample(frac=1, random_state=state.rng)
    items = panel.items.get_indexer(pairs["item"])
    so_far = np.bincount(panel.item_index, minlength=panel.n_items)
    turn = so_far[items] + pairs.groupby("item").cumcount().to_numpy()
    return pairs.iloc[np.argsort(turn, kind="stable")[:n]]


def replay_labelling(
    panel: Panel,
    truth: pd.Series,
    policy: Policy = ask_suggested,
    *,
    steps: Sequence[int],
    aggregator: Callable[[Panel], Any] | None = None,
    random_seed: Seed = None,
) -> pd.DataFrame:
    """Buy a panel's labels in batches, fitting and scoring after each.

    The first batch is a warm-up, the same for every policy under one seed: three random labels on
    each of some random items, those with gold first. The policy chooses the rest.

    Parameters
    ----------
    panel : Panel
        Every label that could be bought, simulated or recorded. A pair comes with all its
        replicates and counts as one label. Any gold is shown to the model and is not scored.
    truth : pandas.Series
        What the estimates are scored against, indexed by item. It may cover only some items.
    policy : callable
        ``policy(state, n)`` takes a `LabellingState` and returns n rows of ``state.available``.
    steps : increasing list of int
        The number of labels spent in all by the end of each batch.
    aggregator : callable, optional
        From a Panel to a Fit, or to anything else whose ``labels()`` has a column `mean` and that
        the policy can use. By default, the default `ExpertModel`.
    random_seed : int or numpy.random.Generator, optional

    Returns
    -------
    pandas.DataFrame
        One row a batch: `labels` spent, `items` that have a label, and the `rmse` over all items.
    """
    target = np.where(np.isnan(panel.gold), aligned_gold(truth, panel.items), np.nan)
    if np.isnan(target).all():
        raise ValueError("truth must cover at least one item that has no gold in the panel.")
    cells = panel.item_index * panel.n_experts + panel.expert_index
    unbought = np.unique(cells)
    sizes = np.diff([0, *(checked_count("Each step", step) for step in steps)])
    if not sizes.size or sizes.min() < 1 or sizes.sum() > len(unbought):
        raise ValueError(
            f"steps must increase, up to at most the panel's {len(unbought)} labels; got {steps}."
        )

    rng = np.random.default_rng(random_seed)
    batch, rows = _warm_up(panel, unbought, sizes[0], rng), []
    for spent, next_size in zip(steps, [*sizes[1:], 0], strict=True):
        unbought = np.setdiff1d(unbought, batch, assume_unique=True)
        bought = _with_labels(panel, ~np.isin(cells, unbought))
        fit = aggregator(bought) if aggregator else _default_fit(bought, rng)
        errors = fit.labels()["mean"].reindex(panel.items).to_numpy() - target
        rmse = np.sqrt(np.mean(errors[~np.isnan(target)] ** 2))
        rows.append((spent, len(np.unique(bought.item_index)), rmse))
        if next_size:
            items, experts = np.divmod(unbought, panel.n_experts)
            available = pd.DataFrame({"item": panel.items[items], "expert": panel.experts[experts]})
            asked = policy(LabellingState(bought, fit, available, rng), int(next_size))
            batch = unbought[_rows_asked(asked, available, next_size)]
    return pd.DataFrame(rows, columns=["labels", "items", "rmse"])


def _warm_up(panel: Panel, cells: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    shuffled = rng.permutation(cells)
    items = pd.Series(shuffled // panel.n_experts)
    sweep = items.groupby(items).cumcount().to_numpy() // _WARM_UP_LABELS_AN_ITEM
    keys = rng.permutation(panel.n_items)[items], np.isnan(panel.gold)[items], sweep
    return shuffled[np.lexsort(keys)[:n]]


def _with_labels(panel: Panel, kept: np.ndarray) -> Panel:
    return replace(
        panel,
        item_index=panel.item_index[kept],
        expert_index=panel.expert_index[kept],
        values=panel.values[kept],
        replicate_index=None if panel.replicate_index is None else panel.replicate_index[kept],
    )


def _default_fit(panel: Panel, rng: np.random.Generator) -> "Fit":
    # Imported here so that the rest of bayes_wear.online works without loading PyMC.
    from ..expert_model import ExpertModel

    return ExpertModel(panel).fit(random_seed=int(rng.integers(2**31)), progressbar=False)


def _rows_asked(asked: pd.DataFrame, available: pd.DataFrame, n: int) -> np.ndarray:
    pairs = pd.MultiIndex.from_frame(asked[["item", "expert"]])
    rows = pd.MultiIndex.from_frame(available).get_indexer(pairs)
    if (rows < 0).any():
        item, expert = pairs[rows.argmin()]
        raise ValueError(
            f"The policy asked expert {show(expert)} about item {show(item)}, which is not "
            "available: it is already bought, or the panel has no such label."
        )
    if len(rows) != n or not pairs.is_unique:
        raise ValueError(
            f"The policy must return {n} different pairs; got {pairs.nunique()} different ones "
            f"in {len(rows)} rows."
        )
    return rows
