"""Libraries that only some inputs need."""

from importlib import import_module
from types import ModuleType

from unshuffle._core.errors import InputError


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"this needs the extra '{extra}'. In your clone of unshuffle, run: "
            f'pip install ".[{extra}]"'
        ) from None
