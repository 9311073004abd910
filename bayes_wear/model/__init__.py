"""The model: what specifies it, its terms and families, and its statement in PyMC."""

from ..compiling.compiledir import rehouse_pytensor

rehouse_pytensor()  # before anything imports it
