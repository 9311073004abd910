import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def data():
    """Features, labels with noise sd 1, 2 and 4, and the truth, whose sd given x is 1."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 2)), columns=["age", "dose"])
    truth = X.to_numpy() @ [3, -2] + rng.normal(size=300)
    Y = truth[:, None] + rng.normal(size=(300, 3)) * [1, 2, 4]
    Y[rng.random(Y.shape) < 0.2] = np.nan
    Y[0] = np.nan
    return X, pd.DataFrame(Y, columns=["ann", "bo", "cy"]), truth
