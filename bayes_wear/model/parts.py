"""What a term sees of the model, and what it can add to."""

from dataclasses import replace
from typing import Any

import numpy as np
import pytensor.tensor as pt
from numpy.typing import ArrayLike
from pytensor.graph.traversal import ancestors
from pytensor.tensor.variable import TensorConstant

from ..integrate.parameters import ROW_FIELDS, Parameters, Tensor
from .anchor import panel_mean
from .spec import Spec

type Effect = tuple[Tensor, np.ndarray]  # its values, and which one each label or item takes


class Parts:
    """The model while it is being built. Each term gets it, inside the PyMC model's context.

    A term declares its priors with ordinary PyMC code, which may use the dimensions ``"expert"``
    and ``"item"``, and then calls one of the ``add_to_`` methods. Effects are in the labels' units.

    Each method takes an ``effect`` with a value for every label, in the order of
    ``panel.to_long()``, or for every item. If many of them share a value, give just the distinct
    values, and in ``by`` the position of each one's value. That fits far faster.

    Attributes
    ----------
    panel : Panel
    item, expert : ndarray of int, shape (n_labels,)
        Each label's item and expert, by position.
    unit : float
        The typical sd of the labels, for setting the scale of a prior.

    Examples
    --------
    >>> import pymc as pm
    >>> def order_effect(parts):
    ...     later = pm.Normal("later", 0, 0.2 * parts.unit, dims="expert")
    ...     parts.add_to_bias(later[parts.expert] * parts.item / parts.panel.n_items)
    """

    def __init__(self, spec: Spec) -> None:
        self.spec, self.priors, self.panel = spec, spec.priors, spec.panel
        self.item, self.expert = spec.panel.item_index, spec.panel.expert_index
        self.unit = spec.units.unit
        # The package's own terms set these, in standardised units; see `Parameters`.
        zeros, one = np.zeros(spec.panel.n_experts), np.ones(1)
        self.params = Parameters.independent(zeros, zeros + 1, zeros, one, one, np.empty(0))
        self.gold: dict[str, Tensor] = {}
        self._effects: dict[str, list[Effect]] = {"truth": [], "bias": [], "scale": [], "noise": []}

    def add_to_truth(self, effect: Tensor, by: ArrayLike | None = None) -> None:
        """Add to the prior mean of each item's true label."""
        self._add("truth", effect, by, self.panel.n_items, "item")

    def add_to_bias(self, effect: Tensor, by: ArrayLike | None = None) -> None:
        """Add to the mean of each label."""
        self._add("bias", effect, by, self.panel.n_labels, "label")

    def add_to_scale(self, effect: Tensor, by: ArrayLike | None = None) -> None:
        """Add to how far each label moves when the true label moves 1 from the panel's centre."""
        self._add("scale", effect, by, self.panel.n_labels, "label")

    def add_to_log_noise(self, effect: Tensor, by: ArrayLike | None = None) -> None:
        """Add to the natural logarithm of each label's noise sd."""
        self._add("noise", effect, by, self.panel.n_labels, "label")

    def set(self, **fields: Tensor) -> None:
        """Replace fields of ``params``."""
        self.params = self.params._replace(**fields)

    def finished(self) -> tuple[Spec, Parameters]:
        """Return the parameters, and the specification that says which row each label has."""
        spec, params = self.spec, Parameters(*map(pt.as_tensor, self.params))
        rows = [params.by_row()]
        if self.gold:
            rows.append(
                {name: pt.stack([self.gold.get(name, np.float64(0))]) for name in ROW_FIELDS}
            )
        if effects := [e for name in ("bias", "scale", "noise") for e in self._effects[name]]:
            own = _Rows(self.expert, self.panel.n_experts, effects)
            bias, scale, noise = (own.total(self._effects[n]) for n in ("bias", "scale", "noise"))
            unit = spec.units.expert_unit[own.parent]
            offset, loading, noise = bias / unit, scale * self.unit / unit, pt.exp(2 * noise)
            # What a term adds for the whole panel belongs to z.
            if spec.has_bias and self._effects["bias"]:
                offset -= panel_mean(own.average(offset), spec)[own.parent]
            if spec.has_scale and self._effects["scale"]:
                loading -= panel_mean(own.average(loading), spec)[own.parent]
            parents = {name: row[own.parent] for name, row in rows[0].items()}
            rows.append(_changed(parents, offset, loading, noise))
            # An expert's own row, which the answers describe, is the average over its labels.
            averages = own.average(offset), own.average(loading), 1 + own.average(noise - 1)
            rows[0] = _changed(rows[0], *averages)
            spec = replace(spec, label_row=self.panel.n_experts + spec.has_gold + own.number)
        if len(rows) > 1:
            joined = {name: pt.concatenate([part[name] for part in rows]) for name in ROW_FIELDS}
            params = params._replace(**joined)
        if effects := self._effects["truth"]:
            own = _Rows(spec.item_component, spec.n_components, effects)
            shift = own.total(effects) / self.unit
            means = params.intercept + own.average(shift), params.intercept[own.parent] + shift
            params = params._replace(intercept=pt.concatenate(means))
            spec = replace(spec, item_intercept=spec.n_components + own.number)
        return spec, params

    def _add(self, target: str, effect: Any, by: ArrayLike | None, size: int, noun: str) -> None:
        effect = pt.as_tensor(effect)
        positions = np.arange(size) if by is None else np.asarray(by)
        if positions.shape != (size,) or positions.dtype.kind not in "biu" or positions.min() < 0:
            raise ValueError(
                f"by= must hold a position from 0 for each of the {size:,} {noun}s; got "
                f"{positions.dtype} of shape {positions.shape}."
            )
        constants = (part.data for part in ancestors([effect]) if isinstance(part, TensorConstant))
        if any(np.isnan(constant).any() for constant in constants):
            raise ValueError(f"An effect on the {target} is computed from a missing value (NaN).")
        shape = tuple(effect.shape.eval(mode="FAST_COMPILE").tolist())
        if len(shape) != 1 or (by is None and shape[0] != size):
            raise ValueError(
                f"An effect must be a vector with a value for each of the {size:,} {noun}s, or for "
                f"each position in by=; got the shape {shape}."
            )
        if positions.max() >= shape[0]:
            raise ValueError(
                f"by= goes up to {positions.max():,}, but the effect has only {shape[0]:,} values."
            )
        self._effects[target].append((effect, positions.astype(np.int64)))


class _Rows:
    """The distinct combinations of a parent, such as an expert, and of the effects' positions."""

    def __init__(self, parent: np.ndarray, n_parents: int, effects: list[Effect]) -> None:
        number = parent
        for _, positions in effects:
            number = np.unique(number * (positions.max() + 1) + positions, return_inverse=True)[1]
        _, self.example, count = np.unique(number, return_index=True, return_counts=True)
        self.number, self.parent, self.n_parents = number, parent[self.example], n_parents
        self.share = count / np.bincount(parent)[self.parent]

    def total(self, effects: list[Effect]) -> Tensor:
        values = (effect[positions[self.example]] for effect, positions in effects)
        return sum(values, pt.zeros(len(self.example)))

    def average(self, values: Tensor) -> Tensor:
        """Return each parent's mean over its labels or items."""
        return pt.zeros(self.n_parents)[self.parent].inc(self.share * values)


def _changed(rows: dict[str, Tensor], offset: Tensor, loading: Tensor, noise: Tensor) -> dict:
    """Add to the offsets and the loadings, and multiply the noise's variance."""
    shared = {name: rows[name] * pt.sqrt(noise) for name in ("group", "cell", "occasion")}
    own = {"offset": rows["offset"] + offset, "loading": rows["loading"] + loading}
    return rows | shared | own | {"variance": rows["variance"] * noise}
