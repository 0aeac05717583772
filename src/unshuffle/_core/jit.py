"""The one place that decides how kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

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
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))  # noqa: TID251
    except RuntimeError:
        return cast(Function, numba.njit(**_OPTIONS)(function))  # noqa: TID251
