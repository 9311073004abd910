"""A cheap stand-in for a large panel: enough of its items, with one label a cell."""

from dataclasses import replace

import numpy as np

from ..integrate.labels import Labels

# Estimates for the start and the defaults gain little from more of one expert's labels.
ENOUGH_LABELS = 3000


def subsample_items(labels: Labels, count: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """Choose items at random so that each expert, and the gold, keeps enough labels or all.

    ``count`` is each expert's number of labels.
    """
    if count.max() <= ENOUGH_LABELS:
        return np.arange(labels.n_items)
    lot = np.random.default_rng(0).random(labels.n_items)
    wanted = ENOUGH_LABELS / np.maximum(count, 1)
    chosen = lot < wanted.min()
    if np.any(rarer := (wanted > 1.5 * wanted.min()) & (count > 0)):
        theirs = np.flatnonzero(rarer[labels.expert])
        item = labels.item[theirs]
        chosen[item[lot[item] < wanted[labels.expert[theirs]]]] = True
    known = np.flatnonzero(~np.isnan(gold))
    chosen[known[lot[known] * len(known) < ENOUGH_LABELS]] = True
    return np.flatnonzero(chosen)


def repeats_previous(labels: Labels) -> np.ndarray:
    """Mark each label, from the second on, that has the item and expert of the one before."""
    return (labels.expert[1:] == labels.expert[:-1]) & (labels.item[1:] == labels.item[:-1])


def cell_means(labels: Labels) -> tuple[Labels, np.ndarray, np.ndarray]:
    """Average each expert's labels of each item. Also returns each cell's size and squares."""
    first = np.r_[True, ~repeats_previous(labels)][: len(labels.value)]
    cell = np.cumsum(first) - 1
    size = np.bincount(cell)
    mean = np.bincount(cell, labels.value) / size
    squares = np.bincount(cell, (labels.value - mean[cell]) ** 2)
    return replace(labels.where(first), value=mean, occasion=None), size, squares
