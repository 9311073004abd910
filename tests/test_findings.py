"""Each sentence appears only when it is true, and agrees with the tables."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import bayes_wear as bw
from bayes_wear.report.findings import findings

CASES = Path(__file__).parent / "cases" / "panels"
SIMULATION = bw.simulate(200, {"a": 0.5, "b": 2, "c": 2, "d": 3}, bias=[0, 2, 0, -1], random_seed=1)
WIDE = SIMULATION.panel.to_wide()
NOISE = np.random.default_rng(0).normal(size=(200, 8))


def fitted(labels, draws=None, **terms):
    panel = labels if isinstance(labels, bw.Panel) else bw.Panel.from_wide(labels)
    return bw.ExpertModel(panel, **terms).fit(
        draws=draws, tune=draws and 100, random_seed=1, progressbar=False
    )


def said(fit, heading):
    return " ".join(findings(fit)[heading])


def interval_after(words, text):
    found = re.search(re.escape(words) + r" (\S+) \((\S+), (\S+)\)", text)
    return float(found[2]), float(found[3])


def test_judges_who_say_little_about_the_items_can_still_be_biased():
    text = said(fitted(pd.read_csv(CASES / "biased_judges.csv", index_col="wine")), "Who is biased")
    low, high = interval_after("'j0' labels higher than the consensus: bias", text)
    assert low < 3.3 < high
    low, high = interval_after("'j1' labels lower than the consensus: bias", text)
    assert low < -2.9 < high
    assert "No expert clearly labels" not in text


def test_a_bias_that_is_small_beside_the_items_spread_is_named():
    text = said(fitted(pd.read_csv(CASES / "small_real_bias.csv")), "Who is biased")
    ends = interval_after("'new' labels higher than 'old', by", text)
    # An 89% interval reaches 1.65 standard errors, and is written in whole numbers.
    assert ends == pytest.approx((16.5 - 1.65 * 3.2, 16.5 + 1.65 * 3.2), abs=1.5)
    assert "No expert clearly labels" not in text


def test_a_bias_that_is_small_beside_the_noise_is_called_small():
    wide = bw.simulate(20_000, [1] * 4, bias=[0.1, 0, 0, 0], random_seed=1).panel.to_wide()
    line = findings(fitted(wide, draws=200))["Who is biased"][0]
    assert line.startswith("'expert_1' labels higher")
    assert line.endswith("small beside its noise.")


def test_what_the_model_leaves_out_was_not_examined():
    text = said(fitted(WIDE, draws=100, bias=False, scale=False), "Who is biased")
    assert "bias were not examined" in text
    assert "scale were not examined" in text
    assert "No expert" not in text


def test_a_reference_is_the_standard_and_its_own_bias_is_not_checked():
    fit = fitted(WIDE + 0.3, draws=200, reference="b")
    assert "'d' labels lower than 'b'" in said(fit, "Who is biased")
    assert "bias['b']" not in fit.diagnose().parameters.index


BLOCS = pd.DataFrame(NOISE[:, :6] / 2).add(SIMULATION.truth, axis=0)
BLOCS.iloc[:, :3] += NOISE[:, 6:7]
DOUBTS = {
    "whose noise": pd.concat([WIDE[:150], WIDE[150:][["b", "c"]].add_suffix("2")]),
    "no two experts": WIDE.where(np.arange(200)[:, None] % 4 == np.arange(4)),
    "sampler failed": WIDE,
    "which experts share": BLOCS,
}


@pytest.mark.parametrize("doubt", DOUBTS)
def test_nobody_is_the_most_precise_where_that_cannot_be_known(doubt):
    text = said(fitted(DOUBTS[doubt], draws=50), "Who is best")
    assert text.startswith("No expert is clearly the most precise, since")
    assert doubt in text
    assert "highest" not in text


@pytest.mark.parametrize(("n_gold", "unknown"), [(5, True), (100, False)])
def test_enough_gold_tells_two_experts_apart(n_gold, unknown):
    panel = bw.Panel.from_wide(WIDE[["b", "d"]], gold=SIMULATION.truth[:n_gold])
    fit = fitted(panel, draws=50)
    assert ("whose noise" in said(fit, "Who is best")) == unknown
    assert ("whose noise" in " ".join(fit.diagnose().limits)) == unknown


def test_the_best_experts_copy_and_slips_are_named():
    wide = WIDE.assign(twin=WIDE["a"])
    wide.loc[3, ["a", "twin"]] = 500, np.nan
    text = said(fitted(wide), "Who is best")
    assert "with its copy" in text
    assert "slips, which seem to be 1 of the 200 labels from 'a'" in text


def test_checks_that_a_tiny_panel_does_not_allow_are_not_called_passed(tmp_path):
    fit = fitted(WIDE[:6], draws=50)
    table = fit.diagnose().table.loc[["residual_correlation", "piles", "noise_by_level"]]
    assert (table["result"] == "not examined").all()
    assert table["passed"].all()
    assert " ".join(fit.describe().split()).lower().count("not examined") == 3
    fit.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count("<td>not examined</td>") == 3
    assert not re.search(r"\b(she|her)\b", re.sub(r'"data:[^"]*"', "", page), re.IGNORECASE)


def test_no_correlation_exceeds_one():
    # Two precise experts meet on a few items only, and make one large error there.
    wide = pd.DataFrame(NOISE[:, :5] * [0.3, 0.3, 1, 1, 1]).add(SIMULATION.truth, axis=0)
    wide.iloc[:12, :2] += 2 * NOISE[:12, 5:6]
    wide.iloc[12:106, 0] = wide.iloc[106:, 1] = np.nan
    fit = fitted(wide, draws=100, expert_groups=[], heavy_tails=False)
    pairs = fit.residual_correlations()
    assert (pairs["correlation"] - pairs["expected"]).max() > 1
    assert (pairs[["correlation", "expected", "excess"]].abs() <= 1).all(axis=None)
    figure = fit.plot_residuals()
    texts = [text.get_text() for text in figure.axes[0].texts]
    plt.close(figure)
    texts.append(fit.diagnose().table["message"]["residual_correlation"])
    assert max(map(float, re.findall(r"\d\.\d\d", " ".join(texts)))) <= 1


def test_a_term_that_leaves_nothing_to_do_is_a_note():
    wide = (bw.simulate(60, [0.15] * 4, item_sd=1, random_seed=6).panel.to_wide() + 3).round()
    fit = fitted(wide, draws=50)
    assert not fit.diagnose().alarms
    assert "rounded to 1" in said(fit, "Notes on the model")
    assert "rounded to 1" in repr(fit)


def test_no_advice_is_given_that_cannot_be_followed():
    frame = pd.concat([WIDE.mul(1 + SIMULATION.truth.clip(lower=0) * NOISE[:, 0] ** 2, axis=0)] * 2)
    frame = (frame + np.r_[NOISE[:, :4], NOISE[:, 4:]]).clip(lower=-1).stack().reset_index()
    panel = bw.Panel.from_long(frame.set_axis(["item", "expert", "label"], axis=1))
    table = fitted(panel, draws=50).diagnose().table.loc[["piles", "noise_by_level"]]
    assert (table["result"] == "noted").all()
    assert not table["message"].str.contains("bounds=|log").any()
