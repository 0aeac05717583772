"""A module for each file format. `_registry` has their table."""
