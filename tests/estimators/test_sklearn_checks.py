import pytest
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import bayes_wear as bw

ESTIMATORS = [
    bw.MeanLabelRegressor(),
    bw.WEARRegressor(),
    bw.WEARRegressor(DecisionTreeRegressor(random_state=0), refit=True),
    bw.RaykarRegressor(),
    bw.BayesWEARRegressor(draws=100, tune=100, chains=1, cores=1),
]

CANNOT_APPLY = {
    "check_regressor_multioutput": "Y's columns are experts, not outputs: predict gives one column",
}


@parametrize_with_checks(
    ESTIMATORS, expected_failed_checks=lambda _: CANNOT_APPLY, xfail_strict=True
)
def test_scikit_learn_check(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda e: type(e).__name__)
def test_feature_names_are_checked(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)
