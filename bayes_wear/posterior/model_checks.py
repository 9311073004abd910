"""Checks of the fitted model against the labels, each answered in a sentence."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy import special

from ..checks.coarseness import may_be_intervals
from ..checks.pairs import Pairs, residual_pairs
from ..checks.resolution import LEAST_PILE, MOST_LEVELS, resolution_of
from ..checks.scope import why_pairs_are_untested, why_tails_are_untested
from ..checks.tails import outlying_labels
from ..data.names import show, show_all
from ..integrate.labels import Labels
from ..integrate.layout import lay_out
from ..integrate.moments import condition
from ..integrate.parameters import Parameters
from ..model.spec import Spec
from ..model.subsample import cell_means
from ..model.units import Role
from .draws import Posterior

FALSE_ALARM = 0.002
# Smaller departures than these are not worth a user's attention, however certain.
LEAST_CORRELATION_GAP = 0.1
LEAST_NOISE_RATIO = 1.5
LEAST_FOR_TREND = 20


@dataclass(frozen=True)
class Check:
    """A check is "flagged" only if its message leaves the user something to do."""

    name: str
    result: Literal["passed", "flagged", "noted", "not examined"]
    value: float
    message: str


def _not_examined(name: str, why: str) -> Check:
    return Check(name, "not examined", np.nan, f"Not examined, since {why}.")


def model_checks(posterior: Posterior) -> list[Check]:
    labels = _clean_subsample(posterior)
    return [
        _correlation(posterior, labels),
        _tails(posterior),
        _piles(posterior),
        _growing_noise(posterior, labels),
    ]


def pair_table(posterior: Posterior) -> pd.DataFrame:
    """Return each pair's residual correlation beside what the model expects."""
    pairs, names = _pairs(posterior, _clean_subsample(posterior)), posterior.spec.panel.experts
    table = {
        "first": names[pairs.first],
        "second": names[pairs.second],
        "n_items": pairs.overlap.astype(int),
        "correlation": pairs.correlation.clip(-1, 1),
        "expected": pairs.expected.clip(-1, 1),
        "excess": _excess(pairs),
        "z": pairs.z,
    }
    return pd.DataFrame(table).sort_values("z", ascending=False, ignore_index=True)


def _excess(pairs: Pairs) -> np.ndarray:
    """Return tanh(atanh seen − atanh due). The plain difference of two correlations can reach 2."""
    seen, due = (r.clip(-0.999, 0.999) for r in (pairs.correlation, pairs.expected))
    return (seen - due) / (1 - seen * due)


def _clean_subsample(posterior: Posterior) -> Labels:
    """Return enough of the informative experts' labels, without those that likeliest slipped."""
    spec = posterior.spec
    labels = spec.subsample
    keep = spec.informative[labels.expert]
    if spec.slips.possible:
        layout = spec.lay_out(labels, posterior.typical)
        keep &= condition(posterior.typical, layout, by_label=True).slipped < 0.5
    return labels.where(keep)


def _for_cell_means(posterior: Posterior, labels: Labels) -> tuple[Parameters, Labels, np.ndarray]:
    spec, params = posterior.spec, posterior.typical
    cells, size, _ = cell_means(labels)
    n = len(params.offset)
    kept = (np.bincount(cells.row, 1 / size, n) + 1e-9) / (np.bincount(cells.row, None, n) + 1e-9)
    variance = kept * (params.variance + params.occasion**2) + params.cell**2
    params = params._replace(variance=variance, cell=0 * variance, occasion=0 * variance)
    return params, cells, spec.group


def _pairs(posterior: Posterior, labels: Labels) -> Pairs:
    params, cells, group = _for_cell_means(posterior, labels)
    return residual_pairs(params, cells, group)


def _correlation(posterior: Posterior, labels: Labels) -> Check:
    spec, name = posterior.spec, "residual_correlation"
    # An interval's residual is not Normal, so the test does not hold for it.
    exact = labels.where(~spec.intervals.applies[labels.expert])
    pairs = _pairs(posterior, exact)
    certain = pairs.z > pairs.critical_z
    clear = np.flatnonzero(certain & (pairs.correlation - pairs.expected > LEAST_CORRELATION_GAP))
    if len(clear):
        worst = clear[np.argmax(pairs.z[clear])]
        first, second = (show(spec.panel.experts[at[worst]]) for at in (pairs.first, pairs.second))
        others = f" In all, {certain.sum():,} pairs do." * int(certain.sum() > 1)
        text = (
            f"The residuals of {first} and {second} correlate more than the model expects "
            f"({pairs.correlation[worst]:z.2f} against {pairs.expected[worst]:z.2f}).{others} "
            "Either they or other experts share errors, and look better than they are; if you "
            "know who, pass expert_groups=."
        )
        return Check(name, "flagged", _excess(pairs)[worst], text)
    tested = f"Of {len(pairs.z):,} pair{'s' * (len(pairs.z) > 1)} tested"
    if certain.any():
        text = (
            f"{tested}, the residuals of {certain.sum():,} correlate more than the model expects, "
            f"though the seen and expected correlations differ by at most {LEAST_CORRELATION_GAP}."
        )
        return Check(name, "passed", np.nan, text)
    if why := why_pairs_are_untested(spec, labels):
        return _not_examined(name, why)
    if not len(pairs.z):
        rough = len(exact.value) < len(labels.value)
        why = "the labels are rounded or censored" if rough else "no pair shares enough items"
        return _not_examined(name, why)
    text = f"{tested}, none has residuals that clearly correlate more than the model expects."
    text += " Taken together, they do depart from it." * bool(spec.misfit)
    return Check(name, "passed", np.nan, text)


def _tails(posterior: Posterior) -> Check:
    spec, name = posterior.spec, "tails"
    if spec.slips.possible:
        return _not_examined(name, "the model allows for slips")
    far = outlying_labels(spec, posterior.typical)
    if len(far):
        names = show_all(spec.panel.experts[np.unique(spec.panel.expert_index[far])], 5)
        text = f"Labels from {names} lie too far out for Normal noise. Pass heavy_tails=True."
        return Check(name, "flagged", len(far), text)
    if why := why_tails_are_untested(spec):
        return _not_examined(name, why)
    return Check(name, "passed", 0, "No label is clearly too far from the others for Normal noise.")


def _piles(posterior: Posterior) -> Check:
    """Find experts who give one value far more often than either of its neighbours."""
    spec, name = posterior.spec, "piles"
    if spec.n_labels.max() < LEAST_PILE:
        return _not_examined(name, f"no expert gave {LEAST_PILE} labels")
    labels = spec.subsample
    counts = pd.DataFrame({"expert": labels.expert, "value": labels.value}).value_counts(sort=False)
    counts = counts.sort_index()
    by_expert = counts.groupby(level="expert")
    beside = np.fmax(by_expert.shift(1), by_expert.shift(-1)).to_numpy()
    expert, value = (counts.index.get_level_values(level).to_numpy() for level in (0, 1))
    count, share = counts.to_numpy(), (counts / by_expert.transform("sum")).to_numpy()
    at_end = (by_expert.shift(1).isna() | by_expert.shift(-1).isna()).to_numpy()
    # Inside a coarse scale a precise expert's commonest label towers over the next, innocently.
    excess = np.where(at_end, 2, 10) * beside + 3 * np.sqrt(beside)
    low, high = spec.intervals.ends(expert, value)
    piled = (count >= LEAST_PILE) & (share >= 0.1) & (count > excess) & (low == high)
    piled &= spec.units.role[expert] != Role.CONSTANT
    if not piled.any():
        text = (
            "Apart from any censored labels and constant experts, no value holds a tenth of an "
            "expert's labels and also far more of them than the values beside it."
        )
        return Check(name, "passed", np.nan, text)
    worst = np.flatnonzero(piled)[np.argmax(count[piled])]
    j = expert[worst]
    level = value[worst] * spec.units.expert_unit[j] + spec.units.expert_centre[j]
    own = spec.panel.values[spec.panel.expert_index == j]
    level = own[np.argmin(np.abs(own - level))] + 0.0
    n_piled = len(np.unique(expert[piled]))
    text = (
        f"{share[worst]:.0%} of the labels from {show(spec.panel.experts[j])} are {level:g}"
        + f", and {n_piled:,} experts in all pile up labels" * (n_piled > 1)
        + ". That can pass for precision."
    )
    advice = _advice_on_pile(spec, j, level)
    return Check(name, "flagged" if advice else "noted", share[worst], text + advice)


def _advice_on_pile(spec: Spec, expert: int, level: float) -> str:
    """Suggest bounds= only where the model would take it."""
    values = spec.panel.values[spec.units.shared[spec.panel.expert_index]]
    resolution = resolution_of(values)
    if resolution.n_levels < 3:
        return ""
    blank = "stands for a missing label, leave those cells empty."
    if level in (values.min(), values.max()) and may_be_intervals(spec)[expert]:
        return f" If the value is an end of the scale, pass bounds=; if it {blank}"
    return "" if level in (resolution.lower, resolution.upper) else f" If the value {blank}"


def _growing_noise(posterior: Posterior, labels: Labels) -> Check:
    """Rank-correlate the size of each expert's residuals with the item's level."""
    spec, name = posterior.spec, "noise_by_level"
    params, cells, group = _for_cell_means(posterior, labels)
    moments = condition(params, lay_out(cells, group), by_label=True)
    size = np.abs(moments.score) / np.sqrt(np.maximum(moments.information, 1e-300))
    frame = pd.DataFrame({"size": size, "level": moments.mean[cells.item]})
    usable = (np.bincount(cells.item)[cells.item] > 1) & ~spec.intervals.applies[cells.expert]
    rough = bool(spec.intervals.applies.any())
    frame, expert = frame[usable], cells.expert[usable]
    ranks = frame.groupby(expert).rank(pct=True) - 0.5
    count = ranks["size"].groupby(expert).size()
    z = 12 * (ranks["size"] * ranks["level"]).groupby(expert).mean() * np.sqrt(count)
    high, low = (
        frame["size"].where(side * ranks["level"] > 1 / 6).groupby(expert).mean()
        for side in (1, -1)
    )
    tested = count >= LEAST_FOR_TREND
    if not tested.any():
        why = f"no expert has {LEAST_FOR_TREND} labels of items that others labelled too"
        return _not_examined(name, why + ", rounded and censored ones aside" * rough)
    ratio = (high / low)[tested & (z > -special.ndtri(FALSE_ALARM / len(z)))]
    ratio = ratio[ratio > 1].sort_values(ascending=False)
    if ratio.empty:
        text = f"Of {tested.sum():,} tested, no expert's noise clearly grows with the level."
        return Check(name, "passed", np.nan, text)
    large = ratio[ratio > LEAST_NOISE_RATIO]
    names = show_all(spec.panel.experts[(large if len(large) else ratio).index], 5)
    text = (
        f"The noise of {names} grows with the level: it is up to {ratio.iloc[0]:.1f} times as "
        "large on the top third of the items as on the bottom third."
    )
    if large.empty:
        text += f" Only a ratio above {LEAST_NOISE_RATIO} is flagged."
        return Check(name, "passed", ratio.iloc[0], text)
    values = spec.panel.values
    if values.min() < 0 or len(np.unique(values)) <= MOST_LEVELS:  # no log would help
        text += " The model does not allow for that, so high items' intervals may be too narrow."
        return Check(name, "noted", ratio.iloc[0], text)
    remedy = "log" if values.min() > 0 else "square root, or the log of 1 + the label"
    return Check(name, "flagged", ratio.iloc[0], f"{text} Fit the labels' {remedy}.")
