"""Replace many cases by a few that have the same log density and gradient."""

import numpy as np
import pandas as pd

from ..compiling.jit import inlined, jit
from .layout import Layout, join

_MIX = np.uint64(0x9E3779B97F4A7C15)


def compress(layout: Layout) -> Layout:
    """Return cases whose total log density equals that of ``layout`` for any parameters.

    Normal items with the same rows enter only through the cross-products of [1, x, y], so any
    square root of that matrix can stand for them. Other items merge when they are identical.
    """
    is_normal = layout.is_normal()
    sort, _ = pd.factorize(_fingerprints(layout, is_normal), size_hint=1024)
    members = np.bincount(sort)
    example = np.empty(len(members), np.int64)
    example[sort] = np.arange(len(sort))
    width = 1 + layout.design.shape[1] + np.diff(layout.label_start)[example]
    normal = is_normal[example]
    squeezed = normal & (members > width)

    others = layout.take(example[~normal])._replace(weight=members[~normal].astype(float))
    parts = [others, layout.take(np.flatnonzero((normal & ~squeezed)[sort]))]
    if squeezed.any():
        slot = np.where(squeezed, np.cumsum(squeezed) - 1, -1)
        products = _cross_products(layout, slot[sort], squeezed.sum(), width[squeezed].max())
        for kept, product in zip(np.flatnonzero(squeezed), products, strict=True):
            size = width[kept]
            parts.append(_square_root(layout, example[kept], product[:size, :size], members[kept]))
    return _sorted(join(parts))


def _square_root(layout: Layout, like: int, product: np.ndarray, n_items: int) -> Layout:
    values, vectors = np.linalg.eigh(product)
    root = (vectors * np.sqrt(np.maximum(values, 0))).T
    labels_at = 1 + layout.design.shape[1]
    return layout.take(np.full(len(root), like))._replace(
        one=root[:, 0],
        design=root[:, 1:labels_at],
        value=root[:, labels_at:].ravel(),
        times=np.where(np.arange(len(root)) == 0, float(n_items), 0.0),
    )


def _sorted(layout: Layout) -> Layout:
    """Put plain cases first, and sort by size, so that the processor predicts each loop's end."""
    is_plain = layout.is_normal() & (layout.n_factors == 0)
    sizes = np.diff(layout.pattern_start), np.diff(layout.label_start)
    return layout.take(np.lexsort((*sizes, ~is_plain)))


@inlined
def _stir(state: np.uint64, word: int) -> np.uint64:
    state = (state ^ np.uint64(word)) * _MIX
    return (state ^ (state >> np.uint64(29))) * _MIX + np.uint64(1)


@jit
def _fingerprints(layout: Layout, is_normal: np.ndarray) -> np.ndarray:
    """Hash each case's rows and factors and, unless it is Normal, everything else too."""
    label_start, pattern_start, factor = layout.label_start, layout.pattern_start, layout.factor
    row, kind, flag, pattern = layout.row, layout.kind, layout.flag, layout.pattern
    value, design = layout.value.view(np.int64), layout.design.view(np.int64)
    intercept, prints = layout.intercept, np.empty(len(is_normal), np.uint64)
    for case in range(len(prints)):
        normal = is_normal[case]
        state = _stir(np.uint64(normal), intercept[case] << 1)
        for label in range(label_start[case], label_start[case + 1]):
            state = _stir(state, row[label])
            for slot in range(3 if len(factor) else 0):
                state = _stir(state, factor[label, slot])
            if not normal:
                state = _stir(_stir(_stir(state, kind[label]), flag[label]), value[label])
        if not normal:
            for k in range(pattern_start[case], pattern_start[case + 1]):
                state = _stir(state, pattern[k])
            for k in range(design.shape[1]):
                state = _stir(state, design[case, k])
        prints[case] = state
    return prints


@jit
def _cross_products(layout: Layout, slot: np.ndarray, n_slots: int, width: int) -> np.ndarray:
    """Sum [1, x, y]ᵀ[1, x, y] over the cases of each slot; only the lower triangle is filled."""
    label_start, design, value = layout.label_start, layout.design, layout.value
    products = np.zeros((n_slots, width, width))
    line, labels_at = np.ones(width), 1 + design.shape[1]
    for case in range(len(slot)):
        if slot[case] < 0:
            continue
        into, size = np.uint64(slot[case]), label_start[case + 1] - label_start[case]
        for k in range(design.shape[1]):
            line[1 + k] = design[case, k]
        for k in range(size):
            line[labels_at + k] = value[label_start[case] + k]
        for a in range(np.uint64(labels_at + size)):
            for b in range(a + np.uint64(1)):
                products[into, a, b] += line[a] * line[b]
    return products
