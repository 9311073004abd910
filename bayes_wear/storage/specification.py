"""A `Spec` as an xarray Dataset: its arrays as variables, and the rest as one JSON outline.

The dataclasses' own annotations say what to rebuild, so a file never names a class to run.
"""

import json
from typing import Any

import cattrs
import numpy as np
import xarray as xr

from ..data.panel import Panel
from ..model.spec import Spec


def spec_to_dataset(spec: Spec) -> xr.Dataset:
    """Lay out everything but the panel. Arrays are named by their path, as in ``units.role``."""
    arrays: dict[str, xr.Variable] = {}

    def outline(value: Any, path: tuple[str, ...]) -> Any:
        match value:
            case dict():
                return {key: outline(part, (*path, key)) for key, part in value.items()}
            case tuple() | list():
                return [outline(part, (*path, str(k))) for k, part in enumerate(value)]
            case np.ndarray():
                name = ".".join(path)
                axes = [f"{name}.axis_{k}" for k in range(value.ndim)]
                order = "F" if np.isfortran(value) else "C"
                arrays[name] = xr.Variable(axes, value, {"order": order})
                return name
            case np.generic():
                return value.item()
        return value

    converter = cattrs.Converter()
    converter.register_unstructure_hook(Panel, lambda _: "panel")
    text = json.dumps(outline(converter.unstructure(spec), ()))
    return xr.Dataset(arrays, attrs={"outline": text})


def spec_from_dataset(dataset: xr.Dataset, panel: Panel) -> Spec:
    """Rebuild what `spec_to_dataset` laid out."""

    def array(name: str, _: type) -> np.ndarray:
        # The order in memory sets the order of sums, and so the last digits of every answer.
        return np.asarray(dataset[name].to_numpy(), order=dataset[name].attrs["order"])

    converter = cattrs.Converter(forbid_extra_keys=True, detailed_validation=False)
    converter.register_structure_hook(Panel, lambda *_: panel)
    converter.register_structure_hook(np.ndarray, array)
    return converter.structure(json.loads(dataset.attrs["outline"]), Spec)
