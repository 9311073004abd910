"""From draws of a model's free variables to draws of whatever depends on them."""

import numpy as np
import pymc as pm
import pytensor
from pytensor.graph import graph_replace

from ..integrate.parameters import Tensor
from .recorder import Recorder, Traced
from .tape import run_each
from .translate import NotOnTapeError, Translator

# More would take over 2 GB.
MOST_NUMBERS = 250_000_000


def evaluate_at(
    model: pm.Model, draws: dict[str, np.ndarray], outputs: list[Tensor]
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return a (draws, numbers) array, and for each output the columns that hold it.

    Outputs that only repeat a number, as a table's rows do, share its column.
    """
    inputs = [draws[rv.name] for rv in model.free_RVs]
    try:
        return _on_tape(model, inputs, outputs)
    except NotOnTapeError:
        return _in_python(model, inputs, outputs)


def _on_tape(
    model: pm.Model, inputs: list[np.ndarray], outputs: list[Tensor]
) -> tuple[np.ndarray, list[np.ndarray]]:
    flat = np.concatenate([part.reshape(len(part), -1) for part in inputs], axis=1, dtype=float)
    recorder = Recorder(flat.shape[1])
    translate = Translator(recorder)
    for rv, places in zip(model.free_RVs, _columns([part[0] for part in inputs]), strict=True):
        if not rv.dtype.startswith("float"):
            raise NotOnTapeError(f"the discrete variable {rv.name}")
        translate.values[rv] = Traced(recorder, places)
    translate.observe(model)
    found = [recorder.traced(value) for value in translate(outputs)]
    wanted = np.unique(recorder.join(found).places)
    _refuse_if_huge(len(flat), len(wanted))
    return run_each(recorder.tape(), flat, wanted), [wanted.searchsorted(f.places) for f in found]


def _in_python(
    model: pm.Model, inputs: list[np.ndarray], outputs: list[Tensor]
) -> tuple[np.ndarray, list[np.ndarray]]:
    values = {rv: rv.type() for rv in model.free_RVs}
    observed = {rv: rv.type.filter_variable(model.rvs_to_values[rv]) for rv in model.observed_RVs}
    graph = graph_replace(outputs, values | observed, strict=False)
    function = pytensor.function(
        [*values.values()],
        graph,
        "FAST_COMPILE",
        on_unused_input="ignore",
        allow_input_downcast=True,
    )
    first = function(*(part[0] for part in inputs))
    _refuse_if_huge(len(inputs[0]), sum(part.size for part in first))
    found = [
        np.concatenate([np.ravel(x) for x in function(*draw)]) for draw in zip(*inputs, strict=True)
    ]
    return np.array(found, float), _columns(first)


def _columns(arrays: list[np.ndarray]) -> list[np.ndarray]:
    """Number the entries of some arrays in turn."""
    ends = np.cumsum([0, *map(np.size, arrays)])
    return [np.arange(*ends[k : k + 2]).reshape(np.shape(a)) for k, a in enumerate(arrays)]


def _refuse_if_huge(n_draws: int, size: int) -> None:
    if n_draws * size > MOST_NUMBERS:
        raise ValueError(
            f"{n_draws:,} draws of the {size:,} numbers in this model exceed the limit of "
            f"{MOST_NUMBERS:,}. Give a term's distinct values with by=, or fit with fewer draws."
        )
