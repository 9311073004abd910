"""Run nutpie's NUTS on a compiled density."""

from dataclasses import dataclass

import numpy as np
import nutpie
import xarray as xr
from arviz_base import rc_context
from nutpie.compile_pymc import CompiledPyMCModel

from .native import NativeDensity

# Learning the posterior's correlations doubles the effective draws, but is slow for many variables.
MOST_FOR_LOW_RANK = 64
MOST_FOR_SMALL = 200
# nutpie and PyMC lay out their draws by ArviZ's settings, which the user may have changed.
USUAL_LAYOUT = {"data.index_origin": 0, "data.sample_dims": ("chain", "draw")}


@dataclass(frozen=True)
class Run:
    """How long and how carefully to sample."""

    draws: int
    tune: int
    chains: int
    target_accept: float

    @classmethod
    def default(cls, size: int, chains: int, is_well_scaled: bool) -> "Run":
        # A crowd's posterior is near enough to Normal for long steps, which halve its time, and
        # the coordinates already have its scales, so warm-up has little to learn.
        if size > MOST_FOR_SMALL:
            return cls(1000, 150 if is_well_scaled else 400, chains, 0.8)
        return cls(1000, 400, chains, 0.9)

    def longer(self, first: "Run", diverged: bool) -> "Run | None":
        """Return the run to try when this one fails its checks, if any is left."""
        # A longer run can meet a divergence that the first did not, and then gets its remedy.
        if diverged and self.target_accept == first.target_accept:
            return Run(4000, 1000, self.chains, 0.9 if self.target_accept < 0.9 else 0.98)
        return Run(4000, 600, self.chains, self.target_accept) if self == first else None


def run_nuts(
    density: NativeDensity, size: int, run: Run, seed: int, cores: int | None, progressbar: bool
) -> tuple[np.ndarray, xr.Dataset]:
    """Return the points, one chain after another, and the sampler's statistics."""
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
        adaptation="low_rank" if size <= MOST_FOR_LOW_RANK else "diag",
    )
    try:
        with rc_context(USUAL_LAYOUT):
            result = trace.wait()
    except KeyboardInterrupt:  # half-finished chains are no posterior
        trace.cancel()
        raise
    points = np.ascontiguousarray(result["posterior"]["point"]).reshape(-1, size)
    return points, result["sample_stats"].to_dataset()
