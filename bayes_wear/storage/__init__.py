"""Files that outlive the process: a whole fit as netCDF, and tables for a spreadsheet."""

from .fit_file import read_parts, save

__all__ = ["read_parts", "save"]
