"""Fill the report's template."""

from collections.abc import Callable
from importlib.metadata import version
from os import PathLike
from typing import TYPE_CHECKING

import jinja2
from matplotlib.figure import Figure

from ..model.describe import anchor_text
from ..plots.canvas import interval_text
from ..storage.atomic import replacing
from . import tables
from .findings import findings
from .svg import inline_svg

if TYPE_CHECKING:
    from ..fit import Fit


def write_report(fit: "Fit", path: str | PathLike) -> None:
    """Write one HTML page that needs no other file, no network and no script."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    plots: dict[str, Callable[[], Figure]] = {
        "experts": fit.plot_experts,
        "bias_scale": fit.plot_bias_scale,
        "labels": fit.plot_labels,
    }
    if fit.diagnose().table["result"]["residual_correlation"] != "not examined":
        plots["residuals"] = fit.plot_residuals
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
