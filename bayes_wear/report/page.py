"""Fill the report's template."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from os import PathLike

import jinja2
from matplotlib.figure import Figure

from ..model.describe import anchor_text
from ..plots import plot_bias_scale, plot_experts, plot_labels, plot_residuals
from ..plots.canvas import interval_text
from ..posterior.answers import Answers
from ..storage.atomic import replacing
from . import tables
from .findings import findings
from .svg import inline_svg


def write_report(fit: Answers, path: str | PathLike) -> None:
    """Write one HTML page that needs no other file, no network and no script."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    plots: dict[str, Callable[[], Figure]] = {
        "experts": partial(plot_experts, fit),
        "bias_scale": partial(plot_bias_scale, fit),
        "labels": partial(plot_labels, fit),
    }
    if fit.diagnose().table["result"]["residual_correlation"] != "not examined":
        plots["residuals"] = partial(plot_residuals, fit)
    with replacing(path) as draft:
        page = environment.get_template("report.html.jinja").render(
            panel=fit.panel,
            target=fit.target,
            anchor=anchor_text(fit.spec),
            interval=interval_text(None),
            trustworthy=fit.diagnose().ok,
            findings=findings(fit),
            plots={name: inline_svg(draw, name) for name, draw in plots.items()},
            experts=tables.experts_table(fit),
            review=tables.review_table(fit),
            slips=tables.slips_table(fit),
            checks=tables.checks_table(fit),
            model=fit.describe(),
            version=version("bayes-wear"),
        )
        draft.write_text(page, encoding="utf-8")
