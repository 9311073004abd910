"""The hierarchical model: its specification, its density and its sampler."""
