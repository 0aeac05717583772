"""Errors, limits, seeds, compilation and threads: what every other layer builds on."""
