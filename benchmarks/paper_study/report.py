"""The study's results as Markdown."""

from itertools import product

from .claims import CLAIMS, RULES
from .data import EXPERIMENTS
from .methods import LEARNERS, LINEAR, METHODS
from .results import Results, with_error


def report(results: Results) -> str:
    """Return every table, under its heading."""
    sections = {
        "Setting": _setting(results),
        "Test MSE against the true label": _errors(results, "test_mse", METHODS),
        "Mean absolute error of the experts' variances": _errors(
            results, "variance_error", ["WEAR", "Raykar", "ours"]
        ),
        "The paper's claims": _claims(results),
        "Mean relative error of the experts' variances": _relative_errors(results),
        "Our model beside WEAR": _beside_wear(results),
    }
    return "\n\n".join(f"## {title}\n\n{body}" for title, body in sections.items())


def _setting(results: Results) -> str:
    records = results.records
    checks = records["checks_passed"].dropna()
    return f"""\
Means over {records["repetition"].nunique()} repetitions (the paper has 100), with standard errors \
in brackets, on {records["share"].iloc[0]:.0%} of the paper's items. "Ours" is \
`BayesWEARRegressor`; {checks.sum():.0f} of its {len(checks)} fits passed `diagnose`. Where the \
study departs from the paper, or may:

- We do not have the paper's tables, so we check its claims and not its figures.
- The experiments' features are independent standard Normals. The real sets' targets are RMSD \
(protein), zone 1's consumption (power) and the default flag (credit). All are our choices.
- The learners are scikit-learn's, not R's. The forest has {records["trees"].iloc[0]} trees, not \
500, with at least 5 items a leaf and a third of the features a split. The tree stops at a split \
that explains under 1% of the variance, where rpart prunes. The lasso's penalty is the best of \
5 folds, not 10.
- Every final learner sees the training items only. WEAR alone uses the validation items too."""


def _errors(results: Results, measure: str, methods: list[str]) -> str:
    rows = [
        [data, learner]
        + [
            with_error(results.of(data, learner, method, measure))
            if method != "Raykar" or learner == LINEAR
            else ""
            for method in methods
        ]
        for data, learner in product(results.data_sets, LEARNERS)
    ]
    return _table(["data", "learner", *methods], rows)


def _claims(results: Results) -> str:
    rows = [[key, claim.text, *claim.verdict(results)] for key, claim in CLAIMS.items()]
    return f"{RULES}\n\n{_table(['', 'claim', 'verdict', 'comparisons that fail'], rows)}"


def _relative_errors(results: Results) -> str:
    rows = []
    rivals = [(LINEAR, "WEAR"), (LINEAR, "Raykar"), ("forest", "WEAR")]
    experiments = [data for data in results.data_sets if data in EXPERIMENTS]
    for data, (learner, rival) in product(experiments, rivals):
        ours, theirs = (
            100 * results.of(data, learner, method, "relative_variance_error")
            for method in ("ours", rival)
        )
        ratio = f"{ours.mean() / theirs.mean():.3f}"
        rows.append([data, learner, rival, with_error(theirs), with_error(ours), ratio])
    return _table(["data", "learner", "rival", "rival's, %", "ours, %", "ours ÷ rival's"], rows)


def _beside_wear(results: Results) -> str:
    rows = []
    for data, learner in product(results.data_sets, LEARNERS):
        ours, wear = (results.of(data, learner, method, "label_mse") for method in ("ours", "WEAR"))
        excess = results.of(data, learner, "ours") - results.of(data, learner, "WEAR")
        worse = "yes" if excess.mean() > 2 * excess.sem() else "no"
        rows.append([data, learner, with_error(ours / wear), with_error(excess), worse])
    columns = ["labels' MSE, ours ÷ WEAR's", "test MSE, ours − WEAR's", "worse by two errors"]
    return _table(["data", "learner", *columns], rows)


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
