"""Did the sampler work?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr
from arviz_stats.base import array_stats
from scipy.special import ndtri

# The first two follow Vehtari et al. (2021); the last is the customary limit for E-BFMI.
MOST_R_HAT = 1.01
LEAST_ESS = 400
LEAST_BFMI = 0.3


@dataclass(frozen=True)
class Convergence:
    """``table`` has r_hat and ess_bulk for each scalar that users read, and that varies."""

    table: pd.DataFrame
    divergences: int | None  # None if the sampler does not record it
    bfmi: float | None

    @property
    def passed(self) -> dict[str, bool]:
        return {
            "r_hat": bool(self.table["r_hat"].max(skipna=False) <= MOST_R_HAT),
            "ess_bulk": bool(self.table["ess_bulk"].min(skipna=False) >= LEAST_ESS),
            "divergences": not self.divergences,
            "energy": self.bfmi is None or self.bfmi >= LEAST_BFMI,
        }

    @property
    def ok(self) -> bool:
        return all(self.passed.values())


def convergence(found: dict[str, np.ndarray], chains: int, stats: xr.Dataset) -> Convergence:
    """Check arrays of draws, one chain after another. The index is (name, position)."""
    parts: dict[tuple[str, int], np.ndarray] = {}
    for name, draws in found.items():
        series = draws.reshape(len(draws), -1).T
        varies = np.flatnonzero(np.ptp(series, axis=1) > 1e-12 * np.abs(series[:, 0]) + 1e-300)
        for some in np.array_split(varies, len(varies) // 200 + 1) if len(varies) else ():
            figures = r_hat_and_ess(series[some].reshape(len(some), chains, -1))
            parts |= {(name, int(at)): row for at, row in zip(some, figures, strict=True)}
    table = pd.DataFrame(list(parts.values()), list(parts), ["r_hat", "ess_bulk"])
    divergences = int(stats["diverging"].sum()) if "diverging" in stats else None
    if "energy" not in stats:
        return Convergence(table, divergences, None)
    energy = stats["energy"].transpose("chain", "draw", ...).to_numpy()
    bfmi = np.mean(np.diff(energy, axis=1) ** 2, axis=1) / energy.var(axis=1, ddof=1)
    return Convergence(table, divergences, float(bfmi.min()))


def r_hat_and_ess(series: np.ndarray) -> np.ndarray:
    """Return ArviZ's rank R-hat and bulk ESS of (scalars, chains, draws), as (scalars, 2).

    Ranking is most of ArviZ's time, one scalar after another, so that step is done here for all.
    """
    half = series.shape[2] // 2
    split = np.concatenate([series[..., :half], series[..., -half:]], axis=1)
    bulk = _normal_scores(split)
    tail = _normal_scores(np.abs(split - np.median(split, axis=(1, 2), keepdims=True)))
    r_hat = np.maximum(*(array_stats.rhat(z, method="identity") for z in (bulk, tail)))
    return np.column_stack([r_hat, array_stats.ess(bulk, method="identity")])


def _normal_scores(series: np.ndarray) -> np.ndarray:
    flat = series.reshape(len(series), -1)
    n, scores = flat.shape[1], np.empty(flat.shape)
    np.put_along_axis(scores, np.argsort(flat), ndtri((np.arange(n) + 5 / 8) / (n + 1 / 4)), axis=1)
    return scores.reshape(series.shape)
