"""Checking the table of labels that takes the place of scikit-learn's y."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array


def checked_labels(labels: Any) -> np.ndarray:
    """Return floats of shape (n_items, n_experts). One dimension means one expert."""
    checked = check_array(
        labels, dtype=np.float64, ensure_2d=False, ensure_all_finite="allow-nan", input_name="Y"
    )
    if np.isnan(checked).all():
        raise ValueError("Y has no labels: every entry is NaN.")
    return checked.reshape(len(checked), -1)


def expert_names(labels: Any, n_experts: int) -> np.ndarray:
    """Return a DataFrame's column names, or else the columns' positions."""
    return labels.columns.to_numpy() if isinstance(labels, pd.DataFrame) else np.arange(n_experts)
