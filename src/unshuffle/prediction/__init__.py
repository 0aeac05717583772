"""Placing new samples in the groups."""
