"""Checks of the fitted model against the labels, each answered in a sentence."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from ..data.names import show, show_all
from ..model.factor import FactorModel
from ..model.moments import condition
from ..model.pairs import Pairs, residual_pairs
from ..model.recording import LEAST_PILE
from ..model.rows import Labels, lay_out
from ..model.survey import cell_means
from ..model.tails import outlying_labels
from ..model.units import Role
from .draws import Posterior

FALSE_ALARM = 0.002
# Smaller departures than these are not worth a user's attention, however certain.
LEAST_CORRELATION_GAP = 0.1
LEAST_NOISE_RATIO = 1.5


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    value: float
    message: str


def model_checks(posterior: Posterior) -> list[Check]:
    labels = _clean_survey(posterior)
    return [
        _correlation(posterior, labels),
        _tails(posterior),
        _piles(posterior),
        _growing_noise(posterior, labels),
    ]


def pair_table(posterior: Posterior) -> pd.DataFrame:
    """Return each pair's residual correlation beside what the model expects."""
    pairs, names = _pairs(posterior, _clean_survey(posterior)), posterior.spec.panel.experts
    table = {
        "first": names[pairs.first],
        "second": names[pairs.second],
        "n_items": pairs.overlap.astype(int),
        "correlation": pairs.correlation,
        "expected": pairs.expected,
        "excess": pairs.correlation - pairs.expected,
        "z": pairs.z,
    }
    return pd.DataFrame(table).sort_values("z", ascending=False, ignore_index=True)


def _clean_survey(posterior: Posterior) -> Labels:
    """Return enough of the informative experts' labels, without those that likeliest slipped."""
    spec = posterior.spec
    labels = spec.survey
    rows, source = spec.rows(labels, posterior.typical)
    keep = spec.informative[labels.expert]
    keep[source[rows.likeliest_slips()]] = False
    return labels.where(keep)


def _for_cell_means(posterior: Posterior, labels: Labels) -> tuple[FactorModel, Labels, np.ndarray]:
    spec, model = posterior.spec, posterior.typical
    cells, size, _ = cell_means(labels)
    n = len(model.offset)
    kept = (np.bincount(cells.expert, 1 / size, n) + 1e-9) / (
        np.bincount(cells.expert, None, n) + 1e-9
    )
    variance = kept * (model.variance + model.occasion**2) + model.cell**2
    model = model._replace(variance=variance, cell=0 * variance, occasion=0 * variance)
    return model, cells, spec.groups_of(model)


def _pairs(posterior: Posterior, labels: Labels) -> Pairs:
    model, cells, group = _for_cell_means(posterior, labels)
    return residual_pairs(model, lay_out(cells, group))


def _correlation(posterior: Posterior, labels: Labels) -> Check:
    spec, name = posterior.spec, "residual_correlation"
    # An interval's residual is not Normal, so the test does not hold for it.
    pairs = _pairs(posterior, labels.where(~spec.intervals.applies[labels.expert]))
    excess = pairs.correlation - pairs.expected
    clear = np.flatnonzero((pairs.z > pairs.critical_z) & (excess > LEAST_CORRELATION_GAP))
    if not len(clear):
        text = "No two experts' residuals correlate more than the model expects."
        return Check(name, True, np.nan, text if len(excess) else "No pair could be tested.")
    worst = clear[np.argmax(pairs.z[clear])]
    first, second = (show(spec.panel.experts[at[worst]]) for at in (pairs.first, pairs.second))
    others = f", as do {len(clear) - 1:,} other pairs'" * (len(clear) > 1)
    return Check(
        name,
        False,
        excess[worst],
        f"The residuals of {first} and {second} correlate {excess[worst]:.2f} more than the model "
        f"expects{others}. Experts who agree look better than they are; if you know who shares "
        "errors, pass expert_groups=.",
    )


def _tails(posterior: Posterior) -> Check:
    spec = posterior.spec
    if spec.slips.possible:
        return Check("tails", True, np.nan, "Slips are modelled.")
    far = outlying_labels(spec, posterior.typical)
    if not len(far):
        return Check("tails", True, 0, "No label lies too far from the others.")
    names = show_all(spec.panel.experts[np.unique(spec.panel.expert_index[far])], 5)
    text = f"Labels from {names} lie too far out for Normal noise. Pass heavy_tails=True."
    return Check("tails", False, len(far), text)


def _piles(posterior: Posterior) -> Check:
    """Find experts who give one value far more often than either of its neighbours."""
    spec = posterior.spec
    labels = spec.survey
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
        return Check("piles", True, np.nan, "No expert piles labels on a value, unless censored.")
    worst = np.flatnonzero(piled)[np.argmax(count[piled])]
    j = expert[worst]
    level = round(value[worst] * spec.units.expert_unit[j] + spec.units.expert_centre[j], 9) + 0.0
    n_others = len(np.unique(expert[piled])) - 1
    return Check(
        "piles",
        False,
        share[worst],
        f"{show(spec.panel.experts[j])} gives {level:g} to {share[worst]:.0%} of the items"
        + f", and {n_others:,} more of the experts pile up labels too" * (n_others > 0)
        + ". That can pass for precision. If the value is an end of the scale, pass bounds=; if it "
        "stands for a missing label, leave those cells empty.",
    )


def _growing_noise(posterior: Posterior, labels: Labels) -> Check:
    """Rank-correlate the size of each expert's residuals with the item's level."""
    spec, name = posterior.spec, "noise_by_level"
    model, cells, group = _for_cell_means(posterior, labels)
    moments = condition(model, lay_out(cells, group), by_label=True)
    size = np.abs(moments.score) / np.sqrt(np.maximum(moments.information, 1e-300))
    frame = pd.DataFrame({"size": size, "level": moments.mean[cells.item]})
    usable = (np.bincount(cells.item)[cells.item] > 1) & ~spec.intervals.applies[cells.expert]
    frame, expert = frame[usable], cells.expert[usable]
    ranks = frame.groupby(expert).rank(pct=True) - 0.5
    count = ranks["size"].groupby(expert).size()
    z = 12 * (ranks["size"] * ranks["level"]).groupby(expert).mean() * np.sqrt(count)
    high, low = (
        frame["size"].where(side * ranks["level"] > 1 / 6).groupby(expert).mean()
        for side in (1, -1)
    )
    ratio = (high / low)[(count >= 20) & (z > -special.ndtri(FALSE_ALARM / max(len(z), 1)))]
    ratio = ratio[ratio > LEAST_NOISE_RATIO].sort_values(ascending=False)
    if ratio.empty:
        return Check(name, True, np.nan, "No expert's noise grows with the level.")
    return Check(
        name,
        False,
        ratio.iloc[0],
        f"The noise of {show_all(spec.panel.experts[ratio.index], 5)} grows with the level: it is "
        f"up to {ratio.iloc[0]:.1f} times as large on the top third of the items as on the bottom "
        "third. If the labels are positive, fit their log.",
    )
