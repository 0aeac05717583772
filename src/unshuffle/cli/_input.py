"""Reading what a command was given, and saying how it was understood."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unshuffle._core.errors import InputError
from unshuffle._core.paths import name_text
from unshuffle._core.wording import folded
from unshuffle.cli._options import Kind, Side
from unshuffle.cli._terminal import say

if TYPE_CHECKING:
    import pandas as pd

    from unshuffle.discovery import Given
    from unshuffle.io import Request, Table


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
            about_samples=[*(self.ignore or []), *filter(None, self.named)],
            n_jobs=self.jobs,
            edges=None if self.kind in (None, Kind.similarity) else self.kind == Kind.edges,
            kind=self.kind and self.kind.value,
        )._replace(**more)

    def recorded(self) -> dict[str, Any]:
        return {
            "samples_in": self.samples_in and self.samples_in.value,
            "layer": self.layer,
            "sheet": self.sheet,
            "ignore": list(self.ignore or []),
            "annotations": [name_text(path.name) for path in self.annotations or []],
        }

    def check_ignored(self, table: "Table") -> None:
        aside = {folded(str(name)) for name in table.annotations}
        for name in self.ignore or []:
            if folded(name) in aside:
                continue
            if name in table.data.index:
                raise InputError(f"--ignore {name}: that is a sample. Remove it from the file.")
            raise InputError(f"--ignore {name}: the file has no such column to set aside.")


def read_file(file: Path, reading: Reading, **more: Any) -> tuple["Table", list["pd.DataFrame"]]:
    """Whatever it holds, and all annotations: those given, then the file's own."""
    from unshuffle import io

    sheets = [io.AnnotationFile(path) for path in reading.annotations or []]
    ids = set().union(*(sheet.possible_ids for sheet in sheets))
    table = io.read_table(file, reading.request(samples=ids, **more))
    samples = [str(sample) for sample in table.data.index]
    return table, [*(sheet.frame(samples) for sheet in sheets), table.annotations]


def read_matrix(file: Path, reading: Reading, **more: Any) -> tuple["Table", list["pd.DataFrame"]]:
    """Like `read_file`, for a command that takes numbers alone."""
    table, sheets = read_file(file, reading, **more)
    require_matrix(file, table)
    accept(table, reading)
    return table, sheets


def read_any(files: list[Path], reading: Reading) -> tuple["Table", list["pd.DataFrame"], Any]:
    """Any kind of data, or several matrices and which of them each sample is from."""
    if len(files) == 1:
        table, sheets = read_file(files[0], reading)
        if table.graph is None and table.kind is None:
            require_matrix(files[0], table)
        sets = None
    else:
        table, sets = _stacked(files, reading)
        sheets = [table.annotations]
    accept(table, reading)
    return table, sheets, sets


def require_matrix(file: Path, table: "Table") -> None:
    if table.obstacle:
        raise InputError(f"{file}: {table.obstacle}")


def accept(table: "Table", reading: Reading) -> None:
    reading.check_ignored(table)
    for note in table.notes:
        say(note)


def given_of(table: "Table") -> "Given":
    from unshuffle.discovery import Given

    return Given(table.data, table.descriptions, table.graph, table.image_shape, table.strings)


def _stacked(files: list[Path], reading: Reading) -> tuple["Table", Any]:
    from unshuffle import discovery, io
    from unshuffle._core.id_columns import match_samples

    tables, unused = [], set(reading.annotations or [])
    for file in files:
        table, (*sheets, own) = read_file(file, reading)
        require_matrix(file, table)
        ids = [str(sample) for sample in table.data.index]
        fitting = {
            path: sheet
            for path, sheet in zip(reading.annotations or [], sheets, strict=True)
            if match_samples(ids, list(sheet.index.astype(str))).found
        }
        unused -= set(fitting)
        joined = discovery.joined([*fitting.values(), own], table.data.index)
        tables.append(replace(table, annotations=joined.cells, notes=table.notes + joined.notes))
    if unused:
        raise InputError(f"{min(unused)} names no sample of any of the files.")
    return io.stacked(tables, [name_text(file.name) for file in files])
