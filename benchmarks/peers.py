"""Each way to get the posterior, timed in this process from a DataFrame to the draws.

python -m benchmarks.peers METHOD CASE [--only-compile]
"""

import json
import os
import sys
import warnings
from collections.abc import Callable
from time import perf_counter

import arviz as az
import numpy as np
import pandas as pd
import xarray as xr

import bayes_wear as bw

from .panels import CASES

CHAINS, DRAWS, TUNE, SEED = 4, 1000, 400, 1
NAMES = ["noise_sd", "bias", "scale"]

type Method = Callable[[Callable[[], bw.Panel], bool], xr.Dataset]


def ours() -> Method:
    model = bw.ExpertModel

    def run(make: Callable[[], bw.Panel], heavy: bool) -> xr.Dataset:
        fit = model(make()).fit(draws=DRAWS, chains=CHAINS, random_seed=SEED, progressbar=False)
        assert fit.spec.slips.possible == heavy
        return fit.idata["posterior"].to_dataset()[["noise_sd", "bias", "scale"]]

    return run


def _textbook() -> Callable:
    from models import heavy_tails, hierarchical

    return lambda panel, heavy: (heavy_tails if heavy else hierarchical).build(panel)


def nutpie() -> Method:
    """The form in ``models/``, compiled with Numba."""
    import nutpie

    build = _textbook()

    def run(make: Callable[[], bw.Panel], heavy: bool) -> xr.Dataset:
        compiled = nutpie.compile_pymc_model(build(make(), heavy), var_names=NAMES)
        options = {"draws": DRAWS, "tune": TUNE, "chains": CHAINS, "seed": SEED}
        trace = nutpie.sample(compiled, progress_bar=False, save_warmup=False, **options)
        return trace["posterior"].to_dataset()[NAMES]

    return run


def numpyro() -> Method:
    """The form in ``models/``, compiled with JAX and sampled by NumPyro, chains in parallel."""
    os.environ["XLA_FLAGS"] = f"--xla_force_host_platform_device_count={CHAINS}"
    from pymc.sampling.jax import sample_numpyro_nuts

    build = _textbook()

    def run(make: Callable[[], bw.Panel], heavy: bool) -> xr.Dataset:
        trace = sample_numpyro_nuts(
            DRAWS,
            tune=TUNE,
            chains=CHAINS,
            random_seed=SEED,
            model=build(make(), heavy),
            var_names=NAMES,
            progressbar=False,
            compute_convergence_checks=False,
        )
        return trace["posterior"].to_dataset()[NAMES]

    return run


def bambi() -> Method:
    """Crossed effects and a noise for each expert. Bambi cannot state a scale, so it does less."""
    import bambi

    def run(make: Callable[[], bw.Panel], heavy: bool) -> xr.Dataset:
        panel = make()
        frame = panel.to_long().astype({"item": str, "expert": str})
        frame[list(panel.features)] = panel.features.to_numpy()[panel.item_index]
        mean = " + ".join(["label ~ 1", *panel.features, "(1|item)", "(1|expert)"])
        bambi.config.SPARSE_DOT = True
        model = bambi.Model(bambi.Formula(mean, "sigma ~ 1 + (1|expert)"), frame)
        trace = model.fit(
            DRAWS,
            TUNE,
            chains=CHAINS,
            random_seed=SEED,
            inference_method="nutpie",
            progressbar=False,
        )
        return trace["posterior"].to_dataset()[["1|expert", "sigma_1|expert"]]

    return run


METHODS = {method.__name__: method for method in (ours, nutpie, numpyro, bambi)}


def from_frame(panel: bw.Panel) -> Callable[[], bw.Panel]:
    frame, features = panel.to_long(), pd.DataFrame(panel.features)
    return lambda: bw.Panel.from_long(frame, features=features if features.shape[1] else None)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    method, case, *only_compile = sys.argv[1:]
    if only_compile:
        DRAWS = TUNE = 5
    make, run = from_frame(CASES[case]()), METHODS[method]()
    start = perf_counter()
    posterior = run(make, case == "heavy_tails")
    seconds = perf_counter() - start
    ess = min(float(np.min(values)) for values in az.ess(posterior).values())
    r_hat = max(float(np.max(values)) for values in az.rhat(posterior).values())
    print(json.dumps({"seconds": seconds, "ess": ess, "r_hat": r_hat}))
