"""Heavy tails: a label may be a slip, and an item may be hard for every expert."""

import pymc as pm
from scipy.special import logit

import bayes_wear as bw

from .parts import experts, prepare, true_labels


def build(panel: bw.Panel, priors: bw.Priors) -> pm.Model:
    data = prepare(panel)
    i, j = data.item, data.expert
    # The package centres these priors on a first estimate from the labels.
    spec = bw.ExpertModel(panel, other_units=False, expert_groups=[], heavy_tails=True).spec
    with pm.Model(coords=data.coords) as model:
        z = true_labels(data, priors)
        a, b, sigma = experts(data, priors)
        odds = pm.Normal("slip_log_odds", logit(spec.start.slip_rate), 1.25, dims="expert")
        slip_rate = pm.Deterministic("slip_rate", pm.math.sigmoid(odds), dims="expert")
        hard_rate = pm.math.sigmoid(pm.Normal("hard_log_odds", logit(spec.start.hard_rate), 1.25))
        hard_sd = pm.LogNormal("hard_sd", pm.math.log(spec.start.hard_sd), 0.3)

        mean = a[j] + b[j] * z[i]
        careful = pm.logp(pm.Normal.dist(mean, sigma[j]), data.y) + pm.math.log(1 - slip_rate)[j]
        slip = pm.logp(pm.Cauchy.dist(0, spec.slips.width[j]), data.y) + pm.math.log(slip_rate)[j]
        hard = pm.logp(pm.Normal.dist(mean, pm.math.sqrt(sigma**2 + hard_sd**2)[j]), data.y)
        zero = pm.math.zeros(panel.n_items)
        as_easy = zero[i].inc(pm.math.logaddexp(careful, slip)) + pm.math.log(1 - hard_rate)
        as_hard = zero[i].inc(hard) + pm.math.log(hard_rate)
        # A hard item's true label may also stray five times as far.
        f, tau = z.owner.op.dist_params(z.owner)
        as_hard += pm.logp(pm.Normal.dist(f, 5 * tau), z) - pm.logp(pm.Normal.dist(f, tau), z)
        pm.Potential("y", pm.math.logaddexp(as_easy, as_hard))
    return model
