"""The likelihood kernel against a dense Normal, numerical integration and finite differences."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

from bayes_wear.model.compress import compress
from bayes_wear.model.factor import FactorModel
from bayes_wear.model.families import slips as slip_family
from bayes_wear.model.families.intervals import Intervals, as_intervals
from bayes_wear.model.families.slips import Slips, with_slips
from bayes_wear.model.moments import condition, log_likelihood
from bayes_wear.model.rows import Labels, lay_out

seeded = settings(max_examples=25, deadline=None, derandomize=True)
seeds = st.integers(0, 2**32 - 1)
NEVER_SAFE = np.array([np.inf, -np.inf])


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
    model = FactorModel.independent(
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
    return model, labels, group


def dense_normal(model, labels, group, item):
    """Return one item's labels, their mean and covariance, and their covariance with z."""
    own = labels.item == item
    j = labels.expert[own]
    occasion = np.arange(len(j)) if labels.occasion is None else labels.occasion[own]
    covariance = np.diag(model.variance[j])
    covariance += model.item_variance * np.outer(model.loading[j], model.loading[j])
    for loading, name in ((model.group, group[j]), (model.cell, j), (model.occasion, occasion)):
        covariance += np.outer(loading[j], loading[j]) * (name[:, None] == name)
    mean_z = model.intercept[labels.component[item]] + labels.design[item] @ model.coef
    mean = model.offset[j] + model.loading[j] * mean_z
    return labels.value[own], mean, covariance, mean_z, model.item_variance * model.loading[j]


def dense_log_density(model, labels, group):
    """Written for complex parameters too, so that a complex step gives its exact gradient."""
    total = 0
    for item in np.unique(labels.item):
        y, mean, covariance, *_ = dense_normal(model, labels, group, item)
        distance = (y - mean) @ np.linalg.solve(covariance, y - mean)
        total -= (distance + np.log(np.linalg.det(2 * np.pi * covariance))) / 2
    return total


def assert_slope_matches_differences(model, rows, rng):
    packed = model.pack()
    direction = rng.normal(size=len(packed)) * np.abs(packed)
    up, down = (log_likelihood(packed + step * direction, rows)[0] for step in (1e-6, -1e-6))
    slope = log_likelihood(packed, rows)[1] @ direction
    assert slope == pytest.approx((up - down) / 2e-6, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize(
    "terms",
    [
        {},
        {"missing": 0},
        {"gold": True, "groups": True},
        {"repeats": 3},
        {"repeats": 2, "linked": True, "missing": 0, "n": 60},
        {"repeats": 3, "linked": True, "groups": True, "gold": True},
    ],
    ids=str,
)
@seeded
@given(seed=seeds)
def test_density_and_gradient_match_a_dense_normal_with_and_without_compression(terms, seed):
    model, labels, group = random_case(seed, **terms)
    rows, packed = lay_out(labels, group, "repeats" in terms), model.pack()
    direction = np.random.default_rng(seed).normal(size=len(packed)) * (packed != 0)
    dense = dense_log_density(model.unpack(packed + 1e-30j * direction), labels, group)
    for form in (rows, compress(rows)):
        density, gradient = log_likelihood(packed, form)
        assert density == pytest.approx(dense.real, abs=1e-8)
        assert gradient @ direction == pytest.approx(dense.imag / 1e-30, abs=1e-8)


def test_a_fixed_panel_compresses_to_a_size_that_ignores_its_items():
    sizes = [compress(lay_out(*random_case(1, missing=0, n=n)[1:])).n_rows for n in (200, 5000)]
    assert sizes[0] == sizes[1] < 20


@seeded
@given(seed=seeds)
def test_the_posterior_of_z_and_the_left_out_residuals_match_dense_conditioning(seed):
    model, labels, group = random_case(seed, groups=True, repeats=2, linked=True, n=5)
    moments = condition(model, lay_out(labels, group, True), by_label=True)
    for item in range(5):
        y, mean, covariance, mean_z, with_z = dense_normal(model, labels, group, item)
        inverse, own = np.linalg.inv(covariance), labels.item == item
        assert moments.mean[item] == pytest.approx(mean_z + with_z @ inverse @ (y - mean))
        variance = model.item_variance[0] - with_z @ inverse @ with_z
        assert moments.variance[item] == pytest.approx(variance)
        assert moments.score[own] == pytest.approx(inverse @ (y - mean))
        assert moments.information[own] == pytest.approx(np.diag(inverse))


def slipping_case(seed, **terms):
    model, labels, group = random_case(seed, n=8, **terms)
    rng = np.random.default_rng(seed)
    labels.value[rng.random(len(labels.value)) < 0.2] *= 30
    model = model._replace(
        slip_rate=rng.uniform(0.005, 0.03, len(group)),
        hard_rate=np.array([0.01]),
        hard_variance=np.array([60.0]),
    )
    return model, labels, group, Slips(np.full(len(group), 10.0), NEVER_SAFE)


def every_guess(model, labels, group, slips, item):
    """Return the log density of each of an item's 2^m sets of slips, and of its being hard."""
    y, mean, covariance, *_ = dense_normal(model, labels, group, item)
    j = labels.expert[labels.item == item]
    as_slip = np.log(model.slip_rate[j]) + stats.cauchy.logpdf(y, scale=slips.width[j])
    densities = []
    for clean in map(np.array, product([True, False], repeat=len(y))):
        if len(y) > 1 and not clean.any():  # by design, several labels never all slip
            continue
        density = np.log1p(-model.hard_rate[0]) + as_slip[~clean].sum()
        if clean.any():
            kept = stats.multivariate_normal(mean[clean], covariance[np.ix_(clean, clean)])
            density += kept.logpdf(y[clean]) + np.log1p(-model.slip_rate[j[clean]]).sum()
        densities.append(density)
    if len(y) > 1:
        hard = np.diag(model.noise_variance[j] + model.hard_variance)
        hard += 25 * model.item_variance * np.outer(model.loading[j], model.loading[j])
        densities.append(
            np.log(model.hard_rate[0]) + stats.multivariate_normal(mean, hard).logpdf(y)
        )
    return np.array(densities)


@seeded
@given(seed=seeds)
def test_the_search_for_slips_finds_nearly_all_of_the_full_sum(seed):
    model, labels, group, slips = slipping_case(seed, groups=True)
    rows, _ = with_slips(lay_out(labels, group), slips, model)
    found = condition(model, rows).log_density
    for item in np.unique(labels.item):
        full = every_guess(model, labels, group, slips, item)
        kept = found[rows.case_start[item] : rows.case_start[item + 1]]
        assert np.abs(kept[:, None] - full).min(axis=1) == pytest.approx(0, abs=1e-7)
        if len(kept) == 1 and len(full) > 2 and kept[0] == pytest.approx(full[0]):
            full = full[:-1]  # by design, an item with no doubtful label is never hard
        # Each omitted guess has odds below LEAST_ODDS, or marks an unsurprising label.
        allowance = 3 * slip_family.LEAST_ODDS * (1 + np.sum(labels.item == item))
        assert -1e-9 < special.logsumexp(full) - special.logsumexp(kept) < allowance


@seeded
@given(seed=seeds)
def test_the_gradient_with_slips_matches_differences(seed):
    model, labels, group, slips = slipping_case(seed, groups=True, repeats=2, linked=True)
    rows, _ = with_slips(lay_out(labels, group, True), slips, model)
    assert_slope_matches_differences(model, compress(rows), np.random.default_rng(seed))
    whole, squeezed = (log_likelihood(model.pack(), form)[0] for form in (rows, compress(rows)))
    assert squeezed == pytest.approx(whole, abs=1e-8)


@seeded
@given(seed=seeds)
def test_rounded_and_censored_labels_match_simpsons_rule_on_a_fine_grid(seed):
    model, labels, group = random_case(seed, n=4)
    model = model._replace(offset=model.offset / 4, variance=model.variance + 0.5)
    n = len(group)
    steps = (np.arange(n) % 2) * 1.0  # odd experts round; all are censored at -1 and 2
    recorded = Intervals(steps, np.full(n, -1.0), np.full(n, 2.0), 0.0, np.linspace(-20, 20, 400))
    labels.value[:] = recorded.record(labels.expert, 1.5 * labels.value)
    rows = as_intervals(lay_out(labels, group), recorded)
    moments = condition(model, rows)
    for item in range(4):
        own = labels.item == item
        j, y = labels.expert[own], labels.value[own]
        low = np.where(y <= -1, -np.inf, y - steps[j] / 2)
        high = np.where(y >= 2, np.inf, y + steps[j] / 2)
        prior_mean = dense_normal(model, labels, group, item)[3]

        z = np.linspace(-20, 20, 8001)
        noise = stats.norm(
            model.offset[j] + np.outer(z, model.loading[j]), model.variance[j] ** 0.5
        )
        chance = np.where(low < high, noise.cdf(high) - noise.cdf(low) + 1e-9, noise.pdf(y))
        joint = chance.prod(axis=1) * stats.norm.pdf(z, prior_mean, model.item_variance**0.5)
        total, first, second = (integrate.simpson(joint * z**k, x=z) for k in range(3))
        assert moments.log_density[item] == pytest.approx(np.log(total), abs=1e-4)
        assert moments.mean[item] == pytest.approx(first / total, abs=1e-3)
        assert moments.variance[item] == pytest.approx(
            second / total - (first / total) ** 2, abs=1e-3
        )
    assert_slope_matches_differences(model, compress(rows), np.random.default_rng(seed))
