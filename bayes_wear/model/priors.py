"""The numbers that set the priors."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Literal, Self

# Degrees of freedom of each population's unknown spread: few, so that experts may differ widely.
SPREAD_DF = 3
# A hard item adds at least this many times the labels' mean noise sd to each label.
# With 4, hard items absorb the ordinary tails of real instruments, whose noise is then 15% low.
LEAST_HARD_NOISE = 8.0


@dataclass(frozen=True, kw_only=True)
class Priors:
    """Prior scales, in units of the informative experts' typical standard deviation.

    Attributes
    ----------
    noise_median, noise_doubt : float
        The typical expert's ``noise_sd`` is log-Normal with this median and this sd of its log.
    noise_spread, bias_spread, scale_spread : float
        The likely sd, between experts, of log ``noise_sd``, of ``bias`` and of ``scale``. The
        data overrule each easily.
    item_sd, shared_sd : float
        The half-Normal scales of ``item_sd`` and of the error that gold reveals.
    intercept : float
        The sd of the true labels' mean, and of its gap to the gold's.
    coef : float
        The sd of the whole linear predictor; each of p standardised features gets ``coef/√p``.
    gold_slope : float
        The sd, about 1, of the slope of the gold on the consensus.

    Examples
    --------
    >>> Priors(scale_spread=0.5).scale_spread
    0.5
    """

    noise_median: float = 0.5
    noise_doubt: float = 1.5
    noise_spread: float = 0.4
    bias_spread: float = 0.2
    scale_spread: float = 0.1
    item_sd: float = 1.0
    shared_sd: float = 0.5
    intercept: float = 2.0
    coef: float = 1.0
    gold_slope: float = 0.25

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not (isinstance(value, Real) and 0 < float(value) < math.inf):
                raise ValueError(f"The prior {name} must be a positive number; got {value!r}.")

    @classmethod
    def of(cls, given: "Priors | Mapping[str, float] | Literal['flat'] | None") -> "Self | Priors":
        """Read the ``priors=`` keyword. "flat" makes every scale too wide to matter."""
        names = [field.name for field in fields(cls)]
        if isinstance(given, Priors):
            return given
        if given == "flat":
            return cls(**{name: 1e4 for name in names if name != "noise_median"})
        if given is not None and not isinstance(given, Mapping):
            raise ValueError(f"priors must be a dict, a Priors or 'flat'; got {given!r}.")
        for name in given or {}:
            if name not in names:
                raise ValueError(f"There is no prior {name!r}. The priors are {', '.join(names)}.")
        return cls(**(given or {}))
