"""The ``bayes-wear`` command. Heavy imports wait until the arguments have been checked."""

import argparse
import csv
import io
import re
import secrets
import sys
from collections.abc import Hashable, Sequence
from contextlib import redirect_stdout
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryFile
from textwrap import fill
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from .data.panel import Panel
    from .fit import Fit

OUTPUTS = ("experts.csv", "labels.csv", "fit.nc", "report.html")

# Each option bears the name of the keyword that it sets.
_COLUMNS = ("experts", "item", "expert", "label", "replicate", "features", "gold")
_FORMAT = ("sheet", "header", "sep", "decimal", "encoding", "exact_names")
_MODEL = ("reference", "expert_groups", "bounds", "heavy_tails")
_SAMPLER = ("draws", "tune", "target_accept", "cores")
_KEYWORD = re.compile(
    rf"(?<![\w'\"])({'|'.join(_COLUMNS + _FORMAT + _MODEL + _SAMPLER)})=(?:True|(?=(\S?)))"
)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    options = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a name's letters
    try:
        options.run(options)
    except (OSError, ValueError) as error:
        text = _in_options(str(error))
        if isinstance(error, OSError) and error.filename:
            text = f"{error.filename}: {error.strerror}"
        print("bayes-wear: error:", *text.split(), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("bayes-wear: interrupted", file=sys.stderr)
        return 130
    return 0


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"bayes-wear: error: {message} (see {self.prog} --help)\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="bayes-wear",
        description="Find each expert's noise, bias and scale, and the best label for each item, "
        "from a table of numeric labels.",
    )
    parser.add_argument("--version", action="version", version=version("bayes-wear"))
    commands = parser.add_subparsers(required=True, metavar="{demo,fit}")

    demo = commands.add_parser("demo", help="fit a simulated panel and show it beside the truth")
    demo.add_argument("--seed", type=_seed, default=1, metavar="N", help="default: 1")
    demo.set_defaults(run=_demo)

    fit = commands.add_parser(
        "fit",
        help="fit a file of labels, and write tables and a report",
        usage="%(prog)s FILE --out DIR [--seed N] [options]",
        description=f"Fit a file of labels and write {', '.join(OUTPUTS)}. The file has one row "
        "an item and one column an expert, or one row a label.",
        epilog="example: bayes-wear fit ratings.xlsx --out results --experts ann bo cy",
    )
    fit.set_defaults(run=_fit)
    add = fit.add_argument
    add("file", type=Path, metavar="FILE", help="CSV, TSV, Excel, OpenDocument or Parquet")
    add("--out", type=Path, required=True, metavar="DIR", help="the results' folder; made if new")
    add("--seed", type=_seed, metavar="N", help="repeats a run exactly (default: a new one, shown)")
    add("--ci-prob", type=_probability, metavar="P", help="the intervals' mass (default: 0.89)")
    add("--quiet", action="store_true", help="print only errors")

    add = fit.add_argument_group("columns (the first four are found from headings)").add_argument
    add("--item", metavar="COLUMN", help="the items' names")
    add("--experts", nargs="+", metavar="COLUMN", help="the experts, if each has a column")
    add("--expert", metavar="COLUMN", help="the experts' names, if each label has a row")
    add("--label", metavar="COLUMN", help="the labels, if each has a row")
    add("--replicate", metavar="COLUMN", help="the occasion that repeated labels share")
    add("--features", nargs="+", metavar="COLUMN", help="what else is known of the items")
    add("--gold", metavar="COLUMN", help="the true label, for any number of the items")

    add = fit.add_argument_group("file format (found from the file)").add_argument
    add("--sheet", metavar="NAME", help="a workbook's sheet")
    add("--header", type=int, metavar="ROW", help="the row of the headings, from 1")
    add("--sep", type=_separator, metavar="CHAR", help="the separator, such as ';' or tab")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, '.' or ','")
    add("--encoding", metavar="NAME", help="such as cp1252 (default: UTF-8)")
    add("--exact-names", action="store_true", help="keep names such as Ann and ann apart")

    add = fit.add_argument_group("model (found from the labels)").add_argument
    add("--reference", metavar="EXPERT", help="state every bias and scale against this expert")
    add(
        "--expert-groups",
        nargs="+",
        action="append",
        metavar="EXPERT",
        help="experts who share errors; repeat the option for each group",
    )
    add("--bounds", nargs=2, type=float, metavar=("LOW", "HIGH"), help="the ends of the scale")
    add("--heavy-tails", action=argparse.BooleanOptionalAction, help="allow for slips")

    add = fit.add_argument_group("sampler").add_argument
    add("--draws", type=int, metavar="N", help="for each chain (default: 1000, more if needed)")
    add("--tune", type=int, metavar="N", help="warm-up steps for each chain (default: 400)")
    add("--target-accept", type=_probability, metavar="P", help="default: 0.9")
    add("--cores", type=int, metavar="N", help="default: all")
    return parser


def _demo(options: argparse.Namespace) -> None:
    import pandas as pd

    from .data.simulate import simulate
    from .expert_model import ExpertModel
    from .posterior.experts import with_interval
    from .posterior.intervals import tails

    noise_sd: dict[Hashable, float] = {"ann": 1.0, "bo": 1.5, "cy": 2.0, "di": 2.0, "ed": 4.0}
    simulation = simulate(
        500, noise_sd, bias=[0, 0, 1.5, -1.5, 0], scale=[1, 1, 1, 0.7, 1], random_seed=options.seed
    )
    print("Five simulated experts label 500 items. The model never sees the true labels.")
    fit = ExpertModel(simulation.panel).fit(random_seed=options.seed)
    recovery, columns = fit.recovery(simulation), {}
    for name in ("noise_sd", "bias", "scale"):
        rows = recovery.loc[name]
        columns[name, "truth"] = rows["truth"].map("{:z.2f}".format)
        columns[name, "estimate"] = [
            with_interval(*row) for row in rows[["mean", "lower", "upper"]].to_numpy()
        ]
    mass = 1 - 2 * tails(None)[0]
    print(f"\nEstimates with {mass:.0%} intervals; bias and scale are against the {fit.target}.\n")
    print(pd.DataFrame(columns).rename_axis(None).to_string(), end="\n\n")

    estimates = fit.labels()["mean"], simulation.panel.to_wide().mean(axis="columns")
    own, plain = (((labels - simulation.truth) ** 2).mean() ** 0.5 for labels in estimates)
    print(
        f"RMSE against the true labels: {own:.2f} for the {fit.target}, {plain:.2f} for the mean."
    )
    print(fill(fit.diagnose().verdict, 100))


def _fit(options: argparse.Namespace) -> None:
    source, folder = options.file.expanduser(), options.out.expanduser()
    _check_paths(source, folder.resolve())

    import matplotlib
    from arviz_base import rc_context

    from .expert_model import ExpertModel

    matplotlib.use("agg")  # the report's plots need no window

    def say(text: str) -> None:
        if not options.quiet:
            print(text, flush=True)

    panel, account = _read(source, options)
    seed = secrets.randbelow(10**6) if options.seed is None else options.seed
    say(f"{_in_options(account)}Fitting with --seed {seed}.")
    model = ExpertModel(panel, **_model_keywords(panel, options))
    fit = model.fit(random_seed=seed, progressbar=not options.quiet, **_given(options, _SAMPLER))
    with rc_context({"stats.ci_prob": options.ci_prob} if options.ci_prob else {}):
        _write(fit, folder)
        say(f"\n{_summary(fit)}\n\nWrote {', '.join(OUTPUTS)} in {folder}.")


def _check_paths(source: Path, folder: Path) -> None:
    """Fail before the work, not after it, and without leaving an empty folder behind."""
    source.open("rb").close()
    for output in (folder / name for name in OUTPUTS):
        if output.is_dir():
            raise ValueError(f"{output} is a folder. Choose another --out.")
        if output.exists() and output.samefile(source):
            raise ValueError(f"Writing {output} would overwrite the input. Choose another --out.")
    existing = next(place for place in (folder, *folder.parents) if place.exists())
    try:
        TemporaryFile(dir=existing).close()
    except OSError as error:
        raise ValueError(f"Cannot write to --out {folder}: {error.strerror}.") from error


def _read(source: Path, options: argparse.Namespace) -> tuple["Panel", str]:
    """Return the panel, and the reader's account of it."""
    from .data.read import read

    keywords = _given(options, _COLUMNS + _FORMAT)
    for role in keywords.keys() & {"experts", "features"}:
        keywords[role] = _listed(keywords[role])
    with redirect_stdout(io.StringIO()) as account:
        return read(source, **keywords), account.getvalue()


def _model_keywords(panel: "Panel", options: argparse.Namespace) -> dict[str, Any]:
    # Arguments are text, but the experts' names may be numbers.
    names: dict[str, Hashable] = {str(name): name for name in panel.experts}
    keywords = _given(options, _MODEL)
    if options.reference is not None:
        keywords["reference"] = names.get(options.reference, options.reference)
    if options.expert_groups:
        groups = map(_listed, options.expert_groups)
        keywords["expert_groups"] = [[names.get(name, name) for name in group] for group in groups]
    if options.bounds:
        keywords["bounds"] = tuple(options.bounds)
    return keywords


def _write(fit: "Fit", folder: Path) -> None:
    from .storage.spreadsheet import write_csv

    folder.mkdir(parents=True, exist_ok=True)
    experts, labels, saved, report = (folder / name for name in OUTPUTS)
    write_csv(fit.experts(), experts)
    write_csv(fit.labels().assign(target=fit.target), labels)
    fit.save(saved)
    fit.report(report)


def _summary(fit: "Fit") -> str:
    from .posterior.experts import brief
    from .report.findings import findings

    table = brief(fit.experts()).drop(columns=["noise_sd", "weight"]).rename_axis(None)
    paragraphs = [table.to_string(max_rows=20, min_rows=20)]
    for title, lines in findings(fit).items():
        bullets = (
            fill(_in_options(line), 100, initial_indent="  - ", subsequent_indent="    ")
            for line in lines
        )
        paragraphs.append("\n".join([title, *bullets]))
    return "\n\n".join(paragraphs)


def _given(options: argparse.Namespace, keywords: Sequence[str]) -> dict[str, Any]:
    return {name: value for name in keywords if (value := getattr(options, name)) is not None}


def _in_options(message: str) -> str:
    """Turn the library's advice, such as ``draws=8000``, into the command's: ``--draws 8000``."""

    def option(found: re.Match[str]) -> str:
        has_value = found[2] and (found[2].isalnum() or found[2] in "'\"[")
        return f"--{found[1].replace('_', '-')}" + (" " if has_value else "")

    return _KEYWORD.sub(option, message)


def _listed(values: list[str]) -> list[str]:
    """Take ``a,b,c`` for ``a b c``."""
    return next(csv.reader(values, skipinitialspace=True), []) if len(values) == 1 else values


def _separator(text: str) -> str:
    return "\t" if text in ("tab", r"\t") else text


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"must be a whole number, 0 or more; got {text!r}")
    return int(text)


def _probability(text: str) -> float:
    if not re.fullmatch(r"0?\.\d*[1-9]\d*", text):
        raise argparse.ArgumentTypeError(f"must lie between 0 and 1, such as 0.9; got {text!r}")
    return float(text)
