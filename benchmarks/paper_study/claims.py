"""The paper's claims, each as comparisons that the study's figures pass or fail."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

from .data import EXPERIMENTS, REAL_SETS
from .methods import LEARNERS, LINEAR
from .results import Results

RULES = (
    "WEAR *matches* a method if their mean errors are within 5%, and *beats* it if WEAR's is lower "
    "by more than two standard errors of the paired difference. An estimate is *reliable* if its "
    "mean relative error is at most 20%. A claim *holds* if every comparison passes, *fails* if "
    "none does, and otherwise holds *in part*. A percentage is WEAR's error beside the other's."
)

# A rule takes the results, a data set and a learner. It returns a pass or fail, and the figure.
type Rule = Callable[[Results, str, str], tuple[bool, str]]


def matches(other: str) -> Rule:
    def rule(results: Results, data: str, learner: str) -> tuple[bool, str]:
        excess = (
            results.of(data, learner, "WEAR").mean() / results.of(data, learner, other).mean() - 1
        )
        return abs(excess) <= 0.05, f"{excess:+.1%} on {other}"

    return rule


def beats(other: str, measure: str = "test_mse") -> Rule:
    def rule(results: Results, data: str, learner: str) -> tuple[bool, str]:
        theirs = results.of(data, learner, other, measure)
        excess = results.of(data, learner, "WEAR", measure) - theirs
        return excess.mean() < -2 * excess.sem(), f"{excess.mean() / theirs.mean():+.1%} on {other}"

    return rule


def raykar_is_reliable(results: Results, data: str, learner: str) -> tuple[bool, str]:
    error = results.of(data, learner, "Raykar", "relative_variance_error").mean()
    return error <= 0.2, f"off by {error:.0%}"


@dataclass(frozen=True)
class Claim:
    """A statement, and the (rule, data sets, learners) that test it."""

    text: str
    parts: list[tuple[Rule, list[str], list[str]]]

    def comparisons(self, results: Results) -> Iterator[tuple[bool, str]]:
        for rule, data_sets, learners in self.parts:
            for data, learner in product(data_sets, learners):
                passed, figure = rule(results, data, learner)
                yield passed, f"{data}, {learner}: {figure}"

    def verdict(self, results: Results) -> tuple[str, str]:
        """Return the verdict, and the comparisons that failed."""
        if any(set(data_sets) - set(results.data_sets) for _, data_sets, _ in self.parts):
            return "not run", ""
        comparisons = list(self.comparisons(results))
        failed = [text for passed, text in comparisons if not passed]
        count = f"{len(comparisons) - len(failed)} of {len(comparisons)}"
        if not failed:
            return f"holds ({count})", ""
        word = "fails" if len(failed) == len(comparisons) else "in part"
        return f"{word} ({count})", "; ".join(failed)


_NONLINEAR, _LINEAR_TRUTH, _SIMILAR = EXPERIMENTS[:2], EXPERIMENTS[2:], EXPERIMENTS[::2]
_REAL = list(REAL_SETS)
_BETTER_VARIANCES = beats("Raykar", "variance_error")

CLAIMS = {
    "a": Claim(
        "WEAR predicts about as well as the oracle in all four experiments",
        [(matches("oracle"), EXPERIMENTS, LEARNERS)],
    ),
    "b": Claim(
        "WEAR with a linear learner matches Raykar in 3 and 4",
        [(matches("Raykar"), _LINEAR_TRUTH, [LINEAR, "lasso"])],
    ),
    "c": Claim("WEAR matches the plain mean in 1 and 3", [(matches("mean"), _SIMILAR, LEARNERS)]),
    "d": Claim(
        "WEAR with a nonlinear learner beats Raykar in 1 and 2",
        [(beats("Raykar"), _NONLINEAR, ["tree", "forest"])],
    ),
    "e": Claim(
        "WEAR estimates the variances better than Raykar in 1 and 2",
        [(_BETTER_VARIANCES, _NONLINEAR, LEARNERS)],
    ),
    "f": Claim(
        "On the real sets WEAR matches the oracle and beats the plain mean",
        [(matches("oracle"), _REAL, LEARNERS), (beats("mean"), _REAL, LEARNERS)],
    ),
    "g": Claim(
        "Raykar's estimates of the variances are reliable in 3 and 4",
        [(raykar_is_reliable, _LINEAR_TRUTH, [LINEAR])],
    ),
    "h": Claim(
        "WEAR with a forest beats Raykar on the first two real sets and ties on the third",
        [(beats("Raykar"), _REAL[:2], ["forest"]), (matches("Raykar"), _REAL[2:], ["forest"])],
    ),
    "i": Claim(
        "WEAR estimates the variances better than Raykar on all three real sets",
        [(_BETTER_VARIANCES, _REAL, LEARNERS)],
    ),
}
