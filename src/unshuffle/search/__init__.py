"""From an Embedding to a Selection: the test for groups, resampling and the choice of k."""
