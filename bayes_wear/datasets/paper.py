"""The four simulated experiments of the WEAR paper (Santos and Izbicki 2023)."""

import numpy as np

from ..data.simulate import Simulation, simulate

_COEFFICIENTS = np.array([2, 1, 5, 0.5, 4, 3])
_SQUARED = np.array([True, False, False, False, True, True])
_SIMILAR = (4, 4.41, 4.84, 5.0625)
_UNEQUAL = (4, 100, 2500, 10000)


def experiment(
    number: int, n_items: int = 10_000, random_seed: int | np.random.Generator | None = None
) -> Simulation:
    """Simulate one of the paper's experiments: six features, four experts and ``item_sd`` 3.

    f is quadratic in experiments 1 and 2, and linear in 3 and 4. The experts are alike in 1 and
    3, and their noise runs from 2 to 100 in 2 and 4. The features are independent standard
    Normals, which is our choice.

    Examples
    --------
    >>> experiment(4, n_items=100, random_seed=1).experts["noise_sd"].tolist()
    [2.0, 10.0, 50.0, 100.0]
    """
    if number not in (1, 2, 3, 4):
        raise ValueError(f"number must be 1, 2, 3 or 4; got {number!r}.")
    squared = _SQUARED & (number <= 2)
    return simulate(
        n_items,
        np.sqrt(_SIMILAR if number % 2 else _UNEQUAL).tolist(),
        f=lambda x: np.where(squared, x**2, x) @ _COEFFICIENTS,
        n_features=len(_COEFFICIENTS),
        random_seed=random_seed,
    )
