"""The integrator against dense Normals, sums over every pattern, and finite differences."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

from bayes_wear.integrate.compress import compress
from bayes_wear.integrate.labels import Labels
from bayes_wear.integrate.layout import AT_NODES, lay_out
from bayes_wear.integrate.moments import (
    condition,
    count_plain,
    log_density_by_case,
    log_likelihood,
    tables_for,
)
from bayes_wear.integrate.parameters import Parameters
from bayes_wear.integrate.patterns import with_patterns
from bayes_wear.model.families.intervals import Intervals, as_intervals
from bayes_wear.model.families.slips import Slips

seeded = settings(max_examples=20, deadline=None, derandomize=True)
seeds = st.integers(0, 2**32 - 1)
NEVER_SAFE = np.array([np.inf, -np.inf])
WIDTH = 4.0


def random_case(seed, *, groups=False, repeats=1, linked=False, missing=0.3, gold=False, n=30):
    rng = np.random.default_rng(seed)
    n_experts, n_features = rng.integers(2, 6), rng.integers(0, 3)
    grid = np.array(list(product(range(n), range(n_experts), range(repeats))))
    item, expert, occasion = grid[rng.random(len(grid)) >= missing].T
    labels = Labels(
        item,
        expert,
        rng.normal(size=len(item)),
        occasion if linked else None,
        rng.normal(size=(n, n_features)),
        rng.integers(2, size=n),
    )
    group = rng.integers(-1, 2, n_experts) if groups else np.full(n_experts, -1)
    if gold:
        known = np.where(rng.random(n) < 0.5, rng.normal(size=n), np.nan)
        labels, group = labels.with_gold(known, n_experts), np.r_[group, -1]
    size, human = len(group), np.arange(len(group)) < n_experts
    params = Parameters.independent(
        rng.normal(size=size),
        rng.normal(1, 0.7, size),
        rng.uniform(0.1, 2, size),
        rng.uniform(0.1, 2, 1),
        rng.normal(size=2),
        rng.normal(size=n_features),
    )._replace(
        group=rng.uniform(size=size) * (group >= 0),
        cell=rng.uniform(size=size) * human * (repeats > 1),
        occasion=rng.uniform(size=size) * human * linked,
    )
    return params, labels, group


def dense_normal(params, labels, group, item):
    """Return one item's labels, their mean and covariance, and their covariance with z."""
    own = labels.item == item
    j = labels.expert[own]
    occasion = np.arange(len(j)) if labels.occasion is None else labels.occasion[own]
    covariance = np.diag(params.variance[j])
    for loading, key in ((params.group, group[j]), (params.cell, j), (params.occasion, occasion)):
        covariance += np.outer(loading[j], loading[j]) * (key[:, None] == key)
    with_z = params.loading[j] * params.item_variance
    mean = params.offset[j] + params.loading[j] * prior_mean(params, labels, item)
    return labels.value[own], mean, covariance + np.outer(with_z, params.loading[j]), with_z


def prior_mean(params, labels, item):
    return params.intercept[labels.component[item]] + labels.design[item] @ params.coef


def normal_log_density(value, mean, covariance):
    return stats.multivariate_normal(mean, covariance).logpdf(value) if len(value) else 0.0


def assert_gradient_matches_differences(params, layout, n_plain=0, tolerance=1e-5):
    tables = tables_for(layout, params)
    _, slopes = log_likelihood(tables, layout, n_plain)
    for k, table in enumerate(tables):
        for place in zip(*np.nonzero(table), strict=True):
            sides = []
            for step in (1e-6, -1e-6):
                moved = [part.copy() for part in tables]
                moved[k][place] += step
                sides.append(log_likelihood(moved, layout, n_plain)[0])
            # The loop reads a hard item's loadings from either half, since they are equal.
            if k > 0 or len(params.offset) == table.shape[1] or place[0] in (0, 2, 6):
                expected = pytest.approx((sides[0] - sides[1]) / 2e-6, rel=tolerance, abs=tolerance)
                assert slopes[k][place] == expected


@seeded
@pytest.mark.parametrize(
    "terms",
    [
        {},
        {"missing": 0, "gold": True},
        {"groups": True},
        {"repeats": 2},
        {"repeats": 3, "linked": True, "groups": True, "gold": True, "missing": 0.05},
    ],
)
@given(seed=seeds)
def test_density_and_gradient_match_a_dense_normal_with_and_without_compression(terms, seed):
    params, labels, group = random_case(seed, **terms)
    layout = lay_out(labels, group, "repeats" in terms)
    expected = [normal_log_density(*dense_normal(params, labels, group, i)[:3]) for i in range(30)]
    assert log_density_by_case(params, layout) == pytest.approx(expected)
    few = compress(layout)
    assert log_likelihood(params.tables(False), few, count_plain(few))[0] == pytest.approx(
        sum(expected)
    )
    assert_gradient_matches_differences(params, few, count_plain(few))


def test_a_fixed_panel_compresses_to_a_size_that_ignores_its_items():
    cases = [random_case(1, missing=0, n=n) for n in (100, 3000)]
    sizes = [compress(lay_out(labels, group)).n_cases for _, labels, group in cases]
    assert sizes[0] == sizes[1] < 20


@seeded
@given(seed=seeds)
def test_the_posterior_of_z_and_the_left_out_residuals_match_dense_conditioning(seed):
    params, labels, group = random_case(seed, groups=True, repeats=2, linked=True, n=8)
    moments = condition(params, lay_out(labels, group, True), by_label=True)
    for item in np.unique(labels.item):
        value, mean, covariance, with_z = dense_normal(params, labels, group, item)
        inverse, own = np.linalg.inv(covariance), labels.item == item
        shift = with_z @ inverse @ (value - mean)
        assert moments.mean[item] == pytest.approx(prior_mean(params, labels, item) + shift)
        assert moments.variance[item] == pytest.approx(
            params.item_variance[0] - with_z @ inverse @ with_z
        )
        assert moments.score[own] == pytest.approx(inverse @ (value - mean))
        assert moments.information[own] == pytest.approx(np.diag(inverse))


def with_slips(params, labels, group, rng, replicated=False):
    """Return heavy-tailed parameters, labels that follow them loosely, and their layout."""
    n = len(params.offset)
    params = params._replace(
        variance=params.variance / 10,
        slip_rate=rng.uniform(0.01, 0.1, n),
        hard_variance=np.full(n, 4.0),
        hard_rate=np.array([0.03]),
        hard_widening=np.array([2.5]),
    )
    z, j = rng.normal(size=labels.n_items)[labels.item], labels.expert
    value = rng.normal(params.offset[j] + params.loading[j] * z, params.noise_variance[j] ** 0.5)
    labels.value[:] = np.where(rng.random(len(j)) < 0.1, rng.normal(0, 4, len(j)), value)
    as_slip = Slips(np.full(n, WIDTH), NEVER_SAFE).log_density(j, labels.value)
    layout = lay_out(labels, group, replicated)._replace(as_slip=as_slip)
    return params, labels, with_patterns(layout, params)


def log_density_if_hard(params, labels, group, item):
    hard = params._replace(
        variance=params.variance + params.hard_variance,
        item_variance=params.item_variance * params.hard_widening**2,
    )
    density = normal_log_density(*dense_normal(hard, labels, group, item)[:3])
    return np.log(params.hard_rate[0]) + density


@seeded
@given(seed=seeds)
def test_a_few_labels_that_can_slip_match_the_sum_over_every_pattern(seed):
    params, labels, group = random_case(seed, groups=True, n=6)
    params, labels, layout = with_slips(params, labels, group, np.random.default_rng(seed))
    found = log_density_by_case(params, layout)
    chances = condition(params, layout, by_label=True).slipped
    for item in np.unique(labels.item):
        value, mean, covariance, _ = dense_normal(params, labels, group, item)
        rate = params.slip_rate[labels.expert[labels.item == item]]
        patterns = np.array(list(product([False, True], repeat=len(value))))
        terms = [
            np.log1p(-params.hard_rate[0])
            + np.log(np.where(out, rate * stats.cauchy.pdf(value, 0, WIDTH), 1 - rate)).sum()
            + normal_log_density(value[~out], mean[~out], covariance[~out][:, ~out])
            for out in patterns
        ]
        total = special.logsumexp([*terms, log_density_if_hard(params, labels, group, item)])
        assert found[item] == pytest.approx(total)
        assert chances[labels.item == item] == pytest.approx(np.exp(terms - total) @ patterns)
    assert_gradient_matches_differences(params, layout)


@pytest.mark.parametrize("n_experts", [7, 12, 300])
def test_many_labels_that_can_slip_match_simpsons_rule_on_a_fine_grid(n_experts):
    rng, n_items = np.random.default_rng(n_experts), 20
    item, expert = np.divmod(np.arange(n_items * n_experts), n_experts)
    labels = Labels(item, expert, 0.0 * item, None, np.empty((n_items, 0)), np.zeros(n_items, int))
    own = rng.normal([[0], [1], [0]], [[0.3], [0.1], [0.8]], (3, n_experts))
    params = Parameters.independent(*own[:2], np.exp(own[2]), np.ones(1), np.zeros(1), np.empty(0))
    group = np.full(n_experts, -1)
    params, labels, layout = with_slips(params, labels, group, rng)
    assert np.any(layout.kind == AT_NODES)

    z = np.linspace(-7, 7, 14_001)[:, None]
    expected, means = [], []
    for k, value in enumerate(labels.value.reshape(n_items, -1)):
        clean = stats.norm.pdf(value, params.offset + params.loading * z, params.variance**0.5)
        either = (1 - params.slip_rate) * clean + params.slip_rate * stats.cauchy.pdf(
            value, 0, WIDTH
        )
        joint = np.log(either).sum(axis=1) + stats.norm.logpdf(z[:, 0])
        height = np.exp(joint - joint.max())
        easy = np.log(0.97 * integrate.simpson(height, x=z[:, 0])) + joint.max()
        expected.append(np.logaddexp(easy, log_density_if_hard(params, labels, group, k)))
        means.append(height @ z[:, 0] / height.sum())
    # The nodes' error in an item is under a hundredth of what one label contributes.
    assert log_density_by_case(params, layout) == pytest.approx(expected, abs=0.005)
    if n_experts == 7:
        assert_gradient_matches_differences(params, layout, tolerance=0.05)
    if n_experts == 300:  # where no item could be hard
        moments, first = condition(params, layout), layout.pattern_start[:-1]
        assert np.all(np.abs(moments.mean[first] - means) < 0.01 * moments.variance[first] ** 0.5)


@seeded
@given(seed=seeds, rate=st.sampled_from([0, 0.05]))
def test_rounded_and_censored_labels_match_simpsons_rule_on_a_fine_grid(seed, rate):
    params, labels, group = random_case(seed, n=8)
    n = len(group)
    params = params._replace(slip_rate=np.full(n, float(rate)))
    step = np.where(np.arange(n) > 0, 0.5, 0)  # the first expert is only censored
    ends = np.full(n, 1.0)
    intervals = Intervals(step, -ends, ends, 0.0, np.linspace(-16, 16, 600))
    labels.value[:] = intervals.rounded(labels.expert, labels.value.clip(-1, 1))
    slips = Slips(np.full(n * (rate > 0), WIDTH), NEVER_SAFE)
    layout = as_intervals(lay_out(labels, group), labels.expert, intervals, slips)
    if rate:
        as_slip = slips.log_density(labels.expert, labels.value)
        layout = with_patterns(layout._replace(as_slip=as_slip), params)

    z, found = np.linspace(-20, 20, 8001), log_density_by_case(params, layout)
    for item in np.unique(labels.item):
        joint = stats.norm.pdf(z, prior_mean(params, labels, item), params.item_variance**0.5)
        own = labels.item == item
        for j, y in zip(labels.expert[own], labels.value[own], strict=True):
            label = stats.norm(params.offset[j] + params.loading[j] * z, params.variance[j] ** 0.5)
            low, high, slip = y - step[j] / 2, y + step[j] / 2, stats.cauchy(0, WIDTH)
            if low == high and abs(y) < 1:
                joint *= (1 - rate) * label.pdf(y) + rate * slip.pdf(y)
            else:
                inside = label.cdf(np.inf if y == 1 else high) - label.cdf(
                    -np.inf if y == -1 else low
                )
                joint *= (1 - rate) * (inside + 1e-9) + rate * (slip.cdf(high) - slip.cdf(low))
        assert found[item] == pytest.approx(np.log(integrate.simpson(joint, x=z)), abs=1e-3)
    assert_gradient_matches_differences(params, layout, tolerance=5e-3)
