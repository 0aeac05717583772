"""The folder that a run writes to, from the check before the work until the result is in place."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from uuid import uuid4

import pandas as pd
from filelock import FileLock, Timeout

from unshuffle._core.errors import InputError, NotInPlaceError
from unshuffle._core.manifest import SUMMARY, WORK_LOCK, WORK_MARK, files_in, foreign_files
from unshuffle._core.paths import is_litter
from unshuffle._core.wording import listed
from unshuffle.store.exchange import exchange, flush_to_disk, is_half_exchanged, settle
from unshuffle.store.outputs import (
    Inputs,
    check_output,
    check_writable_folder,
    is_writable_folder,
    output_path,
)
from unshuffle.store.tables import save_table

# What the work folder can hold.
_CHECKPOINTS = "unshuffle-checkpoints"
_LABELS = "samples.csv"
_DRAFT = "unshuffle-draft"
_FINISHED = "result-"


@dataclass(frozen=True)
class Destination:
    """A result folder that this run alone may write to. `claimed` makes one."""

    name: str | PathLike[str]  # as the user gave it
    path: Path
    work: Path  # outlives a failure, so that the finished work in it does too
    inputs: Inputs

    @property
    def checkpoints(self) -> Path:
        return self.work / _CHECKPOINTS

    def keep_labels(self, samples: pd.DataFrame) -> Path:
        """Store the labels until the whole result is in place; return their file."""
        (self.work / WORK_MARK).touch()
        save_table(samples.reset_index(), self.work / _LABELS)
        return self.work / _LABELS

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Yield an empty folder, whose files become the result if the block ends well."""
        (self.work / WORK_MARK).touch()
        draft = self.work / _DRAFT
        shutil.rmtree(draft, ignore_errors=True)
        try:
            draft.mkdir()
            yield draft
            for name in files_in(draft):
                flush_to_disk(draft / name)
            finished = draft.rename(self.work / f"{_FINISHED}{uuid4().hex[:8]}")
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        try:
            self._install(finished)
        except (InputError, OSError) as error:
            raise NotInPlaceError(finished, self.name, error) from error
        self._clear_work()

    def check(self) -> None:
        """Raise InputError unless all that a new result would replace may go."""
        if self.path.exists() and (theirs := foreign_files(self.path)):
            raise InputError(
                f"{self.name} holds files that unshuffle did not write, or that were edited since "
                f"({listed(theirs, 3)}), so it will not be replaced. Name a new folder."
            )
        folders = [self.path, *_finished_results(self.work)]
        replaced = [folder / name for folder in folders for name in files_in(folder)]
        check_output(self.name, [*replaced, *self.work.glob(_LABELS)], self.inputs)

    def _install(self, finished: Path) -> None:
        self.check()  # the folder may have changed during the work
        if self.path.exists():
            exchange(self.path, finished)
        else:
            finished.rename(self.path)

    def _clear_work(self) -> None:
        """Remove what the new result supersedes, and nothing that the user put there."""
        for folder in (self.checkpoints, *_finished_results(self.work)):
            shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            for file in (self.work / _LABELS, *self.work.glob(f"{_LABELS}.*.partial")):
                file.unlink(missing_ok=True)


@contextmanager
def claimed(folder: str | PathLike[str], inputs: Inputs = ()) -> Iterator[Destination]:
    """Check that a result of `inputs` may go to `folder`, and keep other runs out meanwhile."""
    with ExitStack() as stack:
        with output_path(folder) as path:
            if path.exists() and not path.is_dir():
                raise InputError(f"{folder} is a file. Give the name of a new folder.")
            check_writable_folder(folder, path)
            work = _work_folder(path)
            stack.enter_context(_locked(work, folder, private=path.exists()))
            stack.enter_context(_folder_locked(path, folder))
            settle(path)
            destination = Destination(folder, path, work, inputs)
            destination.check()
        yield destination


def whole_result(path: Path) -> Path:
    """`path`, or where its result is whole if a run was killed while putting that in place."""
    if not is_half_exchanged(path):
        return path
    finished = _finished_results(_work_folder(path))
    return max(finished, key=lambda folder: (folder / SUMMARY).stat().st_mtime, default=path)


def _work_folder(path: Path) -> Path:
    """DIR.partial, unless the place beside DIR is read-only or, as in a container, elsewhere."""
    if path.is_dir() and (os.path.ismount(path) or not is_writable_folder(path.parent)):
        return path / ".partial"
    return path.with_name(f"{path.name}.partial")


def _finished_results(work: Path) -> list[Path]:
    """Those that could not be put in place, unless the user has since changed them."""
    folders = [summary.parent for summary in work.glob(f"{_FINISHED}*/{SUMMARY}")]
    return [folder for folder in folders if not foreign_files(folder)]


@contextmanager
def _locked(work: Path, name: str | PathLike[str], *, private: bool) -> Iterator[None]:
    """Make the work folder and lock it. Afterwards, remove it unless it holds work.

    Beside an existing result folder, whose permissions do not cover it, it is `private`.
    """
    if work.exists() and not _is_work_folder(work):
        raise InputError(f"{work} is in the way: that name is needed for work in progress.")
    new_parents = [parent for parent in work.parents if not parent.exists()]
    work.mkdir(0o700 if private else 0o777, parents=True, exist_ok=True)
    if private:
        with suppress(OSError):
            work.chmod(0o700)  # an earlier run may have made it
    try:
        lock = FileLock(work / WORK_LOCK, timeout=0).acquire()
    except Timeout:
        raise _busy(name) from None
    try:
        with lock:
            try:
                yield
            finally:
                _remove_if_idle(work)
    finally:
        for folder in (work, *new_parents):  # Windows frees the lock's file only now
            with suppress(OSError):
                folder.rmdir()


@contextmanager
def _folder_locked(path: Path, name: str | PathLike[str]) -> Iterator[None]:
    """A run in a container and one outside have different work folders, but share this one."""
    with ExitStack() as stack:
        if sys.platform != "win32" and path.exists():
            import fcntl

            descriptor = os.open(path, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            with suppress(OSError):  # network file systems cannot lock a folder
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise _busy(name) from None
        yield


def _busy(name: str | PathLike[str]) -> InputError:
    return InputError(f"Another run is writing to {name}. Wait for it, or name another folder.")


def _remove_if_idle(work: Path) -> None:
    with suppress(OSError):
        if _entries(work) <= {WORK_LOCK, WORK_MARK}:
            shutil.rmtree(work, ignore_errors=True)  # Windows keeps the lock's file until release


def _is_work_folder(work: Path) -> bool:
    if not work.is_dir():
        return False
    entries = _entries(work)
    return WORK_MARK in entries or entries <= {WORK_LOCK, _CHECKPOINTS}


def _entries(folder: Path) -> set[str]:
    return {entry.name for entry in folder.iterdir() if not is_litter(entry.name)}
