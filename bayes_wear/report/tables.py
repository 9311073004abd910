"""The report's tables, as text under headings that need no manual."""

import pandas as pd

from ..posterior.answers import Answers
from ..posterior.experts import brief, with_interval
from .wording import percent

MOST_ROWS = 15


def experts_table(fit: Answers) -> pd.DataFrame:
    table = fit.experts()
    shown = brief(table).replace(r" \(", "\n(", regex=True)  # an interval goes under its value
    shown = shown.assign(
        n_labels=table["n_labels"].map("{:,}".format), p_best=table["p_best"].map(percent)
    )
    headings = {
        "error_sd": "error sd",
        "p_best": "chance best",
        "n_labels": "labels",
        "bias": "bias",
        "scale": "scale",
        "noise_sd": "noise sd",
        "weight": "weight",
    }
    return shown[list(headings)].rename(columns=headings)


def review_table(fit: Answers) -> pd.DataFrame:
    review = fit.review(MOST_ROWS)
    chance = review["p_agreement"].map(percent, na_action="ignore")
    columns = {
        fit.target: [with_interval(*row) for row in review[["mean", "lower", "upper"]].to_numpy()],
        "labels": review["n_labels"],
        "chance of such disagreement": chance.astype(object).fillna("–"),
    }
    return pd.DataFrame(columns, review.index)


def slips_table(fit: Answers) -> pd.DataFrame:
    slips = fit.slips().head(MOST_ROWS).set_index("item")
    return slips[["expert"]].assign(
        label=slips["label"].map("{:g}".format),
        expected=slips["expected"].map("{:.4g}".format),
        probability=slips["probability"].map(percent),
    )


def checks_table(fit: Answers) -> pd.DataFrame:
    checks = fit.diagnose().table.query("kind != 'limit'")
    return pd.DataFrame({"result": checks["result"], "meaning": checks["message"]}).rename(
        lambda check: check.replace("_", " ")
    )
