"""Looking up the study's figures, repetition by repetition."""

import pandas as pd

from .methods import LINEAR


class Results:
    """The records that `run_study` returns."""

    def __init__(self, records: pd.DataFrame) -> None:
        self.records = records
        self.data_sets = list(records["data"].unique())
        self._indexed = records.set_index(["data", "learner", "method", "repetition"]).sort_index()

    def of(self, data: str, learner: str, method: str, measure: str = "test_mse") -> pd.Series:
        """One figure a repetition. Raykar's method is linear beside any learner."""
        return self._indexed.loc[(data, LINEAR if method == "Raykar" else learner, method), measure]


def with_error(figures: pd.Series) -> str:
    """Write a mean with its standard error in brackets."""
    return f"{figures.mean():.4g} ({figures.sem():.2g})"
