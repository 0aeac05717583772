"""Which files of a folder unshuffle wrote. A result's summary lists them, with their hashes."""

import hashlib
import json
import os
from pathlib import Path

from unshuffle._core.paths import is_system_file

SUMMARY = "summary.json"
MODEL = "model.npz"
WORK_LOCK = "unshuffle-lock"
WORK_MARK = "unshuffle-work-in-progress"


def belongs_to_a_run(folder: Path) -> bool:
    """Whether the folder is a result, or the work in progress towards one."""
    is_work = any(os.path.lexists(folder / name) for name in (WORK_LOCK, WORK_MARK))
    return is_work or bool(_listed_files(folder))


def files_in(folder: Path) -> list[str]:
    """The relative paths of the files and links at any depth, without the system's own."""
    entries = (entry for entry in folder.rglob("*") if entry.is_symlink() or not entry.is_dir())
    paths = (entry.relative_to(folder) for entry in entries)
    return sorted(path.as_posix() for path in paths if not any(map(is_system_file, path.parts)))


def fingerprints(folder: Path) -> dict[str, str]:
    """The SHA-256 of each file, by its path within the folder."""
    return {name: fingerprint(folder / name) for name in files_in(folder)}


def fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def foreign_files(folder: Path) -> list[str]:
    """What the folder holds beyond the unedited files of a result."""
    written = _listed_files(folder)
    if not written:  # the top level says enough, and the folder may be vast
        names = sorted(entry.name for entry in folder.iterdir())
        return [name for name in names if not is_system_file(name)]

    def is_ours(name: str) -> bool:
        path = folder / name
        if path.is_symlink() or not path.is_file():
            return False
        # Nobody edits a model by hand: one that differs is damaged, and a new run mends that.
        if name == SUMMARY or (name == MODEL and name in written):
            return True
        return name in written and written[name] == fingerprint(path)

    return [name for name in files_in(folder) if not is_ours(name)]


def _listed_files(folder: Path) -> dict[str, str]:
    """Empty unless the folder has a readable summary of ours."""
    path = folder / SUMMARY
    try:
        summary = json.loads(path.read_bytes()) if path.is_file() else {}
        return dict(summary["files"]) if "unshuffle" in summary["versions"] else {}
    except (OSError, ValueError, KeyError, TypeError):
        return {}
