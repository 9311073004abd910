"""Everything that fixes a model's posterior."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..data.encoding import FeatureEncoder
from ..data.panel import Panel
from ..integrate.labels import Labels
from ..integrate.layout import Layout, lay_out
from ..integrate.parameters import Parameters
from ..integrate.patterns import with_patterns
from .design import Rotation
from .estimate import Estimate
from .families.intervals import Intervals, as_intervals, grid_between
from .families.slips import Slips
from .priors import Priors
from .subsample import subsample_items
from .units import Role, Units

# Experts whose errors correlate more than this are copies.
COPY_CORRELATION = 0.97

ASKED = "As you asked."


@dataclass(frozen=True)
class Choice:
    """What was decided for one keyword of `ExpertModel`, and why."""

    keyword: str
    setting: str
    reason: str  # a sentence that can stand alone
    detected: bool = False  # the data, not the user, called for more than the plain model


@dataclass(frozen=True, eq=False)
class Spec:
    """A panel with every choice made. Arrays are by expert unless they say otherwise."""

    panel: Panel
    priors: Priors
    has_bias: bool
    has_scale: bool
    fixed_item_sd: float | None  # in standardised units
    reference: int | None
    n_labels: np.ndarray
    units: Units
    values: np.ndarray  # by label, standardised
    component: np.ndarray
    item_component: np.ndarray
    rotation: Rotation
    design: np.ndarray  # by item: the rotated features
    has_learner: bool  # if so, the only feature is its out-of-fold prediction
    start: Estimate
    noise_floor: np.ndarray
    tie_gap: float  # the least noise that labels are credited with if most tie; else 0
    group: np.ndarray
    group_correlation: np.ndarray  # by group, as estimated for the start
    repeat_sd: np.ndarray | None  # within a cell, as estimated for the start; None if no repeats
    gold_start: np.ndarray  # intercept, slope and sd of gold on z; empty without gold
    gold_units: np.ndarray  # its centre and unit
    slips: Slips
    intervals: Intervals
    clip: np.ndarray  # the range of the true label, in the user's units
    misfit: float  # unexplained residual correlation
    even_variance: float  # the variance added to every expert's noise when labels are combined
    choices: tuple[Choice, ...]
    standard_variables: tuple[str, ...] = ()  # those of the package's own terms
    # Where a term varies within an expert or a component; empty if none does.
    label_row: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    item_intercept: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))

    @property
    def has_gold(self) -> bool:
        return len(self.gold_start) > 0

    @property
    def gold_floor(self) -> float:
        """The least variance of gold about its line: a sharper one would fall between the nodes."""
        nodes = self.intervals.nodes
        return float(0.7 * (nodes[1] - nodes[0])) ** 2 if len(nodes) else 1e-12

    @property
    def has_hard_items(self) -> bool:
        """Not on a coarse or piled scale, where every item with any disagreement would be hard."""
        is_coarse = self.intervals.applies.any() or self.slips.safe[0] <= self.slips.safe[1]
        return self.slips.possible and not is_coarse

    @property
    def has_adaptive_grid(self) -> bool:
        """The start knows nothing of terms, which may leave far less noise than it saw."""
        return len(self.label_row) > 0 and bool(self.intervals.applies.any())

    @property
    def n_components(self) -> int:
        return len(self.start.intercept)

    @property
    def informative(self) -> np.ndarray:
        return self.units.role < Role.UNINFORMATIVE

    @property
    def original(self) -> np.ndarray:
        """Each expert's own position or, among copies, that of the one with most labels."""
        original = np.arange(len(self.group))
        for number in np.flatnonzero(self.group_correlation > COPY_CORRELATION):
            members = np.flatnonzero(self.group == number)
            original[members] = members[self.n_labels[members].argmax()]
        return original

    @cached_property
    def encoder(self) -> FeatureEncoder:
        return FeatureEncoder.from_frame(self.panel.features)

    @property
    def feature_names(self) -> list[str]:
        return ["learner"] if self.has_learner else self.encoder.names

    @property
    def labels(self) -> Labels:
        """The panel's labels in standardised units, without gold."""
        panel = self.panel
        by_label = panel.item_index, panel.expert_index, self.values, panel.replicate_index
        own = (part if len(part) else None for part in (self.label_row, self.item_intercept))
        return Labels(*by_label, self.design, self.item_component, *own)

    @cached_property
    def subsample(self) -> Labels:
        """The labels of enough items to judge every expert."""
        return self.labels.of_items(subsample_items(self.labels, self.n_labels, self.panel.gold))

    @property
    def gold(self) -> np.ndarray:
        """The known true labels in standardised units."""
        return (self.panel.gold - self.gold_units[0]) / self.gold_units[1]

    def label_units(self, expert: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the centre and the unit of these experts' labels. Gold follows the last."""
        own = self.units.expert_centre, self.units.expert_unit
        return np.append(own[0], self.gold_units[0])[expert], np.append(own[1], self.gold_units[1])[
            expert
        ]

    def by_row(self, by_expert: np.ndarray, params: Parameters, other: float = 0.0) -> np.ndarray:
        """Give each row of ``params`` its expert's value. Gold and unseen experts get ``other``."""
        values = np.full(params.offset.shape[-1], other)
        values[: self.panel.n_experts] = by_expert[: self.panel.n_experts]
        if len(self.label_row):
            values[self.label_row] = by_expert[self.panel.expert_index]
        return values

    def as_normal(self, labels: Labels) -> Layout:
        """Lay labels out as though none were an interval or a slip."""
        return lay_out(labels, self.group, self.repeat_sd is not None)

    def lay_out(self, labels: Labels, roughly: Parameters) -> Layout:
        """Lay labels out in full. ``roughly`` guides the approximations that some items need."""
        layout = as_intervals(self.as_normal(labels), labels.expert, self.intervals, self.slips)
        if self.has_adaptive_grid:
            own = grid_between(layout.grid[0], layout.grid[-1], roughly, layout)
            layout = layout._replace(grid=max(own, layout.grid, key=len))
        if not self.slips.possible:
            return layout
        layout = layout._replace(as_slip=self.slips.log_density(labels.expert, labels.value))
        return with_patterns(layout, roughly)
