"""The labels as an observed PyMC distribution, with every z integrated out."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.logprob.abstract import _logprob
from pytensor.gradient import disconnected_type
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import generate_fallback_impl, numba_funcify
from pytensor.tensor.random.op import RandomVariable

from ..integrate.layout import Layout
from ..integrate.moments import log_density_by_case, log_likelihood
from ..integrate.parameters import Parameters, Tensor
from .draw import draw_labels
from .observed import layout_by_item, observed_labels, observed_order, observed_values
from .rough import rough_parameters
from .spec import Spec

_SIGNATURE = ",".join(f"({name})" for name in Parameters._fields) + "->(observation)"


def observe_labels(spec: Spec, params: Parameters) -> None:
    """Add the variable ``label``, of the labels and then any gold, to the current model."""
    _, labels = ExpertLabelsRV(spec)(
        *params, rng=pt.random.shared_rng(seed=None), return_next_rng=True
    )
    pm.modelcontext(None).register_rv(labels, "label", observed=observed_values(spec))


def labels_of(model: pm.Model) -> tuple[Spec, Parameters, Tensor]:
    """Return a model's specification, its labels' parameters, and the variable ``label``."""
    for rv in model.observed_RVs:
        if isinstance(op := rv.owner.op, ExpertLabelsRV):
            return op.spec, Parameters(*op.dist_params(rv.owner)), rv
    raise ValueError("The PyMC model no longer observes the variable 'label'.")


class ExpertLabelsRV(RandomVariable):
    """The distribution that `Parameters` describes. Its log density has an entry for each item."""

    __props__: Any = ("spec", *RandomVariable.__props__)
    _print_name = ("ExpertLabels", r"\operatorname{ExpertLabels}")
    name, signature, dtype = "ExpertLabels", _SIGNATURE, "float64"

    def __init__(self, spec: Spec, **options: Any) -> None:
        self.spec = spec
        super().__init__(**options)

    def __str__(self) -> str:
        return "ExpertLabels"

    def _supp_shape_from_params(self, dist_params: Any, param_shapes: Any = None) -> tuple[int]:
        return (self.spec.panel.n_labels + int(np.isfinite(self.spec.panel.gold).sum()),)

    def rng_fn(self, rng: np.random.Generator, *arguments: Any) -> np.ndarray:
        *fields, size = arguments
        batch = np.broadcast_shapes(size or (), *(field.shape[:-1] for field in fields))
        params = Parameters(*(np.broadcast_to(f, (*batch, f.shape[-1])) for f in fields))
        labels = observed_labels(self.spec)
        drawn = draw_labels(self.spec, labels, map(params.take, np.ndindex(batch)), rng)
        return np.reshape(list(drawn), (*batch, -1))[..., observed_order(self.spec, labels)]


@_logprob.register(ExpertLabelsRV)
def _by_item(
    op: ExpertLabelsRV, values: Sequence[Tensor], rng: Any, size: Any, *fields: Tensor, **_: Any
) -> Tensor:
    tables = Parameters(*fields).tables(op.spec.has_hard_items, pt)
    return ItemLogDensity(op.spec)(values[0], *tables)


class ItemLogDensity(Op):
    """From the observed values and the three tables to each item's log density."""

    __props__ = ("spec",)

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self._last: tuple[np.ndarray, Layout, np.ndarray] | None = None

    def __str__(self) -> str:
        return type(self).__name__

    def make_node(self, *inputs: Tensor) -> Apply:
        return Apply(self, [*map(pt.as_tensor, inputs)], [pt.dvector()])

    def perform(self, node: Apply, inputs: Sequence[Any], outputs: list[list[Any]]) -> None:
        layout, to_own_units = self._laid_out(inputs[0])
        outputs[0][0] = log_density_by_case(tuple(inputs[1:]), layout) + to_own_units

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[False], [True], [True], [True]]

    def pullback(
        self, inputs: Sequence[Tensor], outputs: Any, cotangents: Sequence[Tensor]
    ) -> list:
        return [disconnected_type(), *_Slopes(self.spec).make_node(*inputs, *cotangents).outputs]

    def _laid_out(self, values: np.ndarray) -> tuple[Layout, np.ndarray]:
        if self._last is None or not np.array_equal(values, self._last[0]):
            labels, roughly = observed_labels(self.spec, values), rough_parameters(self.spec)
            if self.spec.has_adaptive_grid:  # there are no draws here to adapt it to
                roughly = roughly._replace(variance=roughly.variance / 25)
            self._last = values.copy(), *layout_by_item(self.spec, labels, roughly)[1:]
        return self._last[1:]


class _Slopes(ItemLogDensity):
    """The slopes, in the three tables, of a weighted sum of the items' log densities."""

    def make_node(self, *inputs: Tensor) -> Apply:
        return Apply(self, [*map(pt.as_tensor, inputs)], [pt.dmatrix(), pt.dmatrix(), pt.dvector()])

    def perform(self, node: Apply, inputs: Sequence[Any], outputs: list[list[Any]]) -> None:
        layout = self._laid_out(inputs[0])[0]._replace(weight=np.array(inputs[4], float))
        for output, slopes in zip(
            outputs, log_likelihood(tuple(inputs[1:4]), layout)[1], strict=True
        ):
            output[0] = slopes

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        raise NotImplementedError("The labels' density has no second derivative.")


@numba_funcify.register(ItemLogDensity)
def _call_from_numba(op: ItemLogDensity, node: Apply, **_: Any) -> Callable:
    """The loop is compiled already, so calling it through Python is not worth a warning."""
    with warnings.catch_warnings(action="ignore"):
        return generate_fallback_impl(op, node)
