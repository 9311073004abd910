"""The closed-form methods, on plain arrays."""
