"""What a reader is given, and how it makes the Dataset that it returns."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.options import command
from unshuffle._core.wording import counted, folded, listed
from unshuffle.data.cells import GENE_AS_DATE
from unshuffle.data.dataset import Dataset, Source
from unshuffle.data.frames import as_floats, as_ids, numbered
from unshuffle.io._stream import blocks, in_memory, is_compressed
from unshuffle.io._text import Text

STRING_KINDS = {"sequences": "sequence", "text": "text"}  # and what each sample is
WORDED_KINDS = (*STRING_KINDS, "mixed")


class File:
    """A file, already unzipped; or a folder or a sheet of a workbook, which has no bytes."""

    def __init__(
        self,
        path: Path,
        stream: BinaryIO | None = None,
        text: Text | None = None,
    ) -> None:
        self.path = path
        self._stream = stream or BytesIO()
        self._text = text
        self.start = self._stream.read(512)

    @property
    def text(self) -> Text:
        self._text = self._text or Text.from_stream(self._stream)
        return self._text

    def blocks(self) -> Iterator[bytes]:
        """The bytes in pieces that end where a line does, for a format that is read in one pass."""
        return blocks(self.rewound())

    def rewound(self) -> BinaryIO:
        """The bytes, for a format that reads them once, in order, and minds the limits itself."""
        self._stream.seek(0)
        return self._stream

    def binary(self) -> BinaryIO:
        """The bytes, for a format that jumps about: each jump would unpack a file anew."""
        self._stream.seek(0)
        if not is_compressed(self._stream):
            return self._stream
        for _ in blocks(self._stream):  # refuses a file past the limit before any of it is held
            pass
        self._stream.seek(0)
        return in_memory(self._stream)


class Side(NamedTuple):
    samples_in: str  # "rows" or "columns"
    reason: str

    def __str__(self) -> str:
        return f"in {self.samples_in} ({self.reason})"


class Request(NamedTuple):
    """The options of reading, and what is known from elsewhere."""

    samples_in: str | None = None
    layer: str | None = None
    sheet: str | None = None
    # Ids known from annotations or from a model, which show which way round a table is.
    samples: Collection[str] = ()
    features: Collection[str] = ()
    about_samples: Collection[str] = ()  # names that are annotations, even if they hold numbers
    ignore: Sequence[str] = ()  # likewise, and each must be a column of the file
    n_jobs: int | None = -1
    edges: bool | None = None  # whether it is a list of edges, if its header is not to say
    kind: str | None = None  # what the user says it holds, where the format cannot
    missing: Collection[str] = ()  # further words for a missing cell
    values: str | None = None  # which block of columns, or which column, holds the measurements
    encoding: str | None = None  # of a text that is not Unicode

    @property
    def named(self) -> set[str]:
        """The folded names that were given as annotations."""
        return {folded(name) for name in (*self.ignore, *self.about_samples)}

    def side(self, usual: str, reason: str) -> Side:
        return Side(self.samples_in, "as you said") if self.samples_in else Side(usual, reason)


class SetAside(str):
    """A note that names parts of a file which hold no measurements."""


def oriented(
    values: Any,
    rows: Sequence[str] | None,
    columns: Sequence[str] | None,
    side: Side,
    notes: Sequence[str] = (),
    *,
    descriptions: list[str] | None = None,
    about: pd.DataFrame | None = None,
    names_samples: bool = True,
) -> Dataset:
    """The Dataset of a dense or sparse matrix that is laid out as in its file.

    `rows` and `columns` are the ids, or None to number them. There is one of the `descriptions`
    for each feature, and a row of `about` for each sample.
    """
    in_rows = side.samples_in == "rows"
    samples, features = (rows, columns) if in_rows else (columns, rows)
    values = as_floats(values if in_rows else values.T)
    dataset = Dataset(
        values if isinstance(values, np.ndarray) else values.tocsr(),
        as_ids(numbered(values.shape[0]) if samples is None else samples),
        as_ids(numbered(values.shape[1]) if features is None else features),
        descriptions,
        annotations=() if about is None else (about,),
        notes=tuple(notes),
    )
    return checked(dataset, side, names_samples=names_samples and samples is not None)


def of_strings(
    kind: str,
    ids: list[str] | None,
    strings: list[str],
    where: str,
    notes: Sequence[str] = (),
    about: pd.DataFrame | None = None,
) -> Dataset:
    """The Dataset of sequences or texts. Samples without `ids` are numbered."""
    noun = STRING_KINDS[kind]
    if not any(strings):
        raise InputError(f"it holds no {noun}s.")
    samples = ids or numbered(len(strings))
    if empty := [name for name, string in zip(samples, strings, strict=True) if not string]:
        notes = [*notes, f"Empty {noun}s keep their row: {listed(empty)}."]
    obstacle = f"it holds {noun}s, not a matrix. {command('cluster')} takes it."
    dataset = without_matrix(as_ids(samples), obstacle, notes, about, rows_are="samples")
    contents = f"{counted(len(samples), noun)} ({listed(samples, 2)})"
    dataset = replace(dataset, kind=kind, strings=strings)
    return checked(dataset, where, contents, names_samples=ids is not None)


def without_matrix(
    samples: pd.Index,
    obstacle: str,
    notes: Sequence[str],
    about: pd.DataFrame | None = None,
    **source: Any,
) -> Dataset:
    """The Dataset of a sound file that holds no matrix of numbers, for the reason `obstacle`."""
    return Dataset(
        np.empty((len(samples), 0)),
        samples,
        as_ids([]),
        annotations=() if about is None else (about.set_axis(samples),),
        notes=tuple(notes),
        source=Source(obstacle=obstacle, **source),
    )


def checked(dataset: Dataset, where: Side | str, contents: str = "", **source: Any) -> Dataset:
    """Check the ids of samples that are `where` in the file, and say what was read.

    Any annotations have a row for each sample, and get its id.
    """
    if isinstance(where, Side):
        source["rows_are"] = "samples" if where.samples_in == "rows" else "features"
    samples = dataset.samples
    features = dataset.features.tolist()
    if 0 in dataset.values.shape and dataset.strings is None:
        raise InputError("there are no numbers under the header.")
    if "" in samples:
        raise InputError(f"sample {list(samples).index('') + 1} has no id. Samples are {where}.")
    if repeated := _repeated(samples):
        raise InputError(
            f"each sample needs an id of its own, but these repeat: {listed(repeated)}. "
            f"Samples are {where}. Rename or remove one of each."
        )
    contents = contents or (
        f"{counted(len(samples), 'sample')} ({listed(list(samples), 2)}) by "
        f"{counted(len(features), 'feature')} ({listed(features, 2)})"
    )
    notes = [f"Samples are {where}: {contents}.", *dataset.notes]
    if repeated := _repeated(dataset.features):
        notes.append(f"Features that share an id were each kept: {listed(repeated)}.")
    if 0 < len(dates := list(filter(GENE_AS_DATE.fullmatch, features))) < len(features) / 2:
        notes.append(
            f"Some feature ids look like dates: {listed(dates)}. A spreadsheet may have made "
            "them from gene names such as MARCH1 or SEPT2. They were kept as they are."
        )
    kept = tuple(about.set_axis(samples) for about in dataset.annotations if not about.empty)
    notes += [f"The file's own annotations were kept: {listed(list(about), 8)}." for about in kept]
    return replace(
        dataset, annotations=kept, notes=tuple(notes), source=replace(dataset.source, **source)
    )


def _repeated(ids: pd.Index) -> list[str]:
    return [name for name in ids[ids.duplicated()].unique() if name]


def noted(dataset: Dataset, *notes: str) -> Dataset:
    return replace(dataset, notes=(*dataset.notes, *notes))


def own_annotations(dataset: Dataset) -> pd.DataFrame:
    """Those that a reader found in the file itself, which may have none."""
    return dataset.annotations[-1] if dataset.annotations else pd.DataFrame()
