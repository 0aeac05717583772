"""Libraries that only some inputs need."""

from importlib import import_module
from threading import RLock
from types import ModuleType

from unshuffle._core.errors import InputError

_IMPORTING = RLock()


def import_slow(module: str) -> ModuleType:
    """For code on a thread. Two that import overlapping packages at once can deadlock."""
    with _IMPORTING:
        return import_module(module)


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"this needs the extra '{extra}'. In your clone of unshuffle, run: "
            f'pip install ".[{extra}]"'
        ) from None
