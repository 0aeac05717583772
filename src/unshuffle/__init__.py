"""Find the groups in a data matrix, and say whether they are real.

Start with `discover`, on what `read` returns. `method` gives any method in `catalog.CATALOG` as a
scikit-learn estimator.
"""

from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from unshuffle._core.errors import InputError
from unshuffle._core.lazy import lazy_names
from unshuffle._core.shown import Shown

if TYPE_CHECKING:
    from unshuffle.catalog import method
    from unshuffle.discovery import Discovery, compare, discover
    from unshuffle.io import read, read_annotations, read_edges
    from unshuffle.store.folder import load, save

__version__ = "0.5.1"
__all__ = [
    "Discovery",
    "InputError",
    "compare",
    "discover",
    "load",
    "method",
    "read",
    "read_annotations",
    "read_edges",
    "save",
]

_MODULES = (
    *("additive", "binary", "centroid", "hierarchy", "nmf", "spectral", "subspace"),
    *("catalog", "datasets", "discovery", "io", "metrics", "preprocessing", "similarity"),
)
_find = lazy_names(
    __name__,
    {"method": "catalog"}
    | dict.fromkeys(["Discovery", "compare", "discover"], "discovery")
    | dict.fromkeys(["read", "read_annotations", "read_edges"], "io")
    | dict.fromkeys(["load", "save"], "store.folder"),
)
Shown._artist = partial(import_module, f"{__name__}.report")


def __getattr__(name: str) -> Any:
    return import_module(f"{__name__}.{name}") if name in _MODULES else _find(name)


def __dir__() -> list[str]:
    return [*__all__, *_MODULES]
