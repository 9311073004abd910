"""Turn features into the standardised, uncorrelated columns that the sampler sees."""

from dataclasses import dataclass

import numpy as np

# A linear f takes a dense matrix of this many columns at the most.
MOST_FEATURES = 2000


@dataclass(frozen=True)
class Rotation:
    """``(x − mean) @ matrix`` standardises the features and turns them to their principal axes.

    ``strength`` is the variance along each axis. A Normal prior that is the same for every axis
    is the same for every standardised feature.
    """

    mean: np.ndarray
    matrix: np.ndarray
    strength: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray) -> "Rotation":
        mean = np.ones(len(x)) @ x / len(x)
        centred = x - mean
        covariance = centred.T @ centred / len(x)
        sd = np.sqrt(np.diag(covariance))
        # A constant column gets a coefficient of exactly 0, whatever rounding left of it.
        varies = sd > 1e-13 * np.abs(mean)
        inverse_sd = np.divide(1, sd, out=np.zeros_like(sd), where=varies)
        strength, axes = np.linalg.eigh(covariance * np.outer(inverse_sd, inverse_sd))
        axes = axes[:, ::-1]
        return cls(mean, inverse_sd[:, None] * axes, np.maximum(strength[::-1], 0))

    def apply(self, x: np.ndarray) -> np.ndarray:
        return (x - self.mean) @ self.matrix
