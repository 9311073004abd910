from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pytest

import bayes_wear as bw
from bayes_wear import online

SMALL = bw.simulate(20, [1, 1, 2, 2, 3], missing=[0, 0, 0, 0, 0.5], random_seed=1)


def replay(policy, steps, panel=SMALL.panel, truth=SMALL.truth):
    """Replay with the plain mean, and return the panels that it was shown too."""
    shown = []

    def plain_mean(bought):
        shown.append(bought)
        means = bought.to_wide().mean(axis=1).fillna(0).to_frame("mean")
        return SimpleNamespace(labels=lambda: means)

    table = online.replay_labelling(
        panel, truth, policy, steps=steps, aggregator=plain_mean, random_seed=1
    )
    return table, shown


def test_random_labels_come_to_three_an_item_and_only_bought_labels_are_seen():
    table, shown = replay(online.ask_at_random, [12, 28, 60], truth=SMALL.truth[5:])
    assert table[["labels", "items"]].to_numpy().tolist() == [[12, 4], [28, 20], [60, 20]]
    assert [panel.n_labels for panel in shown] == [12, 28, 60]
    bought = shown[-1].to_wide()
    assert set(bought.count(axis=1)) == {3}
    assert bought.equals(SMALL.panel.to_wide().where(bought.notna()))
    errors = (bought.mean(axis=1) - SMALL.truth)[5:]
    assert table["rmse"].iloc[-1] == pytest.approx(np.sqrt(np.mean(errors**2)))


def test_gold_items_are_warmed_up_first_and_not_scored():
    panel = SMALL.panel.with_gold(SMALL.truth[[7, 11]])
    table, shown = replay(online.ask_at_random, [6], panel)
    assert set(shown[0].item_index) == {7, 11}
    assert table["rmse"][0] == pytest.approx(np.sqrt(np.mean(SMALL.truth.drop([7, 11]) ** 2)))


@pytest.mark.parametrize(
    ("policy", "steps", "message"),
    [
        (lambda state, n: state.panel.to_long()[:n], [6, 8], "not available"),
        (lambda state, n: state.available.iloc[[0, 0]], [6, 8], "2 different pairs"),
        (lambda state, n: state.available, [6, 8], "2 different pairs"),
        (online.ask_at_random, [6, 6], "steps must increase"),
        (online.ask_at_random, [6, 1000], "at most the panel's"),
    ],
)
def test_a_policy_cannot_overspend_or_buy_twice(policy, steps, message):
    with pytest.raises(ValueError, match=message):
        replay(policy, steps)


def test_suggest_beats_as_many_random_labels():
    simulation = bw.simulate(300, [1, 2, 3, 3, 3, 3], random_seed=1)

    def aggregator(panel):
        model = bw.ExpertModel(panel)
        return model.fit(draws=200, tune=200, chains=1, random_seed=1, progressbar=False)

    replays = {
        name: online.replay_labelling(
            simulation.panel,
            simulation.truth,
            policy,
            steps=[90, 180, 600],
            aggregator=aggregator,
            random_seed=1,
        )
        for name, policy in {
            "suggest": online.ask_suggested,
            "random": online.ask_at_random,
        }.items()
    }
    # The best two experts give an RMSE of 0.86 and two at random 1.43, each give or take 0.06.
    assert (
        replays["suggest"]["rmse"].iloc[-1] < 1.43 - 4 * 0.06 < replays["random"]["rmse"].iloc[-1]
    )
    ax = online.plot_labelling(replays)
    drawn = ax.lines[0].get_xydata()
    assert drawn.tolist() == replays["suggest"][["labels", "rmse"]].to_numpy().tolist()
    plt.close(ax.figure)
