"""The models as a textbook would write them in PyMC, with each true label z explicit.

They are the reader's specification, the tests' oracle and the benchmarks' baseline. Each has a
``build(panel)`` that returns a ``pm.Model`` with the quantities that a fit reports. They read the
panel's arrays and take nothing else from the package, which never imports them.
"""
