"""The real sets, which lie outside the project in ``../shared/data``."""

from pathlib import Path

import pandas as pd

import bayes_wear as bw

DATA = Path(__file__).parents[2] / "shared" / "data"

WITH_GOLD = (
    "movie_reviews",
    "emotion_snow",
    "weather_high",
    "redshift",
    "pm25_samplers",
    "spf_unemployment_h0",
    "summeval_coherence",
    "summeval_relevance",
    "hanna_coherence",
    "population_log10",
)
WITHOUT_GOLD = ("wind_triple_collocation", "shrout_fleiss", "sbp", "video_nflx")
# Every optional term off.
PLAIN = {
    "expert_groups": [],
    "other_units": False,
    "heavy_tails": False,
    "rounding": False,
    "bounds": False,
    "even_weights": False,
}


def real_panel(name: str) -> bw.Panel:
    frame = pd.read_csv(DATA / name / "labels.csv")
    if name != "sbp":
        return bw.Panel.from_long(frame)
    # Its replicates are linked by their order.
    frame["run"] = frame.groupby(["item", "expert"]).cumcount()
    return bw.Panel.from_long(frame, replicate="run")


def real_truth(name: str, panel: bw.Panel) -> pd.Series:
    """Return the gold of the panel's items that have any."""
    truth = pd.read_csv(DATA / name / "truth.csv", index_col="item")["truth"]
    return truth.reindex(panel.items).dropna()
