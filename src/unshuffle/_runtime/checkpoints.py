"""Finished pieces of work on disk, each under a hash of all that determines it.

A piece is a checksum and then the items of a tuple, each in NumPy's own format.
"""

import hashlib
import io
import shutil
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import Any
from uuid import uuid4

import numpy as np

from unshuffle._core.paths import full_path
from unshuffle._runtime.digests import UnknownCodeError, digest, versions

Piece = tuple[Any, ...]  # of arrays, numbers and strings
_SUFFIX = ".unshuffle-piece"
_CHECKSUM_BYTES = 32
_BETWEEN_LOOKS = 2**20  # bytes written before the free space is looked at again


class Checkpoints:
    """No trouble with the disk ever ends a run: the work is then done, and not kept."""

    def __init__(self, folder: Path, notify: Callable[[str], object] | None) -> None:
        self._folder = folder
        self._notify = notify
        self._earlier = {path.name.removesuffix(_SUFFIX) for path in self._files()}
        self._made_folder = False
        self._first_to_resume = Lock()
        self._writing = True
        self._bytes_written = 0
        self._bytes_allowed = 0

    def keys(self, function: object, tasks: Sequence[object]) -> list[str] | None:
        """None for work that holds the user's own code, which may have been edited since."""
        try:
            work = digest((versions(), function))
            return [digest((work, task)) for task in tasks]
        except (UnknownCodeError, TypeError, ValueError, RecursionError):
            return None

    def load(self, key: str) -> Piece | None:
        """None if the piece is missing, torn or damaged."""
        if key not in self._earlier:
            return None
        try:
            stored = (self._folder / (key + _SUFFIX)).read_bytes()
        except OSError:
            return None
        body = stored[_CHECKSUM_BYTES:]
        if stored[:_CHECKSUM_BYTES] != _checksum(key, body):
            return None
        file = io.BytesIO(body)
        items = []
        while file.tell() < len(body):
            item = np.load(file, allow_pickle=False)
            items.append(item if item.ndim else item.item())
        if self._notify and self._first_to_resume.acquire(blocking=False):
            self._notify(f"Resuming from the finished work in {self._folder}.")
        return tuple(items)

    def save(self, key: str, piece: Piece) -> None:
        if not self._writing:
            return
        file = io.BytesIO()
        for item in piece:
            np.save(file, item, allow_pickle=False)
        body = file.getvalue()
        draft = self._folder / f"{uuid4().hex}.draft{_SUFFIX}"
        try:
            self._make_room(len(body))
            # No fsync: what a power cut tears fails the checksum, and is done again.
            draft.write_bytes(_checksum(key, body) + body)
            draft.replace(self._folder / (key + _SUFFIX))
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            self._give_up(error.strerror or str(error))

    def clear(self) -> None:
        with suppress(OSError):
            for path in self._files():
                path.unlink(missing_ok=True)
            if self._made_folder or self._earlier:
                self._folder.rmdir()

    def _make_room(self, size: int) -> None:
        """Checkpoints take at most half of what would be free without them."""
        self._bytes_written += size
        if self._bytes_written <= self._bytes_allowed:
            return
        if not self._folder.is_dir():
            self._folder.mkdir(parents=True, exist_ok=True)
            self._made_folder = True
        spare = shutil.disk_usage(self._folder).free - self._bytes_written - size
        if spare < 0:
            raise OSError("the rest of the disk is left for the result")
        self._bytes_allowed = self._bytes_written + min(spare // 2, _BETWEEN_LOOKS)

    def _give_up(self, reason: str) -> None:
        if self._writing:
            self._writing = False
            (self._notify or warnings.warn)(
                f"No more checkpoints can be written to {self._folder} ({reason}). The run goes on."
            )

    def _files(self) -> list[Path]:
        try:
            return list(self._folder.glob("*" + _SUFFIX))
        except OSError:
            return []


def _checksum(key: str, body: bytes) -> bytes:
    return hashlib.sha256(key.encode() + body).digest()


active: ContextVar[Checkpoints | None] = ContextVar("checkpoints", default=None)


@contextmanager
def _using(checkpoints: Checkpoints | None) -> Iterator[None]:
    token = active.set(checkpoints)
    try:
        yield
    finally:
        active.reset(token)


def suspended() -> AbstractContextManager[None]:
    return _using(None)


@contextmanager
def checkpointing(
    folder: str | PathLike[str] | None, notify: Callable[[str], object] | None = None
) -> Iterator[None]:
    """Keep the block's finished work in `folder` until the block ends well. None changes nothing.

    `notify` is told when earlier work is first reused, and if the disk takes no more.
    """
    if folder is None:
        yield
        return
    checkpoints = Checkpoints(full_path(folder), notify)
    with _using(checkpoints):
        yield
    checkpoints.clear()
