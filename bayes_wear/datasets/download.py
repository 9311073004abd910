"""Downloading a set's files once, and checking them every time."""

from os import PathLike
from pathlib import Path

import pooch


def fetch(
    checksums: dict[str, str], base_url: str, cache: str | PathLike[str] | None
) -> dict[str, Path]:
    """The local path of each file in `checksums`, which maps a name to its SHA-256."""
    store = pooch.create(
        path=Path(cache) if cache else pooch.os_cache("bayes_wear") / "datasets",
        base_url=base_url,
        registry=checksums,
    )
    paths = {}
    for name in checksums:
        try:
            paths[name] = Path(store.fetch(name))
        except OSError as error:
            raise OSError(
                f"Could not fetch {store.get_url(name)}: {error}. Give a mirror in base_url=, "
                f"or put a copy of the file in {store.abspath}."
            ) from error
    return paths
