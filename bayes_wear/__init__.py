"""Bayesian regression from several noisy experts when the true label is unknown."""

import lazy_loader

# Names load on first use, from __init__.pyi, so that the command line starts quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
