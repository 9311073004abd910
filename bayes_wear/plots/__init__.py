"""Pictures of a fit. Each function returns a matplotlib Figure, and has a front on `Fit`."""

from .agreement import plot_agreement
from .bias_scale import plot_bias_scale
from .chains import plot_rank, plot_trace
from .experts import plot_experts
from .labels import plot_labels
from .recovery import plot_recovery
from .residuals import plot_residuals

__all__ = [
    "plot_agreement",
    "plot_bias_scale",
    "plot_experts",
    "plot_labels",
    "plot_rank",
    "plot_recovery",
    "plot_residuals",
    "plot_trace",
]
