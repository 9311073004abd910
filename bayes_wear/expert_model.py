"""The hierarchical model of a panel, ready to inspect and to fit."""

import sys
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from html import escape
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal

import cloudpickle
import numpy as np

from .checks.specify import specify
from .data.panel import Panel
from .fit import Fit
from .inference.native import is_compiled
from .inference.nuts import Run
from .inference.sample import sampler_for
from .learning.learner import untrained_copy
from .model.build import build_model, describe_priors
from .model.describe import describe
from .model.options import Auto, Options
from .model.priors import Priors
from .model.terms import Term
from .posterior.adopt import posterior_of

if TYPE_CHECKING:
    import pymc


class ExpertModel:
    """A true label for each item, and each expert's noise, bias and scale.

    ``z_i ~ Normal(f(x_i), item_sd²)`` and ``y_ij ~ Normal(a_j + scale_j z_i, noise_sd_j²)``, with
    the experts drawn from a population. Each keyword that defaults to "auto" is decided from the
    labels; print the model to see how.

    Parameters
    ----------
    panel : Panel
    learner : scikit-learn regressor, optional
        Stands for f, through its out-of-fold predictions. By default f is linear in the panel's
        features, or constant without any.
    reference : expert's name, optional
        State the true labels, and every bias and scale, against this expert, not the whole panel.
    expert_groups : "auto" or list of lists of names
        Experts who share errors. ``[]`` makes them all independent.
    bias, scale : bool
        False fixes every bias at 0, or every scale at 1.
    item_sd : float, optional
        Fixes the sd of the consensus about f.
    priors : dict, Priors or "flat", optional
        Overrides some of `Priors`.
    other_units : "auto" or False
        Whether to look for experts who are reversed, constant or in other units.
    heavy_tails : "auto" or bool
        Whether a label may be a slip, a number unrelated to its item.
    rounding : "auto", bool or float
        Treat each label as an interval one step wide. A number is the step.
    bounds : "auto", False or (lower, upper)
        Treat a label at a bound as censored there. Either bound may be None.
    even_weights : "auto", False or float
        When combining labels, add this multiple of the typical noise variance to every expert's.
    terms : list of functions, optional
        Your own terms. Each takes the model's `Parts`, declares its priors in PyMC, and adds to the
        true labels' mean or to the labels' bias, scale or noise.

    Attributes
    ----------
    pymc : pymc.Model
        The model, with the true labels integrated out. `fit` samples it as it then stands, so you
        may add to it, or replace it by what ``pm.do`` makes of it.

    Examples
    --------
    >>> import bayes_wear as bw
    >>> panel = bw.simulate(noise_sd={"ann": 1, "bo": 2, "cy": 3, "di": 4}, random_seed=1).panel
    >>> fit = bw.ExpertModel(panel).fit(random_seed=1, progressbar=False)
    >>> fit.experts()["rank"].tolist()
    [1, 2, 3, 4]
    """

    def __init__(
        self,
        panel: Panel,
        *,
        learner: Any = None,
        reference: Hashable | None = None,
        expert_groups: Sequence[Sequence[Hashable]] | Auto = "auto",
        bias: bool = True,
        scale: bool = True,
        item_sd: float | None = None,
        priors: Priors | Mapping[str, float] | Literal["flat"] | None = None,
        other_units: Literal[False] | Auto = "auto",
        heavy_tails: bool | Auto = "auto",
        rounding: bool | float | Auto = "auto",
        bounds: tuple[float | None, float | None] | Literal[False] | Auto = "auto",
        even_weights: Literal[False] | float | Auto = "auto",
        terms: Sequence[Term] = (),
    ) -> None:
        if not isinstance(terms, Sequence) or not all(map(callable, terms)):
            raise TypeError(f"terms must be a list of functions; got {terms!r}.")
        options = Options(
            reference=reference,
            expert_groups=expert_groups,
            bias=bias,
            scale=scale,
            item_sd=item_sd,
            priors=Priors.of(priors),
            other_units=other_units,
            heavy_tails=heavy_tails,
            rounding=rounding,
            bounds=bounds,
            even_weights=even_weights,
        )
        self.learner = None if learner is None else untrained_copy(learner)
        self.spec = specify(panel, options, self.learner)
        self.pymc: pymc.Model = build_model(self.spec, terms)

    @property
    def priors(self) -> Priors:
        """The priors' scales."""
        return self.spec.priors

    def fit(
        self,
        *,
        draws: int | None = None,
        tune: int | None = None,
        chains: int = 4,
        cores: int | None = None,
        target_accept: float | None = None,
        random_seed: int | np.random.Generator | None = None,
        progressbar: bool = True,
    ) -> Fit:
        """Sample `pymc` with NUTS.

        If the sampler's checks fail, and none of ``draws``, ``tune`` and ``target_accept`` was
        given, it samples again for longer. If either run diverges, the next takes smaller steps.

        Parameters
        ----------
        draws, tune : int, optional
            For each chain; by default 1,000 after 400, or after 150 for a crowd.
        chains : int
        cores : int, optional
            By default, all of them. The answer does not depend on it.
        target_accept : float, optional
            By default 0.9, or 0.8 for a crowd.
        random_seed : int or numpy.random.Generator, optional
        progressbar : bool
        """
        counts = {
            "draws": (draws, 8),
            "tune": (tune, 10),
            "chains": (chains, 1),
            "cores": (cores, 1),
        }
        for name, (count, least) in counts.items():
            if count is not None and not (isinstance(count, Integral) and count >= least):
                raise ValueError(f"{name} must be a whole number ≥ {least}; got {count!r}.")
        if target_accept is not None and not 0 < target_accept < 1:
            raise ValueError(f"target_accept must lie between 0 and 1; got {target_accept!r}.")
        asked: dict[str, Any] = {"draws": draws, "tune": tune, "target_accept": target_accept}
        given = {name: value for name, value in asked.items() if value is not None}
        rng = np.random.default_rng(random_seed)
        if progressbar and not is_compiled():
            print("Compiling the sampler, once for this installation...", file=sys.stderr)
        sampler = sampler_for(self.pymc)

        def attempt(run: Run) -> Fit:
            values, stats = sampler(run, int(rng.integers(2**63 - 1)), cores, progressbar)
            return Fit(posterior_of(self.pymc, values, chains), stats, self.learner, self.pymc)

        run = replace(sampler.default_run(chains), **given)
        fit, first = attempt(run), run
        while not (given or fit.convergence.ok):
            if not (longer := run.longer(first, bool(fit.convergence.divergences))):
                break
            del fit  # a crowd's draws are large
            fit, run = attempt(longer), longer
        return fit

    def __getstate__(self) -> bytes:
        return cloudpickle.dumps(vars(self))  # pickle itself cannot take a PyMC model

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(cloudpickle.loads(state))

    def __repr__(self) -> str:
        return describe(self.spec, self.learner, describe_priors(self.pymc))

    def _repr_html_(self) -> str:
        return f"<pre class='tex2jax_ignore mathjax_ignore'>{escape(repr(self))}</pre>"
