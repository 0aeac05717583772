"""Replacing the result in a folder by another, wholly or not at all.

The folder itself is never moved, so it keeps its permissions and may be a mount point. The files
change places through a hidden subfolder, whose entries show how far an interrupted exchange got.
"""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from unshuffle._core.manifest import SUMMARY, files_in

_EXCHANGE = ".unshuffle-exchange"
_INCOMING = "incoming"
_OUTGOING = "outgoing"  # the earlier files, while some may still be in the folder
_REPLACED = "replaced"  # the same, once all are out


def exchange(folder: Path, finished: Path) -> None:
    """Give `folder` a copy of the result in `finished`, in place of the files that it has."""
    incoming = folder / _EXCHANGE / _INCOMING
    outgoing = folder / _EXCHANGE / _OUTGOING
    try:
        # Files that are made here, and not moved here, inherit the folder's group and ACL.
        for name in files_in(finished):
            predecessor = folder / name if (folder / name).exists() else folder / SUMMARY
            create_like(incoming / name, predecessor)
            shutil.copyfile(finished / name, incoming / name)
            flush_to_disk(incoming / name)
        outgoing.mkdir()
        _move(_summary_last(folder)[::-1], folder, outgoing)
        outgoing.rename(outgoing.with_name(_REPLACED))
    finally:
        settle(folder)


def settle(folder: Path) -> None:
    """Complete an exchange that got all the earlier files out, and undo any other."""
    if not (folder / _EXCHANGE).is_dir():
        return
    all_are_out = (folder / _EXCHANGE / _REPLACED).is_dir()
    source = folder / _EXCHANGE / (_INCOMING if all_are_out else _OUTGOING)
    _move(_summary_last(source), source, folder)
    shutil.rmtree(folder / _EXCHANGE, ignore_errors=True)


def is_half_exchanged(folder: Path) -> bool:
    """The summary leaves first and arrives last, so a folder that has one is whole."""
    return (folder / _EXCHANGE).is_dir() and not (folder / SUMMARY).exists()


def create_like(file: Path, predecessor: Path) -> None:
    """Make an empty file with the mode, ACL, group and owner of the one it will replace, if any."""
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(b"")
    if not predecessor.exists():
        return
    with suppress(OSError):  # some network drives have fixed permissions
        shutil.copystat(predecessor, file)
        earlier = predecessor.stat()
        if file.stat().st_gid != earlier.st_gid:
            mode = file.stat().st_mode
            # Should the group not be ours to give, its rights must not pass to another.
            file.chmod(mode & ~stat.S_IRWXG)
            shutil.chown(file, group=earlier.st_gid)
            file.chmod(mode)
        if file.stat().st_uid != earlier.st_uid:  # root, as in a container, can keep the owner too
            shutil.chown(file, user=earlier.st_uid)


def flush_to_disk(file: Path) -> None:
    """A full disk may show only now."""
    with file.open("rb+") as stream:
        os.fsync(stream.fileno())


def _summary_last(folder: Path) -> list[str]:
    return sorted(files_in(folder), key=lambda name: name == SUMMARY)


def _move(names: list[str], source: Path, target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(exist_ok=True)
        (source / name).rename(target / name)
