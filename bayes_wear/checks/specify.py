"""From a panel and the user's keywords to a specification."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..data.encoding import FeatureEncoder
from ..data.names import show, show_all
from ..data.panel import Panel
from ..inference.start import Settings, estimate
from ..integrate.labels import Labels
from ..integrate.moments import condition
from ..learning.copies import originals
from ..learning.learner import cross_fit, learner_inputs, warn_of_unused_weights
from ..model.anchor import anchor_of
from ..model.design import MOST_FEATURES, Rotation
from ..model.estimate import Estimate
from ..model.families.intervals import Intervals
from ..model.families.slips import Slips
from ..model.options import Options, expert_position
from ..model.rough import rough_parameters
from ..model.spec import Spec
from ..model.subsample import cell_means, repeats_previous, subsample_items
from ..model.units import Role, Units
from . import defaults
from .components import expert_components, item_components
from .gold_line import gold_line
from .grouping import exact_copies, find_groups
from .resolution import resolution_of, tie_resolution
from .roles import refined_units, rough_units

NEGLIGIBLE_MOVE = 0.03  # in sds of the consensus


def specify(panel: Panel, options: Options, learner: Any = None) -> Spec:
    """Make every choice that the user left open."""
    n_labels = _checked_counts(panel)
    if options.item_sd and (options.reference is not None or np.isfinite(panel.gold).any()):
        raise ValueError(
            "item_sd= fixes the sd of the panel's consensus, so it cannot be used with gold or "
            "reference=, which put the labels on another scale."
        )
    encoder = FeatureEncoder.from_frame(panel.features)
    if learner is None:
        if len(encoder.names) > MOST_FEATURES:
            raise ValueError(
                f"A linear f takes at most {MOST_FEATURES:,} feature columns, counting each level "
                f"of a category; got {len(encoder.names):,}. Pass learner= instead."
            )
        return _specify(panel, n_labels, options, encoder.encode(panel.features))
    if not encoder.names:
        raise ValueError("learner= needs features, and this panel has none.")
    inputs = learner_inputs(learner, encoder, panel.features)
    target, weight = _consensus(_specify(panel, n_labels, options, np.empty((panel.n_items, 0))))
    original = originals(inputs, panel.item_index, panel.expert_index, panel.values)
    learned = cross_fit(learner, inputs, target, weight, original)
    warn_of_unused_weights(learner, weight)
    spec = _specify(panel, n_labels, options, learned[:, None])
    # The learner can sharpen the experts' scales, and so move the consensus. The final learner is
    # trained on the moved one, so the copies that calibrate it must be too.
    sharper, weight = _consensus(spec)
    moved = np.sqrt(np.average((sharper - target) ** 2, weights=weight))
    if moved > NEGLIGIBLE_MOVE * sharper[weight > 0].std():
        learned = cross_fit(learner, inputs, sharper, weight, original)
        spec = _specify(panel, n_labels, options, learned[:, None])
    return replace(spec, has_learner=True)


def _checked_counts(panel: Panel) -> np.ndarray:
    """Return each expert's number of labels, if the panel can be modelled."""
    if not isinstance(panel, Panel):
        raise TypeError(
            f"ExpertModel takes a Panel; got {type(panel).__name__}. "
            "Make one with Panel.from_wide, Panel.from_long or bayes_wear.read."
        )
    n_labels = np.bincount(panel.expert_index, minlength=panel.n_experts)
    active = panel.experts[n_labels > 0]
    if len(active) < 2:
        raise ValueError(
            f"The model needs labels from two experts or more; got them from {show_all(active)}. "
            "With one expert, noise cannot be told from real differences between items."
        )
    if panel.values.min() == panel.values.max():
        raise ValueError(f"Every label is {panel.values[0]:g}, so there is nothing to estimate.")
    return n_labels


def _specify(panel: Panel, n_labels: np.ndarray, options: Options, x: np.ndarray) -> Spec:
    rotation, n_experts = Rotation.of(x), panel.n_experts
    component = expert_components(panel.item_index, panel.expert_index, n_experts)
    item, expert = panel.item_index, panel.expert_index
    of_item = item_components(item, expert, component, panel.n_items)
    everything = Labels(
        item, expert, panel.values, panel.replicate_index, rotation.apply(x), of_item
    )
    items = subsample_items(everything, n_labels, panel.gold)
    subsample = everything.of_items(items)
    if subsample.value.min() == subsample.value.max():
        items, subsample = np.arange(panel.n_items), everything
    cells, cell_size, cell_squares = cell_means(subsample)

    rough = rough_units(subsample, n_experts)
    plain = replace(rough.standardise(cells), design=cells.design[:, :0])
    settings = _settings(options, rough, resolution_of(subsample.value).safe)
    first_look, clean = estimate(plain, component, replace(settings, item_sd=None), steps=12)
    units = refined_units(rough, plain, first_look, clean, options.seeks_other_units)

    resolution = resolution_of(subsample.value[units.role[subsample.expert] == Role.ORDINARY])
    at_bound = np.isin(cells.value, [resolution.lower, resolution.upper])
    settings, cells = _settings(options, units, resolution.safe), units.standardise(cells)
    if not resolution.step and options.rounding == "auto":
        lone = exact_copies(cells.where(~at_bound), n_experts)[cells.expert] < 0
        settings = replace(settings, least_noise=tie_resolution(cells.where(~at_bound & lone)))
    start, clean = estimate(cells, component, settings, steps=25)
    trusted = cells.where(clean > 0.5)
    informative = (units.role < Role.UNINFORMATIVE) & (
        np.bincount(cells.expert, None, n_experts) > 0
    )
    given = options.groups_in(panel)
    if given is not None:
        informative |= given >= 0
    # Experts tie at a bound without sharing any error, so look for that on the other items.
    clear = (clean > 0.5) & (np.bincount(cells.item, at_bound)[cells.item] == 0)
    grouping = find_groups(cells.where(clear), start, component, informative, settings, given)
    start = grouping.estimate
    gold_units, gold_start = gold_line(trusted, start, panel, items, units, options.priors)

    repeat_sd = None
    if repeats_previous(everything).any():
        squares = cell_squares / units.expert_unit[cells.expert] ** 2
        start, repeat_sd = _with_repeats(start, cells.expert, clean, cell_size, squares)
    exact = np.full(n_experts, np.inf)
    spec = Spec(
        panel=panel,
        priors=options.priors,
        has_bias=bool(options.bias),
        has_scale=bool(options.scale),
        fixed_item_sd=settings.item_sd,
        reference=_reference(panel, options, units, component),
        n_labels=n_labels,
        units=units,
        values=units.standardise(everything).value,
        component=component,
        item_component=of_item,
        rotation=rotation,
        design=everything.design,
        has_learner=False,
        start=start,
        noise_floor=np.zeros(n_experts),
        tie_gap=settings.least_noise,
        group=grouping.group,
        group_correlation=grouping.correlation,
        repeat_sd=repeat_sd,
        gold_start=gold_start,
        gold_units=gold_units,
        slips=Slips(np.empty(0), settings.safe),
        intervals=Intervals(np.zeros(n_experts), -exact, exact, 0.0, np.empty(0)),
        clip=np.array([-np.inf, np.inf]),
        misfit=grouping.pairs.misfit,
        even_variance=0.0,
        choices=(),
    )
    return defaults.choose(spec, options, resolution, trusted)


def _settings(options: Options, units: Units, safe: np.ndarray) -> Settings:
    if options.heavy_tails != "auto":
        safe = np.array([np.inf, -np.inf]) * (1 if options.heavy_tails else -1)
    item_sd = None if options.item_sd is None else options.item_sd / units.unit
    safe = (safe - units.centre) / units.unit
    return Settings(options.priors, bool(options.bias), bool(options.scale), item_sd, safe)


def _reference(panel: Panel, options: Options, units: Units, component: np.ndarray) -> int | None:
    if options.reference is None:
        return None
    position = expert_position(panel, options.reference, "reference")
    problems = {
        "the gold already fixes the scale; drop one of the two": np.isfinite(panel.gold).any(),
        "some experts share no item with that one, even through others": component.any(),
        "that expert gave no label": position not in panel.expert_index,
        "that expert's labels do not follow the items": units.role[position] >= Role.UNINFORMATIVE,
    }
    for problem, arises in problems.items():
        if arises:
            raise ValueError(f"reference={show(options.reference)} cannot be used: {problem}.")
    return position


def _with_repeats(
    start: Estimate, expert: np.ndarray, clean: np.ndarray, size: np.ndarray, squares: np.ndarray
) -> tuple[Estimate, np.ndarray]:
    """Return the start with the noise of one label, not of a cell's mean, and the sd in a cell."""

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(expert, clean * values, len(start.noise_sd))

    freedom, spread = total(size - 1), total(squares)
    typical = (
        spread.sum() / freedom.sum() if spread.sum() else 0.01 * np.median(start.noise_sd) ** 2
    )
    variance = (spread + 2 * typical) / (freedom + 2)
    averaged_away = total(1 - 1 / size) / np.maximum(total(size > 0), 1e-9)
    noise_sd = np.sqrt(start.noise_sd**2 + averaged_away * variance)
    return replace(start, noise_sd=np.maximum(noise_sd, np.sqrt(variance))), np.sqrt(variance)


def _consensus(spec: Spec) -> tuple[np.ndarray, np.ndarray]:
    """Return each item's weighted label at the start, in the user's units, and its weight."""
    params, sums = rough_parameters(spec), []
    for _, piece in spec.labels.in_pieces(20_000):
        layout = spec.lay_out(piece, params)
        moments = condition(params, layout)
        both = moments.share * np.stack([moments.precision, moments.evidence])
        sums.append(np.add.reduceat(both, layout.pattern_start[:-1], axis=1))
    precision, evidence = np.concatenate(sums, axis=1)
    z = evidence / np.maximum(precision, 1e-300)
    shift, stretch, _ = (part[0] for part in anchor_of(spec, params.take(None)))
    target = shift[spec.labels.component] + stretch * z
    return np.clip(target, *spec.clip), precision / (1 + params.item_variance * precision)
