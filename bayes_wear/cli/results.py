"""The command's folder of results. Importing this module imports nothing heavy."""

import csv
import mmap
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

from ..storage.atomic import replacing_together

if TYPE_CHECKING:
    from ..fit import Fit

_EXPERTS_HEADINGS = re.compile(r"expert,n_labels(,(\w+),\2_lower,\2_upper)+,p_best,p_uninformative")
_LABELS_HEADINGS = ["mean", "sd", "lower", "upper", "n_labels", "training_label", "target"]


def _headings(content: mmap.mmap) -> list[str]:
    """Return the first row of a CSV file that opens, as ours do, with a byte-order mark."""
    text = content[:10_000].decode("utf-8", "replace")
    return next(csv.reader(text[1:].splitlines()), []) if text.startswith("\ufeff") else []


def _is_fit(content: mmap.mmap) -> bool:
    # Searched and not parsed, since HDF5 can hang on a damaged file.
    stamp = b"bayes_wear", b"written_by", b"bayes-wear "
    return content[:4] == b"\x89HDF" and all(content.find(word) >= 0 for word in stamp)


# A table to which someone has added a column is theirs.
_IS_OURS: dict[str, Callable[[mmap.mmap], object]] = {
    "experts.csv": lambda content: _EXPERTS_HEADINGS.fullmatch(",".join(_headings(content))),
    "labels.csv": lambda content: _headings(content)[1:] == _LABELS_HEADINGS,
    "fit.nc": _is_fit,
    "report.html": lambda content: b"<footer>Made with bayes-wear " in content[-1000:],
}
OUTPUTS = tuple(_IS_OURS)


def check_folder(folder: Path, source: Path) -> None:
    """Fail before the work, not after it, and without leaving an empty folder behind."""
    source.open("rb").close()
    folder = folder.resolve()
    for output in (folder / name for name in OUTPUTS):
        if output.exists() and output.samefile(source):
            raise ValueError(f"Writing {output} would overwrite the input. Choose another --out.")
    _refuse_other_files(folder)
    existing = next(place for place in (folder, *folder.parents) if place.exists())
    try:
        TemporaryFile(dir=existing).close()
    except OSError as error:
        raise ValueError(f"Cannot write to --out {folder}: {error.strerror}.") from error


def write_results(fit: "Fit", folder: Path) -> None:
    """Write all of `OUTPUTS`, or leave everything as it was."""
    from ..storage.spreadsheet import write_csv

    folder = folder.resolve()
    new_folders = [place for place in (folder, *folder.parents) if not place.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with replacing_together([folder / name for name in OUTPUTS]) as drafts:
            experts, labels, saved, report = drafts
            write_csv(fit.experts(), experts)
            write_csv(fit.labels().assign(target=fit.target), labels)
            fit.save(saved)
            fit.report(report)
            _refuse_other_files(folder)  # one may have arrived since the fit began
    except BaseException:
        for place in new_folders:
            with suppress(OSError):
                place.rmdir()
        raise


def _refuse_other_files(folder: Path) -> None:
    for output in (folder / name for name in OUTPUTS):
        if output.is_dir():
            raise ValueError(f"{output} is a folder. Choose another --out.")
        if output.exists() and not _we_wrote(output):
            raise ValueError(
                f"{output} is not as bayes-wear writes it, so it will not be replaced. "
                "Move it, or choose another --out."
            )


def _we_wrote(output: Path) -> bool:
    if not output.is_file() or not output.stat().st_size:
        return False
    with output.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return bool(_IS_OURS[output.name](content))
