"""The random forest: a Numba tree grower, and the shared forests that a search cuts."""
