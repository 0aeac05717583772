"""Importing scikit-learn without the slow package that it imports and seldom uses."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

_STATS = "scipy.stats"


class _Placeholder(ModuleType):
    """It satisfies `import scipy.stats`, and gives way to the package once anything is asked."""

    def __getattr__(self, name: str) -> Any:
        self.withdraw()
        return getattr(import_module(_STATS), name)

    def withdraw(self) -> None:
        if sys.modules.get(_STATS) is self:
            del sys.modules[_STATS]


def import_estimator_base() -> None:
    """For a process that has not yet started any threads.

    `scipy.stats` takes four fifths of the time of `import sklearn`. SciPy itself imports it when
    it is first used.
    """
    placeholder = _Placeholder(_STATS)
    sys.modules.setdefault(_STATS, placeholder)
    try:
        import_module("sklearn.base")
    finally:
        placeholder.withdraw()
