"""The coordinates that NUTS moves in: an exact change of variables, with a simple geometry.

Each variable is shifted and scaled by its rough posterior. A population's spread is measured
against what its well-known members imply, which is as good as integrating it out, and its weakly
known members are measured in spreads. Neither kind of member then leaves a funnel.
"""

import numpy as np
from scipy.special import expit

from ..model.terms.population import Population
from .hints import Hint
from .recorder import Traced
from .tape import Step

# A standard deviation moves linearly where the data bound it above, and logarithmically below
# this fraction of its starting value.
KNEE = 0.25
_AT_START = np.log(np.expm1(1 / KNEE))


def unconstrained(
    points: dict[str, Traced], hints: dict[str, Hint], populations: dict[str, Population]
) -> tuple[dict[str, Traced], Traced]:
    """Return each variable on PyMC's unconstrained scale, and the log Jacobian up to a constant."""
    values: dict[str, Traced] = {}
    terms: list[Traced | float] = []
    for name, population in populations.items():
        found, log_jacobian = _population(name, population, points, hints[name])
        values |= found
        terms.append(log_jacobian)
    for name in [name for name in points if name not in values]:
        hint = hints[name]
        values[name], own = _placed(points[name], hint.start, hint.se, hint.is_log_sd)
        terms.append(own)
    return values, next(iter(points.values())).recorder.join(terms).sum()


def _placed(
    point: Traced, start: np.ndarray | float, se: np.ndarray | float, is_log_sd: bool
) -> tuple[Traced, Traced | float]:
    """Map 0 ± 1 to about start ± se."""
    if not is_log_sd:
        return start + se * point, 0.0
    u = _AT_START + np.minimum(se / KNEE / expit(_AT_START), 2) * point
    soft = u.softplus()
    log_soft = soft.log()
    return log_soft + (start + np.log(KNEE)), (u - soft - log_soft).sum()


def _population(
    name: str, population: Population, points: dict[str, Traced], hint: Hint
) -> tuple[dict[str, Traced], Traced]:
    point, recorder = points[name], points[name].recorder
    weak = np.zeros(point.shape, bool) if hint.weak is None else hint.weak
    start, se = (np.broadcast_to(part, point.shape)[~weak] for part in (hint.start, hint.se))
    component = np.zeros(point.shape, int) if hint.component is None else hint.component
    segment = np.unique(component[~weak], return_inverse=True)[1]
    size, known = np.bincount(segment), point[~weak]
    if population.centre is None:
        # The labels say little or nothing of where a segment lies as a whole. So the direction
        # in which its members move together is measured in spreads too.
        direction = 1 / se / np.sqrt(np.bincount(segment, se**-2))[segment]
        level = (direction * known).sum_by(segment)
        known = known - level[segment] * direction
    placed, log_jacobian = _placed(known, start, se, hint.is_log_sd)
    mean = placed.sum_by(segment) / size
    gap = placed - mean[segment]

    n_contrasts = len(segment) - len(size)
    freedom = population.freedom + n_contrasts
    squares = recorder.record(
        Step.MULTIPLY, gap, gap, recorder.new(population.freedom * population.spread**2)
    )
    log_spread = 0.5 * (squares / freedom).log() + points[population.precision] / np.sqrt(
        2 * freedom
    )
    spread, values = log_spread.exp(), {population.precision: -2 * log_spread}
    others = spread * point[weak]
    if population.centre is None:
        placed = gap - (spread * level / np.sqrt(size))[segment]
    else:
        centre = values[population.centre] = mean[0] + spread * points[population.centre] / np.sqrt(
            size[0]
        )
        others = others + centre
    values[name] = recorder.join([placed, others])[np.argsort(np.argsort(weak, kind="stable"))]
    return values, log_jacobian + (len(weak) - n_contrasts) * log_spread
