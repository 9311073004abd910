"""The coordinates that NUTS moves in: an exact change of variables, with a simple geometry.

Each variable is shifted and scaled by its rough posterior. A population's spread is measured
against what its well-known experts imply, which is as good as integrating it out, and its weakly
known experts are measured in spreads. Neither kind of expert then leaves a funnel.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from .jit import jit
from .rows import starts
from .terms.parameter import Link, Parameter

LINEAR, SOFTPLUS, LOG_SOFTPLUS = Link.LINEAR.value, Link.SOFTPLUS.value, Link.LOG_SOFTPLUS.value
# A softplus turns from logarithmic to linear at this fraction of the starting value.
KNEE = 0.25


class Coordinates(NamedTuple):
    """Arrays by variable, up to ``pools``."""

    link: np.ndarray
    shift: np.ndarray
    scale: np.ndarray
    knee: np.ndarray
    segment: np.ndarray  # numbers each population's components; -1 for a weak expert
    direction: np.ndarray  # the unit vector along which a segment's experts all move together
    pools: np.ndarray  # by population: first, stop, precision's place, centre's place or -1
    prior_squares: np.ndarray  # by population
    freedom: np.ndarray  # by population: the prior's, and the well-known experts'
    spread_power: np.ndarray  # by population: the spread's power in the Jacobian
    segment_size: np.ndarray  # by segment


def coordinates_of(parameters: list[Parameter]) -> Coordinates:
    ends = starts(np.array([len(parameter.start) for parameter in parameters]))
    place = {parameter.name: end for parameter, end in zip(parameters, ends, strict=False)}
    link, shift, scale, knee = np.concatenate([_linked(p) for p in parameters], axis=1)
    segment, direction = np.full(ends[-1], -1), np.zeros(ends[-1])
    pools, squares, freedom, power = [], [], [], []
    for parameter, first, stop in zip(parameters, ends[:-1], ends[1:], strict=True):
        if (pool := parameter.pool) is None or first == stop:
            continue
        known = first + np.flatnonzero(~pool.weak)
        own = np.unique(pool.component[~pool.weak], return_inverse=True)[1]
        segment[known] = segment.max() + 1 + own
        if pool.centre is None:
            inverse = 1 / scale[known]
            direction[known] = inverse / np.sqrt(np.bincount(own, inverse**2))[own]
        pools.append([first, stop, place[pool.precision], place.get(pool.centre or "", -1)])
        squares.append(pool.prior_freedom * pool.prior_spread**2)
        contrasts = len(known) - len(np.unique(own))
        freedom.append(float(pool.prior_freedom + contrasts))
        power.append(stop - first - contrasts - 2.0)
    sizes = np.bincount(segment[segment >= 0])
    arrays = link.astype(np.int64), shift, scale, knee, segment, direction
    return Coordinates._make(map(np.array, (*arrays, pools, squares, freedom, power, sizes)))


def _linked(parameter: Parameter) -> np.ndarray:
    """Return link, shift, scale and knee such that 0 ± 1 maps to about start ± se."""
    start, se, knee = parameter.start, parameter.se, np.ones(1)
    if parameter.link == Link.LINEAR:
        shift, scale = start, se
    elif parameter.link == Link.LOGISTIC:
        shift, scale = logit(start), se / (start * (1 - start))
    else:
        logged = parameter.link == Link.LOG_SOFTPLUS
        knee = KNEE * (np.exp(start) if logged else start)
        shift = np.log(np.expm1([1 / KNEE]))
        scale = np.minimum((se if logged else se / start) / KNEE / expit(shift), 2)
    return np.stack(np.broadcast_arrays(parameter.link, shift, scale, knee, start)[:4])


@jit
def to_natural(point: np.ndarray, c: Coordinates) -> tuple[np.ndarray, float, np.ndarray]:
    """Return the variables, the log Jacobian up to a constant, and a tape for `pull_back`."""
    n, segment = len(point), c.segment
    # Slope, slope of the log Jacobian, gap to the segment's mean; then by segment, by population.
    tape = np.zeros((7, n))
    slope, bend, gap, lift, mean = tape[0], tape[1], tape[2], tape[3], tape[4]
    for k in range(n):
        if segment[k] >= 0:
            lift[segment[k]] += c.direction[k] * point[k]
    x, log_jacobian = np.empty(n), 0.0
    for k in range(n):
        along = lift[segment[k]] * c.direction[k] if segment[k] >= 0 else 0.0
        u = c.shift[k] + c.scale[k] * (point[k] - along)
        if c.link[k] == LINEAR:
            x[k], slope[k] = u, c.scale[k]
        elif c.link[k] == LOG_SOFTPLUS and segment[k] < 0:
            x[k] = 0.0  # a weak expert, set below
        else:
            rise, soft = 1 / (1 + math.exp(-u)), max(u, 0.0) + math.log1p(math.exp(-abs(u)))
            if c.link[k] == SOFTPLUS:
                x[k], slope[k], bend[k] = c.knee[k] * soft, c.knee[k] * rise, 1 - rise
            elif c.link[k] == LOG_SOFTPLUS:
                x[k], slope[k] = math.log(c.knee[k] * soft), rise / soft
                bend[k] = 1 - rise - rise / soft
            else:
                x[k], slope[k], bend[k] = rise, rise * (1 - rise), 1 - 2 * rise
            log_jacobian += math.log(slope[k])
            slope[k], bend[k] = slope[k] * c.scale[k], bend[k] * c.scale[k]
        if segment[k] >= 0:
            mean[segment[k]] += x[k] / c.segment_size[segment[k]]

    for pool in range(len(c.pools)):
        first, stop, precision_at, centre_at = c.pools[pool]
        squares, freedom = c.prior_squares[pool], c.freedom[pool]
        for k in range(first, stop):
            if segment[k] >= 0:
                gap[k] = x[k] - mean[segment[k]]
                squares += gap[k] ** 2
        spread = math.sqrt(squares / freedom) * math.exp(point[precision_at] / (2 * freedom) ** 0.5)
        x[precision_at], tape[5, pool], tape[6, pool] = spread**-2, spread, squares
        log_jacobian += c.spread_power[pool] * math.log(spread)
        centre = 0.0
        if centre_at >= 0:  # only the noise has one, and it is segment 0
            lift[0] = point[centre_at]
            centre = x[centre_at] = mean[0] + spread * lift[0] / math.sqrt(c.segment_size[0])
        for k in range(first, stop):
            if segment[k] < 0:
                x[k] = centre + spread * point[k]
            elif centre_at < 0:
                x[k] = gap[k] - spread * lift[segment[k]] / math.sqrt(c.segment_size[segment[k]])
    return x, log_jacobian, tape


@jit
def pull_back(
    gradient: np.ndarray, point: np.ndarray, tape: np.ndarray, c: Coordinates, out: np.ndarray
) -> None:
    """Turn a gradient for the variables into that for the coordinates, Jacobian included."""
    segment = c.segment
    slope, bend, gap, lift = tape[0], tape[1], tape[2], tape[3]
    by_centre, along = np.zeros(len(c.segment_size)), np.zeros(len(c.segment_size))
    for k in range(len(point)):
        out[k] = gradient[k] * slope[k] + bend[k]
    for pool in range(len(c.pools)):
        first, stop, precision_at, centre_at = c.pools[pool]
        spread, squares, freedom = tape[5, pool], tape[6, pool], c.freedom[pool]
        by_log_spread = c.spread_power[pool] - 2 * gradient[precision_at] / spread**2
        for k in range(first, stop):
            if segment[k] < 0:
                out[k] = gradient[k] * spread
                by_log_spread += out[k] * point[k]
                if centre_at >= 0:
                    by_centre[0] += gradient[k]
            elif centre_at < 0:
                by_centre[segment[k]] -= gradient[k]
        if centre_at >= 0:
            by_centre[0] += gradient[centre_at]
            out[centre_at] = by_centre[0] * spread / math.sqrt(c.segment_size[0])
        for k in range(first, stop):
            s = segment[k]
            if s >= 0:
                by_log_spread += by_centre[s] * spread * lift[s] / c.segment_size[s] ** 1.5
        out[precision_at] = by_log_spread / (2 * freedom) ** 0.5
        for k in range(first, stop):
            s = segment[k]
            if s >= 0:
                through = by_centre[s] / c.segment_size[s] + by_log_spread * gap[k] / squares
                out[k] += through * slope[k]
                along[s] += c.direction[k] * out[k]
        for k in range(first, stop):
            s = segment[k]
            if s >= 0:
                by_lift = by_centre[s] * spread / math.sqrt(c.segment_size[s])
                out[k] += c.direction[k] * (by_lift - along[s])


@jit
def all_to_natural(points: np.ndarray, c: Coordinates) -> None:
    """Replace each row of coordinates by its variables."""
    for draw in range(len(points)):
        x = to_natural(points[draw], c)[0]
        for k in range(len(x)):
            points[draw, k] = x[k]
