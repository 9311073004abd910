"""Bring a fit that was saved in format 1 up to date. Its panel and its draws stay as they are."""

import json

import numpy as np
import xarray as xr
from scipy.special import logit

from ..data.panel import Panel
from ..model.priors import LEAST_HARD_NOISE
from ..posterior.draws import Posterior
from .specification import spec_from_dataset


def migrate(tree: xr.DataTree, stored_spec: xr.Dataset, panel: Panel) -> Posterior:
    """Return the posterior, and add to the tree's the variables that format 1 did not have."""
    from ..model.build import build_model  # PyMC takes a while to import
    from ..posterior.adopt import adopted

    outline = json.loads(stored_spec.attrs["outline"])
    outline["even_variance"] = outline.pop("evening")
    spec = spec_from_dataset(stored_spec.assign_attrs(outline=json.dumps(outline)), panel)
    if spec.slips.possible:
        draws = tree["posterior"].to_dataset()
        # Format 1 held these fixed.
        everywhere = xr.ones_like(draws["noise_centre"])
        shares = spec.n_labels / spec.panel.n_labels / np.abs(spec.units.expert_unit)
        least = LEAST_HARD_NOISE * (draws["noise_sd"] * shares).sum("expert")
        tree["posterior"].update(
            {
                "slip_centre": everywhere * logit(spec.start.slip_rate),
                "slip_pooling": everywhere * 1.25**-2,
                "hard_excess_widening": everywhere * 4,
                "hard_excess_sd": (np.exp(draws["hard_log_sd"]) - least).clip(1e-3),
            }
        )
    return adopted(build_model(spec), tree)
