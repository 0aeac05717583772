"""Non-negative matrix factorisation and its variants, as scikit-learn estimators."""

import lazy_loader

# The stub lists the names. Each is imported on first use, with the libraries that it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
