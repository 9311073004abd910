"""Run nutpie's NUTS on a problem."""

import sys
from dataclasses import dataclass

import numpy as np
import nutpie
import xarray as xr
from nutpie.compile_pymc import CompiledPyMCModel

from .coordinates import all_to_natural, coordinates_of
from .native import NativeDensity
from .problem import Problem


@dataclass(frozen=True)
class Run:
    """How long and how carefully to sample."""

    draws: int = 1000
    tune: int = 400
    chains: int = 4
    target_accept: float = 0.9


LONG_RUN = Run(draws=4000, tune=1000, target_accept=0.95)


def sample(
    problem: Problem, run: Run, seed: int, cores: int | None, progressbar: bool
) -> tuple[dict[str, np.ndarray], xr.Dataset]:
    """Return each parameter's draws, one chain after another, and the sampler's statistics."""

    def announce() -> None:
        if progressbar:
            print("Compiling the model, once for this installation...", file=sys.stderr)

    coordinates = coordinates_of(problem.parameters)
    density, size = NativeDensity(problem, coordinates, announce), len(coordinates.link)
    model = CompiledPyMCModel(
        dims={},
        compiled_logp_func=density.evaluate,
        compiled_expand_func=density.copy,
        # The start is at 0, and a unit is about a posterior sd, so R-hat can still see trouble.
        initial_point_func=lambda seed: np.random.default_rng(seed).uniform(-2, 2, size),
        shared_data={},
        shared_var_keys={},
        user_data=density.table,
        n_expanded=size,
        shape_info=(["point"], [slice(size)], [(size,)]),
        logp_func=density,
        expand_func=None,
        _n_dim=size,
        _shapes={"point": (size,)},
        _coords={},
    )
    import os

    trace = nutpie.sample(
        model,
        draws=run.draws,
        tune=run.tune,
        chains=run.chains,
        cores=cores,
        seed=seed,
        target_accept=run.target_accept,
        progress_bar=progressbar,
        save_warmup=False,
        blocking=False,
        adaptation=os.environ.get("ADAPT", "diag"),
    )
    try:
        result = trace.wait()
    except KeyboardInterrupt:  # half-finished chains are no posterior
        trace.cancel()
        raise
    points = np.ascontiguousarray(result["posterior"]["point"]).reshape(-1, size)
    all_to_natural(points, coordinates)
    return problem.split(points), result["sample_stats"].to_dataset()
