"""The study of Santos and Izbicki (2023, arXiv:2305.07430), with the hierarchical model added."""
