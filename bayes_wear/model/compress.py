"""Replace many cases by a few that have the same log density and gradient."""

import numpy as np
import pandas as pd

from .jit import jit
from .rows import POINT, Rows, join

_MIX = np.uint64(0x9E3779B97F4A7C15)


def compress(rows: Rows) -> Rows:
    """Return rows whose total log density equals that of ``rows`` for any parameters.

    Normal items with the same experts enter only through the cross-products of [1, x, y], so
    any square root of that matrix can stand for them. Other items merge when they are identical.
    """
    is_normal = _is_normal(rows)
    pattern, _ = pd.factorize(_fingerprints(rows, is_normal), size_hint=1024)
    members = np.bincount(pattern)
    example = np.empty(len(members), np.int64)
    example[pattern] = np.arange(len(pattern))
    first_row = rows.case_start[example]
    width = 1 + rows.design.shape[1] + rows.row_start[first_row + 1] - rows.row_start[first_row]
    normal = is_normal[example]
    squeezed = normal & (members > width)

    others = rows.take_cases(example[~normal])._replace(case_weight=members[~normal].astype(float))
    parts = [others, rows.take_cases(np.flatnonzero((normal & ~squeezed)[pattern]))]
    if squeezed.any():
        slot = np.where(squeezed, np.cumsum(squeezed) - 1, -1)
        products = _cross_products(rows, slot[pattern], squeezed.sum(), width[squeezed].max())
        for kept, product in zip(np.flatnonzero(squeezed), products, strict=True):
            size = width[kept]
            parts.append(_square_root(rows, first_row[kept], product[:size, :size], members[kept]))
    return _by_length(join(parts))


def _square_root(rows: Rows, like: int, product: np.ndarray, n_items: int) -> Rows:
    values, vectors = np.linalg.eigh(product)
    root = (vectors * np.sqrt(np.maximum(values, 0))).T
    labels_at = 1 + rows.design.shape[1]
    return rows.take(np.full(len(root), like))._replace(
        one=root[:, 0],
        design=root[:, 1:labels_at],
        value=root[:, labels_at:].ravel(),
        times=np.where(np.arange(len(root)) == 0, float(n_items), 0.0),
    )


def _by_length(rows: Rows) -> Rows:
    """Sort cases by their number of labels, so that the processor can predict each loop's end."""
    return rows.take_cases(np.argsort(np.diff(rows.row_start[rows.case_start]), kind="stable"))


def _is_normal(rows: Rows) -> np.ndarray:
    """Mark the cases that are one ordinary row of points."""
    normal = np.diff(rows.case_start) == 1
    odd_labels = np.searchsorted(rows.row_start, np.flatnonzero(rows.kind != POINT), "right") - 1
    odd_rows = np.r_[odd_labels, np.flatnonzero(rows.hard)]
    normal[np.searchsorted(rows.case_start, odd_rows, "right") - 1] = False
    return normal


@jit
def _stir(state: np.uint64, word: int) -> np.uint64:
    state = (state ^ np.uint64(word)) * _MIX
    return (state ^ (state >> np.uint64(29))) * _MIX + np.uint64(1)


@jit
def _fingerprints(rows: Rows, is_normal: np.ndarray) -> np.ndarray:
    """Hash each case's layout and, unless it is Normal, its numbers too."""
    case_start, row_start, kind, factor = rows.case_start, rows.row_start, rows.kind, rows.factor
    expert, component, hard = rows.expert, rows.component, rows.hard
    value, design = rows.value.view(np.int64), rows.design.view(np.int64)
    prints = np.empty(len(rows.case_weight), np.uint64)
    for case in range(len(prints)):
        normal = is_normal[case]
        state = _stir(np.uint64(normal), component[case_start[case]] << 1)
        for row in range(case_start[case], case_start[case + 1]):
            state = _stir(state, hard[row])
            for at in range(row_start[row], row_start[row + 1]):
                state = _stir(state, expert[at])
                for slot in range(3 if len(factor) else 0):
                    state = _stir(state, factor[at, slot])
                if not normal:
                    state = _stir(_stir(state, kind[at]), value[at])
            for k in range(0 if normal else design.shape[1]):
                state = _stir(state, design[row, k])
        prints[case] = state
    return prints


@jit
def _cross_products(rows: Rows, slot: np.ndarray, n_slots: int, width: int) -> np.ndarray:
    """Sum [1, x, y]ᵀ[1, x, y] over the cases of each slot; only the lower triangle is filled."""
    case_start, row_start, design, value = rows.case_start, rows.row_start, rows.design, rows.value
    products = np.zeros((n_slots, width, width))
    line, labels_at = np.ones(width), 1 + design.shape[1]
    for case in range(len(slot)):
        if slot[case] < 0:
            continue
        row, into = case_start[case], np.uint64(slot[case])
        size = row_start[row + 1] - row_start[row]
        for k in range(design.shape[1]):
            line[1 + k] = design[row, k]
        for k in range(size):
            line[labels_at + k] = value[row_start[row] + k]
        for a in range(np.uint64(labels_at + size)):
            for b in range(a + np.uint64(1)):
                products[into, a, b] += line[a] * line[b]
    return products
