"""The rules that turn optional terms on, each with the sentence that explains its choice.

They look only at the labels, and each leaves a panel that obeys the plain model alone.
"""

from dataclasses import replace

import numpy as np

from ..data.names import show, show_all
from . import terms
from .families.intervals import Intervals, grid
from .families.slips import Slips, slip_width
from .options import Options
from .recording import Recording
from .rows import Labels, lay_out
from .spec import Choice, Spec
from .tails import outlying_labels
from .units import Role

# Below this many steps of noise, experts make the same rounding error, so it cannot average out.
PRECISE_STEPS = 0.42
# Unknown correlations of size ρ among m errors can move their covariance by about 2ρ√m.
EVENING = 2.0


def choose(spec: Spec, options: Options, recording: Recording, survey: Labels) -> Spec:
    """Complete a plain specification. ``survey`` holds standardised labels without slips."""
    choices = [*_describe_roles(spec, options), _describe_groups(spec, options)]
    spec, recorded = _choose_recording(spec, options, recording, survey)
    spec, evened = _choose_evening(spec, options)
    spec, tails = _choose_tails(spec, options)
    return _with_choices(spec, (*choices, tails, *recorded, evened))


def _with_choices(spec: Spec, choices: tuple[Choice, ...]) -> Spec:
    done = replace(spec, choices=choices)
    done.__dict__["labels"] = spec.labels  # standardised once; a large panel would notice twice
    return done


def _describe_roles(spec: Spec, options: Options) -> list[Choice]:
    sentences = {
        Role.OTHER_UNITS: "In other units than the panel, and converted",
        Role.REVERSED: "Reversed, giving high labels where the panel gives low, and turned round",
        Role.UNINFORMATIVE: "Uninformative, with labels that do not follow the items",
        Role.CONSTANT: "Constant or nearly so, and therefore uninformative",
    }
    found = [
        Choice("other_units", f"{text}: {show_all(spec.panel.experts[members])}.", True)
        for role, text in sentences.items()
        if (members := spec.units.role == role).any()
    ]
    looked = options.other_units == "auto" and options.bias and options.scale
    text = "No expert is reversed, constant or in other units." if looked else "Not looked for."
    return found or [Choice("other_units", text)]


def _describe_groups(spec: Spec, options: Options) -> Choice:
    auto = options.expert_groups == "auto"
    if np.all(spec.group < 0):
        return Choice("expert_groups", "None found." if auto else "None, as you asked.")
    groups = [
        f"{show_all(spec.panel.experts[spec.group == number])} "
        + ("are copies" if correlation > 0.97 else f"share errors (correlation {correlation:.2f})")
        for number, correlation in enumerate(spec.group_correlation)
    ]
    return Choice("expert_groups", "; ".join(groups) + ". Their agreement counts for less.", auto)


def _choose_recording(
    spec: Spec, options: Options, recording: Recording, survey: Labels
) -> tuple[Spec, list[Choice]]:
    units, start = spec.units, spec.start
    ordinary = units.role == Role.ORDINARY
    # Intervals are integrated over z alone, so their experts can share nothing else.
    eligible = ordinary & (spec.group < 0) & (spec.repeat_sd is None) & (spec.fixed_item_sd != 0)
    step, rounding = _step(spec, options, recording, eligible)
    bounds, bounding = _bounds(spec, options, recording, eligible)
    for keyword in ("rounding", "bounds"):
        if getattr(options, keyword) not in ("auto", False) and not eligible.any():
            raise ValueError(
                f"{keyword}= cannot be used with replicates, with item_sd=0, or when every expert "
                "is in a group."
            )

    floor = np.maximum(np.where(spec.group >= 0, 0.1, 0.01) * start.noise_sd, spec.tie_gap)
    if spec.repeat_sd is not None:
        floor = np.minimum(np.maximum(floor, 0.03 * start.noise_sd), spec.repeat_sd / 2)
    floor = np.where(units.role == Role.CONSTANT, 0.9 * np.median(start.noise_sd), floor)
    rounded = eligible & (step > 0)
    if options.rounding is not False:
        # Rounding that is not modelled is still noise, which stops lucky ties from looking perfect.
        least = (step or recording.step) / units.unit * np.where(rounded, 0.03, 12**-0.5)
        floor = np.where(ordinary, np.maximum(floor, least), floor)
    noise_sd = np.where(
        rounded, _before_rounding(start.noise_sd, step / units.unit), start.noise_sd
    )
    start = replace(start, noise_sd=np.maximum(noise_sd, 1.1 * floor))
    spec = replace(spec, start=start, noise_floor=floor, clip=bounds)
    if not step and np.all(np.isinf(bounds)):
        return spec, [rounding, bounding]

    values = spec.panel.values[ordinary[spec.panel.expert_index]]
    ends = np.where(np.isinf(bounds) & (step > 0), [values.min(), values.max()], bounds)
    lower, upper = (np.where(eligible, (end - units.centre) / units.unit, none)
                    for end, none in zip(ends, (-np.inf, np.inf), strict=True))  # fmt: skip
    steps, gold = rounded * step / units.unit, spec.panel.gold[~np.isnan(spec.panel.gold)]
    if len(gold):
        within = gold.min() >= bounds[0] and gold.max() <= bounds[1] and spec.gold_units[1] > 0
        clip = bounds if within else np.array([-np.inf, np.inf])
        gold_ends = np.sort((clip - spec.gold_units[0]) / spec.gold_units[1])
        lower, upper, steps = (
            np.r_[lower, gold_ends[0]],
            np.r_[upper, gold_ends[1]],
            np.r_[steps, 0],
        )
        spec = replace(spec, clip=clip)
    mark = (np.quantile(values, 0.5, method="lower") - units.centre) / units.unit
    inside = np.mean((values > bounds[0]) & (values < bounds[1]))
    nodes = grid(start.factor_model(), lay_out(survey, spec.group), 6 / max(inside, 0.3))
    return replace(spec, intervals=Intervals(steps, lower, upper, mark, nodes)), [
        rounding,
        bounding,
    ]


def _step(
    spec: Spec, options: Options, recording: Recording, eligible: np.ndarray
) -> tuple[float, Choice]:
    asked = options.rounding
    if asked == "auto":
        judged = eligible & (spec.n_labels >= 20)
        if spec.tie_gap:
            gap = spec.tie_gap * spec.units.unit
            text = (
                f"Most experts often tie exactly, so none is credited with noise below {gap:.2g}."
            )
            return 0.0, Choice("rounding", text, True)
        if not recording.step or recording.n_levels < 3:
            return 0.0, Choice("rounding", "Off: the labels lie on no coarse grid.")
        noise = spec.start.noise_sd[judged] * spec.units.unit / recording.step
        if len(noise) < 2 or np.quantile(noise, 0.25, method="higher") > PRECISE_STEPS:
            text = f"Off: rounding to {recording.step:g} is treated as part of the noise."
            return 0.0, Choice("rounding", text)
        text = f"On: the labels are rounded to {recording.step:g}, coarse beside their noise."
        return recording.step, Choice("rounding", text, True)
    if asked is True and not recording.step:
        raise ValueError("rounding=True, but the labels lie on no grid. Give the step instead.")
    step = recording.step if asked is True else float(asked)
    return step, Choice("rounding", f"{f'Step {step:g}' if step else 'Off'}, as you asked.")


def _before_rounding(noise_sd: np.ndarray, step: float) -> np.ndarray:
    """Invert the disagreement of rounded labels: σ·step/√π if σ is small, else σ² + step²/12."""
    small = np.sqrt(np.pi) * noise_sd**2 / (step or 1)
    return np.where(small < 0.37 * step, small, np.sqrt(np.abs(noise_sd**2 - step**2 / 12)))


def _bounds(
    spec: Spec, options: Options, recording: Recording, eligible: np.ndarray
) -> tuple[np.ndarray, Choice]:
    panel, none = spec.panel, np.array([-np.inf, np.inf])
    if options.bounds is False:
        return none, Choice("bounds", "Off, as you asked.")
    if options.bounds == "auto":
        bounds = np.array([recording.lower, recording.upper])
    else:
        bounds = np.where([end is None for end in options.bounds], none, options.bounds)
    bounds = bounds.astype(float)
    piles = " and ".join(f"{end:g}" for end in bounds[np.isfinite(bounds)])
    if options.bounds == "auto" and not piles:
        return none, Choice("bounds", "Off: labels do not pile up at either end.")
    ordinary = (spec.units.role == Role.ORDINARY)[panel.expert_index]
    outside = np.flatnonzero(ordinary & ((panel.values < bounds[0]) | (panel.values > bounds[1])))
    if options.bounds == "auto":
        if not eligible.any():
            text = f"Off: labels pile up at {piles}, but censoring needs independent experts."
            return none, Choice("bounds", text)
        return bounds, Choice("bounds", f"On: labels pile up at {piles}, so are censored.", True)
    if len(outside):
        at = outside[0]
        raise ValueError(
            f"Expert {show(panel.experts[panel.expert_index[at]])} gave item "
            f"{show(panel.items[panel.item_index[at]])} the label {panel.values[at]:g}, "
            f"outside bounds={options.bounds}."
        )
    return bounds, Choice("bounds", f"Censored at {piles or 'no value'}, as you asked.")


def _choose_tails(spec: Spec, options: Options) -> tuple[Spec, Choice]:
    start, labels = spec.start, spec.labels
    if options.heavy_tails == "auto":
        far = outlying_labels(spec, terms.starting_model(spec))
        if not len(far):
            return spec, Choice("heavy_tails", "Off: no label is too far from the others.")
        experts, counts = np.unique(labels.expert[far], return_counts=True)
        names = show_all(spec.panel.experts[experts[np.argsort(-counts, kind="stable")]], 5)
        text = (
            f"On: {len(far):,} of the labels {'is' if len(far) == 1 else 'are'} too far from the "
            f"others for Normal noise, from {names}. fit.slips() lists the likely slips."
        )
        choice = Choice("heavy_tails", text, True)
    elif options.heavy_tails:
        choice = Choice("heavy_tails", "On, as you asked.")
    else:
        return spec, Choice("heavy_tails", "Off, as you asked.")
    slipping = replace(spec, slips=Slips(slip_width(start.noise_sd), spec.slips.safe))
    return slipping, choice


def _choose_evening(spec: Spec, options: Options) -> tuple[Spec, Choice]:
    if options.even_weights != "auto":
        amount = float(options.even_weights)
        choice = Choice("even_weights", f"{f'{amount:g}' if amount else 'Off'}, as you asked.")
    elif spec.misfit:
        labels_an_item = min(spec.panel.n_labels / spec.panel.n_items, spec.panel.n_experts)
        amount = EVENING * spec.misfit * np.sqrt(labels_an_item)
        text = (
            f"{amount:.2f}: the residuals have correlations of about {spec.misfit:.2f} that the "
            "model does not explain, so weights are more even than noise alone would make them."
        )
        choice = Choice("even_weights", text, True)
    else:
        amount, choice = 0.0, Choice("even_weights", "Off: the residuals show no misfit.")
    weights = spec.n_labels * spec.informative
    typical = np.quantile(spec.start.noise_sd, 0.5, weights=weights, method="inverted_cdf")
    return replace(spec, evening=float(amount * typical**2)), choice
