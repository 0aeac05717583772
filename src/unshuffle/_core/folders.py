"""Which files of a folder are the user's data."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from unshuffle._core.manifest import belongs_to_a_run
from unshuffle._core.paths import full_path, is_system_file


def data_files(folder: Path) -> Iterator[Path]:
    """The files at any depth, through links too, without the system's own and earlier results."""
    seen = set[Path]()

    def holds_data(subfolder: Path) -> bool:
        if is_system_file(subfolder.name) or full_path(subfolder) in seen:
            return False
        return not belongs_to_a_run(subfolder)

    for parent, subfolders, names in os.walk(folder, followlinks=True):
        seen.add(full_path(parent))
        subfolders[:] = [name for name in sorted(subfolders) if holds_data(Path(parent, name))]
        yield from (Path(parent, name) for name in names if not is_system_file(name))


def in_order(paths: Iterable[Path]) -> list[Path]:
    """The same order on every system. On Windows, paths themselves compare without case."""
    return sorted(paths, key=lambda path: path.parts)
