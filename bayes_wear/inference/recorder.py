"""Array arithmetic that writes a tape in place of computing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .tape import Step, Tape

type Operand = Traced | ArrayLike


class Recorder:
    """A tape as it is being written. ``inputs`` are its first numbers."""

    def __init__(self, n_inputs: int) -> None:
        self._initial, self._size = [np.zeros(n_inputs)], n_inputs
        self._steps: list[tuple[Step, np.ndarray, bool]] = []
        self.inputs = Traced(self, np.arange(n_inputs))

    def traced(self, value: Operand) -> "Traced":
        """Give a constant a place on the tape."""
        if isinstance(value, Traced):
            return value
        value = np.asarray(value, float)
        if value.size > 1 and np.all(value == value.flat[0]):
            return Traced(self, np.broadcast_to(self.traced(value.flat[0]).places, value.shape))
        return self.new(value)

    def new(self, initial: ArrayLike) -> "Traced":
        """Make a number for each initial value, to which steps may add."""
        values = np.asarray(initial, float)
        self._initial.append(values.ravel())
        self._size += values.size
        return Traced(self, np.arange(self._size - values.size, self._size).reshape(values.shape))

    def record(
        self, step: Step, a: Operand, b: Operand | None = None, into: "Traced | None" = None
    ) -> "Traced":
        """Apply a step to each element, and add the results to new numbers or to ``into``."""
        first = self.traced(a).places
        first, second = np.broadcast_arrays(first, first if b is None else self.traced(b).places)
        into = self.new(np.zeros(first.shape)) if into is None else into
        places = np.stack(np.broadcast_arrays(first, second, into.places), axis=-1)
        self._steps.append((step, places.reshape(-1, 3), isinstance(b, Traced)))
        return into

    def where(self, condition: Operand, a: Operand, b: Operand) -> "Traced":
        shapes = (self.traced(part).shape for part in (condition, a, b))
        chosen = self.new(np.zeros(np.broadcast_shapes(*shapes)))
        self.record(Step.ONLY_IF, a, condition, chosen)
        return self.record(Step.ONLY_IF, b, 1 - self.traced(condition), chosen)

    def join(self, parts: Sequence[Operand]) -> "Traced":
        return Traced(self, np.concatenate([self.traced(part).places.ravel() for part in parts]))

    def tape(self) -> Tape:
        runs, first = np.empty((len(self._steps), 4), np.int64), 0
        for k, (step, places, b_varies) in enumerate(self._steps):
            runs[k], first = (step, first, first + len(places), b_varies), first + len(places)
        every = np.concatenate([np.empty((0, 3), int), *(places for _, places, _ in self._steps)])
        return Tape(np.concatenate(self._initial), runs, every.astype(np.uint32))


class Traced:
    """An array of numbers that a tape will compute, known here by their places."""

    __array_ufunc__ = None  # so that NumPy leaves `array * traced` to this class

    def __init__(self, recorder: Recorder, places: ArrayLike) -> None:
        self.recorder, self.places = recorder, np.asarray(places, np.int64)
        self.shape = self.places.shape

    def apply(self, step: Step, other: Operand | None = None) -> "Traced":
        return self.recorder.record(step, self, other)

    def sum(self, axis: Any = None) -> "Traced":
        totals = self.recorder.new(np.zeros(self.places.sum(axis, keepdims=True).shape))
        self.recorder.record(Step.COPY, self, into=totals)
        return Traced(self.recorder, totals.places.squeeze(axis))

    def sum_by(self, group: np.ndarray) -> "Traced":
        totals = self.recorder.new(np.zeros(group.max(initial=-1) + 1))
        self.recorder.record(Step.COPY, self, into=totals[group])
        return totals

    def exp(self) -> "Traced":
        return self.apply(Step.EXP)

    def log(self) -> "Traced":
        return self.apply(Step.LOG)

    def softplus(self) -> "Traced":
        return self.apply(Step.SOFTPLUS)

    def __getitem__(self, index: Any) -> "Traced":
        return Traced(self.recorder, self.places[index])

    def __add__(self, other: Operand) -> "Traced":
        return self if self._is_unchanged_by(other, 0) else self.apply(Step.ADD, other)

    def __mul__(self, other: Operand) -> "Traced":
        return self if self._is_unchanged_by(other, 1) else self.apply(Step.MULTIPLY, other)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Operand) -> "Traced":
        return self if self._is_unchanged_by(other, 0) else self.apply(Step.SUBTRACT, other)

    def __rsub__(self, other: Operand) -> "Traced":
        return self.recorder.record(Step.SUBTRACT, other, self)

    def __truediv__(self, other: Operand) -> "Traced":
        return self.apply(Step.DIVIDE, other)

    def __rtruediv__(self, other: Operand) -> "Traced":
        return self.recorder.record(Step.DIVIDE, other, self)

    def __neg__(self) -> "Traced":
        return self * -1

    def __pow__(self, other: Operand) -> "Traced":
        if isinstance(other, Traced):
            return (other * self.log()).exp()
        return self * self if self._is_unchanged_by(other, 2) else self.apply(Step.POWER, other)

    def __rpow__(self, other: Any) -> "Traced":
        return (self * np.log(np.where(other == 0, 1e-300, other))).exp()

    def __lt__(self, other: Operand) -> "Traced":
        return self.apply(Step.LESS, other)

    def __gt__(self, other: Operand) -> "Traced":
        return self.recorder.record(Step.LESS, other, self)

    def _is_unchanged_by(self, other: Any, neutral: float) -> bool:
        """Whether ``other`` is this constant throughout, and would not change the shape."""
        if isinstance(other, Traced) or np.any(other != neutral):
            return False
        return np.broadcast_shapes(self.shape, np.shape(other)) == self.shape
