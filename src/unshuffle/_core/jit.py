"""The one place that decides how kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from unshuffle._core.build import source_hash

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract"},  # sums vectorise, and isnan still works
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile `function` to run without the GIL, cached on disk where a cache can be written."""
    try:
        compiled = numba.njit(cache=True, **_OPTIONS)(keyed_on_source(function))  # noqa: TID251
    except RuntimeError:
        return cast(Function, numba.njit(**_OPTIONS)(function))  # noqa: TID251
    if not numba.config.DISABLE_JIT:
        _remove_stale_code(Path(compiled.stats.cache_path))
    return cast(Function, compiled)


def keyed_on_source(function: Function) -> Function:
    """Put the hash of the whole package in the name under which Numba caches `function`.

    Numba itself watches only the function's own file, and would keep the old code of whatever the
    function takes from another.
    """
    function.__qualname__ += f"_{source_hash()}"
    return function


@cache
def _remove_stale_code(folder: Path) -> None:
    """Numba keeps a folder for each package, so all that is in this one is ours."""
    with suppress(OSError):
        for file in folder.glob("*.nb[ic]"):
            if source_hash() not in file.name:
                file.unlink(missing_ok=True)
