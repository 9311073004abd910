"""Labels as plain arrays."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np


@dataclass(frozen=True)
class Labels:
    """Standardised labels sorted by item, with what the model knows of each item.

    A label points to its expert's row of the `Parameters`, and an item to its component's
    intercept, unless ``own_row`` and ``own_intercept`` say otherwise.
    """

    item: np.ndarray
    expert: np.ndarray
    value: np.ndarray
    occasion: np.ndarray | None
    design: np.ndarray
    component: np.ndarray
    own_row: np.ndarray | None = None
    own_intercept: np.ndarray | None = None

    @property
    def n_items(self) -> int:
        return len(self.component)

    @property
    def row(self) -> np.ndarray:
        return self.expert if self.own_row is None else self.own_row

    @property
    def intercept(self) -> np.ndarray:
        return self.component if self.own_intercept is None else self.own_intercept

    def where(self, keep: np.ndarray | slice) -> Self:
        """Select labels, keeping every item."""
        return self._selected(keep, "item", "expert", "value", "occasion", "own_row")

    def of_items(self, items: np.ndarray) -> Self:
        """Select items, in the order given."""
        start, stop = (np.searchsorted(self.item, items, side) for side in ("left", "right"))
        taken = self.where(ranges(start, stop - start))
        taken = taken._selected(items, "design", "component", "own_intercept")
        return replace(taken, item=np.repeat(np.arange(len(items)), stop - start))

    def in_pieces(self, n_items: int) -> list[tuple[int, Self]]:
        """Split into runs of items, each with the position of its first label."""
        ends = np.append(np.arange(0, self.n_items, n_items), self.n_items)
        firsts: np.ndarray = self.item.searchsorted(ends)
        pieces = []
        for k in range(len(ends) - 1):
            piece = self.where(slice(firsts[k], firsts[k + 1]))
            piece = piece._selected(slice(*ends[k : k + 2]), "design", "component", "own_intercept")
            pieces.append((int(firsts[k]), replace(piece, item=piece.item - ends[k])))
        return pieces

    def with_gold(self, gold: np.ndarray, expert: int) -> Self:
        """Add each known true label as a label from one more expert."""
        items = np.flatnonzero(~np.isnan(gold))
        if not items.size:
            return self
        at = np.searchsorted(self.item, items, "right")
        added: dict[str, Any] = {"item": items, "value": gold[items], "occasion": -1}
        added |= {"expert": expert, "own_row": expert}
        fields = {name: getattr(self, name) for name in added}
        return replace(
            self, **{k: np.insert(v, at, added[k]) for k, v in fields.items() if v is not None}
        )

    def _selected(self, index: np.ndarray | slice, *names: str) -> Self:
        fields = {name: getattr(self, name) for name in names}
        return replace(self, **{k: v[index] for k, v in fields.items() if v is not None})


def starts(sizes: np.ndarray) -> np.ndarray:
    """Return where each of several adjoining runs starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def ranges(first: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Join ``arange(first[k], first[k] + sizes[k])`` over k."""
    begins = starts(sizes)
    return np.repeat(first - begins[:-1], sizes) + np.arange(begins[-1])
