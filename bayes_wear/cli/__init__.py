"""The ``bayes-wear`` command. Heavy imports wait until the arguments have been checked."""

import io
import sys
from collections.abc import Sequence

from .advice import in_options
from .arguments import parser
from .demo import run_demo
from .fit import run_fit

COMMANDS = {"demo": run_demo, "fit": run_fit}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    options = parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a name's letters
    try:
        return COMMANDS[options.command](options)
    except (OSError, ValueError) as error:
        text = in_options(str(error))
        if isinstance(error, OSError) and error.filename:
            text = f"{error.filename}: {error.strerror}"
        print("bayes-wear: error:", " ; ".join(map(str.strip, text.splitlines())), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("bayes-wear: interrupted", file=sys.stderr)
        return 130
