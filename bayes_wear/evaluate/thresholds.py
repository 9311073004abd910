"""Deciding whether each item's true label is above a threshold, and judging the decisions."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from ..data.align import aligned_gold
from ..data.names import show, show_all
from ..posterior.intervals import tails
from .classification import check_costs, classification_metrics

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ..data.panel import Panel
    from ..fit import Fit

# Draws of the true labels are taken in batches of about this many numbers.
_BATCH_SIZE = 10_000_000
_SHOWN = ["n_items", "accuracy", "recall", "precision", "specificity", "f1", "auc", "cost"]


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdDecisions:
    """The result of `threshold_decisions`.

    Attributes
    ----------
    items : pandas.DataFrame
        One row an item: the ``probability`` that its true label is above the threshold, the
        ``decision`` of least expected cost, and that ``expected_cost``.
    model : pandas.Series
        ``n_items`` and the columns of `classification_metrics`, for those decisions. Against the
        posterior each is a mean over draws, with ``NAME_lower`` and ``NAME_upper``.
    experts : pandas.DataFrame
        The same for each expert, who says yes by giving a label above the threshold, and is
        judged only on the items that the expert labelled.
    labels : pandas.DataFrame
        The labels, items × experts, with replicates averaged.
    positive : pandas.Series
        What each item counts as in the ROC curves: its probability, or 0 or 1 by its gold.
    threshold : float
    against : {"gold", "posterior"}
    """

    items: pd.DataFrame
    model: pd.Series
    experts: pd.DataFrame
    labels: pd.DataFrame
    positive: pd.Series
    threshold: float
    against: str

    def roc(self, expert: Hashable | None = None) -> pd.DataFrame:
        """Return the ROC curve of the model's probabilities, or of one expert's labels.

        The columns are ``false_positive_rate``, ``true_positive_rate`` and ``cutoff``. Against
        the posterior, the rates are ratios of expected counts.
        """
        if expert is not None and expert not in self.labels.columns:
            raise ValueError(
                f"There is no expert {show(expert)}. The experts are {show_all(self.labels)}."
            )
        scores = self.items["probability"] if expert is None else self.labels[expert]
        judged = scores.notna() & self.positive.notna()
        if not judged.any():
            raise ValueError(f"The expert {show(expert)} labelled none of the items judged.")
        positive = self.positive[judged].to_numpy()
        # Each item enters twice, as a positive and as a negative, weighted by the chance of each.
        curve = roc_curve(
            np.repeat([True, False], len(positive)),
            np.tile(scores[judged], 2),
            sample_weight=np.concatenate([positive, 1 - positive]),
        )
        columns = ["false_positive_rate", "true_positive_rate", "cutoff"]
        return pd.DataFrame(np.column_stack(curve), columns=columns)

    def plot_roc(
        self, experts: Sequence[Hashable] | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw the ROC curves of the model and of `experts`, by default the 8 who judged most."""
        from .plots import plot_roc_curves

        if experts is None:
            counts = self.experts["n_items"][self.experts["auc"].notna()]
            experts = list(counts.nlargest(8).index)
        curves = [(str(name), self.roc(name), self.experts.loc[name]) for name in experts]
        return plot_roc_curves([("model", self.roc(), self.model), *curves], self._title(), ax)

    def _title(self) -> str:
        against = "gold" if self.against == "gold" else "the posterior"
        return f"True label above {self.threshold:g}, judged against {against}"

    def _summary(self) -> pd.DataFrame:
        rows = pd.concat([self.model.to_frame("(model)").T, self.experts])
        return rows[_SHOWN].astype({"n_items": int}).round(3)

    def __repr__(self) -> str:
        return f"{self._title()}\n\n{self._summary().to_string(max_rows=30)}"

    def _repr_html_(self) -> str:
        body = f"<p>{escape(self._title())}</p>{self._summary().to_html(max_rows=30)}"
        return f"<div class='tex2jax_ignore mathjax_ignore'>{body}</div>"


def threshold_decisions(
    fit: "Fit",
    threshold: float,
    *,
    false_positive_cost: float = 1.0,
    false_negative_cost: float = 1.0,
    gold: pd.Series | None = None,
    ci_prob: float | None = None,
    n_draws: int = 1000,
    random_seed: int | None = None,
) -> ThresholdDecisions:
    """Decide for each item whether its true label is above `threshold`, and judge the decisions.

    The decision of least expected cost is yes when the posterior probability exceeds
    ``false_positive_cost / (false_positive_cost + false_negative_cost)``.

    Parameters
    ----------
    fit : Fit
    threshold : float
    false_positive_cost, false_negative_cost : float, default 1
        The costs of a wrong yes and of a wrong no.
    gold : Series indexed by item, optional
        True labels that the fit has not seen, for any of its items. Without it, decisions are
        judged against draws from the posterior, which takes the model to be right.
    ci_prob : float, optional
        The mass of the equal-tailed intervals against the posterior. By default, ArviZ's setting.
    n_draws : int, default 1000
    random_seed : int, optional
    """
    check_costs(false_positive_cost, false_negative_cost)
    if not np.isfinite(threshold):
        raise ValueError(f"threshold must be a finite number; got {threshold!r}.")
    labels = fit.panel.to_wide()
    probability = fit.probability_above(threshold)
    cost_of_yes = false_positive_cost * (1 - probability)
    cost_of_no = false_negative_cost * probability
    items = pd.DataFrame(
        {
            "probability": probability,
            "decision": cost_of_yes < cost_of_no,
            "expected_cost": np.minimum(cost_of_yes, cost_of_no),
        }
    )

    if gold is None:
        quantiles = dict(zip(["lower", "upper"], tails(ci_prob), strict=True))
        positive = probability
        batches = _posterior_answers(fit, threshold, n_draws, random_seed)
    else:
        quantiles = {}
        known = _unseen_gold(gold, fit.panel)
        positive = pd.Series(np.where(np.isnan(known), np.nan, known > threshold), labels.index)
        batches = iter([(known > threshold)[None]])

    judges = [(items["decision"].to_numpy(), probability.to_numpy())]
    judges += [(column > threshold, column) for column in labels.to_numpy().T]
    judged = [np.flatnonzero(~np.isnan(scores + positive.to_numpy())) for _, scores in judges]
    by_batch = [
        [
            classification_metrics(
                answers[:, rows],
                decisions[rows],
                scores[rows],
                false_positive_cost=false_positive_cost,
                false_negative_cost=false_negative_cost,
            )
            for (decisions, scores), rows in zip(judges, judged, strict=True)
        ]
        for answers in batches
    ]
    table = pd.DataFrame(
        [_summarise(pd.concat(each), quantiles) for each in zip(*by_batch, strict=True)]
    )
    table.insert(0, "n_items", [len(rows) for rows in judged])
    return ThresholdDecisions(
        items=items,
        model=table.iloc[0].rename("model"),
        experts=table.iloc[1:].set_axis(labels.columns),
        labels=labels,
        positive=positive,
        threshold=threshold,
        against="posterior" if gold is None else "gold",
    )


def _unseen_gold(gold: pd.Series, panel: "Panel") -> np.ndarray:
    known = aligned_gold(gold, panel.items)
    if np.isnan(known).all():
        raise ValueError("gold has no values.")
    seen = ~np.isnan(known + panel.gold)
    if seen.any():
        raise ValueError(
            f"The fit's panel already has gold for the items {show_all(panel.items[seen], 5)}, so "
            "they cannot test it. Leave them out of gold=, or fit panel.with_gold(None)."
        )
    return known


def _posterior_answers(
    fit: "Fit", threshold: float, n_draws: int, random_seed: int | None
) -> Iterator[np.ndarray]:
    if n_draws < 2:
        raise ValueError(f"n_draws must be at least 2; got {n_draws!r}.")
    rng = np.random.default_rng(random_seed)
    per_batch = max(1, _BATCH_SIZE // fit.panel.n_items)
    for done in range(0, n_draws, per_batch):
        size = min(per_batch, n_draws - done)
        yield fit.sample_labels(size, random_seed=int(rng.integers(2**31))) > threshold


def _summarise(by_draw: pd.DataFrame, quantiles: dict[str, float]) -> dict[str, float]:
    """Give each metric's mean and interval over the draws in which it is defined."""
    means, bounds = by_draw.mean(), by_draw.astype(float).quantile(list(quantiles.values()))
    summary = {}
    for name in by_draw:
        summary[name] = means[name]
        summary |= {f"{name}_{side}": bounds.at[tail, name] for side, tail in quantiles.items()}
    return summary
