"""A large matrix: the density of all its samples is tested, and a sketch of them is searched."""
