"""One unit of the study: every method, with one learner, on one repetition of one data set."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LassoCV, LinearRegression
from sklearn.metrics import mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import bayes_wear as bw

from .data import draw

LINEAR = "least squares"
LEARNERS = [LINEAR, "lasso", "tree", "forest"]
METHODS = ["oracle", "mean", "WEAR", "Raykar", "ours"]


@dataclass(frozen=True)
class Unit:
    """Everything that a result depends on, and so its key in the cache."""

    data: str
    learner: str
    repetition: int
    trees: int
    share: float


def make_learner(unit: Unit):
    """Return the learner, set as near to the defaults of the paper's R packages as is cheap."""
    seed = unit.repetition
    if unit.learner == LINEAR:
        # Scaled, or the solver takes columns in small units for a lack of rank.
        return make_pipeline(StandardScaler(), LinearRegression())
    if unit.learner == "lasso":
        return make_pipeline(StandardScaler(), LassoCV(max_iter=10_000))
    if unit.learner == "tree":
        # As in rpart, a split must explain 1% of the target's variance.
        tree = DecisionTreeRegressor(
            min_samples_split=20, min_samples_leaf=7, min_impurity_decrease=0.01, random_state=seed
        )
        return TransformedTargetRegressor(tree, transformer=StandardScaler(), check_inverse=False)
    return RandomForestRegressor(
        unit.trees, min_samples_leaf=5, max_features=1 / 3, random_state=seed
    )


def run_unit(unit: Unit, folder: Path) -> list[dict]:
    """Return one record of errors for each method."""
    sample = draw(unit.data, unit.repetition, unit.share, folder)
    X, Y, truth = sample.features, sample.labels, sample.truth
    train = slice(sample.n_train)
    seen = slice(sample.n_train + sample.n_validation)
    test = slice(seen.stop, None)

    wear = bw.WEARRegressor(make_learner(unit), validation_size=sample.n_validation, shuffle=False)
    ours = bw.BayesWEARRegressor(
        None if unit.learner == LINEAR else make_learner(unit),
        cores=1,
        random_state=unit.repetition,
    )
    fitted = {
        "oracle": bw.MeanLabelRegressor(make_learner(unit)).fit(X[train], truth[train]),
        "mean": bw.MeanLabelRegressor(make_learner(unit)).fit(X[train], Y[train]),
        "WEAR": wear.fit(X[seen], Y[seen]),
        "ours": ours.fit(X[train], Y[train]),
    }
    variances = {
        "WEAR": wear.variances_,
        "ours": ours.result_.experts()["noise_sd"].to_numpy() ** 2,
    }
    if unit.learner == LINEAR:
        fitted["Raykar"] = bw.RaykarRegressor().fit(X[train], Y[train])
        variances["Raykar"] = fitted["Raykar"].variances_

    records = []
    for method, estimator in fitted.items():
        record = {
            "method": method,
            "test_mse": mean_squared_error(truth[test], estimator.predict(X[test])),
            "label_mse": mean_squared_error(truth[train], estimator.labels_[train]),
        }
        if method in variances:
            errors = np.abs(variances[method] - sample.variances)
            record["variance_error"] = errors.mean()
            record["relative_variance_error"] = np.mean(errors / sample.variances)
        if method == "ours":
            record["checks_passed"] = bool(ours.result_.diagnose().ok)
        records.append(record)
    return records
