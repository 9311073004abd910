"""Compiling loops with Numba, and keeping their machine code."""
