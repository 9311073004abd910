"""Who is biased, and who stretches the scale, in sentences that agree with the experts' table."""

import numpy as np
import pandas as pd

from ..checks.scope import overlaps
from ..data.names import show, show_all
from ..posterior.answers import Answers
from ..posterior.experts import with_interval
from ..posterior.intervals import summarise, tails
from .wording import MOST_NAMED, estimate, items_sd

# Every expert is tested, so at the tables' usual mass one in nine would be accused by chance.
ACCUSING_MASS = 0.99
# A departure of this many noise sds adds 2% to the expert's root mean squared error.
SMALL = 0.2

_NEUTRAL = {"bias": 0, "scale": 1}
_WORDS = {
    "bias": ("labels higher than", "labels lower than", "labels higher or lower than"),
    "scale": (
        "uses a wider scale than",
        "uses a narrower scale than",
        "uses a wider or narrower scale than",
    ),
}


def departures(fit: Answers) -> list[str]:
    """Name every kind of departure that is clear, however small, and say what is left open."""
    spec = fit.spec
    if not (overlaps(spec) or spec.has_gold):
        return ["Bias and scale were not examined, since no two experts labelled the same item."]
    used = spec.n_labels > 0
    table = fit.experts()[used]
    wide = fit.experts(max(ACCUSING_MASS, 1 - 2 * tails(None)[0]))[used]
    lines, open_ranges = _between_two(fit, wide), []
    for name, modelled in (("bias", spec.has_bias), ("scale", spec.has_scale)):
        clear, likely = _excludes_neutral(wide, name), _excludes_neutral(table, name)
        if not modelled:
            lines.append(f"Differences in {name} were not examined, since {name}=False.")
        if clear.any():
            lines += _named(fit, table[clear], name)
        elif likely.any():
            lines.append(
                f"The {name} of {show_all(table.index[likely], MOST_NAMED)} may differ from "
                f"{_NEUTRAL[name]}, though chance could explain it."
            )
        elif modelled:
            lines.append(f"No expert clearly {_WORDS[name][2]} {_standard(fit)}.")
            low, high = table[f"{name}_lower"].min(), table[f"{name}_upper"].max()
            ends = with_interval((low + high) / 2, low, high).partition("(")[2].strip(")")
            open_ranges.append(f"a {name} from {ends.replace(',', ' to')}")
    if open_ranges:
        lines.append(f"The intervals still allow {' and '.join(open_ranges)}.")
    return lines


def _excludes_neutral(table: pd.DataFrame, name: str) -> np.ndarray:
    # A scale that is fixed at 1 can miss it by a rounding error.
    neutral, slack = _NEUTRAL[name], 1e-9 * _NEUTRAL[name]
    above, below = (
        table[f"{name}_lower"] > neutral + slack,
        table[f"{name}_upper"] < neutral - slack,
    )
    return (above | below).to_numpy()


def _standard(fit: Answers) -> str:
    """Say what bias and scale are stated against."""
    spec = fit.spec
    if spec.reference is not None:
        return show(fit.panel.experts[spec.reference])
    return f"the {fit.target}" + " of its own set" * bool(
        spec.component.any() and not spec.has_gold
    )


def _between_two(fit: Answers, wide: pd.DataFrame) -> list[str]:
    """Each of two experts is half their difference from the consensus, so state the whole."""
    spec = fit.spec
    if len(wide) != 2 or spec.has_gold or spec.reference is not None:
        return []
    if not _excludes_neutral(wide, "bias").any():
        return []
    low, high = wide.sort_values("bias").index
    draws = fit.idata["posterior"]["bias"].to_numpy().reshape(-1, fit.panel.n_experts)
    gap = draws[:, fit.panel.experts.get_loc(high)] - draws[:, fit.panel.experts.get_loc(low)]
    size = with_interval(*map(float, summarise("gap", gap, None).values()))
    return [f"{show(high)} labels higher than {show(low)}, by {size} on a typical item."]


def _named(fit: Answers, table: pd.DataFrame, name: str) -> list[str]:
    above, below, _ = _WORDS[name]
    gap = (table[name].to_numpy() - _NEUTRAL[name]) * (items_sd(fit) if name == "scale" else 1)
    # An uninformative expert's scale is near 0, which the ranking has already said.
    known = (table["p_uninformative"].to_numpy() > 0.5) & (name == "scale")
    lines = []
    for j in np.lexsort((-np.abs(gap), known))[:MOST_NAMED]:
        row, how = table.iloc[j], above if gap[j] > 0 else below
        if name == "scale" and row["scale_lower"] < 0:
            how = "runs opposite to" if row["scale_upper"] < 0 else "may not follow"
        small = ", which is small beside its noise" * bool(abs(gap[j]) < SMALL * row["noise_sd"])
        lines.append(
            f"{show(table.index[j])} {how} {_standard(fit)}: {name} "
            f"{estimate(table, name, j)}{small}."
        )
    if len(table) > MOST_NAMED:
        lines.append(f"In all, {len(table):,} experts have a {name} clearly not {_NEUTRAL[name]}.")
    return lines
