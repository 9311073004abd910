"""Questions about particular items: which labels slipped, which to revisit, which group wins."""

import numpy as np
import pandas as pd
from scipy import special

from ..data.names import show, show_all
from ..integrate.moments import condition
from ..integrate.parameters import Parameters
from ..model.anchor import Anchor
from ..model.reported import z_variance
from ..model.spec import Spec
from .draws import Posterior
from .intervals import summarise
from .labels import slip_chances


def expected_labels(posterior: Posterior, mean: np.ndarray) -> np.ndarray:
    """Return what each label's expert would typically say, given the items' estimated labels."""
    spec, params = posterior.spec, posterior.typical
    shift, stretch, _ = (part[0] for part in posterior.anchor(params.take(None)))
    z = ((mean - shift[spec.labels.component]) / stretch)[spec.panel.item_index]
    row, (centre, unit) = spec.labels.row, spec.label_units(spec.panel.expert_index)
    return centre + unit * (params.offset[row] + params.loading[row] * z)


def slips_table(posterior: Posterior, labels: pd.DataFrame, least: float) -> pd.DataFrame:
    if not 0 < least <= 1:
        raise ValueError(f"min_probability must be above 0 and at most 1; got {least!r}.")
    table = posterior.spec.panel.to_long().assign(
        expected=expected_labels(posterior, labels["mean"].to_numpy()),
        probability=slip_chances(posterior),
    )
    table = table[table["probability"] >= least]
    return table.sort_values("probability", ascending=False, kind="stable", ignore_index=True)


def review_table(posterior: Posterior, labels: pd.DataFrame, n: int) -> pd.DataFrame:
    """Rank items by how uncertain they would be if their own disagreement set their noise."""
    spec = posterior.spec
    if n < 1:
        raise ValueError(f"n must be at least 1; got {n!r}.")
    params = posterior.typical
    step = spec.by_row(spec.intervals.step, params)
    # With a vague prior on z, only the labels' disagreement is left in the residuals.
    params = params._replace(variance=params.variance + step**2 / 12, item_variance=np.array([1e4]))
    layout = spec.as_normal(spec.labels)
    score, item = condition(params, layout, by_label=True).score, spec.labels.item
    residual = spec.labels.value - params.offset[layout.row]
    squares = np.maximum(np.bincount(item, score * residual, spec.panel.n_items), 0)
    freedom = np.maximum(labels["n_labels"].to_numpy() - 1, 0)
    table = labels.filter(regex="^(?!training)").assign(
        p_agreement=np.where(freedom > 0, special.chdtrc(freedom, squares), np.nan),
        priority=labels["sd"] * np.sqrt((4 + squares) / (4 + freedom)),
    )
    return table[np.isnan(spec.panel.gold)].nlargest(n, "priority")


def group_means(
    posterior: Posterior, labels: pd.DataFrame, by: pd.Series, ci_prob: float | None
) -> pd.DataFrame:
    """Return each group's mean true label, with its items taken as a sample from the group.

    It averages training labels, since shrinkage towards f would pull the groups together.
    """
    code, names = pd.factorize(by.reindex(labels.index), sort=True)
    if np.any(code < 0):
        missing = show_all(labels.index[code < 0], 5)
        raise ValueError(f"{show(by.name or 'by')} gives no group for the items {missing}.")
    weight = labels["training_weight"].to_numpy()
    value = np.nan_to_num(labels["training_label"].to_numpy())
    size, total = np.bincount(code, weight > 0).astype(int), np.bincount(code, weight)
    if not size.all():
        raise ValueError(f"No item of the groups {show_all(names[size == 0], 5)} has a label.")
    mean = np.bincount(code, weight * value) / total
    squares = np.bincount(code, weight * (value - mean[code]) ** 2)
    # Two items' worth of the common scatter keeps a very small group's interval sensible.
    common = squares.sum() / np.sum(size - 1) if np.any(size > 1) else np.var(mean) * weight.mean()
    se = np.sqrt((squares + 2 * common) / (size + 1) / total)

    rng, params = np.random.default_rng(0), posterior.parameters(posterior.thinned(1000))
    anchor = posterior.anchor(params)
    shift, middle = anchor.shift[:, :1], np.average(mean, weights=total)
    draws = mean - middle + se * rng.standard_t(size + 1, (4000, len(size)))
    draws *= _slopes(posterior.spec, params, anchor, (mean - middle)[code], rng)[:, None]
    draws += middle + np.resize(shift - shift.mean(), (len(draws), 1))
    mean, lower, upper = summarise("mean", draws, ci_prob).values()
    best = np.bincount(draws.argmax(axis=1), minlength=len(names)) / len(draws)
    table = {"n_items": size, "mean": mean, "lower": lower, "upper": upper, "p_highest": best}
    return pd.DataFrame(table, names.rename(by.name)).sort_values("mean", ascending=False)


def _slopes(
    spec: Spec, params: Parameters, anchor: Anchor, group_lift: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Draw the factor by which groups differ more in truth than in their training labels.

    The gold's line is flattened by error that the experts share, which averages out in a group,
    and not by truth that they cannot see. The labels do not say which it is, so allow for any mix,
    and let the gold's own differences between the groups decide as far as they can.
    """
    gold, (_, stretch, unseen) = spec.panel.gold, anchor
    seen = stretch**2 * z_variance(spec, params)
    most = np.resize(unseen / np.maximum(seen, 1e-300), 4000)
    slopes = np.resize(stretch / stretch.mean(), 4000) * (1 + most * rng.random(4000))
    known = ~np.isnan(gold)
    if known.sum() < 5:
        return slopes
    lift, y = (values[known] - values[known].mean() for values in (group_lift, gold))
    squares = y @ y - 2 * slopes * (y @ lift) + slopes**2 * (lift @ lift)
    return rng.choice(slopes, 4000, p=special.softmax(-(len(y) - 1) / 2 * np.log(squares + 1e-300)))
