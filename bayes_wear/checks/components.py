"""Find sets of experts who share no item, directly or through others."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

# So few items say little about their own mean, and the prior on bias serves them better.
LEAST_ITEMS = 10


def expert_components(item: np.ndarray, expert: np.ndarray, n_experts: int) -> np.ndarray:
    """Number each expert's component, from 0 for the one with most items.

    Components with few items count as part of the first. The labels are sorted by item.
    """
    follows = item[1:] == item[:-1]
    pairs = (expert[:-1] * n_experts + expert[1:])[follows]
    few = n_experts**2 <= len(pairs)
    pairs = np.flatnonzero(np.bincount(pairs)) if few else np.unique(pairs)
    links = coo_array((np.ones(len(pairs)), np.divmod(pairs, n_experts)), (n_experts, n_experts))
    n_found, found = connected_components(links, directed=False)
    if n_found == 1:
        return np.zeros(n_experts, np.int64)
    sizes = np.bincount(found[expert[np.r_[True, ~follows]]], minlength=n_found)
    place = np.argsort(np.argsort(-sizes, kind="stable"))
    return np.where(sizes >= LEAST_ITEMS, place, 0)[found]


def item_components(
    item: np.ndarray, expert: np.ndarray, component: np.ndarray, n_items: int
) -> np.ndarray:
    """Give each item its experts' component, and the first to an item without labels."""
    of_item = np.zeros(n_items, np.int64)
    if component.any():
        np.maximum.at(of_item, item, component[expert])
    return of_item
