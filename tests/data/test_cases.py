"""Files as people export them, each of a kind that is easy to misread."""

from pathlib import Path

import pytest

import bayes_wear as bw

FILES = Path(__file__).parents[1] / "cases" / "files"
ROWS = {"experts_in": "rows"}
COMPOSITE = {"item": ["trial_id", "rating_stimulus"], "expert": "session_uuid"}


def sizes(panel):
    return panel.n_items, panel.n_experts, panel.n_labels


@pytest.mark.parametrize(
    ("name", "keywords", "expected"),
    [
        ("long_with_index.csv", {}, (20, 3, 60)),
        ("long_with_row_id.csv", {}, (20, 3, 60)),
        ("item_in_two_columns.csv", COMPOSITE, (15, 6, 90)),
        ("statistics_below.csv", {}, (12, 8, 96)),
        ("one_heading_for_many.csv", {}, (12, 8, 96)),
        ("expert_who_skips.csv", {"missing": ["skip"]}, (20, 3, 48)),
        ("multi_line_text.csv", {}, (12, 3, 36)),
        ("merged_item_cells.xlsx", {}, (8, 3, 24)),
        ("judge_log.jsonl", {}, (6, 3, 18)),
        ("experts_in_rows.csv", ROWS, (8, 12, 96)),
        ("long_two_scores.csv", {"label": "clarity", "expert": "evaluator"}, (20, 3, 60)),
    ],
)
def test_it_is_read(name, keywords, expected):
    assert sizes(bw.read(FILES / name, **keywords)) == expected


@pytest.mark.parametrize(
    ("name", "keywords", "cause", "expected"),
    [
        ("long_two_scores.csv", {}, "label='clarity'", (20, 3, 60)),
        ("long_two_systems.csv", {}, "differ in 'system'", (40, 3, 120)),
        ("mean_and_sd_columns.csv", {}, "'MOS' is the mean.*'SOS' is the standard", (60, 8, 480)),
        ("range_column.csv", {}, "'Range' is the range", (20, 3, 60)),
        ("numbered_items.csv", {}, "'Essay'.*like an id", (20, 3, 60)),
        ("summary_rows.csv", {}, "'Mean'.*'Std Dev'", (20, 3, 60)),
        ("expert_who_skips.csv", {}, "'skip' in row 10 of the column 'Cy'", (20, 3, 48)),
        ("stray_quote.tsv", {}, "Row 5.*stray", (30, 3, 90)),
        ("experts_in_rows.csv", {}, "one row an expert", (8, 12, 96)),
        ("survey_three_headings.csv", ROWS, "'Status'.*'Finished'", (8, 12, 96)),
    ],
)
def test_it_is_refused_and_the_first_keywords_read_it(name, keywords, cause, expected, offered):
    with pytest.raises(ValueError, match=cause) as refused:
        bw.read(FILES / name, **keywords)
    assert sizes(bw.read(FILES / name, **keywords, **offered(refused.value)[0])) == expected


def test_a_surveys_questions_are_not_taken_for_experts(offered):
    with pytest.raises(ValueError, match="each row may be an expert") as refused:
        bw.read(FILES / "survey_three_headings.csv")
    assert offered(refused.value)[0] == ROWS


@pytest.mark.parametrize(
    ("name", "first"),
    [("percent", 51), ("currency", 3703.5), ("out_of_five", 3), ("worded_scores", 3)],
)
def test_a_number_is_taken_from_its_unit(name, first):
    panel = bw.read(FILES / f"{name}.csv")
    assert (panel.values[0], sizes(panel)) == (first, (20, 3, 60))


@pytest.mark.parametrize("name", ["windows_1252.csv", "utf_16.txt"])
def test_the_encoding_is_found(name):
    panel = bw.read(FILES / name)
    assert (list(panel.experts), panel.n_labels) == (["José", "Zoë", "Cy"], 60)


def test_a_formula_without_a_value_is_named():
    with pytest.raises(ValueError, match="no value for the formula in B3"):
        bw.read(FILES / "formulas_without_values.xlsx")
