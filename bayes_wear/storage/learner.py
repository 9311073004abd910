"""A trained learner as bytes in skops's format, which unlike pickle runs no code on loading."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr


def learner_to_dataset(learner: Any) -> xr.Dataset:
    """Store a learner, having checked that it will load again."""
    import skops.io  # it imports every scikit-learn estimator, which most fits do not need

    try:
        archive = skops.io.dumps(learner)
        # skops writes some things that it cannot read, such as a lambda.
        skops.io.loads(archive, trusted=skops.io.get_untrusted_types(data=archive))
    except Exception as error:
        raise ValueError(
            f"skops cannot store this {type(learner).__name__} ({error}), so nothing was written. "
            "Its classes and functions must be importable by name, which a lambda is not."
        ) from error
    return xr.Dataset({"skops": ("byte", np.frombuffer(archive, np.uint8))})


def learner_from_dataset(dataset: xr.Dataset, trusted: Sequence[str]) -> Any:
    """Rebuild a learner whose every type either skops or the caller trusts."""
    import skops.io

    archive = dataset["skops"].to_numpy().tobytes()
    needed = skops.io.get_untrusted_types(data=archive)
    if unknown := [name for name in needed if name not in trusted]:
        raise ValueError(
            f"The file's learner uses types that are not trusted by default: {', '.join(unknown)}. "
            "A crafted file could misuse them. If you trust whoever made this one, pass "
            f"trusted={needed!r}."
        )
    return skops.io.loads(archive, trusted=needed)
