"""What a fit shows, in sentences."""

import numpy as np

from ..data.names import show, show_all
from ..posterior.answers import Answers
from .departures import departures
from .ranking import ranking
from .wording import MOST_NAMED, items_sd


def findings(fit: Answers) -> dict[str, list[str]]:
    """Return sentences by heading. If the sampler failed, that comes first."""
    diagnosis = fit.diagnose()
    sections = {
        "Who is best": ranking(fit),
        "Who is biased": departures(fit),
        "The labels": _labels(fit),
        "Checks": [diagnosis.verdict, *diagnosis.alarms],
        "Notes on the model": diagnosis.notes,
        "What these data cannot show": diagnosis.limits,
    }
    if not diagnosis.ok:
        sections = {"Checks": sections["Checks"]} | sections
    return {title: lines for title, lines in sections.items() if lines}


def _labels(fit: Answers) -> list[str]:
    lines, slips, review = [], fit.slips(), fit.review(MOST_NAMED)
    unknown = np.isnan(fit.panel.gold)
    if unknown.any():
        sd = fit.labels()["sd"][unknown].median()
        typical = (
            "A typical item's" if unknown.all() else "Without gold of its own, a typical item's"
        )
        lines.append(
            f"{typical} {fit.target} is uncertain by {sd:.3g} (one sd), where the items differ by "
            f"{items_sd(fit):.3g}."
        )
    if len(review) < unknown.sum():
        lines.append(f"The items most worth another look are {show_all(review.index)}.")
    if len(slips):
        item, expert, label, expected = (
            slips[column].iloc[0] for column in ("item", "expert", "label", "expected")
        )
        count = "labels look like slips" if len(slips) > 1 else "label looks like a slip"
        lines.append(
            f"{len(slips):,} {count}. {show(expert)} gave {label:g} to the item {show(item)}, "
            f"where about {expected:.4g} was expected. The likelier a slip, the less it counts in "
            f"the {fit.target}."
        )
    return lines
