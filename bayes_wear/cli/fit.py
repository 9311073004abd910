"""``bayes-wear fit``."""

import argparse
import csv
import io
import re
import secrets
import sys
from collections.abc import Hashable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

from .advice import in_options
from .arguments import COLUMNS, FORMAT, LISTS, MODEL, SAMPLER
from .results import OUTPUTS, check_folder, write_results

if TYPE_CHECKING:
    from ..data.panel import Panel
    from ..fit import Fit

FAILED_CHECKS = 3


def run_fit(options: argparse.Namespace) -> int:
    source, folder = options.file.expanduser(), options.out.expanduser()
    check_folder(folder, source)

    import matplotlib
    from arviz_base import rc_context

    from ..expert_model import ExpertModel

    matplotlib.use("agg")  # the report's plots need no window

    def say(text: str) -> None:
        if not options.quiet:
            print(text, flush=True)

    panel, summary = _read(source, options)
    seed = secrets.randbelow(10**6) if options.seed is None else options.seed
    say(f"{in_options(summary)}Fitting with --seed {seed}.")
    model = ExpertModel(panel, **_model_keywords(panel, options))
    fit = model.fit(random_seed=seed, progressbar=not options.quiet, **_given(options, SAMPLER))
    with rc_context({"stats.ci_prob": options.ci_prob} if options.ci_prob else {}):
        write_results(fit, folder)
        say(f"\n{_findings(fit)}\n\nWrote {', '.join(OUTPUTS)} in {folder}.")
    if fit.diagnose().ok:
        return 0
    print("bayes-wear: the fit failed the sampler's checks; see the report.", file=sys.stderr)
    return FAILED_CHECKS


def _read(source: Path, options: argparse.Namespace) -> tuple["Panel", str]:
    """Return the panel, and the reader's summary of it."""
    from ..data.read import read

    keywords = _given(options, COLUMNS + FORMAT)
    for keyword in keywords.keys() & LISTS:
        # One column names the items far more often than several, and "Name, first" is one.
        is_heading = keyword == "item" and re.fullmatch(r'[^"]*, .*', keywords[keyword][0])
        keywords[keyword] = keywords[keyword] if is_heading else _listed(keywords[keyword])
    with redirect_stdout(io.StringIO()) as summary:
        return read(source, **keywords), summary.getvalue()


def _model_keywords(panel: "Panel", options: argparse.Namespace) -> dict[str, Any]:
    # Arguments are text, but the experts' names may be numbers.
    names: dict[str, Hashable] = {str(name): name for name in panel.experts}
    keywords = _given(options, MODEL)
    if options.reference is not None:
        keywords["reference"] = names.get(options.reference, options.reference)
    if options.expert_groups:
        groups = map(_listed, options.expert_groups)
        keywords["expert_groups"] = [[names.get(name, name) for name in group] for group in groups]
    if options.bounds:
        keywords["bounds"] = tuple(options.bounds)
    return keywords


def _findings(fit: "Fit") -> str:
    from ..posterior.experts import brief
    from ..report.findings import findings

    table = brief(fit.experts()).drop(columns=["noise_sd", "weight"]).rename_axis(None)
    paragraphs = [table.to_string(max_rows=20, min_rows=20)]
    for title, lines in findings(fit).items():
        bullets = (
            fill(in_options(line), 100, initial_indent="  - ", subsequent_indent="    ")
            for line in lines
        )
        paragraphs.append("\n".join([title, *bullets]))
    return "\n\n".join(paragraphs)


def _given(options: argparse.Namespace, keywords: Sequence[str]) -> dict[str, Any]:
    return {name: value for name in keywords if (value := getattr(options, name)) is not None}


def _listed(values: list[str]) -> list[str]:
    """Take ``a,b,c`` for ``a b c``."""
    return next(csv.reader(values, skipinitialspace=True), []) if len(values) == 1 else values
