"""Ways to divide items into training and test sets."""

from collections.abc import Iterable, Iterator
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn import model_selection
from sklearn.utils import check_random_state

type Split = tuple[np.ndarray, np.ndarray]


class Bootstrap(model_selection.BaseCrossValidator):
    """Train on n items drawn with replacement, and test on the items never drawn.

    About 63.2% of the items are drawn. A draw that leaves nothing out is made again.

    Parameters
    ----------
    n_splits : int, default 100
    random_state : int or RandomState, optional

    Examples
    --------
    >>> train, test = next(Bootstrap(random_state=0).split(np.zeros((5, 1))))
    >>> train, test
    (array([4, 0, 3, 3, 3]), array([1, 2]))
    """

    def __init__(self, n_splits: int = 100, *, random_state: Any = None) -> None:
        if not isinstance(n_splits, Integral) or n_splits < 1:
            raise ValueError(f"n_splits must be a whole number of at least 1; got {n_splits!r}.")
        self.n_splits: int = int(n_splits)
        self.random_state: Any = random_state

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Yield positions of training rows, with repeats, and of test rows.

        With ``groups``, whole groups are drawn instead of rows.
        """
        n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
        if groups is not None and len(groups) != n_rows:
            raise ValueError(f"groups has {len(groups)} entries, but X has {n_rows} rows.")
        rows = np.arange(n_rows)
        units, unit_of_row = np.unique(rows if groups is None else groups, return_inverse=True)
        if len(units) < 2:
            raise ValueError(f"The bootstrap needs at least 2 items or groups; got {len(units)}.")
        rng = check_random_state(self.random_state)
        for _ in range(self.n_splits):
            times_drawn = np.ones(len(units), dtype=int)
            while times_drawn.all():
                drawn = rng.randint(len(units), size=len(units))
                times_drawn = np.bincount(drawn, minlength=len(units))
            copies = times_drawn[unit_of_row]
            yield drawn if groups is None else np.repeat(rows, copies), rows[copies == 0]

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits."""
        return self.n_splits


def as_splitter(cv: Any, *, grouped: bool, random_seed: int) -> Any:
    """Turn a number of folds, a share to hold out, "loo" or a list of splits into a splitter."""
    if isinstance(cv, str):
        if cv == "loo":
            return model_selection.LeaveOneGroupOut() if grouped else model_selection.LeaveOneOut()
    elif isinstance(cv, Integral):
        folds = model_selection.GroupKFold if grouped else model_selection.KFold
        return folds(cv, shuffle=True, random_state=random_seed)
    elif isinstance(cv, Real):
        holdout = model_selection.GroupShuffleSplit if grouped else model_selection.ShuffleSplit
        return holdout(1, test_size=cv, random_state=random_seed)
    elif hasattr(cv, "split") or isinstance(cv, Iterable):
        return model_selection.check_cv(cv)
    raise ValueError(
        "cv must be a number of folds, a share of items to hold out, 'loo', a scikit-learn "
        f"splitter or a list of (train, test) positions; got {cv!r}."
    )


def split_items(splitter: Any, items: np.ndarray, groups: np.ndarray | None) -> list[Split]:
    """Split the positions `items`, keeping a bootstrap's copies of an item on one side."""
    distinct, copies = np.unique(items, return_counts=True)
    splits: list[Split] = []
    for train, test in splitter.split(distinct, None, None if groups is None else groups[distinct]):
        train, test = np.arange(len(distinct))[train], np.arange(len(distinct))[test]
        if np.intersect1d(train, test).size:
            raise ValueError(f"Split {len(splits)} has items in both its training and test sets.")
        splits.append((np.repeat(distinct[train], copies[train]), distinct[test]))
    return splits
