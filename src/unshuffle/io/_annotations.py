"""What is known about the samples: a sheet of its own, or the annotations inside a matrix file."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_ANNOTATION_CELLS
from unshuffle._core.paths import user_path
from unshuffle.data.frames import read_from
from unshuffle.io._formats import h5ad, parquet, workbook
from unshuffle.io._formats.delimited import has_own_layout, read_text
from unshuffle.io._formats.sample_sheet import Rows, count_known, laid_out, read_rows
from unshuffle.io._stream import naming, opened, random_access, starts_with
from unshuffle.io._table import Request
from unshuffle.io._text import Text


def read_annotations(
    path: str | PathLike[str], samples: Iterable[object] = (), *, sheet: str | None = None
) -> pd.DataFrame:
    """Read a sample sheet, a CLS file, or the annotations in a GCT, GEO or h5ad file.

    Cells stay text, which `discover` interprets. The ids of the `samples`, if given, show which
    column or row holds the ids, and which sheet of a workbook is meant.
    """
    frame = AnnotationFile(path, sheet).frame([str(sample) for sample in samples])
    return read_from(frame, path)


class AnnotationFile:
    """Read once, and laid out when the samples are known: its ids may show what they are."""

    def __init__(self, path: str | PathLike[str], sheet: str | None = None) -> None:
        self._path = path
        with naming(path):
            self._sheets = _sheets(user_path(path), sheet)

    @property
    def possible_ids(self) -> set[str]:
        return {
            cell
            for sheet in self._sheets
            for cells in ([sheet.index] if isinstance(sheet, pd.DataFrame) else sheet)
            for cell in cells
            if isinstance(cell, str)
        }

    def frame(self, samples: list[str]) -> pd.DataFrame:
        with naming(self._path):
            frames = [
                s if isinstance(s, pd.DataFrame) else laid_out(s, samples) for s in self._sheets
            ]
            if not (frames := [frame for frame in frames if not frame.empty]):
                raise InputError(
                    "it holds no annotations: it takes sample ids and one more column."
                )
        return max(
            frames,
            key=lambda frame: (count_known(frame.index.astype(str), samples), _wordiness(frame)),
        )


def _sheets(path: Path, sheet: str | None) -> list[Rows | pd.DataFrame]:
    with opened(path) as stream:
        if starts_with(stream, h5ad.SIGNATURE):
            return [h5ad.read_obs(random_access(stream))]
        if starts_with(stream, parquet.SIGNATURE):
            frame = parquet.parquet_frame(random_access(stream), MAX_ANNOTATION_CELLS)
            return [list(parquet.text_rows(frame))]
        if starts_with(stream, workbook.SIGNATURES):
            texts = list(workbook.sheets(random_access(stream), sheet).values())
        else:
            texts = [Text.from_stream(stream)]
        return [
            read_text(t, Request()).annotations if has_own_layout(t) else read_rows(t)
            for t in texts
        ]


def _wordiness(frame: pd.DataFrame) -> float:
    """Tells the sample sheet from the matrix, where one workbook holds both."""
    corner = frame.iloc[:20, :50].astype(object)
    return corner.map(lambda cell: str(cell)[:1].isalpha()).to_numpy().mean() - frame.shape[1] / 1e4
