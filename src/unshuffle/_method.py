"""`catalog.method`, for which `_method.pyi` gives editors the names and the class of each."""

from unshuffle.catalog import method

__all__ = ["method"]
