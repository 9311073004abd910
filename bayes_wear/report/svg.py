"""A plot as SVG to put inside a page."""

import io
import re
import warnings
from collections.abc import Callable

import matplotlib.pyplot as plt
from markupsafe import Markup
from matplotlib.figure import Figure

_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


def inline_svg(draw: Callable[[], Figure], name: str) -> Markup:
    """Draw a figure, keeping its words as text. ``name`` must be unique within the page."""
    settings = {"svg.fonttype": "none", "svg.hashsalt": name, "svg.image_inline": True}
    # The page looks the same whatever style the user has set.
    with plt.ioff(), plt.style.context(["default", settings]), warnings.catch_warnings():
        # The reader's browser supplies the letters, so this machine need not have them.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        warnings.filterwarnings("ignore", "Matplotlib currently does not support .* natively")
        figure, text = draw(), io.StringIO()
        try:
            figure.savefig(text, format="svg", dpi=150, metadata=_NO_METADATA)
        finally:
            plt.close(figure)
    svg = text.getvalue()
    # Every figure numbers its groups from 1, and ids may not repeat. matplotlib escapes the text.
    return Markup(re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :]))
