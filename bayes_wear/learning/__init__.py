"""A scikit-learn learner as f, cross-fitted."""
