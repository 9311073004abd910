"""Decide whether labels are rounded or censored, and how little noise an expert may have."""

from dataclasses import replace

import numpy as np

from ..data.names import show, show_all
from ..integrate.labels import Labels
from ..integrate.layout import lay_out
from ..model.families.intervals import Intervals, grid
from ..model.options import Options
from ..model.spec import ASKED, Choice, Spec
from ..model.units import Role
from .resolution import Resolution

# Below this many steps of noise, experts make the same rounding error, so it cannot average out.
PRECISE_STEPS = 0.42
UNBOUNDED = np.array([-np.inf, np.inf])


def may_be_intervals(spec: Spec) -> np.ndarray:
    """Mark the experts whose labels can be taken as rounded or censored."""
    # Intervals are integrated over z alone, so their experts can share nothing else.
    eligible = (spec.units.role == Role.ORDINARY) & (spec.group < 0)
    return eligible & (spec.repeat_sd is None and spec.fixed_item_sd != 0)


def choose_resolution(
    spec: Spec, options: Options, resolution: Resolution, subsample: Labels
) -> tuple[Spec, list[Choice]]:
    eligible = may_be_intervals(spec)
    for keyword in ("rounding", "bounds"):
        if getattr(options, keyword) not in ("auto", False) and not eligible.any():
            raise ValueError(
                f"{keyword}= cannot be used with replicates, with item_sd=0, or when every expert "
                "is in a group."
            )
    step, rounding = _step(spec, options, resolution, eligible)
    bounds, bounding = _bounds(spec, options, resolution, eligible)
    grid_step = 0.0 if options.rounding is False else step or resolution.step
    spec = _with_floor(spec, grid_step / spec.units.unit, eligible & (step > 0))
    if step or np.isfinite(bounds).any():
        spec = _with_intervals(spec, step, bounds, eligible, subsample)
    return spec, [rounding, bounding]


def _step(
    spec: Spec, options: Options, resolution: Resolution, eligible: np.ndarray
) -> tuple[float, Choice]:
    asked, step = options.rounding, resolution.step
    if asked is True and not step:
        raise ValueError("rounding=True, but the labels lie on no grid. Give the step instead.")
    if asked != "auto":
        step = step if asked is True else float(asked)
        return step, Choice("rounding", f"{step:g}" if step else "Off", ASKED)
    if spec.tie_gap:
        gap = spec.tie_gap * spec.units.unit
        text = f"Many labels tie exactly, so no expert is credited with noise below {gap:.2g}."
        return 0.0, Choice("rounding", "Off", text, True)
    if not step or resolution.n_levels < 3:
        return 0.0, Choice("rounding", "Off", "No coarse grid of three values or more was seen.")
    noise = spec.start.noise_sd[eligible & (spec.n_labels >= 20)] * spec.units.unit / step
    if len(noise) < 2 or np.quantile(noise, 0.25, method="higher") > PRECISE_STEPS:
        return 0.0, Choice(
            "rounding", "Off", f"Rounding to {step:g} is taken as part of the noise."
        )
    text = (
        f"The labels are rounded to {step:g}, which is coarse beside some experts' noise, so a "
        "label stands for an interval" + _except_whom(spec, eligible)
    )
    return step, Choice("rounding", f"{step:g}", text, True)


def _bounds(
    spec: Spec, options: Options, resolution: Resolution, eligible: np.ndarray
) -> tuple[np.ndarray, Choice]:
    if options.bounds is False:
        return UNBOUNDED, Choice("bounds", "Off", ASKED)
    given = (resolution.lower, resolution.upper) if options.bounds == "auto" else options.bounds
    bounds = np.array(
        [none if end is None else end for end, none in zip(given, UNBOUNDED, strict=True)], float
    )
    ends = " and ".join(f"{end:g}" for end in bounds[np.isfinite(bounds)])
    if options.bounds != "auto":
        _check_within(spec, bounds)
        return bounds, Choice("bounds", ends or "Off", ASKED)
    if not ends:
        return bounds, Choice(
            "bounds", "Off", "No pile of labels at either end looks like censoring."
        )
    if not eligible.any():
        text = (
            f"Labels pile up at {ends}, but cannot be censored with replicates, with item_sd=0, or "
            "when every expert is in a group."
        )
        return UNBOUNDED, Choice("bounds", "Off", text)
    text = f"Labels pile up at {ends}, so a label there stands for anything at or beyond it"
    return bounds, Choice("bounds", ends, text + _except_whom(spec, eligible), True)


def _except_whom(spec: Spec, eligible: np.ndarray) -> str:
    """End a sentence on intervals with the experts whose labels are taken as they are."""
    others = spec.panel.experts[~eligible & (spec.n_labels > 0)]
    return f", except from {show_all(others, 5)}." if len(others) else "."


def _check_within(spec: Spec, bounds: np.ndarray) -> None:
    panel = spec.panel
    outside = (panel.values < bounds[0]) | (panel.values > bounds[1])
    for at in np.flatnonzero(outside & spec.units.shared[panel.expert_index])[:1]:
        raise ValueError(
            f"Expert {show(panel.experts[panel.expert_index[at]])} gave item "
            f"{show(panel.items[panel.item_index[at]])} the label {panel.values[at]:g}, "
            f"outside the bounds {bounds[0]:g} to {bounds[1]:g}."
        )


def _with_floor(spec: Spec, step: float, rounded: np.ndarray) -> Spec:
    """Set each expert's least noise. ``step`` is that of the labels' grid, modelled or not."""
    noise_sd, role = spec.start.noise_sd, spec.units.role
    # A copy would otherwise pin its bias and scale to its source's more tightly than NUTS can walk.
    floor = np.maximum(np.where(spec.group >= 0, 0.1, 0.01) * noise_sd, spec.tie_gap)
    if spec.repeat_sd is not None:
        floor = np.minimum(np.maximum(floor, 0.03 * noise_sd), spec.repeat_sd / 2)
    # Rounding that is not modelled is still noise, which stops lucky ties from looking perfect.
    floor = np.maximum(floor, spec.units.shared * step * np.where(rounded, 0.03, 12**-0.5))
    floor = np.where(role == Role.CONSTANT, 0.9 * np.median(noise_sd), floor)

    # Rounded labels disagree with variance σ·step/√π if σ is small, and σ² + step²/12 if not.
    if_small = np.sqrt(np.pi) * noise_sd**2 / (step or 1)
    if_large = np.sqrt(np.abs(noise_sd**2 - step**2 / 12))
    noise_sd = np.where(rounded, np.where(if_small < 0.37 * step, if_small, if_large), noise_sd)
    start = replace(spec.start, noise_sd=np.maximum(noise_sd, 1.1 * floor))
    return replace(spec, start=start, noise_floor=floor)


def _with_intervals(
    spec: Spec, step: float, bounds: np.ndarray, eligible: np.ndarray, subsample: Labels
) -> Spec:
    units, panel = spec.units, spec.panel
    values = panel.values[(units.role == Role.ORDINARY)[panel.expert_index]]
    if np.any(safe := spec.slips.is_safe((values - units.centre) / units.unit)):
        values = values[safe]
    # The ends of a rounded scale stand for everything beyond them too.
    ends = np.where(np.isinf(bounds) & (step > 0), [values.min(), values.max()], bounds)
    ends = np.where(eligible[:, None], (ends - units.centre) / units.unit, UNBOUNDED)
    steps = eligible * step / units.unit
    clip = bounds if _truth_is_bounded(spec, bounds) else UNBOUNDED
    if spec.has_gold:
        ends = np.vstack([ends, (clip - units.centre) / units.unit])
        steps = np.r_[steps, 0]
    mark = (np.quantile(values, 0.5, method="lower") - units.centre) / units.unit
    # The start takes censored labels at face value, so it understates z's spread and the noise.
    inside = max(np.mean((values > bounds[0]) & (values < bounds[1])), 0.2)
    nodes = grid(spec.start.parameters(), lay_out(subsample, spec.group), 6 / inside)
    start = replace(spec.start, noise_sd=spec.start.noise_sd / np.where(eligible, inside**0.5, 1))
    intervals = Intervals(steps, ends[:, 0].copy(), ends[:, 1].copy(), float(mark), nodes)
    return replace(spec, start=start, intervals=intervals, clip=clip)


def _truth_is_bounded(spec: Spec, bounds: np.ndarray) -> bool:
    """The bounds are the experts' alone if the anchor is in other units or lies beyond them."""
    if spec.reference is not None:
        return bool(spec.units.shared[spec.reference])
    gold = spec.panel.gold[~np.isnan(spec.panel.gold)]
    same_units = spec.gold_units.tolist() == [spec.units.centre, spec.units.unit]
    return same_units and bool(np.all((gold >= bounds[0]) & (gold <= bounds[1])))
