"""Hashes of what a piece of work depends on: the code, and all that a function holds."""

import hashlib
import platform
import sys
from collections.abc import Iterator
from dataclasses import is_dataclass
from functools import cache
from importlib.metadata import version
from types import BuiltinFunctionType, FunctionType
from typing import Any

import numpy as np

from unshuffle._core.build import build

_LIBRARIES = {"numpy": "numpy", "scipy": "scipy", "sklearn": "scikit-learn", "numba": "numba"}
_VERSIONED = {"unshuffle", *_LIBRARIES, *sys.stdlib_module_names}
_PLAIN = (type(None), bool, int, float, str, bytes, range, np.generic, np.dtype)


class UnknownCodeError(Exception):
    """A value brings code along whose changes no version would show."""


@cache
def versions() -> tuple[str, ...]:
    libraries = map(version, _LIBRARIES.values())
    return build(), platform.python_version(), *libraries


def digest(value: object) -> str:
    """A SHA-256 that is the same in every process. That of a function covers its closure."""
    hasher = hashlib.sha256()
    for part in _parts(value):
        hasher.update(f"{len(part)}:".encode())
        hasher.update(part)
    return hasher.hexdigest()


def _parts(value: Any) -> Iterator[Any]:
    yield _name(type(value))
    if isinstance(value, _PLAIN):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        by_column = value.flags.f_contiguous
        yield f"{value.dtype} {value.shape} {by_column}".encode()
        yield value.ravel("F" if by_column else "C").view(np.uint8)
    elif isinstance(value, tuple | list | dict):
        yield b"%d" % len(value)
        for item in value.items() if isinstance(value, dict) else value:
            yield from _parts(item)
    elif isinstance(value, np.random.Generator):
        yield from _parts(value.bit_generator.state)
    elif isinstance(value, np.random.RandomState):
        yield from _parts(value.get_state(legacy=False))
    elif isinstance(value, type):
        yield _name(value)
    elif isinstance(value, FunctionType):
        yield _name(value)
        held = [cell.cell_contents for cell in value.__closure__ or ()]
        code = value.__code__  # lambdas share their name
        place = code.co_firstlineno, code.co_code
        yield from _parts((place, held, value.__defaults__, value.__kwdefaults__))
    elif is_dataclass(value):  # settings or an estimator, whose threads never change a result
        yield from _parts({name: item for name, item in vars(value).items() if name != "n_jobs"})
    elif isinstance(recipe := value.__reduce_ex__(4), str):
        yield _name(value) if isinstance(value, BuiltinFunctionType) else recipe.encode()
    else:
        yield from _parts([list(part) if isinstance(part, Iterator) else part for part in recipe])


def _name(code: Any) -> bytes:
    if str(code.__module__).partition(".")[0] not in _VERSIONED:
        raise UnknownCodeError(code.__qualname__)
    return f"{code.__module__}.{code.__qualname__}".encode()
