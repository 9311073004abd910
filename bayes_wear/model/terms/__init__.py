"""The model's terms. Each is a function of ordinary PyMC code that adds to the model's `Parts`.

A term that the specification does not call for adds nothing.
"""

from collections.abc import Callable

from ..parts import Parts
from .experts import bias_and_scale, noise, noise_floor
from .gold import gold
from .heavy_tails import hard_items, slips
from .sharing import groups, replicates
from .truth import true_labels

type Term = Callable[[Parts], object]

TERMS: tuple[Term, ...] = (
    true_labels,
    noise,
    bias_and_scale,
    groups,
    replicates,
    noise_floor,
    slips,
    hard_items,
    gold,
)
