"""A list of scalar steps, and the compiled loops that run it forwards and differentiate it.

Compiling a PyTensor graph takes ten seconds or more, for every new combination of terms. Outside
the labels' density a model is a little arithmetic, so it is written out as data instead, for
loops that are compiled once.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..compiling.jit import inlined, jit, jit_without_allocation


class Step(IntEnum):
    """What a step adds to its result, from its arguments a and b."""

    COPY = 0
    ADD = 1
    SUBTRACT = 2
    MULTIPLY = 3
    DIVIDE = 4
    POWER = 5
    EXP = 6
    LOG = 7
    LOG1P = 8
    SOFTPLUS = 9
    SIN = 10
    LESS = 11
    ONLY_IF = 12  # a, if b is not 0
    SQRT = 13
    SIGMOID = 14


class Tape(NamedTuple):
    """Steps on one array of numbers, whose first entries are the inputs."""

    initial: np.ndarray  # (numbers,) the constants, and 0 elsewhere
    runs: np.ndarray  # (runs, 4) a Step, the first and the end of its steps, and whether b varies
    places: np.ndarray  # (steps, 3) where a, b and the result are


@inlined
def _value_and_slopes(step: int, a: float, b: float) -> tuple[float, float, float]:
    if step == Step.COPY:
        return a, 1.0, 0.0
    if step == Step.ADD:
        return a + b, 1.0, 1.0
    if step == Step.SUBTRACT:
        return a - b, 1.0, -1.0
    if step == Step.MULTIPLY:
        return a * b, b, a
    if step == Step.DIVIDE:
        return a / b, 1 / b, -a / (b * b)
    if step == Step.POWER:  # b is a constant
        return a**b, b * a ** (b - 1), 0.0
    if step == Step.SQRT:
        return math.sqrt(a), 0.5 / math.sqrt(a), 0.0
    if step == Step.EXP:
        return math.exp(a), math.exp(a), 0.0
    if step == Step.LOG:
        return math.log(a), 1 / a, 0.0
    if step == Step.LOG1P:
        return math.log1p(a), 1 / (1 + a), 0.0
    if step == Step.SOFTPLUS:
        small = math.exp(-abs(a))
        return max(a, 0.0) + math.log1p(small), (1.0 if a > 0 else small) / (1 + small), 0.0
    if step == Step.SIGMOID:
        small = math.exp(-abs(a))
        return (1.0 if a > 0 else small) / (1 + small), small / (1 + small) ** 2, 0.0
    if step == Step.SIN:
        return math.sin(a), math.cos(a), 0.0
    if step == Step.LESS:
        return 1.0 if a < b else 0.0, 0.0, 0.0
    return (a, 1.0, 0.0) if b != 0 else (0.0, 0.0, 0.0)


@inlined
def _run(step: int, tape: Tape, run: int, numbers: np.ndarray, gradient: np.ndarray) -> None:
    """Take one run of steps forwards or, given a ``gradient``, backwards."""
    places, first, end = tape.places, np.uint64(tape.runs[run, 1]), np.uint64(tape.runs[run, 2])
    if not len(gradient):
        for k in range(first, end):
            a, b = numbers[places[k, 0]], numbers[places[k, 1]]
            numbers[places[k, 2]] += _value_and_slopes(step, a, b)[0]
        return
    b_varies = tape.runs[run, 3]
    for k in range(first, end):
        carried = gradient[places[k, 2]]
        if carried != 0:  # a branch that was not taken may have no slope
            _, by_a, by_b = _value_and_slopes(step, numbers[places[k, 0]], numbers[places[k, 1]])
            gradient[places[k, 0]] += carried * by_a
            if b_varies:
                gradient[places[k, 1]] += carried * by_b


@jit_without_allocation
def _dispatch(tape: Tape, run: int, numbers: np.ndarray, gradient: np.ndarray) -> None:
    """Give each of the commonest steps a loop of its own, which is several times faster."""
    step = tape.runs[run, 0]
    if step == Step.COPY:
        _run(Step.COPY.value, tape, run, numbers, gradient)
    elif step == Step.ADD:
        _run(Step.ADD.value, tape, run, numbers, gradient)
    elif step == Step.SUBTRACT:
        _run(Step.SUBTRACT.value, tape, run, numbers, gradient)
    elif step == Step.MULTIPLY:
        _run(Step.MULTIPLY.value, tape, run, numbers, gradient)
    elif step == Step.DIVIDE:
        _run(Step.DIVIDE.value, tape, run, numbers, gradient)
    else:
        _run(step, tape, run, numbers, gradient)


@jit
def run_forwards(tape: Tape, inputs: np.ndarray) -> np.ndarray:
    """Return every number."""
    numbers, no_gradient = tape.initial.copy(), np.empty(0)
    for k in range(len(inputs)):
        numbers[k] = inputs[k]
    for run in range(len(tape.runs)):
        _dispatch(tape, run, numbers, no_gradient)
    return numbers


@jit
def run_backwards(tape: Tape, numbers: np.ndarray, gradient: np.ndarray) -> None:
    """Carry the ``gradient`` in each number back to the numbers that it was made from."""
    for run in range(len(tape.runs) - 1, -1, -1):
        _dispatch(tape, run, numbers, gradient)


@jit
def run_each(tape: Tape, inputs: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return the numbers at the ``wanted`` places, for each row of inputs."""
    found = np.empty((len(inputs), len(wanted)))
    for row in range(len(inputs)):
        numbers = run_forwards(tape, inputs[row])
        for k in range(len(wanted)):
            found[row, k] = numbers[wanted[k]]
    return found
