"""From a PyMC model to its draws: the start, the coordinates, the compiled density and NUTS."""
