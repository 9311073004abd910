"""Takes z out of the model: each item's log density, its gradient, and z's posterior."""
