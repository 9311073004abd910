"""The keywords of `ExpertModel`, checked against a panel."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np

from ..data.names import show, show_all
from ..data.panel import Panel
from .priors import Priors

type Auto = Literal["auto"]


@dataclass(frozen=True, kw_only=True)
class Options:
    """See `ExpertModel` for each one's meaning."""

    reference: Hashable | None
    expert_groups: Sequence[Sequence[Hashable]] | Auto
    bias: bool
    scale: bool
    item_sd: float | None
    priors: Priors
    other_units: Literal[False] | Auto
    heavy_tails: bool | Auto
    rounding: bool | float | Auto
    bounds: tuple[float | None, float | None] | Literal[False] | Auto
    even_weights: Literal[False] | float | Auto

    def __post_init__(self) -> None:
        def flag(value: Any) -> bool:
            return isinstance(value, bool | np.bool_)

        def amount(value: Any) -> bool:
            return isinstance(value, Real) and not flag(value) and 0 <= float(value) < math.inf

        def is_auto_or(value: Any, allowed: bool) -> bool:
            return allowed or value is False or (isinstance(value, str) and value == "auto")

        rules = {
            "bias": (flag(self.bias), "True or False"),
            "scale": (flag(self.scale), "True or False"),
            "item_sd": (self.item_sd is None or amount(self.item_sd), "None or a number ≥ 0"),
            "other_units": (is_auto_or(self.other_units, False), "'auto' or False"),
            "heavy_tails": (
                is_auto_or(self.heavy_tails, flag(self.heavy_tails)),
                "'auto', True or False",
            ),
            "rounding": (
                is_auto_or(self.rounding, flag(self.rounding) or amount(self.rounding)),
                "'auto', True, False or the step",
            ),
            "bounds": (
                is_auto_or(self.bounds, _is_range(self.bounds)),
                "'auto', False or (lower, upper) with None for no bound",
            ),
            "even_weights": (
                is_auto_or(self.even_weights, amount(self.even_weights)),
                "'auto', False or a number ≥ 0",
            ),
            "expert_groups": (
                is_auto_or(self.expert_groups, _is_nested(self.expert_groups)),
                "'auto' or a list of lists of experts",
            ),
        }
        for keyword, (valid, allowed) in rules.items():
            if not valid:
                raise ValueError(f"{keyword} must be {allowed}; got {getattr(self, keyword)!r}.")

    @property
    def seeks_other_units(self) -> bool:
        """Fixing the biases or scales says that everyone shares one unit."""
        return self.other_units == "auto" and bool(self.bias and self.scale)

    def groups_in(self, panel: Panel) -> np.ndarray | None:
        """Return each expert's given group or -1, or None if groups are to be detected."""
        if self.expert_groups == "auto":
            return None
        group = np.full(panel.n_experts, -1)
        for number, names in enumerate(self.expert_groups or []):
            members = [expert_position(panel, name, "expert_groups") for name in names]
            if len(members) < 2:
                raise ValueError(f"A group needs two experts or more; got {list(names)!r}.")
            for member in members:
                if group[member] >= 0:
                    raise ValueError(f"expert_groups lists {show(panel.experts[member])} twice.")
                group[member] = number
        return group


def expert_position(panel: Panel, name: Hashable, keyword: str) -> int:
    if name not in panel.experts:
        raise ValueError(
            f"{keyword} names {show(name)}, who is not an expert of this panel. "
            f"The experts are {show_all(panel.experts)}."
        )
    return int(panel.experts.get_loc(name))


def _is_range(value: Any) -> bool:
    if not isinstance(value, tuple | list) or len(value) != 2:
        return False
    given = [end for end in value if end is not None]
    return all(isinstance(end, Real) for end in given) and (len(given) < 2 or given[0] < given[1])


def _is_nested(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(
        np.iterable(names) and not isinstance(names, str) for names in value
    )
