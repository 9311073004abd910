"""The start's estimate as `Parameters`, for whatever must look at the labels before sampling."""

import numpy as np

from ..integrate.parameters import Parameters
from .spec import COPY_CORRELATION, Spec

# True labels are seldom quite Normal. Before a fit says how far a hard item's z strays, it is
# allowed this many times the usual sd, so that an unusual item is not mistaken for bad labels.
ROUGH_WIDENING = 5.0


def rough_shares(spec: Spec) -> dict[str, np.ndarray]:
    """Return the share of each shared term that is on: by group, by expert and by expert."""
    copies = spec.group_correlation > COPY_CORRELATION
    # The noise floor holds the last 1% of a copy's variance.
    shares = {"group": np.minimum(spec.group_correlation + 0.01 * copies, 0.9999)}
    if spec.repeat_sd is not None:
        shares["cell"] = np.clip(1 - (spec.repeat_sd / spec.start.noise_sd) ** 2, 0.03, 0.995)
        if spec.panel.replicate_index is not None:
            shares["occasion"] = np.full(spec.panel.n_experts, 0.5)
    return shares


def rough_noise_variance(spec: Spec) -> np.ndarray:
    """Return what lies above each expert's noise floor."""
    variance = spec.start.noise_sd**2
    return np.maximum(variance - spec.noise_floor**2, variance / 4)


def rough_parameters(spec: Spec) -> Parameters:
    """Return a value for each of the model's rows. It knows nothing of the user's terms."""
    start, rest, shared = spec.start, rough_noise_variance(spec), {}
    for name, share in rough_shares(spec).items():
        share = np.append(share, 0)[spec.group] if name == "group" else share
        shared[name], rest = np.sqrt(rest * share), rest * (1 - share)
    params = start.parameters()._replace(variance=rest + spec.noise_floor**2, **shared)
    if spec.slips.possible:
        params = params._replace(slip_rate=start.expert_slip_rate)
    if spec.has_hard_items:
        params = params._replace(
            hard_variance=np.full(len(rest), start.hard_sd**2),
            hard_rate=np.array([start.hard_rate]),
            hard_widening=np.array([ROUGH_WIDENING]),
        )
    if spec.has_gold:
        shift, slope, sd = spec.gold_start[:, None]
        gold = Parameters.independent(shift, slope, sd**2 + spec.gold_floor, *params[-3:])
        params = params.with_rows_of(gold)
    if len(spec.label_row):
        own = np.unique(spec.label_row, return_index=True)[1]
        experts = spec.panel.expert_index[own]
        params = params.with_rows_of(
            params._replace(**{k: v[experts] for k, v in params.by_row().items()})
        )
    own = np.unique(spec.item_intercept, return_index=True)[1]
    return params._replace(
        intercept=np.r_[start.intercept, start.intercept[spec.item_component[own]]]
    )
