"""scikit-learn regressors whose target is a table of labels, items × experts."""

from .bayesian import BayesWEARRegressor
from .mean_label import MeanLabelRegressor
from .raykar import RaykarRegressor
from .scoring import gold_free_mse, gold_free_r2, gold_free_scorer
from .wear import WEARRegressor

__all__ = [
    "BayesWEARRegressor",
    "MeanLabelRegressor",
    "RaykarRegressor",
    "WEARRegressor",
    "gold_free_mse",
    "gold_free_r2",
    "gold_free_scorer",
]
