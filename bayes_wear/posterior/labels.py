"""What is each item's true label?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..data.panel import Panel
from ..integrate.labels import Labels
from ..integrate.layout import Layout
from ..integrate.moments import Tables, condition
from ..integrate.parameters import Parameters
from ..integrate.patterns import pruned
from ..model.anchor import Anchor
from ..model.families.slips import Slips
from .draws import Posterior
from .intervals import tails
from .mixture import Mixture
from .predict import predict_table

# z's conditional is exact, so draws only average over the parameters, and a large panel, which
# pins those down, needs few. This many items × draws are worth the time.
_BUDGET = 2_000_000
_AT_ONCE = 300_000
# A less likely pattern would not move an interval.
_LEAST_SHARE = 0.002


@dataclass(frozen=True)
class Query:
    """Items to label, and the draws to label them with."""

    panel: Panel
    labels: Labels
    params: Parameters
    anchor: Anchor
    slips: Slips


@dataclass(frozen=True)
class Piece:
    """The posterior of some adjoining items."""

    items: np.ndarray
    truth: Mixture
    precision: np.ndarray  # (patterns, draws), of the labels alone, for standardised z
    evidence: np.ndarray


def enough_draws(posterior: Posterior, n_items: int) -> np.ndarray:
    most = np.clip(_BUDGET // max(n_items, posterior.spec.panel.n_items), 40, 1000)
    return posterior.thinned(int(most))


def own_items(posterior: Posterior, draws: np.ndarray | None = None) -> Query:
    spec = posterior.spec
    params = posterior.parameters(enough_draws(posterior, 0) if draws is None else draws)
    return Query(spec.panel, spec.labels, params, posterior.anchor(params), spec.slips)


def pieces(posterior: Posterior, query: Query) -> Iterator[Piece]:
    """Condition on the labels, a few items at a time so that memory stays small."""
    spec, first = posterior.spec, 0
    shift, stretch, unseen = (part.T for part in query.anchor)
    for labels, layout, tables in _laid_out(posterior, query):
        found = np.array([condition(one, layout)[1:6] for one in tables])
        share, mean, variance, precision, evidence = np.ascontiguousarray(found.transpose(1, 2, 0))
        sd = np.sqrt(stretch**2 * variance + unseen + (1e-9 * spec.units.unit) ** 2)
        mean = shift[labels.component[layout.case_of_pattern()]] + stretch * mean
        truth = Mixture(layout.pattern_start, share, mean, sd, spec.clip)
        yield Piece(first + np.arange(labels.n_items), truth, precision, evidence)
        first += labels.n_items


def _laid_out(posterior: Posterior, query: Query) -> Iterator[tuple[Labels, Layout, list[Tables]]]:
    """Yield some items' labels, their likely patterns, and each draw's tables."""
    spec, params = (
        replace(posterior.spec, slips=query.slips),
        posterior.with_even_weights(query.params),
    )
    each, roughly = params.each(), params.average()
    tables = [one.tables(spec.has_hard_items) for one in each]
    for _, labels in query.labels.in_pieces(max(_AT_ONCE // len(each), 2000)):
        layout = spec.lay_out(labels, roughly)
        if spec.slips.possible:
            layout = pruned(pruned(layout, [roughly], 1e-8), [roughly, *each[::40]], _LEAST_SHARE)
        yield labels, layout, tables


def labels_table(posterior: Posterior, query: Query, ci_prob: float | None) -> pd.DataFrame:
    """Summarise each item, with its weight for training as the last column."""
    panel, (lower, upper) = query.panel, tails(ci_prob)
    shift, stretch = query.anchor.shift.mean(axis=0), query.anchor.stretch.mean()
    item_variance = query.params.item_variance.mean()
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
    # What a term says of an item holds even if nobody labelled it.
    if np.any(bare := n_labels == 0) and query.labels.own_intercept is None:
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
    if not spec.slips.possible:
        return np.zeros(spec.panel.n_labels)
    return np.concatenate(
        [
            np.mean([condition(one, layout, by_label=True).slipped for one in tables], axis=0)
            for _, layout, tables in _laid_out(posterior, own_items(posterior))
        ]
    )
