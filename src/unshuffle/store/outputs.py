"""The one check that every output passes: it harms no input and no other result."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from unshuffle._core.errors import InputError
from unshuffle._core.folders import data_files
from unshuffle._core.manifest import belongs_to_a_run
from unshuffle._core.paths import full_path, user_path

Inputs = Sequence[str | PathLike[str]]


@contextmanager
def output_path(name: str | PathLike[str]) -> Iterator[Path]:
    """Yield the full path of an output. If the system objects to it, raise InputError."""
    try:
        path = full_path(name)
        with suppress(FileNotFoundError):
            path.stat()  # `exists` would take a loop of links for a free name
        yield path
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        raise InputError(f"{name} cannot be used: {error.strerror}{where}.") from None


def check_output(name: str | PathLike[str], replaced: Sequence[Path], inputs: Inputs) -> None:
    """Raise InputError unless `name` may be written, in place of the existing files `replaced`."""
    path = full_path(name)
    _check_inputs_are_spared(name, replaced, inputs)
    for folder in path.parents:
        if belongs_to_a_run(folder):
            raise InputError(
                f"{name} lies inside {folder}, which holds another result. Name a place outside it."
            )
    for file in replaced:
        if not _can_be_written(file):
            raise InputError(
                f"{file} cannot be replaced: it is write-protected or open in another program."
            )


def check_writable_folder(name: str | PathLike[str], folder: Path) -> None:
    """Raise InputError unless files can be made in `folder`, which need not exist yet."""
    existing = (above for above in (folder, *folder.parents) if above.exists())
    nearest = next(existing, Path(folder.anchor))  # on Windows, even the drive can be missing
    if not is_writable_folder(nearest):
        raise InputError(f"{name} cannot be made: {nearest} is not a folder that you can write to.")


def is_writable_folder(path: Path) -> bool:
    return path.is_dir() and os.access(path, os.W_OK | os.X_OK)


def _can_be_written(file: Path) -> bool:
    """Only opening a file shows that Excel holds it."""
    try:
        file.open("rb+").close()
    except OSError:
        return False
    return True


def _check_inputs_are_spared(
    name: str | PathLike[str], replaced: Sequence[Path], inputs: Inputs
) -> None:
    if not (at_risk := {_identity(file) for file in replaced} - {None}):
        return
    for given in inputs:
        path = user_path(given)
        for file in data_files(path) if path.is_dir() else [path]:
            if _identity(file) in at_risk:
                raise InputError(
                    f"Writing {name} would replace the input {file}. Give the output another name."
                )


def _identity(file: Path) -> tuple[int, int | Path] | None:
    """The same for every path and link to one file."""
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino or full_path(file)  # some network drives number no file
