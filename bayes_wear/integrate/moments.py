"""The integrator, as Python calls it."""

from typing import NamedTuple

import numpy as np

from .layout import HARD, Layout
from .loop import integrate
from .parameters import Parameters

type Tables = tuple[np.ndarray, np.ndarray, np.ndarray]


class Moments(NamedTuple):
    """What the labels say, by pattern and, on request, by label."""

    log_density: np.ndarray  # with the pattern's chance
    share: np.ndarray  # the pattern's posterior probability within its case
    mean: np.ndarray  # of z
    variance: np.ndarray  # of z
    precision: np.ndarray  # what the labels alone know about z
    evidence: np.ndarray  # precision × the labels' own estimate of z
    score: np.ndarray  # Σ⁻¹r; score/information is the label's leave-one-out residual
    information: np.ndarray  # diag Σ⁻¹, the inverse of that residual's variance
    weight: np.ndarray  # D⁻¹b, the label's weight in the evidence
    slipped: np.ndarray  # the chance that the label is a slip


def tables_for(layout: Layout, parameters: Parameters) -> Tables:
    return parameters.tables(with_hard=bool(np.any(layout.pattern == HARD)))


def condition(
    parameters: Parameters | Tables, layout: Layout, *, by_label: bool = False
) -> Moments:
    """Return each pattern's log density and posterior of z, for one set of parameters."""
    tables = tables_for(layout, parameters) if isinstance(parameters, Parameters) else parameters
    by_pattern = np.empty((6, len(layout.pattern)))
    of_labels = np.zeros((4, len(layout.value) if by_label else 0))
    integrate(*map(_as_compiled, tables), layout, 0, by_pattern, of_labels)
    return Moments(*by_pattern, *of_labels)


def log_density_by_case(parameters: Parameters | Tables, layout: Layout) -> np.ndarray:
    density = condition(parameters, layout).log_density
    if len(density) == layout.n_cases:
        return density
    return np.logaddexp.reduceat(density, layout.pattern_start[:-1])


def log_likelihood(tables: Tables, layout: Layout, n_plain: int = 0) -> tuple[float, Tables]:
    """Return the weighted sum of the cases' log densities, and its slopes in the tables."""
    nothing = np.empty((6, 0)), np.empty((4, 0))
    total, *slopes = integrate(*map(_as_compiled, tables), layout, n_plain, *nothing)
    return total, tuple(slopes)


def count_plain(layout: Layout) -> int:
    """Count the first cases that the loop may take by its fastest way."""
    is_plain = layout.is_normal() & (layout.n_factors == 0) & (layout.weight == 1)
    return int(np.append(is_plain, False).argmin())


def _as_compiled(array: np.ndarray) -> np.ndarray:
    """Numba would compile again for another dtype or order, or for a read-only array."""
    return np.require(array, np.float64, ["C", "W"])
