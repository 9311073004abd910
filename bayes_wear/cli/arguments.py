"""The command's options."""

import argparse
import re
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

from .results import OUTPUTS

# Each option bears the name of the keyword that it sets.
COLUMNS = ("experts", "item", "expert", "label", "replicate", "features", "gold", "items", "ignore")
FORMAT = (
    *("experts_in", "missing", "sheet", "header", "rows"),
    *("sep", "quotes", "decimal", "encoding", "exact_names"),
)
MODEL = ("reference", "expert_groups", "bounds", "heavy_tails")
SAMPLER = ("draws", "tune", "target_accept", "cores")
LISTS = ("experts", "item", "features", "items", "ignore", "missing")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"bayes-wear: error: {message} (see {self.prog} --help)\n")


def parser() -> argparse.ArgumentParser:
    command = _Parser(
        prog="bayes-wear",
        description="Find each expert's noise, bias and scale, and the best label for each item, "
        "from a table of numeric labels.",
    )
    command.add_argument("--version", action="version", version=version("bayes-wear"))
    commands = command.add_subparsers(dest="command", required=True, metavar="{demo,fit}")

    demo = commands.add_parser("demo", help="fit a simulated panel and show it beside the truth")
    demo.add_argument("--seed", type=_seed, default=1, metavar="N", help="default: 1")

    fit = commands.add_parser(
        "fit",
        help="fit a file of labels, and write tables and a report",
        usage="%(prog)s FILE --out DIR [--seed N] [options]",
        description=f"Fit a file of labels and write {', '.join(OUTPUTS)}. The file has one row "
        "an item and one column an expert, or one row a label.",
        epilog="example: bayes-wear fit ratings.xlsx --out results --experts ann bo cy. "
        "Exit status: 0 for success, 1 for an error, 2 for a misused option, 3 for a fit that is "
        "written but fails the sampler's checks.",
    )
    add = fit.add_argument
    add("file", type=Path, metavar="FILE", help="CSV, TSV, JSON, Excel, OpenDocument or Parquet")
    add("--out", type=Path, required=True, metavar="DIR", help="the results' folder; made if new")
    add("--seed", type=_seed, metavar="N", help="repeats a run exactly (default: a new one, shown)")
    add("--ci-prob", type=_probability, metavar="P", help="the intervals' mass (default: 0.89)")
    add("--quiet", action="store_true", help="print only errors")

    add = fit.add_argument_group("columns (the first four are found from headings)").add_argument
    add("--item", nargs="+", metavar="COLUMN", help="the items' names, in one column or several")
    add("--experts", nargs="+", metavar="COLUMN", help="the experts, if each has a column")
    add("--expert", metavar="COLUMN", help="the experts' names, if they have no columns")
    add("--label", metavar="COLUMN", help="the labels, if each has a row")
    add("--replicate", metavar="COLUMN", help="the occasion that repeated labels share")
    add("--features", nargs="+", metavar="COLUMN", help="what else is known of the items")
    add("--gold", metavar="COLUMN", help="the true label, for any number of the items")
    add("--items", nargs="+", metavar="COLUMN", help="the items, if each expert has a row")
    add("--ignore", nargs="+", metavar="COLUMN", help="columns to leave out")

    add = fit.add_argument_group("file format (found from the file)").add_argument
    add("--experts-in", choices=["rows", "columns"], help="whether an expert has a row or a column")
    add("--missing", nargs="+", metavar="CODE", help="what stands for no label, such as -999 skip")
    add("--sheet", metavar="NAME", help="a workbook's sheet")
    add("--header", type=int, metavar="ROW", help="the row of the headings, from 1")
    add("--rows", metavar="RANGES", help="the rows that hold labels, such as 2-21,25")
    add("--sep", type=_separator, metavar="CHAR", help="the separator, such as ';' or tab")
    add("--quotes", action=argparse.BooleanOptionalAction, help="whether quotes enclose a cell")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, '.' or ','")
    add("--encoding", metavar="NAME", help="such as cp1251 or shift_jis")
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
    return command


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
