"""The rules that turn optional terms on, each with the sentence that explains its choice.

They look only at the labels, and each leaves a panel that obeys the plain model alone.
"""

from dataclasses import replace

import numpy as np

from ..data.names import show, show_all
from ..integrate.labels import Labels
from ..integrate.moments import condition
from ..model.families.slips import Slips, slip_width
from ..model.options import Options
from ..model.rough import rough_parameters
from ..model.spec import ASKED, COPY_CORRELATION, Choice, Spec
from ..model.units import Role
from .coarseness import choose_resolution
from .resolution import Resolution
from .roles import LEAST_LABELS
from .scope import why_pairs_are_untested, why_tails_are_untested
from .tails import outlying_labels

# Unknown correlations of size ρ among m errors can move their covariance by about 2ρ√m.
EVEN_WEIGHTS_FACTOR = 2.0
# With replicates, only a label this many sds from the others turns heavy tails on.
GROSS = 10.0

_ROLES = {
    Role.OTHER_UNITS: "Far from the panel's level or scale, as if in other units, and converted",
    Role.REVERSED: "Reversed, giving high labels where the panel gives low, and turned round",
    Role.UNINFORMATIVE: "Uninformative, or following the items far less than the others do",
    Role.CONSTANT: "Constant or nearly so, and therefore uninformative",
}


def choose(spec: Spec, options: Options, resolution: Resolution, subsample: Labels) -> Spec:
    """Complete a plain specification. ``subsample`` holds standardised labels without slips."""
    untested = why_pairs_are_untested(spec, subsample)
    choices = _describe_roles(spec, options, subsample), _describe_groups(spec, options, untested)
    spec, recorded = choose_resolution(spec, options, resolution, subsample)
    spec, even = _choose_even_weights(spec, options, untested)
    spec, tails = _choose_tails(spec, options)
    return replace(spec, choices=(*choices, tails, *recorded, even))


def _describe_roles(spec: Spec, options: Options, subsample: Labels) -> Choice:
    if not options.seeks_other_units:
        reason = "Not examined, since converting an expert's labels needs a bias and a scale."
        return Choice("other_units", "Off", ASKED if options.other_units is False else reason)
    found = [
        f"{text}: {show_all(spec.panel.experts[members])}."
        for role, text in _ROLES.items()
        if (members := spec.units.role == role).any()
    ]
    if found:
        reason = " ".join(found) + " Check that these labels are the ones that you meant to fit."
        return Choice("other_units", "Found", reason, True)
    shared = np.bincount(subsample.item)[subsample.item] > 1
    judged = np.sum(np.bincount(subsample.expert[shared]) >= LEAST_LABELS)
    enough = f"{LEAST_LABELS} items with others"
    if not judged:
        return Choice("other_units", "None", f"Not examined, since no expert shares {enough}.")
    reason = "No expert is clearly reversed, constant or in other units"
    reason += f", of the {judged:,} who share {enough}" * bool(judged < len(spec.n_labels))
    return Choice("other_units", "None", f"{reason}.")


def _describe_groups(spec: Spec, options: Options, untested: str) -> Choice:
    auto = options.expert_groups == "auto"
    if np.all(spec.group < 0):
        reason = "No experts were seen to share a large part of their errors."
        if untested:
            reason = (
                f"No exact copies were seen. Shared errors were not examined, since {untested}."
            )
        return Choice("expert_groups", "None", reason if auto else ASKED)
    share = "seem to share errors" if auto else "are taken to share errors"
    groups = [
        f"{show_all(spec.panel.experts[spec.group == number])} "
        + (
            "are copies, or nearly so"
            if correlation > COPY_CORRELATION
            else f"{share} (correlation about {correlation:.2f})"
        )
        for number, correlation in enumerate(spec.group_correlation)
    ]
    reason = "; ".join(groups) + ". Their agreement counts for less."
    reason += " Check whether they have a common source; expert_groups= overrides this." * auto
    return Choice("expert_groups", "Found" if auto else "Given", reason, auto)


def _choose_tails(spec: Spec, options: Options) -> tuple[Spec, Choice]:
    slipping = replace(spec, slips=Slips(slip_width(spec.start.noise_sd), spec.slips.safe))
    if options.heavy_tails != "auto":
        asked = Choice("heavy_tails", "On" if options.heavy_tails else "Off", ASKED)
        return slipping if options.heavy_tails else spec, asked
    # A slip stands for one label, so it would misread a cell whose replicates are all far out.
    least = 0.0 if spec.repeat_sd is None else GROSS
    far = outlying_labels(spec, rough_parameters(spec), least)
    if not len(far):
        reason = "No label is clearly too far from the others for Normal noise."
        if untested := why_tails_are_untested(spec):
            reason = f"Not examined, since {untested}."
        elif least:
            reason = f"With replicates it takes a label {least:g} sds out, and none was found."
        return spec, Choice("heavy_tails", "Off", reason)
    return slipping, Choice("heavy_tails", "On", _name_slips(slipping, far), True)


def _name_slips(spec: Spec, far: np.ndarray) -> str:
    """One slip makes its item's other labels look far out too, so ask which it likeliest was."""
    panel = spec.panel
    items = np.unique(panel.item_index[far])[:2000]
    labels = spec.labels.of_items(items)
    roughly = rough_parameters(spec)
    chance = condition(roughly, spec.lay_out(labels, roughly), by_label=True).slipped
    slipped = np.flatnonzero(chance > 0.5)
    text = "Some labels lie too far from the others for Normal noise, and count for less"
    if not len(slipped):
        return f"{text}; see the items {show_all(panel.items[items], 3)}."
    counts = np.bincount(labels.expert[slipped])
    experts = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    examples = panel.items[items[labels.item[slipped[labels.expert[slipped] == experts[0]]]]]
    return (
        f"{text}. They seem to come from {show_all(panel.experts[experts], 5)}; see what "
        f"{show(panel.experts[experts[0]])} gave to {show_all(examples.unique(), 6)}."
    )


def _choose_even_weights(spec: Spec, options: Options, untested: str) -> tuple[Spec, Choice]:
    if options.even_weights != "auto":
        amount, reason = float(options.even_weights), ASKED
    else:
        labels_an_item = min(spec.panel.n_labels / spec.panel.n_items, spec.panel.n_experts)
        amount = EVEN_WEIGHTS_FACTOR * spec.misfit * np.sqrt(labels_an_item)
        reason = "The residuals' correlations show no clear misfit."
        if amount:
            reason = (
                "The residuals correlate in ways that the model does not explain, so the weights "
                "are more even than noise alone would make them."
            )
        elif untested:
            reason = f"The residuals' correlations were not examined, since {untested}."
    detected = bool(amount) and options.even_weights == "auto"
    choice = Choice("even_weights", f"{amount:.2f}" if amount else "Off", reason, detected)
    weights = spec.n_labels * spec.informative
    typical = np.quantile(spec.start.noise_sd, 0.5, weights=weights, method="inverted_cdf")
    return replace(spec, even_variance=float(amount * typical**2)), choice
