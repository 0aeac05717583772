"""The folder in which the app keeps all analyses."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from unshuffle._core.errors import InputError
from unshuffle._core.paths import is_system_file
from unshuffle.app._analysis import Analysis, Record

_LOCK = "unshuffle-app.lock"
_ANALYSES = "analyses"
_DELETED = "deleted"


class Workspace:
    def __init__(self, home: Path) -> None:
        self.home = home
        for name in (_ANALYSES, _DELETED):
            (home / name).mkdir(0o700, exist_ok=True)
        self.empty_trash()
        folders = [folder for folder in (home / _ANALYSES).iterdir() if folder.is_dir()]
        self.analyses = {folder.name: Analysis.opened(folder) for folder in folders}

    def newest_first(self) -> list[Analysis]:
        return sorted(self.analyses.values(), key=lambda each: each.record.created, reverse=True)

    def create(self) -> Analysis:
        now = datetime.now(UTC)
        folder = self.home / _ANALYSES / f"{now:%Y-%m-%d}-{secrets.token_hex(4)}"
        folder.mkdir()
        analysis = Analysis(folder, Record(created=now.isoformat()))
        self.analyses[analysis.id] = analysis
        return analysis

    def discard(self, analysis: Analysis) -> None:
        """In one step, so that no half of it is left if the app is stopped."""
        analysis.folder.rename(self.home / _DELETED / analysis.id)
        del self.analyses[analysis.id]

    def empty_trash(self) -> None:
        for folder in (self.home / _DELETED).iterdir():
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def opened_workspace(home: Path) -> Iterator[Workspace]:
    """For one app at a time, in a folder that only its owner can enter."""
    home.mkdir(parents=True, exist_ok=True)
    names = {entry.name for entry in home.iterdir() if not is_system_file(entry.name)}
    if names - {_LOCK} and not names >= {_ANALYSES, _DELETED}:
        raise InputError(f"{home} holds other files. Give the app a folder of its own.")
    home.chmod(0o700)
    try:
        lock = FileLock(home / _LOCK, timeout=0, mode=0o600).acquire()
    except Timeout:
        raise InputError(
            f"The app is already running on {home}. Use the link that it printed, or stop it."
        ) from None
    with lock:
        yield Workspace(home)
