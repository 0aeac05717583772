"""Find the groups in a data matrix, and say whether they are real.

Start with `discover`. Every other command is a function here too, and `method` gives any method in
`catalog.CATALOG` as a scikit-learn estimator.
"""

import lazy_loader

__version__ = "0.7.0"

# The stub lists the names. Each is imported on first use, with the libraries that it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
