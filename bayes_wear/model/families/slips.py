"""A slip is a number that has nothing to do with its item."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Slips:
    """The distribution of a slip: Cauchy about the labels' centre, in standardised units.

    ``width`` is its scale for each expert, or empty if no label slips. No slip falls inside the
    ``safe`` range, which is empty if its ends are reversed.
    """

    width: np.ndarray
    safe: np.ndarray

    @property
    def possible(self) -> bool:
        return len(self.width) > 0

    def is_safe(self, value: np.ndarray) -> np.ndarray:
        return (value >= self.safe[0]) & (value <= self.safe[1])

    def log_density(self, expert: np.ndarray, value: np.ndarray) -> np.ndarray:
        width, _, left_out = self._of(expert)
        density = -np.log(np.pi * width * (1 - left_out)) - np.log1p((value / width) ** 2)
        return np.where(self.is_safe(value), -np.inf, density)

    def cdf(self, expert: np.ndarray, value: np.ndarray) -> np.ndarray:
        width, below, left_out = self._of(expert)
        whole = _cauchy_cdf(value / width)
        return (whole - np.clip(whole - below, 0, left_out)) / (1 - left_out)

    def draw(self, expert: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        width, below, left_out = self._of(expert)
        chance = rng.random(len(expert)) * (1 - left_out)
        return width * np.tan(np.pi * (chance + (chance > below) * left_out - 0.5))

    def _of(self, expert: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the width, and the Cauchy's mass below and inside the safe range."""
        # Experts whom the fit never saw get the typical width.
        width = np.append(self.width, np.median(self.width))
        below, up_to = _cauchy_cdf(self.safe[:, None] / width)
        at = np.minimum(expert, len(self.width))
        return width[at], below[at], np.clip(up_to - below, 0, 1 - 1e-12)[at]


def slip_width(noise_sd: np.ndarray) -> np.ndarray:
    """Return a scale that covers the spread of the labels, and far more than the noise."""
    return 1 + 6 * noise_sd


def _cauchy_cdf(t: np.ndarray) -> np.ndarray:
    return 0.5 + np.arctan(t) / np.pi
