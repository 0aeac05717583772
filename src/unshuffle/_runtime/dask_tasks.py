"""How a function travels to Dask's workers: its large arrays apart, to be held there by name.

A task does not list them as dependencies, because Dask drops the copies of whatever no task is
waiting for, and would send the matrix again for each k.
"""

import io
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
from distributed import get_worker
from joblib import parallel_config
from numpy.typing import NDArray

from unshuffle._core.build import build
from unshuffle._runtime.blas import one_blas_thread
from unshuffle._runtime.digests import digest

Array = NDArray[Any]
_LARGE = 2**16  # bytes
_CACHE_LINE = 64

_keys: dict[tuple[str, str], str] = {}  # a worker and an array's name: where Dask stores it
_lock = threading.Lock()
_running = 0
_blas_limit = ExitStack()


class Outcome(NamedTuple):
    """With neither `done` nor `error`, the worker was not ready for the task."""

    done: bool = False
    result: Any = None
    error: Exception | None = None


class _NotHeldError(Exception):
    pass


class _Packer(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, arrays: dict[str, Array]) -> None:
        super().__init__(file)
        self._arrays = arrays

    def reducer_override(self, value: Any) -> Any:
        if type(value) is not np.ndarray or value.nbytes < _LARGE or value.dtype.hasobject:
            return super().reducer_override(value)
        array = value if value.flags.forc else value.copy("K")
        name = digest(array)
        self._arrays[name] = array
        return _held, (name,)


def packed(function: Callable[..., Any]) -> tuple[bytes, dict[str, Array]]:
    """What goes with each task, and the arrays that a worker must hold to open it."""
    arrays: dict[str, Array] = {}

    def dumped(value: object) -> bytes:
        file = io.BytesIO()
        _Packer(file, arrays).dump(value)
        return file.getvalue()

    # Many small arrays can make a large one.
    return dumped(np.frombuffer(dumped(function), np.uint8)), arrays


def hold(name: str, stored_as: str, array: Array) -> Array:
    """On a worker. The copy starts on a cache line, as the fastest kernels' own arrays do."""
    _keys[get_worker().address, name] = stored_as
    buffer = np.empty(array.nbytes + _CACHE_LINE, np.uint8)
    skip = -buffer.ctypes.data % _CACHE_LINE
    cells = buffer[skip : skip + array.nbytes].view(array.dtype)
    copy = cells.reshape(array.shape, order="C" if array.flags.c_contiguous else "F")
    copy[...] = array
    return copy


def _held(name: str) -> Array:
    worker = get_worker()
    try:
        return worker.data[_keys[worker.address, name]]
    except KeyError:
        raise _NotHeldError from None


def work(wanted_build: str, pickled: bytes, task: bytes) -> Outcome:
    """On a worker, which may have joined since the arrays were sent."""
    if build() != wanted_build:
        return Outcome()
    try:
        function = cloudpickle.loads(cloudpickle.loads(pickled))
    except _NotHeldError:
        return Outcome()
    try:
        with _on_one_thread():
            return Outcome(done=True, result=function(cloudpickle.loads(task)))
    except Exception as error:
        error.add_note(f"On {get_worker().address}:\n{traceback.format_exc()}")
        return Outcome(error=error)


@contextmanager
def _on_one_thread() -> Iterator[None]:
    """BLAS has one setting for the process, so the last task to end is the one to restore it."""
    global _running
    with _lock:
        if not _running:
            _blas_limit.enter_context(one_blas_thread())
        _running += 1
    try:
        with parallel_config(backend="sequential"):
            yield
    finally:
        with _lock:
            _running -= 1
            if not _running:
                _blas_limit.close()
