"""Find experts who share their errors.

Two copies look like two perfect experts, and the damage shows in the *other* experts' residuals.
So a suspect pair is judged by refitting with the pair as a group, not by its own residuals.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from ..inference.start import Settings
from ..integrate.compress import compress
from ..integrate.labels import Labels
from ..integrate.layout import lay_out
from ..integrate.moments import count_plain, log_likelihood
from ..integrate.parameters import (
    GROUP,
    INTERCEPT,
    ITEM_VARIANCE,
    LOADING,
    OFFSET,
    VARIANCE,
    Parameters,
)
from ..model.estimate import Estimate
from .pairs import LEAST_OVERLAP, Pairs, residual_pairs

# Weaker dependence is left to `even_weights`.
LEAST_CORRELATION = 0.4
MOST_ROUNDS = 8
# With fewer independent sources, shared error cannot be told from the true label.
LEAST_SOURCES = 3


@dataclass(frozen=True)
class Grouping:
    """Each expert's group or -1, each group's error correlation, and what remains unexplained."""

    group: np.ndarray
    correlation: np.ndarray
    estimate: Estimate
    pairs: Pairs


def find_groups(
    labels: Labels,
    start: Estimate,
    component: np.ndarray,
    informative: np.ndarray,
    settings: Settings,
    given: np.ndarray | None,
) -> Grouping:
    """Merge experts one pair at a time while the likelihood demands it, or fit ``given`` groups.

    ``labels`` has no slips, and one label at most for an item and expert.
    """
    labels = labels.where(informative[labels.expert])
    fitter = _Fitter(labels, start, settings)
    best = fitter.fit(exact_copies(labels, len(component)) if given is None else given)
    pairs = fitter.pairs(best)
    for _ in range(MOST_ROUNDS if given is None else 0):
        if not (pairs.misfit or np.any(np.abs(pairs.z) > pairs.critical_z)):
            break
        suspects = np.union1d(np.argsort(-pairs.z)[:3], np.argsort(pairs.correlation)[:3])
        rivals = []
        for first, second in zip(pairs.first[suspects], pairs.second[suspects], strict=True):
            group = _merged(best.group, np.array([first]), np.array([second]))
            if n_sources(group, informative) >= LEAST_SOURCES:
                rival = fitter.fit(group)
                if rival.correlation[group[first]] >= LEAST_CORRELATION:
                    rivals.append(rival)
        winner = max(rivals, key=lambda rival: rival.log_density, default=best)
        if 2 * (winner.log_density - best.log_density) < pairs.critical_z**2:
            break
        best, pairs = winner, fitter.pairs(winner)
    if np.all(best.group < 0):
        return Grouping(best.group, best.correlation, start, pairs)
    correlation, found = fitter.without_jitter(best, informative)
    return Grouping(best.group, correlation, found.anchored(component), pairs)


def n_sources(group: np.ndarray, informative: np.ndarray) -> int:
    """Count the informative experts, with each group as one."""
    return int(np.sum(informative & (group < 0)) + len(np.unique(group[group >= 0])))


def _merged(group: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    n = len(group)
    members = np.flatnonzero(group >= 0)
    links = np.r_[first, members], np.r_[second, n + group[members]]
    graph = sparse.coo_array((np.ones(len(links[0])), links), (2 * n, 2 * n))
    found = connected_components(graph, directed=False)[1][:n]
    together = np.bincount(found)[found] > 1
    return np.where(together, np.searchsorted(np.unique(found[together]), found), -1)


def exact_copies(labels: Labels, n_experts: int) -> np.ndarray:
    """Group experts who nearly always give the same label where others seldom tie."""
    order = np.lexsort((labels.value, labels.item))
    item, value = labels.item[order], labels.value[order]
    answer = np.cumsum(np.r_[True, (item[1:] != item[:-1]) | (value[1:] != value[:-1])])
    none = np.full(n_experts, -1)
    if answer[-1] >= len(value):
        return none

    def meetings(key: np.ndarray) -> sparse.csr_array:
        table = sparse.csr_array((np.ones(len(key)), (key, labels.expert[order])))
        return sparse.triu(table.T @ table, 1, "csr")

    ties, overlaps = meetings(answer).tocoo(), meetings(item)
    overlap = overlaps[ties.coords]
    copied = (overlap >= LEAST_OVERLAP) & (ties.data >= 0.95 * overlap)
    # How often the other pairs tie; failing those, how often two labels of any items do.
    anywhere = np.sum((np.unique(value, return_counts=True)[1] / len(value)) ** 2)
    others = overlaps.sum() - overlap[copied].sum()
    chance = ties.data[~copied].sum() / others if others else min(1.0, 10 * anywhere)
    copied &= (chance < 0.5) & (chance ** (0.8 * overlap) < 1e-3 / overlaps.nnz)
    return _merged(none, ties.coords[0][copied], ties.coords[1][copied])


@dataclass(frozen=True)
class _Mode:
    group: np.ndarray
    correlation: np.ndarray
    params: Parameters
    log_density: float


class _Fitter:
    """Penalised maximum likelihood for any grouping of one panel."""

    def __init__(self, labels: Labels, start: Estimate, settings: Settings) -> None:
        count = np.bincount(labels.expert, minlength=len(start.offset))
        # Independent noise leaves the model true, and keeps an exact copy's density finite.
        self.jitter = 0.1 * np.quantile(start.noise_sd[count > 0], 0.7)
        noise = np.random.default_rng(0).normal(0, self.jitter, len(labels.value))
        fitted = (labels.design @ start.coef)[:, None]
        self.labels = replace(labels, value=labels.value + noise, design=fitted)
        self.start, self.count = start, count
        self.spreads = np.minimum(start.spreads, [0.5, np.inf, np.inf])
        self.free = np.array([[True], [settings.bias], [settings.scale]])

    def pairs(self, mode: _Mode) -> Pairs:
        return residual_pairs(mode.params, self.labels, mode.group)

    def fit(self, group: np.ndarray) -> _Mode:
        start, n = self.start, len(group)
        layout = compress(lay_out(self.labels, group))
        n_plain = count_plain(layout)
        members, n_groups = group >= 0, group.max() + 1
        noise_sd = np.hypot(start.noise_sd, self.jitter)
        noise_sd = np.where(members, np.maximum(noise_sd, 7 * self.jitter), noise_sd)
        experts = np.stack([np.log(noise_sd), start.offset, start.loading])
        rest = np.r_[np.log(start.item_sd), start.intercept, 1.0, np.ones(n_groups)]
        # Steps of about one standard error keep the problem well conditioned.
        spread_of_label = np.hypot(noise_sd, np.median(noise_sd))
        information = self.count * np.stack([np.full(n, 1.0), *[spread_of_label**-2] * 2])
        steps = self.free / np.sqrt(information + self.spreads[:, None] ** -2)
        step = np.r_[steps.ravel(), np.full(len(rest), self.labels.n_items**-0.5)]
        step[len(step) - n_groups :] *= 3
        origin = np.r_[experts.ravel(), rest]

        def unfold(point: np.ndarray) -> tuple[np.ndarray, np.ndarray, Parameters]:
            values = origin + step * point
            by_expert, others = values[: 3 * n].reshape(3, n), values[3 * n :]
            correlation = 1e-9 + 0.9999 * expit(others[len(others) - n_groups :])
            share, noise = np.append(correlation, 0)[group], np.exp(2 * by_expert[0])
            _, offset, loading = by_expert
            log_item_sd, intercept, coef = np.split(others[: len(others) - n_groups], [1, -1])
            params = Parameters.independent(
                offset, loading, noise * (1 - share), np.exp(2 * log_item_sd), intercept, coef
            )
            return by_expert, correlation, params._replace(group=np.sqrt(noise * share))

        def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
            by_expert, correlation, params = unfold(point)
            density, (slope, by_item, by_coef) = log_likelihood(
                params.tables(False), layout, n_plain
            )
            away = (by_expert - [[by_expert[0].mean()], [0], [1]]) / self.spreads[:, None]
            by_private, by_shared = params.variance * slope[VARIANCE], params.group * slope[GROUP]
            slopes = np.stack([2 * by_private + by_shared, slope[OFFSET], slope[LOADING]])
            by_correlation = (1 - correlation) * np.bincount(
                group[members], by_shared[members] / 2, n_groups
            ) - correlation * np.bincount(group[members], by_private[members], n_groups)
            gradient = np.concatenate(
                [
                    (slopes - away / self.spreads[:, None]).ravel(),
                    2 * params.item_variance * by_item[ITEM_VARIANCE].sum(),
                    by_item[INTERCEPT],
                    by_coef,
                    by_correlation,
                ]
            )
            return 0.5 * np.sum(away**2) - density, -step * gradient

        options = {"maxiter": 200, "gtol": 0.03, "ftol": 1e-12}
        with np.errstate(all="ignore"):  # a line search may overshoot
            found = minimize(loss, 0 * origin, jac=True, method="L-BFGS-B", options=options)
        _, correlation, params = unfold(found.x)
        return _Mode(group, correlation, params, -found.fun)

    def without_jitter(self, mode: _Mode, fitted: np.ndarray) -> tuple[np.ndarray, Estimate]:
        params, start, members = mode.params, self.start, mode.group >= 0
        variance = np.maximum(params.noise_variance - self.jitter**2, (self.jitter / 2) ** 2)
        shares = (params.group**2 / variance)[members]
        correlation = np.bincount(mode.group[members], shares) / np.bincount(mode.group[members])
        return np.clip(correlation, 0.01, 0.999), replace(
            start,
            offset=np.where(fitted, params.offset, start.offset),
            loading=np.where(fitted, params.loading, start.loading),
            noise_sd=np.where(fitted, np.sqrt(variance), start.noise_sd),
            item_sd=float(np.sqrt(params.item_variance[0])),
            intercept=params.intercept,
            coef=params.coef * start.coef,
        )
