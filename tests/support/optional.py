"""Libraries that the extra `all` leaves out on some platforms. A test that uses one skips there."""

from importlib import import_module
from importlib.util import find_spec

import pytest

_LIBRARIES = ("anndata", "dtaidistance", "h5py", "pyarrow", "pyhmmer")
_ABSENT = {name for name in _LIBRARIES if not find_spec(name)}


def import_or_skip(module):
    if module.partition(".")[0] in _ABSENT:
        pytest.skip(f"{module} is not installed")
    return import_module(module)


class _OnFirstUse:
    """A module that is imported when a test uses it, so that the rest of the file still runs."""

    def __init__(self, module):
        self._module = module

    def __getattr__(self, name):
        if name.startswith(("_", "pytest")):  # pytest looks for fixtures and marks in every global
            raise AttributeError(name)
        return getattr(import_or_skip(self._module), name)


anndata = _OnFirstUse("anndata")
h5py = _OnFirstUse("h5py")
