"""Everything that fixes a model's posterior."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data.encoding import FeatureEncoder
from ..data.panel import Panel
from .design import Rotation
from .factor import ITEM_LATITUDE, FactorModel
from .families.intervals import Intervals, as_intervals
from .families.slips import Slips, with_slips
from .priors import Priors
from .rows import Labels, Rows, lay_out
from .start import Estimate
from .survey import survey_items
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
    evening: float  # the variance added to every expert's noise when labels are combined
    choices: tuple[Choice, ...]

    @property
    def has_gold(self) -> bool:
        return len(self.gold_start) > 0

    @property
    def gold_floor(self) -> float:
        """The least variance of gold about its line: a sharper one would fall between the nodes."""
        nodes = self.intervals.nodes
        return float(0.7 * (nodes[1] - nodes[0])) ** 2 if len(nodes) else 1e-12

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
        return Labels(*by_label, self.design, self.item_component)

    @cached_property
    def survey(self) -> Labels:
        """The labels of enough items to judge every expert."""
        return self.labels.of_items(survey_items(self.labels, self.n_labels, self.panel.gold))

    @property
    def gold(self) -> np.ndarray:
        """The known true labels in standardised units."""
        return (self.panel.gold - self.gold_units[0]) / self.gold_units[1]

    def groups_of(self, model: FactorModel) -> np.ndarray:
        """Extend ``group`` to the model's further experts, such as gold, who are in none."""
        return np.r_[self.group, np.full(model.offset.shape[-1] - len(self.group), -1)]

    def steps_of(self, model: FactorModel) -> np.ndarray:
        """Return the step to which each of the model's experts is taken to round, or 0."""
        return np.r_[self.intervals.step, 0][: model.offset.shape[-1]]

    def rows(self, labels: Labels, guess: FactorModel) -> tuple[Rows, np.ndarray]:
        """Lay labels out with one case an item, seeking slips near the parameters ``guess``.

        Also returns, for each label of the rows, its position in ``labels``.
        """
        rows = lay_out(labels, self.groups_of(guess), self.repeat_sd is not None)
        guess = guess._replace(item_variance=ITEM_LATITUDE**2 * guess.item_variance)
        return with_slips(as_intervals(rows, self.intervals), self.slips, guess)
