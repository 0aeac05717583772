"""Taking in files. They count only once all have arrived, so that no folder lacks a sample."""

import secrets
import shutil
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path

from starlette.concurrency import run_in_threadpool

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_FOLDER_FILES, MAX_UPLOAD_BYTES
from unshuffle.app._analysis import INCOMING, INTERRUPTED_UPLOAD, Analysis
from unshuffle.app._questions import ROLES

_MOST_DEPTH = 32


@dataclass
class Upload:
    """`count` files of `size` bytes in all, for one of the ROLES."""

    analysis: Analysis
    role: str
    count: int
    size: int
    key: str = field(default_factory=lambda: secrets.token_hex(8))
    arrived: int = 0
    claimed: int = 0  # bytes

    @property
    def folder(self) -> Path:
        return self.analysis.folder / INCOMING / self.key

    def begin(self) -> None:
        self.folder.mkdir(parents=True)

    async def take(self, name: str, size: int, chunks: AsyncIterator[bytes]) -> None:
        """`name` may start with folders."""
        path = self.folder / checked_path(name)
        self.claimed += size
        if self.claimed > self.size or self.arrived >= self.count:
            raise InputError("The files are larger than was announced. Add them again.")
        if not self.folder.exists():  # a later upload has replaced this one
            raise InputError(INTERRUPTED_UPLOAD)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            async for chunk in chunks:
                await run_in_threadpool(file.write, chunk)
        self.arrived += 1

    def finish(self) -> None:
        if (self.arrived, self.claimed) != (self.count, self.size):
            raise InputError(INTERRUPTED_UPLOAD)
        target = self.analysis.folder / self.role
        entries = list(self.folder.iterdir())
        if not ROLES[self.role].takes_several:
            if len(entries) > 1:
                raise InputError(f"“{ROLES[self.role].label}” takes one file.")
            shutil.rmtree(target, ignore_errors=True)
        if taken := [entry.name for entry in entries if (target / entry.name).exists()]:
            raise InputError(f"{taken[0]} is here already. To replace it, remove it first.")
        if target.exists():
            for entry in entries:
                entry.rename(target / entry.name)
        else:
            self.folder.rename(target)
        self.clear()

    def clear(self) -> None:
        shutil.rmtree(self.analysis.folder / INCOMING, ignore_errors=True)


def check_room(count: int, size: int, folder: Path) -> None:
    """Refuse before the first byte is sent."""
    if count < 1 or size < 0:
        raise InputError("There are no files in what you chose.")
    if count > MAX_FOLDER_FILES:
        raise InputError(f"These are {count:,} files, and the limit is {MAX_FOLDER_FILES:,}.")
    if size > MAX_UPLOAD_BYTES:
        raise InputError(
            f"This is {size_text(size)}, and the limit is {size_text(MAX_UPLOAD_BYTES)}."
        )
    if size >= (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"This takes {size_text(size)}, but the disk has only {size_text(free)} free. "
            "Delete an earlier analysis or other files, and try again."
        )


def checked_path(name: str) -> Path:
    """A relative path that cannot lead out of the folder that it is put in."""
    parts = name.split("/")
    is_plain = all(part not in ("", "..") and Path(part).name == part for part in parts)
    if not is_plain or "\0" in name or len(parts) > _MOST_DEPTH:
        raise InputError(f"A file cannot be called {name!r}.")
    return Path(*parts)


def size_text(size: int) -> str:
    for unit, name in ((2**30, "GiB"), (2**20, "MiB"), (2**10, "KiB")):
        if size >= unit:
            return f"{size / unit:,.1f} {name}".replace(".0 ", " ")
    return f"{size} bytes"
