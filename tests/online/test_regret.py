import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from bayes_wear import online


def test_each_answer_comes_before_its_outcome_and_names_are_matched():
    advice = pd.DataFrame({"bo": [0, 0, 0], "ann": [1, 1, 1]}, index=["mon", "tue", "wed"])
    outcomes = pd.Series({"wed": 1, "mon": 0, "tue": 0})
    vote = online.WeightedMajority(2, weights=pd.Series({"ann": 1, "bo": 1}))
    replay = online.replay_advice(vote, advice, outcomes)
    assert replay["prediction"].to_dict() == {"mon": 1, "tue": 0, "wed": 0}
    assert replay["loss"].tolist() == [1, 1, 2]
    assert replay["regret"].tolist() == [1, 1, 1]
    assert vote.experts()["loss"].to_dict() == {"ann": 2, "bo": 1}


def test_the_bound_ends_at_the_first_absence():
    learner = online.ProbabilisticExperts(2)
    advice = [[0.2, 0.4], [0.2, None], [0.2, 0.4]]
    replay = online.replay_advice(learner, advice, [0, 0, 0], loss=lambda a, y: a - y)
    assert replay["regret_bound"].notna().tolist() == [True, False, False]


def test_a_bandits_regret_adds_up_the_gaps():
    replay = online.replay_bandit(online.Greedy(2), [[1, 0]] * 4, means=[0.25, 0.75])
    assert replay["arm"].tolist() == [0, 1, 0, 0]
    assert replay["regret"].tolist() == [0.5, 0.5, 1, 1.5]


def test_bad_tables_are_refused_before_any_round():
    bandit, vote = online.UCB(2), online.MajorityVote(2)
    with pytest.raises(ValueError, match=r"lie in \[0, 1\]"):
        online.replay_bandit(bandit, [[0, 1], [0, 2]])
    with pytest.raises(ValueError, match="means must be 2 numbers"):
        online.replay_bandit(bandit, [[0, 1]], means=[0.5])
    with pytest.raises(ValueError, match="each of the 2 rounds"):
        online.replay_advice(vote, [[0, 1], [0, 1]], [0, np.nan])
    assert bandit.rounds == vote.rounds == 0


def test_the_plot_draws_a_bound_only_where_there_is_one_and_keeps_names_literal():
    bandits = {r"_$\nonsense$": online.UCB(2), "greedy": online.Greedy(2)}
    replays = {name: online.replay_bandit(each, [[0, 1]] * 9) for name, each in bandits.items()}
    ax = online.plot_regret(replays)
    ax.figure.canvas.draw()
    names = [text.get_text() for text in ax.get_legend().get_texts()]
    assert names == [r"_$\nonsense$", r"_$\nonsense$: bound", "greedy"]
    assert list(ax.lines[1].get_ydata()) == list(replays[names[0]]["regret_bound"])
    plt.close(ax.figure)
