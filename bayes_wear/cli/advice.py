"""The library's advice, such as ``draws=8000``, as the command's: ``--draws 8000``."""

import ast
import csv
import io
import os
import re
import shlex
from subprocess import list2cmdline

from .arguments import COLUMNS, FORMAT, LISTS, MODEL, SAMPLER

_TEXT = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_SINGLE = rf"{_TEXT}|True|False|-?\d+(?:\.\d+)?"
_KEYWORD = rf"(?:{'|'.join(COLUMNS + FORMAT + MODEL + SAMPLER)})="
_ADVICE = re.compile(
    rf"(?<![\w'\"])(?P<keyword>{_KEYWORD})"
    rf"(?:(?P<value>{_SINGLE}|\[(?:(?:{_SINGLE})(?:, )?)+\])(?P<comma>,(?= {_KEYWORD}))?"
    r"|(?=(?P<other>[\w\[(]))|)"
)


def in_options(message: str) -> str:
    """Rewrite each keyword, and its value if it has one, so that a shell takes it as it stands."""
    return _ADVICE.sub(_option, message)


def _option(found: re.Match[str]) -> str:
    keyword = found["keyword"].removesuffix("=")
    name = keyword.replace("_", "-")
    if found["value"] is None:
        return f"--{name}" + " " * bool(found["other"])
    value = ast.literal_eval(found["value"])
    if isinstance(value, bool):
        return f"--{'' if value else 'no-'}{name}"
    words = [str(part) for part in (value if isinstance(value, list) else [value])]
    looks_like_option = any(re.match(r"-(?![\d.]+$)", word) for word in words)
    if keyword in LISTS and (looks_like_option or (len(words) == 1 and set(words[0]) & {*',"'})):
        csv.writer(line := io.StringIO(), lineterminator="").writerow(words)
        words = [line.getvalue()]
    arguments = [f"--{name}={words[0]}"] if looks_like_option else [f"--{name}", *words]
    return list2cmdline(arguments) if os.name == "nt" else shlex.join(arguments)
