import datetime

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import sparse

from bayes_wear import Panel
from bayes_wear.data.netcdf import panel_from_dataset, panel_to_dataset

LABELS = [[1.0, 2.0], [np.nan, 4.0], [np.nan, np.nan]]


def assert_survives_a_file(panel, folder):
    panel_to_dataset(panel).to_netcdf(folder / "panel.nc", engine="h5netcdf")
    with xr.open_dataset(folder / "panel.nc", engine="h5netcdf") as dataset:
        loaded = panel_from_dataset(dataset)
    pd.testing.assert_index_equal(loaded.items, panel.items, exact="equiv")
    pd.testing.assert_index_equal(loaded.experts, panel.experts, exact="equiv")
    pd.testing.assert_frame_equal(loaded.features, panel.features, check_exact=True)
    for field in ["item_index", "expert_index", "values", "replicate_index", "gold"]:
        np.testing.assert_array_equal(getattr(loaded, field), getattr(panel, field), strict=True)


@pytest.mark.parametrize(
    "names",
    [
        pd.RangeIndex(3),
        pd.Index(["007", "李/a", ""], name="case/id"),
        pd.Index([2**62 + 1, 5, -1], name=0),
        pd.Index([0.5, 1.0, 2.25]),
        pd.Index([1, 2, 3], dtype="Int32"),
        pd.Index([1, "a", 2.5]),
        pd.date_range("2024-01-01", periods=3, unit="s"),
        pd.to_datetime(["1600-01-01", "2024-01-01 00:00:00.000001", "2500-01-01"], format="mixed"),
        pd.Index([datetime.date(2024, 1, day) for day in (1, 2, 3)]),
        pd.date_range("2024-01-01", periods=3, tz="Europe/Paris"),
        pd.period_range("2024Q1", periods=3, freq="Q"),
        pd.CategoricalIndex(["b", "a", "c"]),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)]),
    ],
)
def test_any_kind_of_name(names, tmp_path):
    labels = pd.DataFrame(LABELS, index=names, columns=names[:2])
    features = pd.DataFrame(np.eye(3), columns=names)
    assert_survives_a_file(Panel.from_arrays(labels, features, [1, np.nan, 3]), tmp_path)


def test_any_kind_of_feature(tmp_path):
    features = pd.DataFrame(
        {
            "mg/dl": [0.1, 0.2, 0.3],
            "item": ["b", "a", "b"],
            7: [2**62 + 1, 0, 1],
            "smoker": [True, False, True],
            "grade": pd.Categorical([3, 1, 3], categories=[3, 2, 1], ordered=True),
            "word": pd.arrays.SparseArray([0.0, 2.5, 0.0], fill_value=0.0),
            "small": np.float32([0.1, 0.2, 0.3]),
            "unused word": pd.arrays.SparseArray([0, 0, 0]),
            "flag": pd.arrays.SparseArray([False, True, True]),
            "weight": [5.0, 6.0, 7.0],
        }
    )
    assert_survives_a_file(Panel.from_arrays(LABELS, features), tmp_path)


def test_sparse_matrix(tmp_path):
    matrix = sparse.csr_array([[0, 1.5, 0], [2, 0, 0], [3, 0, 0]])
    assert_survives_a_file(Panel.from_arrays(LABELS, matrix), tmp_path)


def test_linked_replicates_without_features(tmp_path):
    frame = pd.DataFrame({"item": 1, "expert": ["a", "a", "b"], "label": 2, "visit": [1, 2, 2]})
    assert_survives_a_file(Panel.from_long(frame, replicate="visit"), tmp_path)
