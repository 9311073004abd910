"""Pictures of comparisons and ROC curves. Names are drawn as they are, never as mathtext."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes


def plot_scores(
    table: pd.DataFrame,
    scores: pd.DataFrame,
    tests: pd.DataFrame,
    metric: str,
    against: str,
    ax: Axes | None,
) -> Axes:
    """Draw a `Comparison`'s tables, one row an estimator, the best on top."""
    if ax is None:
        _, ax = plt.subplots(figsize=(7.5, 1.6 + 0.5 * len(table)), layout="constrained")
    rows = np.arange(len(table))
    row_of_score = table.index.get_indexer(scores["estimator"])
    ax.plot(scores["score"], row_of_score + 0.2, "|", color="0.55", label="one split")
    ax.errorbar(table["mean"], rows, xerr=table["se"], fmt="o", label="mean ± standard error")
    ax.set_yticks(rows, [str(name) for name in table.index], parse_math=False)
    ax.set_ylim(len(table) - 0.4, -0.5)
    source = "against gold" if against == "gold" else "estimated without gold"
    ax.set_xlabel(f"{metric.upper()} {source} (lower is better)")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)

    # Pairs are listed in the table's order, so those with the best estimator come first.
    pvalues = tests["pvalue_holm"].iloc[: len(table) - 1]
    verdicts = ["best", *("p < 0.001" if p < 0.001 else f"p = {p:.3f}" for p in pvalues)]
    right = ax.secondary_yaxis("right")
    right.set_yticks(rows, verdicts)
    right.tick_params(length=0)
    return ax


def plot_roc_curves(
    curves: Sequence[tuple[str, pd.DataFrame, pd.Series]], title: str, ax: Axes | None
) -> Axes:
    """Draw (name, curve, metrics) triples, the first in black, with a dot at each's decisions."""
    if ax is None:
        _, ax = plt.subplots(figsize=(5.5, 5.5), layout="constrained")
    ax.plot([0, 1], [0, 1], ":", color="0.7")
    lines, names = [], []
    for position, (name, curve, metrics) in enumerate(curves):
        colour, layer = ("black", 3) if position == 0 else (f"C{position - 1}", 2)
        rates = curve["false_positive_rate"], curve["true_positive_rate"]
        lines += ax.plot(*rates, color=colour, zorder=layer)
        ax.plot(1 - metrics["specificity"], metrics["recall"], "o", color=colour, zorder=layer)
        names.append(f"{name} (area {metrics['auc']:.3f})")
    for text in ax.legend(lines, names, loc="lower right").get_texts():
        text.set_parse_math(False)
    ax.set(xlabel="false positive rate", ylabel="true positive rate", aspect="equal")
    ax.set_title(title, fontsize="medium")
    return ax
