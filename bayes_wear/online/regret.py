"""Run a learner over recorded rounds, keeping its regret and its bound after each."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .advice import AdviceLearner
from .bandits import Bandit
from .probabilistic import Loss


def replay_advice(
    learner: AdviceLearner,
    advice: pd.DataFrame | ArrayLike,
    outcomes: pd.Series | ArrayLike,
    *,
    loss: Loss | None = None,
) -> pd.DataFrame:
    """Ask the learner for each round's answer, and then show it the outcome.

    Parameters
    ----------
    learner : MajorityVote, WeightedMajority, ProbabilisticExperts or ExponentialForecaster
        It is updated in place.
    advice : DataFrame or array, shape (n_rounds, n_experts)
        In time order, with NaN for an absent expert.
    outcomes : Series or array, shape (n_rounds,)
        A Series is matched to a DataFrame of advice by its index.
    loss : callable, optional
        Passed to `ProbabilisticExperts.update`.

    Returns
    -------
    pandas.DataFrame
        One row a round: `prediction`, and the running `loss`, `regret` and `regret_bound`, the
        last NaN where no guarantee applies.

    Examples
    --------
    >>> from bayes_wear.online import WeightedMajority
    >>> replay_advice(WeightedMajority(2), [[1, 0], [1, 0]], [0, 0])["loss"].tolist()
    [1.0, 1.0]
    """
    if isinstance(advice, pd.DataFrame) and isinstance(outcomes, pd.Series):
        outcomes = outcomes.reindex(advice.index)
    table, outcomes = pd.DataFrame(advice), np.asarray(outcomes, dtype=float)
    if outcomes.shape != (len(table),) or not np.isfinite(outcomes).all():
        raise ValueError(
            f"outcomes must hold a number for each of the {len(table)} rounds of advice; "
            f"got {np.isfinite(outcomes).sum()}."
        )
    named = isinstance(advice, pd.DataFrame)
    rounds = (row for _, row in table.iterrows()) if named else table.to_numpy()
    keywords = {} if loss is None else {"loss": loss}
    rows = []
    for one_round, outcome in zip(rounds, outcomes, strict=True):
        prediction = learner.predict(one_round)
        learner.update(one_round, outcome, **keywords)
        rows.append((prediction, learner.loss, learner.regret, learner.regret_bound))
    columns = ["prediction", "loss", "regret", "regret_bound"]
    return pd.DataFrame(rows, table.index, columns, dtype=float)


def replay_bandit(
    bandit: Bandit, rewards: ArrayLike, *, means: ArrayLike | None = None
) -> pd.DataFrame:
    """Let a bandit pull one arm a round, showing it that arm's reward only.

    Parameters
    ----------
    bandit : Greedy, EpsilonGreedy, UCB or ThompsonSampling
        It is updated in place.
    rewards : array, shape (n_rounds, n_arms)
        What each arm would have paid in each round, in [0, 1].
    means : array, shape (n_arms,), optional
        The arms' true means. By default, the means of the columns.

    Returns
    -------
    pandas.DataFrame
        One row a round: `arm`, `reward`, and the running `regret` and `regret_bound`, the last NaN
        where no guarantee applies.

    Examples
    --------
    >>> from bayes_wear.online import UCB
    >>> replay_bandit(UCB(2), [[0, 1]] * 4)["arm"].tolist()
    [0, 1, 1, 1]
    """
    table = np.asarray(rewards, dtype=float)
    if table.shape[1:] != (bandit.n_arms,) or not table.size:
        raise ValueError(f"rewards must have shape (n_rounds, {bandit.n_arms}); got {table.shape}.")
    if not ((table >= 0) & (table <= 1)).all():
        raise ValueError(f"rewards must lie in [0, 1]; got {table.min()} to {table.max()}.")
    means = table.mean(axis=0) if means is None else means
    bandit.regret(means)  # Bad means must fail before the first update.
    rows = []
    for payouts in table:
        arm = bandit.select()
        bandit.update(arm, payouts[arm])
        rows.append((arm, payouts[arm], bandit.regret(means), bandit.regret_bound(means)))
    columns = ["arm", "reward", "regret", "regret_bound"]
    return pd.DataFrame(rows, columns=columns).astype({"regret_bound": float})
