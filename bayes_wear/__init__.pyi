from .data.panel import Panel as Panel
from .estimators import BayesWEARRegressor as BayesWEARRegressor
from .estimators import MeanLabelRegressor as MeanLabelRegressor
from .estimators import RaykarRegressor as RaykarRegressor
from .estimators import WEARRegressor as WEARRegressor
from .estimators import gold_free_scorer as gold_free_scorer
from .data.read import read as read
