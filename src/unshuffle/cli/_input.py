"""Reading what a command was given, and saying how it was understood."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unshuffle._core.errors import InputError
from unshuffle.cli._options import Kind, Side
from unshuffle.cli._terminal import say

if TYPE_CHECKING:
    from unshuffle.data.dataset import Dataset
    from unshuffle.discovery import Given
    from unshuffle.io import Request


@dataclass(frozen=True)
class Reading:
    """The options that bear on how a file is read."""

    samples_in: Side | None
    layer: str | None = None
    sheet: str | None = None
    ignore: Sequence[str] | None = None
    annotations: Sequence[Path] | None = None
    kind: Kind | None = None
    jobs: int = -1
    named: Sequence[str | None] = ()  # columns that other options name, and so are no features

    def request(self, **more: Any) -> "Request":
        from unshuffle.io import Request

        return Request(
            samples_in=self.samples_in and self.samples_in.value,
            layer=self.layer,
            sheet=self.sheet,
            about_samples=list(filter(None, self.named)),
            ignore=self.ignore or [],
            n_jobs=self.jobs,
            edges=None if self.kind in (None, Kind.similarity) else self.kind == Kind.edges,
            kind=self.kind and self.kind.value,
        )._replace(**more)


def read_file(file: Path, reading: Reading, **more: Any) -> "Dataset":
    from unshuffle import io

    return io.read_dataset([file], reading.request(**more), reading.annotations or [])


def read_matrix(file: Path, reading: Reading, **more: Any) -> "Dataset":
    """Like `read_file`, for a command that takes numbers alone."""
    table = read_file(file, reading, **more)
    require_matrix(file, table)
    accept(table)
    return table


def read_any(files: list[Path], reading: Reading) -> "Dataset":
    from unshuffle import io

    table = io.read_dataset(files, reading.request(), reading.annotations or [])
    if table.graph is None and table.kind is None:
        require_matrix(files[0], table)
    accept(table)
    return table


def require_matrix(file: Path, table: "Dataset") -> None:
    if table.source.obstacle:
        raise InputError(f"{file}: {table.source.obstacle}")


def accept(table: "Dataset") -> None:
    for note in table.notes:
        say(note)


def given_of(table: "Dataset") -> "Given":
    from unshuffle.discovery import Given

    return Given(table.frame(), table.descriptions, table.graph, table.image_shape, table.strings)
