"""Looks at the labels, and chooses the model's terms, each with a sentence on why."""
