"""The models as a textbook would write them in PyMC, with each true label z explicit.

They are the reader's specification, the tests' oracle and the benchmarks' baseline. Each has a
``build(panel, priors)`` that returns a ``pm.Model``. The package never imports them.
"""
