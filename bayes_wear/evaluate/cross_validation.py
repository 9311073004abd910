"""Running several candidates over the same splits of a panel."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import ParameterGrid, ParameterSampler
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import has_fit_parameter
from tqdm import tqdm

from ..classical.common_target import Target
from ..data.names import show, show_all
from ..data.panel import Panel
from ..estimators.mean_label import MeanLabelRegressor
from .comparison import TESTS, Comparison, summarise
from .splitters import Bootstrap, Split, as_splitter
from .trial import Outcome, Trial


def compare(
    estimators: Mapping[Any, Any] | Iterable[Any],
    panel: Panel,
    *,
    cv: Any = 10,
    metric: str = "mse",
    against: str | None = None,
    test: str = "corrected",
    param_grids: Mapping[Any, Any] | None = None,
    inner_cv: Any = 5,
    groups: Any = None,
    train_on_gold: bool = False,
    n_jobs: int | None = None,
    progressbar: bool = True,
    random_seed: int | None = None,
) -> Comparison:
    """Score several estimators on the same splits of a panel's items, and test the differences.

    Without gold, all are scored against one target: the test items' labels, combined with the
    experts' bias, scale and noise as the training items show them. The target's noise variance
    is subtracted, so the score estimates the error against the true label.

    Parameters
    ----------
    estimators : dict of name to estimator, or a list
        Each is fitted as ``fit(X, Y)``, with Y items × experts, and predicts one value an item.
    panel : Panel
        With features. Replicates are averaged. Categorical features arrive as columns of 0 and 1,
        unless the estimator holds an encoder of its own.
    cv : int, float, "loo", splitter or list of (train, test), default 10
        A number of shuffled folds, a share of items to hold out once, leave-one-out, `Bootstrap`
        or any scikit-learn splitter.
    metric : {"mse", "rmse", "mae"}
        "mae" needs gold.
    against : {"labels", "gold"}, optional
        By default "gold" if every item has gold, and otherwise "labels".
    test : {"corrected", "welch"}
        `corrected_paired_test` or `welch_test`. With one split, they run over its test items.
    param_grids : dict of name to grid, optional
        Nested cross-validation: these estimators' settings are chosen anew within each training
        set. A grid is what ``GridSearchCV`` takes, or a ``ParameterSampler``.
    inner_cv : int, float, "loo" or splitter, default 5
        How a training set is split for that choice.
    groups : Series indexed by item, or array, optional
        Items of one group stay on one side of a split.
    train_on_gold : bool, default False
        Pass the training items' gold to the estimators whose ``fit`` takes ``gold``.
    n_jobs : int, optional
        Workers for joblib.
    progressbar : bool, default True
    random_seed : int, optional
        Seeds the splits that a number in ``cv`` or ``inner_cv`` asks for, not the estimators.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(200, 1))
    >>> panel = Panel.from_arrays(X + rng.normal(size=(200, 3)), X)
    >>> candidates = {"line": MeanLabelRegressor(), "flat": MeanLabelRegressor(DummyRegressor())}
    >>> compare(candidates, panel, progressbar=False, random_seed=0).best
    'line'
    """
    candidates = _named(estimators)
    grids = _expanded_grids(param_grids or {}, candidates)
    if test not in TESTS:
        raise ValueError(f"test must be one of {show_all(TESTS)}; got {test!r}.")
    if train_on_gold and not any(has_fit_parameter(each, "gold") for each in candidates.values()):
        raise ValueError("train_on_gold is set, but no estimator's fit takes gold.")
    if isinstance(inner_cv, Iterable) and not isinstance(inner_cv, str):
        raise ValueError("inner_cv cannot be a list of splits: each training set needs its own.")
    trial = Trial.from_panel(
        panel,
        groups=groups,
        metric=metric,
        against=against,
        train_on_gold=train_on_gold,
    )
    seed = int(np.random.default_rng(random_seed).integers(2**31))
    splitter = as_splitter(cv, grouped=groups is not None, random_seed=seed)
    inner_splitter = as_splitter(inner_cv, grouped=groups is not None, random_seed=seed)
    items = np.arange(panel.n_items)
    splits = trial.splits(splitter, items)
    # The .632 estimate also needs the error on the very items that were trained on.
    runs = [*splits, (items, items)] if isinstance(splitter, Bootstrap) else splits

    trials = {name: trial.prepared_for(each) for name, each in candidates.items()}
    jobs = (
        delayed(_run_candidate)(
            trials[name], name, each, grids.get(name), inner_splitter, split, target
        )
        for split, target in ((split, trial.target(*split)) for split in runs)
        for name, each in candidates.items()
    )
    finished = Parallel(n_jobs=n_jobs, return_as="generator")(jobs)
    total = len(runs) * len(candidates)
    outcomes = list(tqdm(finished, total=total, unit="fit", disable=not progressbar))
    by_name = {name: outcomes[k :: len(candidates)] for k, name in enumerate(candidates)}
    on_all_items = {name: each.pop() for name, each in by_name.items() if len(each) > len(splits)}
    return summarise(trial, splits, by_name, on_all_items, test)


def nested_cv(estimator: Any, param_grid: Any, panel: Panel, **options: Any) -> Comparison:
    """Report how well an estimator does when its settings are chosen by a search.

    This is `compare`, whose keywords it takes, of the search (named "search") and a baseline
    that ignores the features ("constant"). ``scores`` holds the settings chosen in each split.
    """
    candidates = {"search": estimator, "constant": MeanLabelRegressor(DummyRegressor())}
    return compare(candidates, panel, param_grids={"search": param_grid}, **options)


def _run_candidate(
    trial: Trial,
    name: Hashable,
    estimator: Any,
    grid: list[dict[str, Any]] | None,
    inner_splitter: Any,
    split: Split,
    target: Target,
) -> Outcome:
    try:
        if grid is None:
            return trial.run(estimator, *split, target)
        return trial.search_and_run(estimator, grid, inner_splitter, *split, target)
    except Exception as error:
        error.add_note(
            f"The estimator {show(name)} was given {len(split[0])} training items, with Y as "
            "items × experts and NaN for no label."
        )
        raise


def _named(estimators: Any) -> dict[Hashable, Any]:
    if hasattr(estimators, "fit"):
        estimators = [estimators]
    if isinstance(estimators, Mapping):
        named = dict(estimators)
    else:
        listed = list(estimators)
        named = {" ".join(repr(each).split()): each for each in listed}
        if len(named) < len(listed):
            raise ValueError("Two estimators print alike. Pass a dict that names each one.")
    if not named:
        raise ValueError("estimators is empty.")
    for name, each in named.items():
        if isinstance(each, type) or not (hasattr(each, "fit") and hasattr(each, "predict")):
            raise TypeError(f"The estimator {show(name)} must be a regressor; got {each!r}.")
    return named


def _expanded_grids(
    grids: Mapping[Any, Any], candidates: Mapping[Hashable, Any]
) -> dict[Hashable, list[dict[str, Any]]]:
    unknown = [name for name in grids if name not in candidates]
    if unknown:
        raise ValueError(
            f"param_grids names {show_all(unknown)}, but the estimators are {show_all(candidates)}."
        )
    return {
        name: list(
            grid if isinstance(grid, ParameterGrid | ParameterSampler) else ParameterGrid(grid)
        )
        for name, grid in grids.items()
    }
