"""What a fit shows, in sentences."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..data.names import show, show_all
from ..posterior.experts import with_interval

if TYPE_CHECKING:
    from ..fit import Fit

CLEARLY_BEST = 0.9
# Every expert is tested, so at the tables' usual mass one in nine would be accused by chance.
ACCUSING_MASS = 0.99
# A smaller departure, as a share of the items' spread, is not worth a sentence however certain.
LEAST_DEPARTURE = 0.05
MOST_NAMED = 4


def findings(fit: "Fit") -> dict[str, list[str]]:
    """Return sentences by heading. If the sampler failed, that comes first."""
    diagnosis, table = fit.diagnose(), fit.experts().sort_values("error_sd", kind="stable")
    sections = {
        "Who is best": _ranking(table),
        "Who is biased": _departures(fit, table[table["p_uninformative"] <= 0.5]),
        "The labels": _labels(fit),
        "Checks": [diagnosis.verdict, *diagnosis.alarms],
        "What these data cannot show": diagnosis.limits,
    }
    if not diagnosis.ok:
        sections = {"Checks": sections["Checks"]} | sections
    return {title: lines for title, lines in sections.items() if lines}


def percent(probability: float) -> str:
    """Write a probability that draws estimate, and so never as 0% or 100%."""
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


def estimate(table: pd.DataFrame, name: str, position: int) -> str:
    """Write one row's value of ``name`` with its interval."""
    return with_interval(*table[[name, f"{name}_lower", f"{name}_upper"]].iloc[position])


def _ranking(table: pd.DataFrame) -> list[str]:
    chances = table["p_best"].nlargest(MOST_NAMED)
    best, error = show(table.index[0]), estimate(table, "error_sd", 0)
    if round(table["p_best"].iloc[0], 2) >= CLEARLY_BEST:
        lines = [
            f"{best} is the most precise expert, with probability {percent(chances.iloc[0])} and "
            f"an error sd of {error}."
        ]
    else:
        rivals = [f"{percent(p)} for {show(name)}" for name, p in chances.items() if p >= 0.01]
        lines = [
            f"No expert is clearly the most precise. {best} has the lowest error sd, {error}."
            + f" The chance of being best is {', '.join(rivals)}." * bool(rivals)
        ]
    useless = table["p_uninformative"] > 0.5
    if useless.any():
        lines.append(
            f"The labels of {useless.sum():,} of the {len(table):,} experts probably say next to "
            f"nothing about the items ({show_all(table.index[useless][::-1], MOST_NAMED)})."
        )
    elif table["error_sd_lower"].iloc[-1] > table["error_sd_upper"].iloc[0]:
        worst, error = show(table.index[-1]), estimate(table, "error_sd", -1)
        lines.append(f"{worst} has the highest error sd, {error}.")
    return lines


def _departures(fit: "Fit", table: pd.DataFrame) -> list[str]:
    wide = fit.experts(ACCUSING_MASS).loc[table.index]
    spread = float(fit.idata["posterior"]["total_sd"].mean())
    lines = []
    for name, neutral, unit, modelled, (above, below, nobody) in (
        ("bias", 0, spread, fit.spec.has_bias, _BIAS_WORDS),
        ("scale", 1, 1, fit.spec.has_scale, _SCALE_WORDS),
    ):
        gap = (table[name].to_numpy() - neutral) / unit
        sure = (wide[f"{name}_lower"] > neutral) | (wide[f"{name}_upper"] < neutral)
        clear = np.flatnonzero(sure & (np.abs(gap) > LEAST_DEPARTURE))
        for j in clear[np.argsort(-np.abs(gap[clear]))][:MOST_NAMED]:
            backwards = name == "scale" and gap[j] < -1
            how = "runs opposite to" if backwards else above if gap[j] > 0 else below
            lines.append(
                f"{show(table.index[j])} {how} the {fit.target}: {name} {estimate(table, name, j)}."
            )
        if len(clear) > MOST_NAMED:
            lines.append(f"In all, {len(clear):,} experts have a {name} clearly not {neutral}.")
        elif modelled and not len(clear):
            lines.append(f"No expert clearly {nobody} the {fit.target}.")
    return lines


_BIAS_WORDS = "labels higher than", "labels lower than", "labels higher or lower than"
_SCALE_WORDS = (
    "uses a wider scale than",
    "uses a narrower scale than",
    "uses a wider or narrower scale than",
)


def _labels(fit: "Fit") -> list[str]:
    lines, slips, review = [], fit.slips(), fit.review(MOST_NAMED)
    if len(review):  # otherwise every item has gold
        sd = fit.labels()["sd"][np.isnan(fit.panel.gold)].median()
        spread = float(fit.idata["posterior"]["total_sd"].mean())
        lines += [
            f"A typical item's {fit.target} is uncertain by {sd:.3g} (one sd), where the items "
            f"differ by {spread:.3g}.",
            f"The items most worth another look are {show_all(review.index)}.",
        ]
    if len(slips):
        item, expert, label, expected = (
            slips[column].iloc[0] for column in ("item", "expert", "label", "expected")
        )
        count = "labels look like slips" if len(slips) > 1 else "label looks like a slip"
        lines.append(
            f"{len(slips):,} {count}. {show(expert)} gave {label:g} to the item {show(item)}, "
            f"where about {expected:.4g} was expected. Slips count for little in the {fit.target}."
        )
    return lines
