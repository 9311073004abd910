"""Labels, features and gold: the panel, its readers and its simulator."""
