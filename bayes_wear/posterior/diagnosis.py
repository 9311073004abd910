"""One verdict on the sampler, and in words what is wrong with the model or cannot be known."""

from dataclasses import dataclass
from html import escape

import pandas as pd

from ..data.names import show
from ..model.reported import DIMS
from ..model.spec import Spec
from .convergence import LEAST_BFMI, LEAST_ESS, MOST_R_HAT, Convergence
from .draws import Posterior
from .limits import limits
from .model_checks import model_checks

_LONGER = "Fit again with more draws, such as draws=8000, tune=2000."
_CAREFUL = "Fit again with target_accept=0.99 and tune=2000."


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """What to trust in a fit.

    Attributes
    ----------
    table : pandas.DataFrame
        One row a check, with its ``kind``, whether it ``passed``, its ``value`` and a ``message``.
        A "sampler" check asks whether the draws describe the posterior, a "model" check whether
        the labels depart from the plain model, and a "limit" says what these data cannot show.
    parameters : pandas.DataFrame
        ``r_hat`` and ``ess_bulk`` of each reported quantity.
    """

    table: pd.DataFrame
    parameters: pd.DataFrame

    @property
    def ok(self) -> bool:
        """Did the sampler pass every check?"""
        return not self._messages("sampler", passed=False)

    @property
    def verdict(self) -> str:
        """The sampler's checks in a sentence or two, with what to do if they failed."""
        if not self.ok:
            return "Do not trust these numbers yet. " + " ".join(self._messages("sampler", False))
        value = self.table["value"]
        return (
            f"The sampler passed every check (R-hat at most {value['r_hat']:.3f}, effective "
            f"sample size at least {value['ess_bulk']:,.0f}, no divergences)."
        )

    @property
    def alarms(self) -> list[str]:
        """How the labels depart from the plain model, and what was or should be done about it."""
        return self._messages("model", passed=False)

    @property
    def limits(self) -> list[str]:
        """What these data cannot show, however long the sampler runs."""
        return self._messages("limit", passed=True)

    def _messages(self, kind: str, passed: bool) -> list[str]:
        chosen = (self.table["kind"] == kind) & (self.table["passed"] == passed)
        return self.table.loc[chosen, "message"].tolist()

    def _sections(self) -> dict[str, list[str]]:
        sections = {"Found in the labels": self.alarms, "What cannot be known": self.limits}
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
    parameters = table.set_axis([_scalar_name(spec, *key) for key in table.index])
    r_hat, ess = parameters["r_hat"].fillna(float("inf")), parameters["ess_bulk"].fillna(0)
    sampler = {
        "r_hat": (
            r_hat.max(),
            f"R-hat is at most {MOST_R_HAT}.",
            f"The chains disagree: R-hat is {r_hat.max():.3f} for {r_hat.idxmax()}. {_LONGER}",
        ),
        "ess_bulk": (
            ess.min(),
            f"Every effective sample size is at least {LEAST_ESS}.",
            f"The draws of {ess.idxmin()} are worth only {ess.min():.0f} independent ones, fewer "
            f"than {LEAST_ESS}. " + _LONGER * convergence.passed["r_hat"],
        ),
        "divergences": (
            convergence.divergences,
            "No transition diverged.",
            f"{convergence.divergences} of the transitions diverged, so part of the posterior "
            f"may be missing. {_CAREFUL}",
        ),
        "energy": (
            convergence.bfmi,
            f"E-BFMI is at least {LEAST_BFMI} in every chain.",
            f"E-BFMI is {convergence.bfmi:.2f}, so the tails are explored slowly. Try a simpler "
            "model, such as scale=False, or tighter priors.",
        ),
    }
    rows = [
        (
            check,
            "sampler",
            convergence.passed[check],
            value,
            good if convergence.passed[check] else bad.strip(),
        )
        for check, (value, good, bad) in sampler.items()
    ]
    rows += [(c.keyword, "model", False, None, c.reason) for c in spec.choices if c.detected]
    rows += [(c.name, "model", c.passed, c.value, c.message) for c in model_checks(posterior)]
    rows += [(check, "limit", True, None, text) for check, text in limits(spec).items()]
    checks = pd.DataFrame(rows, columns=["check", "kind", "passed", "value", "message"])
    return Diagnosis(checks.set_index("check"), parameters)


def _scalar_name(spec: Spec, name: str, position: int) -> str:
    if DIMS.get(name) == "expert":
        return f"{name}[{show(spec.panel.experts[position])}]"
    return f"{name}[{spec.feature_names[position]}]" if name in DIMS else name
