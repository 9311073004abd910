"""Panels whose truth is known."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .panel import Panel


@dataclass(frozen=True, eq=False)
class Simulation:
    """A simulated panel and what it hides.

    Attributes
    ----------
    panel : Panel
    truth : pandas.Series
        Each item's true label.
    experts : pandas.DataFrame
        Each expert's true ``noise_sd``, ``bias`` (at a true label of 0) and ``scale``.
    item_sd : float
    """

    panel: Panel
    truth: pd.Series
    experts: pd.DataFrame
    item_sd: float


def simulate(
    n_items: int = 500,
    noise_sd: Sequence[float] | Mapping[Hashable, float] = (1, 1, 2, 5),
    *,
    bias: ArrayLike = 0.0,
    scale: ArrayLike = 1.0,
    item_sd: float = 3.0,
    missing: ArrayLike = 0.0,
    f: Callable[[np.ndarray], np.ndarray] | Sequence[float] | None = None,
    n_features: int | None = None,
    random_seed: int | np.random.Generator | None = None,
) -> Simulation:
    """Draw z ~ Normal(f(x), item_sd²) and labels y ~ Normal(bias + scale z, noise_sd²).

    Parameters
    ----------
    n_items : int
    noise_sd : list of floats, or dict from the experts' names to floats
    bias, scale, missing : float, or one float an expert
        ``missing`` is the chance that a label is absent.
    item_sd : float
    f : callable or list of floats, optional
        A function of the (n_items, n_features) array, or linear coefficients. By default, 0.
    n_features : int, optional
        How many standard Normal features to draw. A callable ``f`` needs it.
    random_seed : int or numpy.random.Generator, optional

    Examples
    --------
    >>> simulate(100, {"ann": 1, "bo": 2}, f=[2, 1], random_seed=1).panel
    <Panel: 100 items, 2 experts, 200 labels, 2 features>
    """
    noise = pd.Series(noise_sd, dtype=float)
    if not isinstance(noise_sd, Mapping | pd.Series):
        noise.index = pd.Index([f"expert_{j + 1}" for j in range(len(noise))])
    experts = pd.DataFrame(
        {
            "noise_sd": _per_expert("noise_sd", noise, len(noise), lowest=0),
            "bias": _per_expert("bias", bias, len(noise)),
            "scale": _per_expert("scale", scale, len(noise)),
        },
        index=noise.index.rename("expert"),
    )
    absent = _per_expert("missing", missing, len(noise), lowest=0, highest=1)
    if n_items < 1 or not item_sd >= 0:
        raise ValueError(f"Need n_items ≥ 1 and item_sd ≥ 0; got {n_items} and {item_sd}.")

    rng = np.random.default_rng(random_seed)
    x, mean = _features(n_items, f, n_features, rng)
    truth = mean + item_sd * rng.standard_normal(n_items)
    labels = rng.standard_normal((n_items, len(noise))) * experts["noise_sd"].to_numpy()
    labels += experts["bias"].to_numpy() + np.outer(truth, experts["scale"])
    if absent.any():
        labels[rng.random(labels.shape) < absent] = np.nan
    features = pd.DataFrame(x, columns=[f"x{k + 1}" for k in range(x.shape[1])])
    panel = Panel.from_arrays(
        pd.DataFrame(labels, columns=experts.index), features if x.shape[1] else None
    )
    return Simulation(panel, pd.Series(truth, panel.items, name="truth"), experts, float(item_sd))


def _features(
    n_items: int,
    f: Callable[[np.ndarray], np.ndarray] | Sequence[float] | None,
    n_features: int | None,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    if callable(f):
        if n_features is None:
            raise ValueError("A callable f needs n_features, the number of columns that it takes.")
        x = rng.standard_normal((n_items, n_features))
        return x, np.broadcast_to(f(x), n_items)
    coef = np.zeros(n_features or 0) if f is None else np.asarray(f, float)
    if n_features not in (None, len(coef)):
        raise ValueError(f"f has {len(coef)} coefficients, but n_features is {n_features}.")
    x = rng.standard_normal((n_items, len(coef)))
    return x, x @ coef


def _per_expert(
    name: str, given: ArrayLike, n: int, lowest: float = -np.inf, highest: float = np.inf
) -> np.ndarray:
    values = np.asarray(given, float)
    if values.shape not in ((), (n,)):
        raise ValueError(f"{name} must be one number or {n}, one an expert; got {values.size}.")
    if not np.all(np.isfinite(values) & (values >= lowest) & (values <= highest)):
        raise ValueError(f"{name} must be finite, from {lowest} to {highest}; got {values}.")
    return np.broadcast_to(values, n)
