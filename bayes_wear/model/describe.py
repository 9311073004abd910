"""A specification in words."""

from collections.abc import Sequence
from textwrap import fill
from typing import Any

import numpy as np

from ..data.names import show
from .anchor import level_weights
from .spec import Spec


def anchor_text(spec: Spec) -> str:
    """Say what the labels are measured against."""
    if spec.has_gold:
        return "the gold, allowing for error that all the experts share"
    if spec.reference is not None:
        return f"the consensus, on the scale of {show(spec.panel.experts[spec.reference])}"
    odd = np.any(spec.n_labels * ~spec.units.shared)
    noisy = np.any(level_weights(spec) < spec.n_labels * spec.units.shared)
    return (
        "the consensus, in which the average label is unbiased"
        + " within each set of experts" * bool(spec.component.any())
        + ", leaving out experts who are constant, reversed or in other units" * bool(odd)
        + ", with very noisy experts counting for less" * bool(noisy)
    )


def describe(spec: Spec, learner: Any, priors: Sequence[str]) -> str:
    n_features = len(spec.feature_names)
    linear = f"linear in {n_features:,} feature column{'s' * (n_features > 1)}"
    f = f"{learner!r}, cross-fitted" if spec.has_learner else linear if n_features else "constant"
    mean = "offset + " * spec.has_bias + "scale × " * spec.has_scale + "z"
    lines = {
        "z": f"Normal(f(x), item_sd²), with f {' '.join(f.split())}",
        "label": f"Normal({mean}, noise_sd²)",
        "anchor": anchor_text(spec),
    }
    if spec.fixed_item_sd is not None:
        lines["item_sd"] = f"fixed at {spec.fixed_item_sd * spec.units.unit:g}"
    if spec.repeat_sd is not None:
        linked = spec.panel.replicate_index is not None
        lines["replicates"] = "share an item × expert term" + ", and one for each occasion" * linked
    return "\n".join(
        [
            f"ExpertModel of {str(spec.panel).strip('<>').removeprefix('Panel: ')}",
            *(_entry(name, text) for name, text in lines.items()),
            "Choices, by keyword",
            *(
                _entry(choice.keyword, f"{choice.setting}. {choice.reason}")
                for choice in spec.choices
            ),
            f"Priors, for labels less {spec.units.centre:.6g}, over {spec.units.unit:.4g}",
            *(f"  {line}" for line in priors),
        ]
    )


def _entry(name: str, text: str) -> str:
    return fill(text, 96, initial_indent=f"  {name:<15}", subsequent_indent=" " * 17)
