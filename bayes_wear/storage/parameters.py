"""The draws of the labels' `Parameters` as an xarray Dataset."""

import json

import xarray as xr

from ..integrate.parameters import Parameters
from ..model.spec import Spec
from ..posterior.draws import Posterior


def parameters_to_dataset(posterior: Posterior) -> xr.Dataset:
    columns = {name: (f"{name}.axis", at) for name, at in posterior.columns._asdict().items()}
    outline = {"variables": list(posterior.variables), "priors": posterior.priors}
    numbers = {"numbers": (("sample", "number"), posterior.numbers)}
    return xr.Dataset(numbers | columns, attrs={"outline": json.dumps(outline)})


def posterior_from_datasets(spec: Spec, stored: xr.Dataset, draws: xr.Dataset) -> Posterior:
    """``draws`` is the posterior group that ArviZ reads."""
    outline = json.loads(stored.attrs["outline"])
    columns = Parameters(*(stored[name].to_numpy() for name in Parameters._fields))
    variables, priors = draws[outline["variables"]], tuple(outline["priors"])
    return Posterior(spec, variables, stored["numbers"].to_numpy(), columns, priors)
