"""One netCDF file: ArviZ's groups at the top level, and the rest of a fit under ``bayes_wear``."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import cattrs
import numpy as np
import xarray as xr

from ..data.netcdf import panel_from_dataset, panel_to_dataset
from ..posterior.draws import Posterior
from .atomic import replacing
from .format_1 import migrate
from .learner import learner_from_dataset, learner_to_dataset
from .parameters import parameters_to_dataset, posterior_from_datasets
from .seal import check_seal, write_sealed
from .specification import spec_from_dataset, spec_to_dataset

# Raise this whenever an older release would misread what is written.
FORMAT = 2
_OWN_GROUP = "bayes_wear"


class Saved(NamedTuple):
    """What a `Fit` is made of. ``learner`` is trained, or None."""

    posterior: Posterior
    idata: xr.DataTree
    learner: Any


def save(
    path: str | PathLike, posterior: Posterior, idata: xr.DataTree, trained_learner: Any
) -> None:
    """Write a fit. Whatever goes wrong, a file already at ``path`` stays whole."""
    stamp = {"format": FORMAT, "written_by": f"bayes-wear {version('bayes-wear')}"}
    groups = idata.to_dict() | {
        f"/{_OWN_GROUP}": xr.Dataset(attrs=stamp),
        f"/{_OWN_GROUP}/panel": panel_to_dataset(posterior.spec.panel),
        f"/{_OWN_GROUP}/spec": spec_to_dataset(posterior.spec),
        f"/{_OWN_GROUP}/parameters": parameters_to_dataset(posterior),
    }
    if trained_learner is not None:
        groups[f"/{_OWN_GROUP}/learner"] = learner_to_dataset(trained_learner)
    # A loaded fit remembers how its file was laid out, which need not suit a new one.
    tree = xr.DataTree.from_dict({name: group.drop_encoding() for name, group in groups.items()})
    # HDF5 crashes the process when a write fails, so it writes to memory and we to the disk.
    with (
        replacing(path) as draft,
        tree.to_netcdf(engine="h5netcdf", encoding=_checksums(tree)) as image,
        draft.open("wb") as file,
    ):
        write_sealed(file, image)


def _checksums(tree: xr.DataTree) -> dict[str, Any]:
    """Ask for HDF5's checksum on each array of numbers, which ArviZ and xarray then check too."""
    return {
        node.path: {
            name: {"fletcher32": True}
            for name, array in node.to_dataset(inherit=False).variables.items()
            if array.dtype.kind in "biuf" and array.ndim and array.size
        }
        for node in tree.subtree
    }


def read_saved(path: str | PathLike, trusted: Sequence[str] = ()) -> Saved:
    """Read what `save` wrote into memory, and close the file."""
    if isinstance(trusted, bool | str):
        raise TypeError(f"trusted must be a list of types' full names; got {trusted!r}.")
    tree = _read_tree(Path(path).expanduser())
    own = tree[_OWN_GROUP]
    with _blaming_damage(path, ValueError):
        panel = panel_from_dataset(own["panel"].to_dataset())
        if own.attrs["format"] == 1:
            posterior = migrate(tree, own["spec"].to_dataset(), panel)
        else:
            spec = spec_from_dataset(own["spec"].to_dataset(), panel)
            stored = own["parameters"].to_dataset()
            posterior = posterior_from_datasets(spec, stored, tree["posterior"].to_dataset())
    learner = None
    if posterior.spec.has_learner:
        with _blaming_damage(path):
            learner = learner_from_dataset(own["learner"].to_dataset(), trusted)
    return Saved(posterior, tree.drop_nodes(_OWN_GROUP), learner)


def _read_tree(path: Path) -> xr.DataTree:
    # Opened here, a missing or forbidden file keeps its own error, and a path is never a URL.
    with path.open("rb") as file:
        try:
            check_seal(file)
            with xr.open_datatree(file, engine="h5netcdf", phony_dims="access") as opened:
                tree = opened.load()
        except (OSError, KeyError, RuntimeError, ValueError) as error:
            raise ValueError(
                f"{path} is not a saved fit, or is truncated or damaged: {error}"
            ) from error
    stamp = tree[_OWN_GROUP].attrs if _OWN_GROUP in tree.children else {}
    if not isinstance(stamp.get("format"), int | np.integer):
        raise ValueError(
            f"{path} is a netCDF file, but not one that fit.save wrote. "
            "xarray.open_datatree may open it."
        )
    if stamp["format"] > FORMAT:
        raise ValueError(
            f"{path} has the newer format {stamp['format']}, from {stamp.get('written_by')}; "
            f"this version reads up to format {FORMAT}. Upgrade bayes-wear."
        )
    return tree


@contextmanager
def _blaming_damage(path: str | PathLike, *more: type[Exception]) -> Iterator[None]:
    signs: tuple[type[Exception], ...] = KeyError, BadZipFile, cattrs.ForbiddenExtraKeysError, *more
    try:
        yield
    except signs as error:
        raise ValueError(
            f"{path} is damaged, or was changed after it was saved: {error!r}"
        ) from error
