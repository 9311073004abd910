"""Which rows and columns are taken for what, and the keywords that choose them."""

import numpy as np
import pandas as pd
import pytest

import bayes_wear as bw


@pytest.fixture
def scores():
    rng = np.random.default_rng(5)
    labels = (50 + 10 * rng.normal(size=(24, 1)) + 4 * rng.normal(size=(24, 4))).round()
    items = pd.Index([f"essay {n}" for n in range(24)], name="item")
    return pd.DataFrame(labels, items, ["a", "b", "c", "d"])


@pytest.fixture
def first_reading(read_text, offered):
    def read(text, cause, **keywords):
        with pytest.raises(ValueError, match=cause) as refused:
            read_text(text, **keywords)
        return read_text(text, **keywords | offered(refused.value)[0])

    return read


def melted(scores):
    return scores.stack().rename_axis(["item", "rater"]).rename("score").reset_index()


@pytest.mark.parametrize("position", [0, 2, 4])
@pytest.mark.parametrize(
    "statistic",
    [
        lambda x: x.mean(axis=1).round(1),
        lambda x: x.mean(axis=1).round(),
        lambda x: (x.mean(axis=1) / 0.8).round(2),
    ],
)
def test_a_mean_is_found_wherever_it_stands(first_reading, scores, statistic, position):
    table = scores.copy()
    table.insert(position, "平均", statistic(scores))
    panel = first_reading(table.to_csv(), "'平均' is the (rescaled )?mean")
    np.testing.assert_array_equal(panel.to_wide(), scores)


def test_the_mean_of_some_experts_leaves_the_others(first_reading, scores):
    table = scores.copy()
    table.insert(2, "Mittel", (scores["a"] + scores["b"]) / 2)
    assert list(first_reading(table.to_csv(), "'Mittel' is the mean").experts) == list("abcd")


def test_a_copy_or_a_generous_expert_is_no_summary(read_text, scores):
    table = scores.assign(copy=scores["d"], generous=scores["a"] + 12)
    assert read_text(table.to_csv()).n_experts == 6


@pytest.mark.parametrize("n_copies", [1, 100])
def test_a_block_of_statistics_is_found_in_any_language(first_reading, scores, n_copies):
    rng = np.random.default_rng(1)
    body = pd.concat([scores] * n_copies) + rng.integers(3, size=(24 * n_copies, 4))
    body.index = pd.Index([f"essay {n}" for n in range(len(body))], name="item")
    foot = body.describe().round(2).set_axis(list("nμσ<qmQ>"))
    panel = first_reading(pd.concat([body, foot]).rename_axis("item").to_csv(), "'μ'. is the mean")
    assert list(panel.items) == list(body.index)


def test_subtotals_are_found(first_reading, scores):
    parts = [scores[:12], scores[12:]]
    rows = [x for k, part in enumerate(parts) for x in (part, part.mean().to_frame("AB"[k]).T)]
    assert first_reading(pd.concat(rows).to_csv(), "'A'. is a subtotal").n_items == 24


def test_a_mean_among_a_long_tables_experts_is_found(first_reading, scores):
    text = melted(scores.assign(Schnitt=scores.mean(axis=1))).to_csv(index=False)
    np.testing.assert_array_equal(first_reading(text, "'Schnitt' are the mean").to_wide(), scores)


def test_a_column_that_counts_the_repeats_is_offered_as_the_replicate(first_reading, scores):
    table = pd.concat([melted(scores + k).assign(repl=k + 1) for k in range(2)])
    panel = first_reading(table.to_csv(index=False), "differ in 'repl'", item="item")
    assert (panel.n_items, set(panel.replicate_index)) == (24, {0, 1})


def test_a_time_does_not_explain_repeats(read_text, scores):
    table = pd.concat([melted(scores), melted(scores + 1)]).assign(time=np.arange(192) / 7)
    assert read_text(table.to_csv(index=False)).n_labels == 192


def test_a_wide_table_may_have_replicates(read_text, scores):
    table = pd.concat([(scores + k).assign(run=k + 1) for k in range(2)])
    panel = read_text(table.to_csv(), experts=list("abcd"), replicate="run")
    np.testing.assert_array_equal(panel.to_wide(), scores + 0.5)
    assert panel.replicate_index[:4].tolist() == [0, 1, 0, 1]


def test_a_row_id_alone_is_not_the_item(first_reading, scores):
    text = melted(scores).assign(item=range(96)).to_csv(index=False)
    assert first_reading(text, "not clear which column is the item").n_items == 96


def test_missing_codes_are_counted(read_text, capsys):
    text = "item,a,b,c\nx,1,-999,Skip\ny,-999.0,2,3\nz,4,skip,5\n"
    assert read_text(text, missing=[-999, "skip", "99"]).values.tolist() == [1, 2, 3, 4, 5]
    assert "blanked 4 cells: 2 of 'skip', 2 of -999, 0 of 99" in capsys.readouterr().out


def test_frames_take_missing_codes_and_items_of_several_columns():
    wide = pd.DataFrame({"q": [1, 1], "system": ["x", "y"], "a": [3, -1], "b": ["skip", 4]})
    long = wide.melt(["q", "system"], var_name="expert", value_name="label")
    keywords = {"item": ["q", "system"], "missing": [-1, "skip"], "features": ["system"]}
    for panel in bw.Panel.from_wide(wide, **keywords), bw.Panel.from_long(long, **keywords):
        assert panel.to_long().to_numpy().tolist() == [["1_x", "a", 3], ["1_y", "b", 4]]
        assert panel.features["system"].tolist() == ["x", "y"]


def test_parts_that_join_into_one_name_are_refused():
    wide = pd.DataFrame({"p": ["a_b", "a"], "q": ["c", "b_c"], "a": [1, 2], "b": [1, 2]})
    with pytest.raises(ValueError, match="the same once written as text"):
        bw.Panel.from_wide(wide, item=["p", "q"])


@pytest.mark.parametrize("rows", ["8-9", "8-", range(8, 10), [9, 8]])
def test_rows_choose_a_table_and_its_own_headings(read_text, rows):
    text = "item,a,b\nx,1,2\ny,3,4\n\nSecond round\n\nitem,c,d\nx,5,6\ny,7,8\n"
    panel = read_text(text, rows=rows)
    assert (list(panel.experts), panel.values.tolist()) == (["c", "d"], [5, 6, 7, 8])


@pytest.mark.parametrize("rows", ["two", (2, 3), "50-60", 2])
def test_bad_rows(read_text, rows):
    with pytest.raises(ValueError, match=r"rows.* got"):
        read_text("item,a,b\nx,1,2\ny,3,4\n", rows=rows)


def test_a_row_of_units_is_a_heading_but_a_row_of_skips_is_not(read_text):
    assert read_text("item,a,b\n,mg,mg\nx,1,2\ny,3,4\n").n_items == 2
    with pytest.raises(ValueError, match="'skip' in row 2"):
        read_text("item,a,b\nw,skip,skip\nx,1,2\ny,3,4\n")


def test_unquoted_decimal_commas_are_not_one_heading_over_many(read_text):
    with pytest.raises(ValueError, match="looks like data"):
        read_text("item,a,b\nx,3,25,4,5\ny,2,75,3,5\n")


def test_gold_may_be_a_row_where_each_expert_is(read_text, scores):
    text = scores.T.rename_axis("who").to_csv()
    panel = read_text(text, experts_in="rows", gold="d")
    np.testing.assert_array_equal(panel.to_wide(), scores[["a", "b", "c"]])
    np.testing.assert_array_equal(panel.gold, scores["d"])


def test_a_weighted_mean_is_found(first_reading, scores):
    text = scores.assign(Endnote=(scores @ [0.4, 0.3, 0.2, 0.1]).round(1)).to_csv()
    np.testing.assert_array_equal(
        first_reading(text, "'Endnote' is the weighted").to_wide(), scores
    )


@pytest.mark.parametrize("highest", [1, 4])
@pytest.mark.parametrize("seed", range(4))
def test_many_experts_on_a_short_scale_raise_no_question(read_text, highest, seed):
    rng = np.random.default_rng(seed)
    errors = rng.normal(0, 0.25, 40) + rng.uniform(0.15, 0.8, 40) * rng.normal(size=(30, 40))
    labels = (highest / 2 + rng.normal(size=(30, 1)) + errors).round().clip(0, highest)
    assert read_text(pd.DataFrame(labels).add_prefix("r").to_csv()).n_experts == 40


def test_a_short_survey_is_offered_by_rows(read_text, offered):
    rng = np.random.default_rng(0)
    answers = pd.DataFrame(rng.normal([50, 90, 40, 45, 55], 2, (12, 5))).add_prefix("clip ")
    with pytest.raises(ValueError, match="may not be") as refused:
        read_text(answers.round(1).to_csv())
    assert {"experts_in": "rows"} in offered(refused.value)


def test_numbered_conditions_do_not_become_experts(first_reading, scores):
    table = scores.assign(source=np.arange(24) // 6 + 45, codec=np.arange(24) % 6 + 45)
    assert list(first_reading(table.to_csv(), "'source' and 'codec'").experts) == list("abcd")


def test_a_legend_may_stand_beside_the_table(read_text):
    text = "item,a,b,,\nv,1,2,,1 = bad\nw,3,4,,5 = good\nx,2,2,,\ny,5,4,,\nz,3,3,,\n"
    assert read_text(text).n_labels == 10


@pytest.mark.parametrize(
    "text", ["item,a,b\nx,yes,no\ny,no,no\n", "item,rater,label\nx,a,yes\nx,b,no\n"]
)
def test_labels_that_are_all_words_are_not_called_missing(read_text, text):
    with pytest.raises(ValueError, match=r"coded as numbers\.$"):
        read_text(text)
