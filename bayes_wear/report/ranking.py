"""Who is best, in sentences that claim no more than the diagnosis allows."""

import pandas as pd

from ..data.names import show, show_all
from ..posterior.answers import Answers
from ..posterior.limits import FEW_LABELS
from .wording import MOST_NAMED, estimate, percent

CLEARLY_BEST = 0.9
# The limits that leave the order of the experts unknown.
_UNKNOWN = {
    "no_overlap": "no two experts labelled the same item",
    "two_experts": "the labels do not show whose noise the disagreement is",
    "two_blocs": "the labels do not show which experts share errors",
    "noise_floor": "the labels are too coarse to show how small the noise is",
}


def ranking(fit: Answers) -> list[str]:
    """Name the best and the worst expert, or say why they cannot be named."""
    table = fit.experts().assign(original=fit.spec.original).query("n_labels > 0")
    table = table.sort_values("error_sd", kind="stable")
    doubt = _doubt(fit, table.iloc[0])
    lines = [_best(fit, table, doubt)]
    useless = table["p_uninformative"] > 0.5
    if useless.any():
        names = show_all(table.index[useless][::-1], MOST_NAMED)
        lines.append(
            f"The labels of {useless.sum():,} of the {len(table):,} experts probably say next to "
            f"nothing about how the items differ ({names})."
        )
    elif not doubt and table["error_sd_lower"].iloc[-1] > table["error_sd_upper"].iloc[0]:
        worst, error = show(table.index[-1]), estimate(table, "error_sd", -1)
        lines.append(f"{worst} has the highest error sd, {error}.")
    if fit.spec.has_gold:
        lines.append(
            "The error sds leave out the error that all the experts share, so the ranking may "
            "differ from one by distance from the gold."
        )
    return lines


def _doubt(fit: Answers, best: pd.Series) -> str:
    """Say why the posterior's ranking is not to be believed; nothing if it is."""
    diagnosis = fit.diagnose()
    checks = diagnosis.table
    reasons = {
        **{reason: limit in checks.index for limit, reason in _UNKNOWN.items()},
        "the sampler failed its checks": not diagnosis.ok,
        "none is seen to follow the items": best["p_uninformative"] > 0.5,
        "the leader gave too few labels": best["n_labels"] < FEW_LABELS,
        "the experts' errors are related in ways that the model does not describe": (
            fit.spec.misfit or not checks["passed"]["residual_correlation"]
        ),
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


def _best(fit: Answers, table: pd.DataFrame, doubt: str) -> str:
    best, error = show(table.index[0]), estimate(table, "error_sd", 0)
    # Copies have one noise between them, so which of them leads means nothing.
    alike = table["original"] == table["original"].iloc[0]
    chance, copies = table["p_best"][alike].sum(), table.index[alike][1:]
    noun = "copies" if len(copies) > 1 else "copy"
    together = f", with its {noun} {show_all(copies, MOST_NAMED)}" * bool(len(copies))
    if doubt:
        text = (
            f"No expert is clearly the most precise, since {doubt}. {best} has the lowest error "
            f"sd{together}, {error}, but do not rely on the ranking or the chances of being best."
        )
    elif round(chance, 2) >= CLEARLY_BEST:
        text = (
            f"{best} is the most precise expert{together}, with probability {percent(chance)} and "
            f"an error sd of {error}."
        )
        if "three_experts" in fit.diagnose().table.index:
            text += " That holds if the experts err independently."
    else:
        chances = table["p_best"].nlargest(MOST_NAMED)
        rivals = [f"{percent(p)} for {show(name)}" for name, p in chances.items() if p >= 0.01]
        text = f"No expert is clearly the most precise. {best} has the lowest error sd, {error}."
        text += f" The chance of being best is {', '.join(rivals)}." * bool(rivals)
    slips = fit.slips()["expert"].value_counts().reindex(table.index[alike]).dropna()
    if len(slips):
        name = slips.idxmax()
        text += (
            f" The error sd leaves out slips, which seem to be {slips.max():,.0f} of the "
            f"{table['n_labels'].loc[name]:,} labels from {show(name)}."
        )
    return text
