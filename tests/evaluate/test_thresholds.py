from dataclasses import dataclass

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import metrics

import bayes_wear as bw
from bayes_wear.evaluate import classification_metrics, threshold_decisions, thresholds

RNG = np.random.default_rng(0)
TRUTH = pd.Series(RNG.normal(size=300), [f"case{k}" for k in range(300)])
LABELS = pd.DataFrame(
    TRUTH.to_numpy()[:, None] + RNG.normal(size=(300, 2)) * [0.5, 1],
    TRUTH.index,
    [r"$\broken$", "_model"],
).round(1)
LABELS.iloc[:50, 1] = np.nan


@dataclass
class ExactFit:
    """The posterior of TRUTH given LABELS, in closed form."""

    panel: bw.Panel

    def __post_init__(self):
        precision = 1 + LABELS.notna() @ np.array([4, 1])
        self.posterior = stats.norm(LABELS.fillna(0) @ [4, 1] / precision, precision**-0.5)

    def probability_above(self, threshold):
        return pd.Series(self.posterior.sf(threshold), self.panel.items)

    def sample_labels(self, n_draws, random_seed=None):
        return self.posterior.rvs((n_draws, 300), random_state=random_seed)


FIT = ExactFit(bw.Panel.from_wide(LABELS))


def scikit_learn_metrics(truth, decisions, scores):
    tn, fp, fn, tp = metrics.confusion_matrix(truth, decisions).ravel()
    return pd.Series(
        {
            "tp": tp,
            "fp": fp,
            "fn": fn,
            "tn": tn,
            "accuracy": metrics.accuracy_score(truth, decisions),
            "error": metrics.zero_one_loss(truth, decisions),
            "recall": metrics.recall_score(truth, decisions),
            "precision": metrics.precision_score(truth, decisions),
            "specificity": metrics.recall_score(truth, decisions, pos_label=False),
            "f1": metrics.f1_score(truth, decisions),
            "auc": metrics.roc_auc_score(truth, scores),
            "cost": (fp + 4 * fn) / len(truth),
        }
    )


def test_metrics_and_curves_against_gold_are_scikit_learns():
    gold = TRUTH.iloc[20:].iloc[::-1]
    result = threshold_decisions(FIT, 0.5, false_negative_cost=4, gold=gold)
    probability, labels = FIT.probability_above(0.5)[gold.index], LABELS["_model"].dropna()
    for row, curve, decisions, scores in [
        (result.model, result.roc(), probability > 0.2, probability),
        (result.experts.loc["_model"], result.roc("_model"), labels > 0.5, labels),
    ]:
        truth = TRUTH[scores.index] > 0.5
        assert row["n_items"] == len(scores)
        assert_allclose(row.drop("n_items"), scikit_learn_metrics(truth, decisions, scores))
        assert_allclose(curve.T, metrics.roc_curve(truth, scores))


def test_decisions_have_the_least_expected_cost():
    items = threshold_decisions(FIT, 0.5, false_positive_cost=3, gold=TRUTH).items
    assert items["decision"].equals(items["probability"] > 0.75)
    chosen = np.where(items["decision"], 3 * (1 - items["probability"]), items["probability"])
    assert_allclose(items["expected_cost"], chosen)


@pytest.mark.parametrize("batch_size", [10**7, 300 * 333])
def test_the_posterior_gives_the_exact_mean_and_spread(batch_size, monkeypatch):
    monkeypatch.setattr(thresholds, "_BATCH_SIZE", batch_size)
    result = threshold_decisions(FIT, 0.5, ci_prob=0.9, n_draws=1000, random_seed=0)
    wrong = result.items["expected_cost"]
    sd = np.sqrt(np.sum(wrong * (1 - wrong))) / 300
    assert result.model["error"] == pytest.approx(wrong.mean(), abs=3 * sd / 1000**0.5)
    # A 5% quantile of 1,000 draws has a standard error of 0.067 sd, and errors come in 300ths.
    expected = stats.norm.interval(0.9, wrong.mean(), sd)
    assert_allclose(result.model[["error_lower", "error_upper"]], expected, atol=0.2 * sd + 1 / 300)
    area = np.trapezoid(result.roc()["true_positive_rate"], result.roc()["false_positive_rate"])
    assert result.model["auc_lower"] < area < result.model["auc_upper"]


def test_undefined_metrics_are_nan():
    row = classification_metrics([0, 0], [0, 0]).iloc[0]
    assert row.index[row.isna()].tolist() == ["recall", "precision", "f1", "auc"]
    result = threshold_decisions(FIT, 0.5, gold=TRUTH.iloc[:50])
    assert result.experts.loc["_model", "n_items"] == 0
    assert np.isnan(result.experts.loc["_model", "accuracy"])


def test_names_stay_literal_in_the_plot():
    result = threshold_decisions(FIT, 0.5, gold=TRUTH)
    ax = result.plot_roc()
    ax.figure.canvas.draw()
    names = [text.get_text().split(" (")[0] for text in ax.get_legend().get_texts()]
    plt.close(ax.figure)
    assert names == ["model", *LABELS.columns]
    assert r"$\broken$" in repr(result)


def test_bad_arguments_are_refused():
    with pytest.raises(ValueError, match="already has gold for the items 'case0'"):
        threshold_decisions(ExactFit(FIT.panel.with_gold(TRUTH.iloc[:1])), 0, gold=TRUTH)
    with pytest.raises(ValueError, match="false_negative_cost must be positive"):
        threshold_decisions(FIT, 0, false_negative_cost=0)
    with pytest.raises(ValueError, match="threshold must be a finite number"):
        threshold_decisions(FIT, np.nan)
    with pytest.raises(ValueError, match="no expert 'dee'"):
        threshold_decisions(FIT, 0, gold=TRUTH).roc("dee")
    with pytest.raises(ValueError, match="truth must hold only True and False"):
        classification_metrics([0.5, 1], [0, 1])
    with pytest.raises(ValueError, match="must cover the same items"):
        classification_metrics([0, 1, 1], [0, 1])


def test_a_sampled_fit_foresees_its_accuracy_against_gold():
    sim = bw.simulate(1000, [2, 2, 3], missing=0.2, random_seed=0)
    fit = bw.ExpertModel(sim.panel).fit(chains=1, cores=1, random_seed=0, progressbar=False)
    foreseen = threshold_decisions(fit, 1, ci_prob=0.99, random_seed=0).model
    found = threshold_decisions(fit, 1, gold=sim.truth)
    assert foreseen["accuracy_lower"] < found.model["accuracy"] < foreseen["accuracy_upper"]
    assert found.model["auc"] > found.experts["auc"].max()
