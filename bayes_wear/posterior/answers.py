"""A thin front over the modules that each answer one question."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ..data.names import show, show_all
from ..data.panel import Panel
from ..data.simulate import Simulation
from ..learning import learner as learning
from ..model.describe import anchor_text, describe
from ..model.options import expert_position
from . import agreement, experts, items, labels, recovery, selection, workflow
from .convergence import Convergence, convergence
from .diagnosis import Diagnosis, diagnose
from .draws import Posterior
from .intervals import tails
from .model_checks import pair_table
from .new_items import new_items
from .predict import predict_table
from .quantities import quantities

type Seed = int | np.random.Generator | None


class Answers:
    """The part of a `Fit` that answers questions. Its plots and its report are made from this."""

    def __init__(self, posterior: Posterior, sample_stats: xr.Dataset, learner: Any = None) -> None:
        self._posterior, self._sample_stats, self._untrained = posterior, sample_stats, learner
        self._last_labels: tuple[tuple[float, float], pd.DataFrame] | None = None
        self.spec = posterior.spec

    @property
    def panel(self) -> Panel:
        """The panel that was fitted."""
        return self.spec.panel

    @property
    def target(self) -> str:
        """What the labels estimate: "true label" with gold, and otherwise "consensus"."""
        return "true label" if self.spec.has_gold else "consensus"

    @cached_property
    def idata(self) -> xr.DataTree:
        """The draws, in the user's units, for ArviZ."""
        groups = {
            "posterior": workflow.parameter_group(self._posterior, self._quantities),
            "sample_stats": self._sample_stats,
            "observed_data": workflow.observed_group(self.spec),
        }
        return xr.DataTree.from_dict(groups)

    @cached_property
    def learner_(self) -> Any:
        """The learner, trained on every item's ``training_label``; None without one."""
        if self._untrained is None:
            return None
        target, weight = self._own_labels()[["training_label", "training_weight"]].to_numpy().T
        inputs = learning.learner_inputs(self._untrained, self.spec.encoder, self.panel.features)
        return learning.train(self._untrained, inputs, target, weight)

    def experts(self, ci_prob: float | None = None) -> pd.DataFrame:
        """Return each expert's quality, with ``NAME_lower`` and ``NAME_upper`` for each measure.

        ``bias`` is the average error on a typical item, and ``error_sd`` the noise on the true
        label's scale, ``noise_sd/|scale|``. ``rank`` (1 is best) and ``p_best`` follow it.
        """
        return experts.experts_table(self.spec, self._quantities, ci_prob)

    def labels(
        self, new_panel: Panel | None = None, *, ci_prob: float | None = None
    ) -> pd.DataFrame:
        """Return each item's ``mean``, ``sd``, ``lower``, ``upper`` and ``n_labels``.

        ``training_label`` is the weighted label before any shrinkage towards f, and NaN for an
        item with no label. With ``new_panel``, label its items without sampling again; an expert
        whom the fit never saw gets the population's prior.
        """
        if new_panel is None:
            table = self._own_labels(ci_prob)
        elif isinstance(new_panel, Panel):
            query = new_items(self._posterior, new_panel, self._design(new_panel.features))
            table = labels.labels_table(self._posterior, query, ci_prob)
        else:
            raise TypeError(
                f"labels takes a Panel of new items; got {type(new_panel).__name__}. "
                "For the interval's mass, write ci_prob=."
            )
        return table.drop(columns="training_weight").rename_axis(columns=self.target)

    def predict(self, new_features: Any, ci_prob: float | None = None) -> pd.DataFrame:
        """Return ``mean``, ``sd``, ``lower`` and ``upper`` for items that nobody labelled.

        A DataFrame is matched to the panel's features by name, and an array by position.
        """
        table = predict_table(self._posterior, self._design(new_features), ci_prob)
        if isinstance(new_features, pd.DataFrame):
            table.index = new_features.index
        return table.rename_axis(columns=self.target)

    def diagnose(self) -> Diagnosis:
        """Check the sampler and the model, and say what the data cannot show."""
        return self._diagnosis

    def chance_better(self) -> pd.DataFrame:
        """Return the probability that the row's expert has less ``error_sd`` than the column's."""
        return experts.chance_better(self.spec, self._quantities)

    def agreement(
        self,
        first: Hashable,
        second: Hashable,
        *,
        tolerance: float | None = None,
        coverage: float = 0.95,
        ci_prob: float | None = None,
    ) -> pd.DataFrame:
        """Describe ``first − second`` on a new item.

        The rows are its mean ``difference`` and ``sd``, the limits of agreement that hold
        ``coverage`` of the differences and, given a ``tolerance``, the chance ``p_within`` it.
        The last three allow for slips, and the first two leave them out.
        """
        pair = (expert_position(self.panel, name, "agreement") for name in (first, second))
        return agreement.agreement(
            self._posterior, next(pair), next(pair), tolerance, coverage, ci_prob
        )

    def reliability(self, ci_prob: float | None = None) -> pd.DataFrame:
        """Return the raw labels' intraclass correlations, which do not depend on the model.

        ``ICC(·,1)`` is that of one label, and ``ICC(·,k)`` that of an item's mean over its experts,
        whose number k is the harmonic mean. Form 1 ignores who gave each label, form 2 counts bias
        as disagreement and form 3 does not (Shrout and Fleiss 1979). ``mean`` is the analysis of
        variance's estimate, and NaN where the design gives none.
        """
        from .reliability import reliability  # scipy.stats takes a while to import

        return reliability(self.panel, ci_prob)

    def residual_correlations(self) -> pd.DataFrame:
        """Return each pair of experts' residual ``correlation``, and the model's ``expected`` one.

        ``excess`` is their gap on Fisher's scale, turned back into a correlation, and ``z`` is that
        gap in standard errors.
        """
        return pair_table(self._posterior)

    def drop_one(self, ci_prob: float | None = None) -> pd.DataFrame:
        """Return the labels' expected ``rmse`` without each expert, and its ``increase``."""
        return selection.drop_one(self._posterior, ci_prob)

    def select_experts(self, k: int, ci_prob: float | None = None) -> pd.DataFrame:
        """Return the best panels of ``k`` ``experts``, best first, with ``rmse`` and ``p_best``."""
        return selection.select_experts(self._posterior, k, ci_prob)

    def slips(self, min_probability: float = 0.5) -> pd.DataFrame:
        """Return the labels that look like slips, each with its ``expected`` value."""
        return items.slips_table(self._posterior, self._own_labels(), min_probability)

    def review(self, n: int = 20) -> pd.DataFrame:
        """Return the items most worth another look: those with few labels, or much disagreement.

        ``p_agreement`` is the chance that these experts would disagree at least so much.
        """
        return items.review_table(self._posterior, self._own_labels(), n)

    def group_means(
        self, by: Hashable | pd.Series | Mapping, ci_prob: float | None = None
    ) -> pd.DataFrame:
        """Return the mean label of each group of items, and its chance of being the highest.

        ``by`` is a Series or dict from items to groups, or the name of a feature.
        """
        features = self.panel.features
        if not isinstance(by, pd.Series | Mapping):
            if not isinstance(by, Hashable) or by not in features:
                raise ValueError(
                    "by must be a Series indexed by item, or one of the features "
                    f"({show_all(features.columns)}); got {show(by)[:60]}."
                )
            by = features[by]
        return items.group_means(self._posterior, self._own_labels(), pd.Series(by), ci_prob)

    def probability_above(self, threshold: float) -> pd.Series:
        """Return each item's probability that its label exceeds ``threshold``."""
        return labels.chance_above(self._posterior, threshold)

    def sample_labels(self, n_draws: int = 1000, random_seed: Seed = None) -> np.ndarray:
        """Return joint draws of every item's label, shaped (n_draws, n_items)."""
        return labels.label_draws(self._posterior, n_draws, np.random.default_rng(random_seed))

    def suggest(
        self,
        n: int = 20,
        costs: Any = None,
        *,
        available: pd.DataFrame | None = None,
        explore: bool = True,
    ) -> pd.DataFrame:
        """Return the (item, expert) pairs that most reduce the labels' variance for their cost.

        It never suggests a pair that has a label, or an item that has gold.

        Parameters
        ----------
        n : int
            Fewer come back if fewer are left.
        costs : dict or Series by expert, or one number an expert, optional
            The price of a label: 1 unless given, and infinite for an expert not to be asked.
        available : pandas.DataFrame, optional
            The only pairs that may be asked, in the columns item and expert.
        explore : bool
            Spend some labels on learning about the experts. Turn it off for the last batch.

        Returns
        -------
        pandas.DataFrame
            In the order chosen: ``item``, ``expert``, ``gain`` (the expected fall in the item's
            variance, given the rows above), ``cost``, and whether the row is ``exploring``.
        """
        from .suggest import suggest

        return suggest(self._posterior, n, costs, available=available, explore=explore)

    def recovery(self, simulation: Simulation, ci_prob: float | None = None) -> pd.DataFrame:
        """Return each parameter's ``truth`` beside its posterior, and whether it is ``covered``.

        The truth is first mapped to the fit's anchor.
        """
        return recovery.recovery_table(self.spec, self._quantities, simulation, ci_prob)

    def compute_log_likelihood(self) -> xr.DataTree:
        """Add each labelled item's log likelihood to `idata`, for ``az.loo``, and return it."""
        return self._add(log_likelihood=workflow.log_likelihood_group(self._posterior))

    def sample_posterior_predictive(self, random_seed: Seed = None) -> xr.DataTree:
        """Add replicate panels, with new true labels, to `idata` and return it."""
        rng = np.random.default_rng(random_seed)
        return self._add(posterior_predictive=workflow.predictive_group(self._posterior, rng))

    def describe(self) -> str:
        """Return the model that was fitted, in words."""
        return describe(self.spec, self._untrained, self._posterior.priors)

    def _add(self, **groups: xr.Dataset) -> xr.DataTree:
        for name, group in groups.items():
            self.idata[name] = xr.DataTree(group)
        return self.idata

    def _design(self, features: Any) -> np.ndarray:
        spec = self.spec
        if not spec.feature_names:
            return np.empty((len(features), 0))
        if not spec.has_learner:
            return spec.rotation.apply(spec.encoder.encode(features))
        inputs = learning.learner_inputs(self._untrained, spec.encoder, features)
        return spec.rotation.apply(learning.predictions(self.learner_, inputs)[:, None])

    @cached_property
    def _quantities(self) -> dict[str, np.ndarray]:
        return quantities(self._posterior)

    @cached_property
    def convergence(self) -> Convergence:
        """The sampler's figures, which `diagnose` puts into words."""
        posterior = self._posterior
        return convergence(
            self._quantities | posterior.own_variables(), posterior.chains, self._sample_stats
        )

    @cached_property
    def _diagnosis(self) -> Diagnosis:
        return diagnose(self._posterior, self.convergence)

    def _own_labels(self, ci_prob: float | None = None) -> pd.DataFrame:
        """Label the panel's items, remembering the last table, which many answers start from."""
        if self._last_labels is None or self._last_labels[0] != tails(ci_prob):
            table = labels.labels_table(self._posterior, labels.own_items(self._posterior), ci_prob)
            self._last_labels = tails(ci_prob), table
        return self._last_labels[1]

    def _heading(self) -> str:
        mass = 1 - 2 * tails(None)[0]
        return (
            f"Experts by error_sd, with {100 * mass:.4g}% intervals. "
            f"Anchor: {anchor_text(self.spec)}."
        )

    def __repr__(self) -> str:
        table = experts.brief(self.experts()).to_string(max_rows=30)
        return f"{self._heading()}\n{table}\n{self.diagnose()!r}"

    def _repr_html_(self) -> str:
        table = experts.brief(self.experts()).to_html(max_rows=30, border=0)
        return (
            f"<div class='tex2jax_ignore mathjax_ignore'><p>{escape(self._heading())}</p>{table}"
            f"</div>{self.diagnose()._repr_html_()}"
        )
