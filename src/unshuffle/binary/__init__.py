"""Codes with missing values: the fewest groups, with proof; and blocks of ones."""

import lazy_loader

# The stub lists the names. Each is imported on first use, with the libraries that it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
