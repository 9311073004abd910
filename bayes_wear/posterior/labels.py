"""What is each item's true label?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..data.panel import Panel
from ..model.factor import FactorModel
from ..model.families.slips import Slips
from ..model.moments import condition
from ..model.rows import SLIP, Labels, Rows
from .draws import Gauge, Posterior
from .intervals import tails
from .mixture import Mixture
from .predict import predict_table

# z's conditional is exact, so draws only average over the parameters, and a large panel, which
# pins those down, needs few. This many items × draws are worth the time.
_BUDGET = 2_000_000
_AT_ONCE = 300_000


@dataclass(frozen=True)
class Query:
    """Items to label, and the draws to label them with."""

    panel: Panel
    labels: Labels
    model: FactorModel
    gauge: Gauge
    slips: Slips


@dataclass(frozen=True)
class Piece:
    """The posterior of some adjoining items."""

    items: np.ndarray
    truth: Mixture
    rows: Rows
    source: np.ndarray  # for each label of the rows, its position among the piece's labels
    precision: np.ndarray  # (rows, draws), of the labels alone, for standardised z
    evidence: np.ndarray


def enough_draws(posterior: Posterior, n_items: int) -> np.ndarray:
    most = np.clip(_BUDGET // max(n_items, posterior.spec.panel.n_items), 40, 1000)
    return posterior.thinned(int(most))


def own_items(posterior: Posterior, draws: np.ndarray | None = None) -> Query:
    spec = posterior.spec
    model = posterior.model(enough_draws(posterior, 0) if draws is None else draws)
    return Query(spec.panel, spec.labels, model, posterior.gauge(model), spec.slips)


def pieces(posterior: Posterior, query: Query) -> Iterator[Piece]:
    """Condition on the labels, a few items at a time so that memory stays small."""
    spec, n_draws = replace(posterior.spec, slips=query.slips), len(query.model.offset)
    model = posterior.evened(query.model)
    guess, each = model.average(), [model.take(draw) for draw in range(n_draws)]
    shift, stretch, unseen = (part.T for part in query.gauge)
    step = max(_AT_ONCE // n_draws, 2000)
    for first in range(0, query.panel.n_items, step):
        items = np.arange(first, min(first + step, query.panel.n_items))
        rows, source = spec.rows(query.labels.of_items(items), guess)
        found = np.array([condition(one, rows)[1:6] for one in each])
        share, mean, variance, precision, evidence = np.ascontiguousarray(found.transpose(1, 2, 0))
        sd = np.sqrt(stretch**2 * variance + unseen + (1e-9 * spec.units.unit) ** 2)
        mean = shift[rows.component] + stretch * mean
        truth = Mixture(rows.case_start, share, mean, sd, spec.clip)
        yield Piece(items, truth, rows, source, precision, evidence)


def labels_table(posterior: Posterior, query: Query, ci_prob: float | None) -> pd.DataFrame:
    """Summarise each item, with its weight for training as the last column."""
    panel, (lower, upper) = query.panel, tails(ci_prob)
    shift, stretch = query.gauge.shift.mean(axis=0), query.gauge.stretch.mean()
    item_variance = query.model.item_variance.mean()
    found = np.empty((6, panel.n_items))
    for piece in pieces(posterior, query):
        truth = piece.truth
        precision, evidence = truth.expect(piece.precision), truth.expect(piece.evidence)
        z = np.divide(evidence, precision, out=np.full(len(evidence), np.nan), where=precision > 0)
        unshrunk = np.clip(shift[query.labels.component[piece.items]] + stretch * z, *truth.clip)
        weight = precision / (1 + item_variance * precision)
        ends = truth.quantile(lower), truth.quantile(upper)
        found[:, piece.items] = *truth.moments(), *ends, unshrunk, weight

    n_labels = np.bincount(panel.item_index, minlength=panel.n_items)
    if np.any(bare := n_labels == 0):
        found[:4, bare] = predict_table(posterior, query.labels.design[bare], ci_prob).T
    known = ~np.isnan(panel.gold)
    found[:5, known], found[1, known], found[5, known] = panel.gold[known], 0, found[5].max()
    names = ["mean", "sd", "lower", "upper", "training_label", "training_weight"]
    table = pd.DataFrame(found.T, panel.items.rename(panel.items.name or "item"), names)
    table.insert(4, "n_labels", n_labels)
    return table


def chance_above(posterior: Posterior, threshold: float) -> pd.Series:
    panel = posterior.spec.panel
    if not np.isfinite(threshold):
        raise ValueError(f"threshold must be a finite number; got {threshold!r}.")
    parts = [p.truth.chance_above(threshold) for p in pieces(posterior, own_items(posterior))]
    chance = np.where(np.isnan(panel.gold), np.concatenate(parts), panel.gold > threshold)
    return pd.Series(chance, panel.items, name="probability_above")


def label_draws(posterior: Posterior, n_draws: int, rng: np.random.Generator) -> np.ndarray:
    """Return joint draws of the true labels, shaped (n_draws, items)."""
    if n_draws < 1:
        raise ValueError(f"n_draws must be at least 1; got {n_draws}.")
    gold = posterior.spec.panel.gold
    query = own_items(posterior, np.resize(posterior.thinned(n_draws), n_draws))
    draws = np.hstack([piece.truth.draw(rng) for piece in pieces(posterior, query)])
    return np.where(np.isnan(gold), draws, gold)


def slip_chances(posterior: Posterior) -> np.ndarray:
    """Return the probability that each label of the panel is a slip."""
    spec = posterior.spec
    chance = np.zeros(spec.panel.n_labels)
    for piece in pieces(posterior, own_items(posterior)) if spec.slips.possible else ():
        slipped = piece.rows.kind == SLIP
        first = np.searchsorted(spec.panel.item_index, piece.items[0])
        share = piece.truth.share.mean(axis=1)[piece.rows.row_of_label()[slipped]]
        np.add.at(chance, first + piece.source[slipped], share)
    return chance
