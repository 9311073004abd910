"""One verdict on the sampler, and in words what is wrong with the model or cannot be known."""

from dataclasses import dataclass
from html import escape
from math import ceil, floor

import numpy as np
import pandas as pd

from ..data.names import show
from ..model.reported import DIMS
from ..model.spec import Spec
from .convergence import LEAST_BFMI, LEAST_ESS, MOST_R_HAT, Convergence
from .draws import Posterior
from .limits import limits
from .model_checks import Check, model_checks

# These terms name experts or labels to look at. The others leave the user nothing to do.
_TO_LOOK_AT = ("other_units", "expert_groups", "heavy_tails")
_REPLICATES = (
    "An expert's repeated labels of an item share an error, so they count for less than labels "
    "from different experts."
)


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """What to trust in a fit.

    Attributes
    ----------
    table : pandas.DataFrame
        One row a check, with its ``kind``, whether it ``passed``, its ``value`` and a ``message``.
        A "sampler" check asks whether the draws describe the posterior, a "model" check whether
        the labels depart from the plain model, and a "limit" says what these data cannot show.
        ``result`` is "passed", "flagged", "noted" or "not examined"; only a flagged row has
        ``passed`` False.
    parameters : pandas.DataFrame
        ``r_hat`` and ``ess_bulk`` of each reported quantity.
    """

    table: pd.DataFrame
    parameters: pd.DataFrame

    @property
    def ok(self) -> bool:
        """Did the sampler pass every check?"""
        return not self._messages("sampler", "flagged")

    @property
    def verdict(self) -> str:
        """The sampler's checks in a sentence or two, with what to do if they failed."""
        if not self.ok:
            failures = self._messages("sampler", "flagged")
            return " ".join(["Do not trust these numbers yet.", *failures])
        r_hat, ess = self.table["value"][["r_hat", "ess_bulk"]]
        figures = (
            f"R-hat at most {ceil(1000 * r_hat) / 1000:.3f}, "
            f"effective sample size at least {floor(ess):,}"
        )
        if self._messages("sampler", "not examined"):
            return f"The sampler passed the checks that its output allows ({figures})."
        return f"The sampler passed every check ({figures}, no divergences)."

    @property
    def alarms(self) -> list[str]:
        """What was found in the labels that you should look at or act on."""
        return self._messages("model", "flagged")

    @property
    def notes(self) -> list[str]:
        """The other terms that the model turned on, and departures from it that have no remedy."""
        return self._messages("model", "noted")

    @property
    def limits(self) -> list[str]:
        """What these data cannot show, however long the sampler runs."""
        return self._messages("limit", "noted")

    def _messages(self, kind: str, result: str) -> list[str]:
        chosen = (self.table["kind"] == kind) & (self.table["result"] == result)
        return self.table.loc[chosen, "message"].tolist()

    def _sections(self) -> dict[str, list[str]]:
        sections = {
            "Found in the labels": self.alarms,
            "Notes on the model": self.notes,
            "What cannot be known": self.limits,
        }
        return {title: lines for title, lines in sections.items() if lines}

    def __repr__(self) -> str:
        lists = [
            f"{title}:\n" + "\n".join(f"  - {line}" for line in lines)
            for title, lines in self._sections().items()
        ]
        return "\n".join([self.verdict, *lists])

    def _repr_html_(self) -> str:
        lists = "".join(
            f"<p>{title}:</p><ul>" + "".join(f"<li>{escape(line)}</li>" for line in lines) + "</ul>"
            for title, lines in self._sections().items()
        )
        return (
            "<div class='tex2jax_ignore mathjax_ignore'>"
            f"<p><b>{escape(self.verdict)}</b></p>{lists}</div>"
        )


def diagnose(posterior: Posterior, convergence: Convergence) -> Diagnosis:
    spec, table = posterior.spec, convergence.table
    parameters = table.set_axis([_scalar_name(posterior, *key) for key in table.index])
    checks = {
        "sampler": _sampler_checks(posterior, convergence, parameters),
        "model": [*_terms(spec), *model_checks(posterior)],
        "limit": [Check(name, "noted", np.nan, text) for name, text in limits(spec).items()],
    }
    rows = [
        (check.name, kind, check.result != "flagged", check.value, check.message, check.result)
        for kind, found in checks.items()
        for check in found
    ]
    columns = ["check", "kind", "passed", "value", "message", "result"]
    return Diagnosis(pd.DataFrame(rows, columns=columns).set_index("check"), parameters)


def _terms(spec: Spec) -> list[Check]:
    """Name every term that the labels, and not the user, turned on."""
    found = [
        Check(c.keyword, "flagged" if c.keyword in _TO_LOOK_AT else "noted", np.nan, c.reason)
        for c in spec.choices
        if c.detected
    ]
    return found + [Check("replicates", "noted", np.nan, _REPLICATES)] * (
        spec.repeat_sd is not None
    )


def _sampler_checks(
    posterior: Posterior, convergence: Convergence, parameters: pd.DataFrame
) -> list[Check]:
    """Figures are rounded away from their limits, so that none that fails seems to pass."""
    r_hat, ess = parameters["r_hat"].fillna(np.inf), parameters["ess_bulk"].fillna(0)
    draws = max(8000, 2 * posterior.n_draws // posterior.chains)
    longer = f"Fit again with more draws, such as draws={draws}, tune={draws // 4}."
    parts = "chains" if posterior.chains > 1 else "chain's two halves"
    simpler = "a simpler model, such as scale=False, or " * posterior.spec.has_scale
    checks = {
        "r_hat": (
            r_hat.max(),
            f"R-hat is at most {MOST_R_HAT}.",
            f"The {parts} disagree: R-hat is {np.ceil(1000 * r_hat.max()) / 1000:.3f} for "
            f"{r_hat.idxmax()}. {longer}",
        ),
        "ess_bulk": (
            ess.min(),
            f"Every effective sample size is at least {LEAST_ESS}.",
            f"The draws of {ess.idxmin()} are worth only {floor(ess.min())} independent ones, "
            f"fewer than {LEAST_ESS}." + f" {longer}" * convergence.passed["r_hat"],
        ),
        "divergences": (
            convergence.divergences,
            "No transition diverged.",
            f"{convergence.divergences or 0:,} of the transitions diverged, so part of the "
            "posterior may be missing. Fit again with smaller steps, such as target_accept=0.99 "
            "and tune=2000.",
        ),
        "energy": (
            convergence.bfmi,
            f"E-BFMI is at least {LEAST_BFMI} in every chain.",
            f"E-BFMI is {np.floor(100 * (convergence.bfmi or 0)) / 100:.2f}, so the tails are "
            f"explored slowly. Try {simpler}tighter priors.",
        ),
    }
    return [
        Check(name, "not examined", np.nan, "Not examined, since the sampler does not record it.")
        if value is None
        else Check(name, "passed", value, good)
        if convergence.passed[name]
        else Check(name, "flagged", value, bad)
        for name, (value, good, bad) in checks.items()
    ]


def _scalar_name(posterior: Posterior, name: str, position: int) -> str:
    spec = posterior.spec
    if name in posterior.variables and posterior.variables[name].ndim > 2:
        array = posterior.variables[name]
        place = zip(array.dims[2:], np.unravel_index(position, array.shape[2:]), strict=True)
        return f"{name}[{', '.join(show(array.indexes[dim][at]) for dim, at in place)}]"
    if DIMS.get(name) == "expert":
        return f"{name}[{show(spec.panel.experts[position])}]"
    return f"{name}[{spec.feature_names[position]}]" if name in DIMS else name
