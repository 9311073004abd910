"""Files that outlive the process: a whole fit as netCDF, and tables for a spreadsheet."""

import lazy_loader

# The command uses `atomic` before it imports anything heavy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
