"""Each item's posterior, as a mixture of Normals over draws and over its patterns of slips."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri


@dataclass(frozen=True)
class Mixture:
    """Arrays are (patterns, draws); item k owns the rows from ``start[k]`` to ``start[k + 1]``.

    ``share`` sums to 1 over an item's rows in each draw. Values beyond ``clip`` count as at it.
    """

    start: np.ndarray
    share: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    clip: np.ndarray

    @property
    def item(self) -> np.ndarray:
        """Each row's item."""
        return np.repeat(np.arange(len(self.start) - 1), np.diff(self.start))

    def expect(self, values: np.ndarray) -> np.ndarray:
        by_row = np.einsum("rd,rd->r", self.share, values) / values.shape[1]
        return np.add.reduceat(by_row, self.start[:-1])

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each item's mean and sd."""
        means, variances = clipped_moments(self.mean, self.sd, self.clip)
        mean = self.expect(means)
        return mean, np.sqrt(self.expect(variances + (means - mean[self.item, None]) ** 2))

    def chance_above(self, threshold: float) -> np.ndarray:
        chance = self.expect(ndtr((self.mean - threshold) / self.sd))
        return np.where(threshold < self.clip[0], 1, chance * (threshold < self.clip[1]))

    def quantile(self, probability: float) -> np.ndarray:
        """Solve by Newton's method, bisecting whenever a step would leave the bracket."""
        item, first = self.item, self.start[:-1]
        mean = self.expect(self.mean)
        sd = np.sqrt(self.expect(self.sd**2 + (self.mean - mean[item, None]) ** 2))
        each = self.mean + ndtri(probability) * self.sd
        low, high = np.minimum.reduceat(each.min(1), first), np.maximum.reduceat(each.max(1), first)
        value = np.clip(mean + ndtri(probability) * sd, low, high)
        open_items = np.ones(len(first), bool)
        for _ in range(60):
            rows = np.flatnonzero(open_items[item])
            t = (value[item[rows], None] - self.mean[rows]) / self.sd[rows]
            below, height = (
                np.bincount(item[rows], np.mean(self.share[rows] * part, axis=1), len(first))
                for part in (ndtr(t), np.exp(-0.5 * t**2) / (np.sqrt(2 * np.pi) * self.sd[rows]))
            )
            miss = np.where(open_items, below - probability, 0)
            low, high = np.where(miss < 0, value, low), np.where(miss > 0, value, high)
            step = value - miss / np.maximum(height, 1e-12 / sd)
            inside, close = (
                (step >= low) & (step <= high),
                np.abs(miss) < 0.002 * min(probability, 1 - probability),
            )
            value = np.where(inside, step, np.where(close, value, (low + high) / 2))
            if not (open_items := ~close).any():
                break
        return np.clip(value, *self.clip)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Return one value for each draw and item."""
        # Each item's shares sum to 1, so item k's rows hold the running total from k to k + 1.
        running, n_items = np.cumsum(self.share, axis=0), len(self.start) - 1
        lots = np.arange(n_items) + rng.random((self.mean.shape[1], n_items))
        rows = np.array([np.searchsorted(running[:, d], lot) for d, lot in enumerate(lots)])
        chosen = np.clip(rows, self.start[:-1], self.start[1:] - 1), np.arange(len(lots))[:, None]
        return np.clip(rng.normal(self.mean[chosen], self.sd[chosen]), *self.clip)


def clipped_moments(
    mean: np.ndarray, sd: np.ndarray, clip: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and variance of a Normal whose values beyond ``clip`` are moved to it."""
    if np.all(np.isinf(clip)):
        return mean, sd**2
    low, high = (np.clip((end - mean) / sd, -30, 30) for end in clip)
    below, above = ndtr(low), ndtr(-high)
    at_low, at_high = (np.exp(-0.5 * t**2) / np.sqrt(2 * np.pi) for t in (low, high))
    first = low * below + high * above + at_low - at_high
    second = (low**2 - 1) * below + (high**2 - 1) * above + 1 + low * at_low - high * at_high
    return np.clip(mean + sd * first, *clip), sd**2 * np.maximum(second - first**2, 0)
