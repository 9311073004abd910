"""Draw the user's names letter for letter: never as mathtext, and in a font that has them."""

from collections.abc import Hashable, Iterable
from functools import cache
from unicodedata import category

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

LONGEST_NAME = 24


def short(name: Hashable) -> str:
    """Return a name on one line. A long one keeps both ends, where names tend to differ."""
    text = "".join(" " if category(letter) == "Cc" else letter for letter in str(name))
    half = LONGEST_NAME // 2
    return text if len(text) <= LONGEST_NAME else f"{text[:half]}…{text[1 - half :]}"


def literal(texts: Iterable[Text]) -> None:
    """Make texts that hold names show them as they are."""
    for text in texts:
        text.set(parse_math=False, usetex=False)
        font = font_manager.get_font(font_manager.findfont(text.get_fontproperties()))
        missing = {letter for letter in text.get_text() if not font.get_char_index(ord(letter))}
        extra = {family for letter in missing - {"\n"} if (family := _family_with(letter))}
        text.set_fontfamily([*text.get_fontfamily(), *sorted(extra)])


@cache
def _family_with(letter: str) -> str | None:
    for path in _installed_fonts():
        if FT2Font(path).get_char_index(ord(letter)):
            return _register(path)
    return None


@cache
def _installed_fonts() -> list[str]:
    """List font files, plain sans-serif ones first.

    They come from the system, since matplotlib's list misses any installed after its first run.
    """
    order = {}
    for path in font_manager.findSystemFonts():
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):
            continue
        # "Last Resort" has a box for every letter, and bitmap fonts cannot be drawn.
        if font.scalable and "lastresort" not in font.family_name.lower().replace(" ", ""):
            order[path] = font.style_name != "Regular", "Sans" not in font.family_name, path
    return sorted(order, key=order.__getitem__)


@cache
def _register(path: str) -> str:
    font_manager.fontManager.addfont(path)
    return FT2Font(path).family_name
