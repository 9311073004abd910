"""What a fetcher returns."""

from dataclasses import dataclass, field

import pandas as pd

from ..data.panel import Panel


@dataclass(frozen=True, eq=False)
class Dataset:
    """A real panel, with its true labels kept apart so that no fit sees them by accident.

    Attributes
    ----------
    panel : Panel
        Labels and features, with no gold. ``panel.with_gold(truth.sample(30))`` adds some.
    truth : pandas.Series
        The reference label of every item.
    credit : str
        Who made the data, and its terms.
    groups : pandas.Series or None
        Each item's group, where the set has them.
    test_features : pandas.DataFrame or None
        Further items that no expert labelled, where the set has them.
    test_truth : pandas.Series or None
        Their reference labels.
    """

    panel: Panel
    truth: pd.Series = field(repr=False)
    credit: str
    groups: pd.Series | None = field(default=None, repr=False)
    test_features: pd.DataFrame | None = field(default=None, repr=False)
    test_truth: pd.Series | None = field(default=None, repr=False)
