"""Random panels, saved in random layouts, come back whole or are refused."""

import numpy as np
import pandas as pd
import pytest

import bayes_wear as bw

STATISTICS = {
    "mean": lambda frame: frame.mean(axis=1),
    "sd": lambda frame: frame.std(axis=1),
    "sum": lambda frame: frame.sum(axis=1),
    "range": lambda frame: frame.max(axis=1) - frame.min(axis=1),
    "count": lambda frame: frame.count(axis=1),
    "median": lambda frame: frame.median(axis=1),
    "interval": lambda frame: 1.96 * frame.sem(axis=1),
}
ITEM_HEADINGS = ["item", "Aufsatz", "clip", "Patient ID", "échantillon"]
EXPERT_HEADINGS = ["rater", "judge", "Prüfer", "évaluateur"]
LABEL_HEADINGS = ["score", "label", "Punkte", "note"]


def pick(rng, options):
    return options[rng.integers(len(options))]


def word(rng):
    return "".join(pick(rng, "bdklmstvz") + pick(rng, "aeiouä") for _ in range(4)).title()


def random_panel(rng):
    n_items, n_experts = rng.integers(20, 70), rng.integers(3, 10)
    truth = rng.normal(size=(n_items, 1))
    noise = rng.uniform(0.3, 0.7, n_experts) * rng.normal(size=(n_items, n_experts))
    u = truth + rng.normal(0, 0.2, n_experts) + noise
    scales = np.clip(np.round(3 + 1.2 * u), 1, 5), np.round(60 + 12 * u), np.round(5 + 2 * u, 2)
    labels = pick(rng, scales)
    gaps = rng.random(labels.shape) < pick(rng, [0, 0, 0.1])
    gaps[:, :2] = False
    items = [f"case{n}" for n in range(n_items)]
    experts = [word(rng) + "s" * j for j in range(n_experts)]
    return pd.DataFrame(np.where(gaps, np.nan, labels), items, experts)


def summaries(rng, frame):
    """Statistics of each row, under headings of no language."""
    names = rng.permutation(list(STATISTICS))[: rng.integers(1, 4)]
    return pd.DataFrame({word(rng): STATISTICS[name](frame).round(2) for name in names})


def with_extras(rng, table):
    extras = {
        "id": np.arange(len(table)) + 1,
        "": np.arange(len(table)),
        word(rng): rng.permutation(len(table)) + 1001,
        word(rng): rng.choice(["fine", "hard, and long", "", "see\nabove"], len(table)),
        word(rng): "pilot",
        word(rng): pd.date_range("2024-01-01", periods=len(table), freq="min").astype(str),
    }
    for heading, column in extras.items():
        if rng.random() < 0.2:
            table.insert(0 if heading in ("", "id") else table.shape[1], heading, column)
    return table


def wide(rng, panel, heading):
    table = panel
    if rng.random() < 0.4:
        table = pd.concat([panel, summaries(rng, panel)][:: pick(rng, [1, -1])], axis="columns")
    if rng.random() < 0.3:
        table = pd.concat([table, summaries(rng, panel.T).T])
    return table.rename_axis(heading).reset_index()


def long(rng, panel):
    headings = [pick(rng, names) for names in (ITEM_HEADINGS, EXPERT_HEADINGS, LABEL_HEADINGS)]
    table = panel.stack().dropna().reset_index().set_axis(headings, axis="columns")
    return table.sample(frac=1, random_state=rng)[list(rng.permutation(headings))]


def saved(seed, folder):
    """A panel, its file, and the keywords that a user would give from the start."""
    rng = np.random.default_rng(seed)
    panel, layout = random_panel(rng), pick(rng, ["wide", "long", "by rows"])
    keywords = {}
    if layout == "long":
        table = long(rng, panel)
    elif layout == "wide":
        table = wide(rng, panel, pick(rng, ITEM_HEADINGS))
    else:
        table = wide(rng, panel.T, pick(rng, EXPERT_HEADINGS))
        keywords = pick(rng, [{}, {"experts_in": "rows"}])
    table = with_extras(rng, table)
    path = folder / f"{seed}.{pick(rng, ['csv', 'csv', 'tsv', 'xlsx', 'jsonl', 'parquet'])}"
    match path.suffix:
        case ".csv":
            table.to_csv(path, index=False, **pick(rng, [{}, {"sep": ";", "decimal": ","}]))
        case ".tsv":
            table.to_csv(path, index=False, sep="\t", float_format="%g")
        case ".xlsx":
            table.to_excel(path, index=False)
        case ".jsonl":
            table.to_json(path, orient="records", lines=True)
        case ".parquet":
            table.to_parquet(path, index=False)
    return panel, path, keywords


def is_same(found, panel):
    """Where a row number names the rows, their order is all that there is to compare."""
    table = found.to_wide()
    if table.shape != panel.shape:
        return False
    table = table.loc[panel.index] if table.index.dtype == "str" else table
    table = table[panel.columns] if table.columns.dtype == "str" else table
    return found.n_labels == panel.count().sum() and np.allclose(table, panel, equal_nan=True)


def outcome(panel, path, keywords, offered, depth=0):
    """'read', 'refused' with keywords that lead to the panel, 'dead end' or 'another panel'."""
    try:
        found = bw.read(path, quiet=True, **keywords)
    except ValueError as error:
        readings = [keywords | more for more in offered(error)] if depth < 3 else []
        ends = (outcome(panel, path, reading, offered, depth + 1) for reading in readings)
        return "refused" if any(end in ("read", "refused") for end in ends) else "dead end"
    try:
        return "read" if is_same(found, panel) else "another panel"
    except KeyError:
        return "another panel"


@pytest.mark.parametrize("first_seed", range(0, 120, 40))
def test_a_file_gives_its_panel_or_the_keywords_for_it(first_seed, tmp_path, offered):
    seeds = range(first_seed, first_seed + 40)
    outcomes = {seed: outcome(*saved(seed, tmp_path), offered) for seed in seeds}
    assert {seed: end for seed, end in outcomes.items() if end not in ("read", "refused")} == {}


def test_plain_panels_are_seldom_refused(tmp_path):
    refused = 0
    for seed in range(100):
        random_panel(np.random.default_rng(seed)).rename_axis("clip").to_csv(tmp_path / "a.csv")
        try:
            bw.read(tmp_path / "a.csv", quiet=True)
        except ValueError:
            refused += 1
    assert refused <= 3  # one in 100 would exceed this in 2% of such samples
