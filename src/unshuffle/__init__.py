"""Find the groups in a data matrix, and say whether they are real."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from unshuffle._core.errors import InputError

if TYPE_CHECKING:
    from unshuffle.catalog import method
    from unshuffle.discovery import Discovery, discover
    from unshuffle.io import load, read, save

__version__ = "0.1.0"
__all__ = ["Discovery", "InputError", "discover", "load", "method", "read", "save"]

# Imported on first use, so that the command line starts without the numerical libraries.
_HOMES = {
    "Discovery": "discovery",
    "discover": "discovery",
    "load": "io",
    "method": "catalog",
    "read": "io",
    "save": "io",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'unshuffle' has no attribute '{name}'")
    return getattr(import_module(f"unshuffle.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
