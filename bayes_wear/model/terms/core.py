"""The plain model: a true label, and each expert's noise, bias and scale."""

from types import ModuleType

import numpy as np

from ..factor import FactorModel, Tensor, positions, spread_over
from ..priors import SPREAD_DF
from ..spec import Spec
from ..start import LEAST_ITEM_SD
from .parameter import Link, Parameter, Pool

# So few experts leave their spread a long tail, in which even a vaguely known one is pinned down.
FEW_EXPERTS = 12


def parameters(spec: Spec) -> list[Parameter]:
    return [*_truth(spec), *_noise(spec), *_bias_and_scale(spec)]


def constants(spec: Spec) -> dict[str, np.ndarray]:
    everyone = np.ones(spec.panel.n_experts, bool)
    n_components = spec.component.max() + 1
    members = spec.component[:, None] == np.arange(n_components)
    return {
        "fixed_item_sd": np.array([] if spec.fixed_item_sd is None else [spec.fixed_item_sd]),
        # Copies have one noise between them. With one each, "both are perfect" would explain their
        # agreement more cheaply than "both are the same".
        "noise_of": spec.original,
        "noise_ratio": (spec.start.noise_sd / spec.start.noise_sd[spec.original]) ** 2,
        "floor_variance": spec.noise_floor**2,
        "bias_at": positions(everyone & spec.has_bias),
        "scale_at": positions(everyone & spec.has_scale),
        "anchor": np.ascontiguousarray(members.T * spec.start.anchor),
        "component_of": spec.component,
    }


def begin(values: dict[str, Tensor], known: dict[str, Tensor], xp: ModuleType) -> FactorModel:
    """Return the factor model that the other terms edit."""
    log_noise = values["log_noise"]

    def anchored(name: str) -> Tensor:
        deviation = spread_over(values[f"{name}_deviation"], known[f"{name}_at"], log_noise, xp)
        average = (deviation[..., None, :] * known["anchor"]).sum(axis=-1)
        return deviation - average[..., known["component_of"]]

    item_sd = values["tau"].sum(axis=-1, keepdims=True) + known["fixed_item_sd"].sum()
    return FactorModel.independent(
        anchored("bias"),
        1 + anchored("scale"),
        xp.exp(2 * log_noise[..., known["noise_of"]]) * known["noise_ratio"],
        item_sd**2,
        values["mu"],
        values["beta"],
    )


def finish(model: FactorModel, known: dict[str, Tensor]) -> FactorModel:
    """Add the noise floor, which no term may share out: without it chains stick near 0."""
    return model._replace(variance=model.variance + known["floor_variance"])


def _truth(spec: Spec) -> list[Parameter]:
    start, priors, n_items = spec.start, spec.priors, spec.panel.n_items
    se = np.hypot(start.item_sd, np.median(start.noise_sd)) / np.sqrt(n_items)
    coef_sd = priors.coef / np.sqrt(max(len(start.coef), 1))
    coef_se = (spec.rotation.strength / se**2 + coef_sd**-2) ** -0.5
    item_sd = np.full(int(spec.fixed_item_sd is None), max(start.item_sd, LEAST_ITEM_SD))
    return [
        Parameter(
            "mu", "component", "Normal", {"mu": 0, "sigma": priors.intercept}, start.intercept, se
        ),
        Parameter("beta", "axis", "Normal", {"mu": 0, "sigma": coef_sd}, start.coef, coef_se),
        Parameter("tau", None, "HalfNormal", {"sigma": priors.item_sd}, item_sd, se, Link.SOFTPLUS),
    ]


def _noise(spec: Spec) -> list[Parameter]:
    start, priors, count = spec.start, spec.priors, spec.n_labels
    above_floor = np.maximum(start.noise_sd**2 - spec.noise_floor**2, start.noise_sd**2 / 4)
    weak = (2 * count * start.spreads[0] ** 2 < 1) | (spec.original != np.arange(len(count)))
    weak[spec.original[count.argmax()]] = False
    # Among ties, a free spread would grow until wide noise and slips explained the same labels,
    # and the chains could not cross between the two.
    freedom = SPREAD_DF + 10 * len(count) * (spec.tie_gap > 0 and spec.slips.possible)
    pool = Pool(
        "noise_pooling", "noise_centre", priors.noise_spread, freedom, weak, 0 * spec.component
    )
    centre = {"mu": np.log(priors.noise_median), "sigma": priors.noise_doubt}
    log_noise = np.log(above_floor) / 2
    return [
        _pooling(pool, start.spreads[:1]),
        Parameter("noise_centre", None, "Normal", centre, log_noise.mean(keepdims=True)),
        Parameter(
            "log_noise",
            "expert",
            "Normal",
            {"mu": "noise_centre", "tau": "noise_pooling"},
            log_noise,
            (count + start.spreads[0] ** -2) ** -0.5,
            Link.LOG_SOFTPLUS,
            pool,
        ),
    ]


def _bias_and_scale(spec: Spec) -> list[Parameter]:
    start, priors = spec.start, spec.priors
    noise_sd = np.hypot(start.noise_sd, spec.noise_floor)
    labels_an_item = max(spec.panel.n_labels / spec.panel.n_items - 2, 1)
    others_variance = np.quantile(noise_sd, 0.25) ** 2 / labels_an_item
    information = spec.n_labels / (noise_sd**2 + others_variance)
    declared = []
    for name, on, deviation, known, spread, prior_spread in (
        ("bias", spec.has_bias, start.offset, information, start.spreads[1], priors.bias_spread),
        (
            "scale",
            spec.has_scale,
            start.loading - 1,
            information * start.total_sd**2,
            start.spreads[2],
            priors.scale_spread,
        ),
    ):
        kept = slice(None if on else 0)
        vague = (known * spread**2 < 1) & (spec.panel.n_experts > FEW_EXPERTS)
        weak = (vague | (spec.n_labels < 3))[kept]
        pool = Pool(f"{name}_pooling", None, prior_spread, SPREAD_DF, weak, spec.component[kept])
        arguments: dict[str, float | str] = {"mu": 0, "tau": pool.precision}
        se = (known + spread**-2)[kept] ** -0.5
        declared += [
            _pooling(pool, np.array([spread])[kept]),
            Parameter(
                f"{name}_deviation", "expert", "Normal", arguments, deviation[kept], se, pool=pool
            ),
        ]
    return declared


def _pooling(pool: Pool, spread: np.ndarray) -> Parameter:
    """Declare 1/spread². Integrating it out would leave the experts a multivariate t."""
    rate = pool.prior_freedom / 2 * pool.prior_spread**2
    return Parameter(
        pool.precision, None, "Gamma", {"alpha": pool.prior_freedom / 2, "beta": rate}, spread**-2
    )
