"""Carry a fit over to newly labelled items, whose experts it may never have seen."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ..checks.components import item_components
from ..data.names import locate, show
from ..data.panel import Panel
from ..integrate.labels import Labels
from ..integrate.parameters import Parameters
from ..model.families.slips import Slips, slip_width
from ..model.rough import rough_parameters
from ..model.subsample import repeats_previous
from .draws import Posterior
from .labels import Query, enough_draws

_HEAVY_TAILS = ("slip_rate", "hard_variance", "hard_rate", "hard_widening")


def new_items(posterior: Posterior, panel: Panel, design: np.ndarray) -> Query:
    spec, units = posterior.spec, posterior.spec.units
    draws = enough_draws(posterior, panel.n_items)
    params = posterior.for_new_items(draws)
    place = locate(panel.experts, spec.panel.experts)
    known, n_unseen = place >= 0, int(np.sum(place < 0))
    centre = np.where(known, units.expert_centre[place], units.centre)[panel.expert_index]
    unit = np.where(known, units.expert_unit[place], units.unit)[panel.expert_index]
    component = np.where(known, spec.component[place], 0)
    place[~known] = params.offset.shape[1] + np.arange(n_unseen)
    labels = Labels(
        panel.item_index,
        place[panel.expert_index],
        (panel.values - centre) / unit,
        panel.replicate_index,
        design,
        item_components(panel.item_index, panel.expert_index, component, panel.n_items),
    )
    _refuse_what_the_fit_cannot_weigh(posterior, panel, labels)
    anchor, slips = posterior.anchor_for_new_items(params), spec.slips
    if not slips.possible:  # a clean past makes a slip rare, not impossible
        slips = Slips(slip_width(spec.start.noise_sd), slips.safe)
        rough = rough_parameters(replace(spec, slips=slips))
        rare = {name: getattr(rough, name) + 0 * getattr(params, name) for name in _HEAVY_TAILS}
        params = params._replace(**rare)
    params = params.with_rows_of(_unseen(posterior, params, draws, n_unseen))
    return Query(panel, labels, _wide_enough(params, labels), anchor, slips)


def _wide_enough(params: Parameters, labels: Labels) -> Parameters:
    """Let a hard item reach any new item on which its labels agree, however far out that is."""
    rough = params.average()
    z = (labels.value - rough.offset[labels.row]) / rough.loading[labels.row]
    z -= (rough.intercept[labels.component] + labels.design @ rough.coef)[labels.item]
    by_item = pd.Series(np.abs(z)).groupby(labels.item)
    agreed = by_item.min()[by_item.size() > 1].to_numpy()
    reach = agreed.max(initial=0) / 2 / np.sqrt(rough.item_variance + 1e-12)
    return params._replace(hard_widening=np.maximum(params.hard_widening, reach))


def _refuse_what_the_fit_cannot_weigh(posterior: Posterior, panel: Panel, labels: Labels) -> None:
    repeated = np.flatnonzero(repeats_previous(labels))
    if len(repeated) and posterior.spec.repeat_sd is None:
        raise ValueError(
            f"Expert {show(panel.experts[panel.expert_index[repeated[0]]])} labelled item "
            f"{show(panel.items[panel.item_index[repeated[0]]])} more than once, but the fit saw "
            "no replicates and cannot weigh them. Fit again with these labels included."
        )


def _unseen(posterior: Posterior, params: Parameters, draws: np.ndarray, n: int) -> Parameters:
    """Return ``n`` more experts, drawn afresh from the population in each draw."""
    spec, rng = posterior.spec, np.random.default_rng(0)

    def among_experts(field: np.ndarray) -> np.ndarray:
        return field[:, : spec.panel.n_experts][:, spec.informative]

    def mean(field: np.ndarray) -> np.ndarray:
        return among_experts(field).mean(axis=1, keepdims=True)

    def member(name: str, field: np.ndarray) -> np.ndarray:
        """Fall back on the experts' own spread, which is 0 if the term is off."""
        spread = among_experts(field).std(axis=1, keepdims=True)
        if f"{name}_pooling" in posterior.variables:
            spread = posterior.variables[f"{name}_pooling"].to_numpy().reshape(-1, 1)[draws] ** -0.5
        return mean(field) + spread * rng.standard_normal((len(draws), n))

    variance = np.exp(2 * member("noise", np.log(params.noise_variance) / 2))
    lasting = mean(params.cell**2 / params.noise_variance)
    offset, loading = member("bias", params.offset), member("scale", params.loading)
    return Parameters.independent(offset, loading, variance * (1 - lasting), *params[-3:])._replace(
        cell=np.sqrt(variance * lasting),
        slip_rate=expit(member("slip", logit(params.slip_rate))),
        hard_variance=mean(params.hard_variance) + 0 * variance,
    )
