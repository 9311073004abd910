"""Carry a fit over to newly labelled items, whose experts it may never have seen."""

import numpy as np
from scipy.special import expit, logit

from ..data.names import locate, show
from ..data.panel import Panel
from ..model.components import item_components
from ..model.factor import FactorModel
from ..model.families.slips import Slips, slip_width
from ..model.rows import Labels
from ..model.survey import repeats_previous
from ..model.terms.slipping import LOG_ODDS_SD
from .draws import Posterior
from .labels import Query, enough_draws


def new_items(posterior: Posterior, panel: Panel, design: np.ndarray) -> Query:
    spec, units = posterior.spec, posterior.spec.units
    draws = enough_draws(posterior, panel.n_items)
    model = posterior.model(draws)
    place = locate(panel.experts, spec.panel.experts)
    known, n_unseen = place >= 0, int(np.sum(place < 0))
    centre = np.where(known, units.expert_centre[place], units.centre)[panel.expert_index]
    unit = np.where(known, units.expert_unit[place], units.unit)[panel.expert_index]
    component = np.where(known, spec.component[place], 0)
    place[~known] = model.offset.shape[1] + np.arange(n_unseen)
    labels = Labels(
        panel.item_index,
        place[panel.expert_index],
        (panel.values - centre) / unit,
        panel.replicate_index,
        design,
        item_components(panel.item_index, panel.expert_index, component, panel.n_items),
    )
    _refuse_what_the_fit_cannot_weigh(posterior, panel, labels)
    gauge, slips = posterior.gauge(model), spec.slips
    if not slips.possible:  # a clean past makes a slip rare, not impossible
        start, is_expert = spec.start, np.arange(model.offset.shape[1]) < spec.panel.n_experts
        slips = Slips(slip_width(start.noise_sd), slips.safe)
        model = model._replace(
            slip_rate=model.slip_rate + start.slip_rate * is_expert,
            hard_rate=model.hard_rate + start.hard_rate,
            hard_variance=model.hard_variance + start.hard_sd**2,
        )
    return Query(panel, labels, _with_unseen(posterior, model, draws, n_unseen), gauge, slips)


def _refuse_what_the_fit_cannot_weigh(posterior: Posterior, panel: Panel, labels: Labels) -> None:
    repeated = np.flatnonzero(repeats_previous(labels))
    if len(repeated) and posterior.spec.repeat_sd is None:
        raise ValueError(
            f"Expert {show(panel.experts[panel.expert_index[repeated[0]]])} labelled item "
            f"{show(panel.items[panel.item_index[repeated[0]]])} more than once, but the fit saw "
            "no replicates and cannot weigh them. Fit again with these labels included."
        )


def _with_unseen(
    posterior: Posterior, model: FactorModel, draws: np.ndarray, n: int
) -> FactorModel:
    """Add ``n`` experts, drawn afresh from the population in each draw."""
    spec, values = posterior.spec, posterior.values
    rng, size = np.random.default_rng(0), (len(draws), n)

    def deviation(name: str) -> np.ndarray:
        spread = (values[f"{name}_pooling"][draws] ** -0.5).sum(axis=1, keepdims=True)
        return spread * rng.standard_normal(size)

    def population_mean(field: np.ndarray) -> np.ndarray:
        return field[:, : spec.panel.n_experts][:, spec.informative].mean(axis=1, keepdims=True)

    variance = np.exp(2 * (values["noise_centre"][draws] + deviation("noise")))
    variance += np.median(spec.noise_floor) ** 2
    lasting = population_mean(model.cell**2 / model.noise_variance)
    unseen = FactorModel.independent(
        population_mean(model.offset) + deviation("bias"),
        population_mean(model.loading) + deviation("scale"),
        variance * (1 - lasting),
        *model[-3:],
    )._replace(
        cell=np.sqrt(variance * lasting),
        slip_rate=expit(rng.normal(logit(spec.start.slip_rate), LOG_ODDS_SD, size)),
    )
    return model.with_experts_of(unseen)
