"""Write a PyTensor graph on a tape."""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pymc as pm
from pytensor import scalar as ps
from pytensor.compile import SharedVariable, ViewOp
from pytensor.compile.builders import OpFromGraph
from pytensor.graph import Apply, Constant, Variable
from pytensor.graph.traversal import toposort
from pytensor.raise_op import CheckAndRaise
from pytensor.tensor import basic, subtensor
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.elemwise import DimShuffle, Elemwise
from pytensor.tensor.extra_ops import CumOp
from pytensor.tensor.math import All, Dot, Sum
from pytensor.tensor.math import Any as AnyOf
from pytensor.tensor.random.op import RNGConsumerOp
from pytensor.tensor.shape import Reshape, Shape, Shape_i, SpecifyShape

from .recorder import Recorder, Traced
from .tape import Step

# A product with a matrix takes a step for each entry.
MOST_STEPS = 20_000_000


class NotOnTapeError(NotImplementedError):
    """The graph has an operation that a tape cannot take, so PyTensor must compile it."""


def _differs(a: Any, b: Any) -> Traced:
    return (a < b) + (a > b)


def _where(condition: Any, a: Any, b: Any) -> Traced:
    traced = next(part for part in (condition, a, b) if isinstance(part, Traced))
    return traced.recorder.where(condition, a, b)


_ELEMENTWISE: dict[type, Callable] = {
    ps.Add: lambda *parts: reduce(operator.add, parts),
    ps.Mul: lambda *parts: reduce(operator.mul, parts),
    ps.Sub: operator.sub,
    ps.TrueDiv: operator.truediv,
    ps.Neg: operator.neg,
    ps.Pow: operator.pow,
    ps.Sqr: lambda a: a * a,
    ps.Sqrt: lambda a: a.apply(Step.SQRT),
    ps.Reciprocal: lambda a: 1 / a,
    ps.Exp: Traced.exp,
    ps.Expm1: lambda a: a.exp() - 1,
    ps.Log: Traced.log,
    ps.Log1p: lambda a: a.apply(Step.LOG1P),
    ps.Softplus: Traced.softplus,
    ps.Sigmoid: lambda a: a.apply(Step.SIGMOID),
    ps.Tanh: lambda a: 2 * (2 * a).apply(Step.SIGMOID) - 1,
    ps.Sin: lambda a: a.apply(Step.SIN),
    ps.Cos: lambda a: (a + np.pi / 2).apply(Step.SIN),
    ps.Sign: lambda a: (a > 0) - (a < 0),
    ps.Abs: lambda a: a * ((a > 0) - (a < 0)),
    ps.Maximum: lambda a, b: _where(b > a, b, a),
    ps.Minimum: lambda a, b: _where(b < a, b, a),
    ps.Switch: _where,
    ps.LT: operator.lt,
    ps.GT: operator.gt,
    ps.LE: lambda a, b: 1 - (a > b),
    ps.GE: lambda a, b: 1 - (a < b),
    ps.NEQ: _differs,
    ps.EQ: lambda a, b: 1 - _differs(a, b),
    ps.AND: operator.mul,
    ps.OR: lambda a, b: a + b > 0,
    ps.Invert: lambda a: 1 - a,
    ps.Clip: lambda a, low, high: _where(a < low, low, _where(a > high, high, a)),
    # A density that meets such a number counts as a divergence anyway.
    ps.IsNan: lambda a: np.zeros(a.shape, bool),
    ps.IsInf: lambda a: np.zeros(a.shape, bool),
    ps.Identity: lambda a: a,
}
# These only move their first input's numbers about, or those of all their inputs.
_MOVING_FIRST = (
    DimShuffle,
    subtensor.Subtensor,
    subtensor.AdvancedSubtensor,
    basic.Alloc,
    basic.Split,
    Reshape,
    SpecifyShape,
)
_MOVING_ALL = (basic.Join, basic.MakeVector)
_UNCHANGED = (ViewOp, basic.ScalarFromTensor, basic.TensorFromScalar)


class Translator:
    """Gives each variable of a graph its value: an array if it is constant, else a `Traced`.

    The caller puts the values of the graph's random variables in ``values``. Any other is an error
    or, with ``may_draw``, is drawn, which suits a graph that needs only its shape.
    """

    def __init__(self, recorder: Recorder, may_draw: bool = False) -> None:
        self.recorder, self.may_draw = recorder, may_draw
        self.values: dict[Variable, Any] = {}

    def __call__(self, outputs: Sequence[Variable]) -> list[Any]:
        for node in toposort(outputs, blockers=self.values):
            found = self._apply(node, [self._value(variable) for variable in node.inputs])
            self.values.update(zip(node.outputs, found, strict=True))
        return [self._value(variable) for variable in outputs]

    def observe(self, model: pm.Model) -> None:
        """Give each observed variable its data."""
        data = self([model.rvs_to_values[rv] for rv in model.observed_RVs])
        self.values.update(zip(model.observed_RVs, data, strict=True))

    def _value(self, variable: Variable) -> Any:
        if variable in self.values:
            return self.values[variable]
        if isinstance(variable, SharedVariable):
            return variable.get_value(borrow=True)
        if isinstance(variable, Constant):
            return variable.data
        raise NotOnTapeError(f"the input {variable}")

    def _apply(self, node: Apply, inputs: list[Any]) -> list[Any]:
        op = node.op
        if isinstance(op, RNGConsumerOp) and not self.may_draw:
            raise NotOnTapeError(str(op))
        if isinstance(op, OpFromGraph):
            inner = Translator(self.recorder, self.may_draw)
            inner.values.update(zip(op.inner_inputs, inputs, strict=True))
            return inner(op.inner_outputs)
        traced = [isinstance(value, Traced) for value in inputs]
        if not any(traced):
            return _perform(node, inputs)
        if isinstance(op, Shape | Shape_i):
            return _perform(node, [inputs[0].places])
        if isinstance(op, _MOVING_ALL):
            return self._move(node, inputs, len(inputs))
        if isinstance(op, _MOVING_FIRST):
            return self._move(node, inputs, 1)
        return [self._compute(node, inputs)]

    def _move(self, node: Apply, inputs: list[Any], n_moved: int) -> list[Traced]:
        """Let the operation itself move the numbers' places."""
        if any(isinstance(index, Traced) for index in inputs[n_moved:]):
            raise NotOnTapeError(f"{node.op} at a place that is not known")
        places = [self.recorder.traced(value).places for value in inputs[:n_moved]]
        if isinstance(node.op, basic.MakeVector):  # it would cast them
            return [Traced(self.recorder, places)]
        stand_ins = [np.array(part, float) for part in places]
        if node.outputs[0].type.dtype != "float64":  # which alone holds every place exactly
            node = node.op.make_node(*map(basic.as_tensor, stand_ins), *node.inputs[n_moved:])
        return [
            Traced(self.recorder, part) for part in _perform(node, stand_ins + inputs[n_moved:])
        ]

    def _compute(self, node: Apply, inputs: list[Any]) -> Traced:
        op, first = node.op, inputs[0]
        if isinstance(op, Elemwise):
            return self._elementwise(node, inputs)
        if isinstance(op, _UNCHANGED):
            return first
        if isinstance(op, CheckAndRaise):  # as PyMC does with a parameter out of its range
            holds = reduce(operator.mul, inputs[1:])
            return self.recorder.traced(first) + self.recorder.where(holds, 0, -np.inf)
        if isinstance(op, subtensor.AdvancedIncSubtensor | subtensor.IncSubtensor):
            return self._increment(node, inputs)
        if isinstance(op, Sum):
            return first.sum(op.axis)
        if isinstance(op, All):
            return (1 - first).sum(op.axis) < 0.5
        if isinstance(op, AnyOf):
            return first.sum(op.axis) > 0.5
        if isinstance(op.core_op if isinstance(op, Blockwise) else op, Dot):
            return _product(*inputs)
        if isinstance(op, CumOp) and op.mode == "add" and len(first.shape) == 1:
            return _product(np.tri(*first.shape), first[:, None])[:, 0]
        raise NotOnTapeError(str(op))

    def _increment(self, node: Apply, inputs: list[Any]) -> Traced:
        op, (whole, added, *indices) = node.op, inputs
        if op.set_instead_of_inc:
            return self._move(node, inputs, 2)[0]
        if getattr(op, "ignore_duplicates", False):
            raise NotOnTapeError(str(op))
        result = self.recorder.record(Step.COPY, whole)
        select = (
            subtensor.Subtensor
            if isinstance(op, subtensor.IncSubtensor)
            else subtensor.AdvancedSubtensor
        )
        selecting = select(op.idx_list).make_node(node.inputs[0], *node.inputs[2:])
        self.recorder.record(Step.COPY, added, into=self._move(selecting, [result, *indices], 1)[0])
        return result

    def _elementwise(self, node: Apply, inputs: list[Any]) -> Traced:
        op = node.op.scalar_op
        if isinstance(op, ps.Second):
            return self.recorder.traced(inputs[1]) + np.zeros(inputs[0].shape)
        if isinstance(op, ps.Cast) and (
            op.o_type in ps.float_types or node.inputs[0].type.dtype == "bool"
        ):
            return inputs[0]
        if type(op) not in _ELEMENTWISE:
            raise NotOnTapeError(str(op))
        return _ELEMENTWISE[type(op)](*inputs)


def _product(a: Any, b: Any) -> Traced:
    a, b = a[..., None], b[..., None, :, :]
    if np.prod(np.broadcast_shapes(a.shape, b.shape)) > MOST_STEPS:
        raise NotOnTapeError("so large a matrix")
    return (a * b).sum(-2)


def _perform(node: Apply, inputs: list[Any]) -> list[Any]:
    outputs: list[list[Any]] = [[None] for _ in node.outputs]
    with np.errstate(all="ignore"):  # as in a branch that is not taken
        node.op.perform(node, inputs, outputs)
    return [output for (output,) in outputs]
