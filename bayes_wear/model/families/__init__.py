"""Labels that are not Normal: slips, and labels known only to lie in an interval."""
