"""How good is each expert?"""

import numpy as np
import pandas as pd

from ..model.spec import Spec
from .intervals import summarise

# An expert is uninformative if the true label explains less than this share of its variance.
LEAST_RELIABILITY = 0.05


def error_sd(found: dict[str, np.ndarray]) -> np.ndarray:
    """Return noise on the true label's scale, σ/|b|, by draw and expert."""
    return found["noise_sd"] / np.maximum(np.abs(found["scale"]), 1e-300)


def experts_table(spec: Spec, found: dict[str, np.ndarray], ci_prob: float | None) -> pd.DataFrame:
    error = error_sd(found)
    rank = np.empty(error.shape, np.int32)
    # An expert without labels would otherwise sometimes win on the population's merits.
    order = np.argsort(np.where(spec.n_labels > 0, error, np.inf))
    np.put_along_axis(rank, order, np.arange(1, error.shape[1] + 1), axis=1)
    limit = np.sqrt(1 / LEAST_RELIABILITY - 1) * found["total_sd"][:, None]
    columns = {"n_labels": spec.n_labels}
    for name in ("noise_sd", "bias", "scale"):
        columns |= summarise(name, found[name], ci_prob)
    # Where the scale may be 0, error_sd has no mean.
    columns |= summarise("error_sd", error, ci_prob, median=True)
    columns |= summarise("weight", found["weight"], ci_prob)
    columns |= summarise("rank", rank, ci_prob, median=True)
    for name in ("repeatability_sd", "slip_rate"):
        if name in found:
            columns |= summarise(name, found[name], ci_prob)
    columns |= {"p_best": np.mean(rank == 1, axis=0), "p_uninformative": np.mean(error > limit, 0)}
    return pd.DataFrame(columns, spec.panel.experts.rename("expert"))


def chance_better(spec: Spec, found: dict[str, np.ndarray]) -> pd.DataFrame:
    """Return the probability that the row's expert has a smaller error_sd than the column's."""
    error, names = np.ascontiguousarray(error_sd(found).T, np.float32), spec.panel.experts
    chance = np.array([np.count_nonzero(own < error, axis=1) for own in error]) / error.shape[1]
    np.fill_diagonal(chance, np.nan)
    return pd.DataFrame(chance, names.rename("expert"), names.rename("than"))


def brief(table: pd.DataFrame) -> pd.DataFrame:
    """Fold an experts' table into a few columns of text, best expert first."""
    table = table.sort_values("error_sd", kind="stable")
    shown = {"n_labels": table["n_labels"]}
    for name in ("error_sd", "noise_sd", "bias", "scale", "weight"):
        columns = table[[name, f"{name}_lower", f"{name}_upper"]].to_numpy()
        shown[name] = [with_interval(*row) for row in columns]
    return pd.DataFrame(shown).assign(p_best=table["p_best"].round(2))


def with_interval(value: float, lower: float, upper: float) -> str:
    """Write an estimate to the precision that its interval supports."""
    # A skewed interval's short side decides.
    width = min(upper - lower, 4 * max(min(value - lower, upper - value), (upper - lower) / 200))
    digits = int(1 - np.floor(np.log10(width))) if width > 1e-9 * abs(value) and width else 2
    form = f"z.{max(digits, 0)}f" if digits < 7 and max(abs(lower), abs(upper)) < 1e7 else "z.3g"
    return f"{value:{form}} ({lower:{form}}, {upper:{form}})"
