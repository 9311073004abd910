"""Labels that are not Normal: slips, and labels known only to lie in an interval.

Each family gives the integrator what it needs for the density, and draws labels to match.
"""
