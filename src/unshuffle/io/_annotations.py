"""What is known about the samples: a sheet of its own, or the annotations inside a matrix file."""

import csv
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from os import PathLike
from pathlib import Path

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.ids import SAMPLE_SPELLINGS, match_ids
from unshuffle._core.limits import MAX_ANNOTATION_CELLS
from unshuffle._core.wording import folded
from unshuffle.io._formats import h5ad, parquet, workbook
from unshuffle.io._formats.delimited import has_own_layout, read_text
from unshuffle.io._names import ID_NAME
from unshuffle.io._read import naming
from unshuffle.io._stream import opened, random_access, starts_with
from unshuffle.io._table import Request
from unshuffle.io._text import SEPARATORS, Text, records

Rows = list[list[str]]


def read_annotations(
    path: str | PathLike[str], samples: Iterable[object] = (), *, sheet: str | None = None
) -> pd.DataFrame:
    """Read a sample sheet, a CLS file, or the annotations in a GCT, GEO or h5ad file.

    Cells stay text, which `discover` interprets. The ids of the `samples`, if given, show which
    column or row holds the ids, and which sheet of a workbook is meant.
    """
    return AnnotationFile(path, sheet).frame([str(sample) for sample in samples])


class AnnotationFile:
    """Read once, and laid out when the samples are known: its ids may show what they are."""

    def __init__(self, path: str | PathLike[str], sheet: str | None = None) -> None:
        self._path = path
        with naming(path) as found:
            self._sheets = _sheets(found, sheet)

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
                s if isinstance(s, pd.DataFrame) else _laid_out(s, samples) for s in self._sheets
            ]
            if not (frames := [frame for frame in frames if not frame.empty]):
                raise InputError(
                    "it holds no annotations: it takes sample ids and one more column."
                )
        return max(frames, key=lambda frame: (_known(frame.index, samples), _wordiness(frame)))


def _sheets(path: Path, sheet: str | None) -> list[Rows | pd.DataFrame]:
    with opened(path) as stream:
        if starts_with(stream, h5ad.SIGNATURE):
            return [h5ad.read_obs(random_access(stream))]
        if starts_with(stream, parquet.SIGNATURE):
            frame = parquet.parquet_frame(random_access(stream), MAX_ANNOTATION_CELLS)
            cells = frame.convert_dtypes().to_numpy(object, na_value="")
            return [[list(frame.columns), *([str(cell).strip() for cell in row] for row in cells)]]
        if starts_with(stream, workbook.SIGNATURES):
            texts = list(workbook.sheets(random_access(stream), sheet).values())
        else:
            texts = [Text.from_stream(stream)]
        return [
            read_text(t, Request()).annotations if has_own_layout(t) else _rows(t) for t in texts
        ]


def _rows(text: Text) -> Rows:
    separator = max(text.separator or SEPARATORS, key=lambda mark: _regularity(text, mark))
    rows, cells = [], 0
    try:
        for record in records(text, separator):
            if any(
                cell.count("\n") > 1 and cell.count(separator) > len(record.cells)
                for cell in record.cells
            ):
                raise csv.Error
            rows.append(record.cells)
            if (cells := cells + len(record.cells)) > MAX_ANNOTATION_CELLS:
                raise InputError(f"annotations are limited to {MAX_ANNOTATION_CELLS:,} cells.")
    except csv.Error:
        raise InputError("a quotation mark is opened and not closed.") from None
    return rows


def _regularity(text: Text, separator: str) -> float:
    """Whether most lines split into the same number of cells, and else how many do."""
    with suppress(csv.Error):
        widths = [len(record.cells) for record in islice(records(text, separator), 200)]
        if split := Counter(width for width in widths if width > 1):
            return min(0.6, split.most_common(1)[0][1] / len(widths)) + 0.1 * len(
                list(split.elements())
            ) / len(widths)
    return 0


def _laid_out(rows: Rows, samples: list[str]) -> pd.DataFrame:
    """Find the header under any titles, and the ids in whichever column or row has them."""
    if len(rows) < 2:
        return pd.DataFrame()
    grid = pd.DataFrame(rows).fillna("")
    filled = 1 + (grid.iloc[:, 1:] != "").sum(axis=1)  # the corner may be empty
    remark = grid[0].str.startswith(("#", "!"))
    full = filled >= max(min(2, filled.median() - 1), 0.6 * filled[len(grid) // 2 :].median())
    first = int((full & ~remark).idxmax())
    # A remark that stands right above the samples is their header, as PLINK and QIIME write it.
    starts_with_sample = _known(grid.iloc[first], samples) == 1
    if (
        first
        and remark[first - 1]
        and full[first - 1]
        and (
            starts_with_sample
            or _names_ids(grid.iat[first - 1, 0]) > _names_ids(grid.iat[first, 0])
        )
    ):
        first -= 1
    header, body = (
        list(grid.iloc[first]),
        grid[first + 1 :][~remark[first + 1 :] | full[first + 1 :]],
    )
    if body.empty:
        return pd.DataFrame()
    if (
        all(len(rows[row]) == len(rows[first]) + 1 for row in body.index if full[row])
        and (body[len(rows[first])] != "").any()
    ):
        header = ["", *header[:-1]]  # R leaves out the corner cell

    down = [(_known(body[column], samples), _names_ids(header[column]), -column) for column in body]
    if _known(header, samples) > max(1, max(down)[0]):
        return _laid_out(
            [list(column) for column in zip(header, *body.to_numpy(), strict=True)], samples
        )
    id_column = -max(down)[2]
    if _known([header[id_column], *body[id_column]], samples) > max(down)[0]:  # no header
        body, header = pd.concat([grid[first : first + 1], body]), [""] * len(header)
    _check_lengths(body, header, id_column)
    names = [name.lstrip("#") or f"column {place + 1}" for place, name in enumerate(header)]
    kept = [
        c for c in body if c != id_column and (header[c] or _holds_more_than_row_numbers(body[c]))
    ]
    body = body[body[id_column] != ""]
    index = pd.Index(body[id_column], dtype=str, name=None).rename(None)
    return body[kept].set_axis(index).set_axis([names[column] for column in kept], axis=1)


def _holds_more_than_row_numbers(cells: pd.Series) -> bool:
    numbers = ([str(row + base) for row in range(len(cells))] for base in (0, 1))
    return (cells != "").any() and list(cells) not in numbers


def _check_lengths(body: pd.DataFrame, header: list[str], id_column: int) -> None:
    """A separator inside a cell that is not quoted would shift the rest of its row."""
    named = 1 + max((place for place, name in enumerate(header) if name), default=len(header))
    longer = (body.iloc[:, named:] != "").any(axis=1)
    if 0 < longer.sum() < len(body) / 2:
        raise InputError(
            f"the row of '{body[id_column][longer].iloc[0]}' has more cells than the header. "
            "Put text that holds the separator in quotation marks."
        )


def _names_ids(name: str) -> bool:
    return bool(name) and ID_NAME.fullmatch(folded(name)) is not None


def _known(cells: Iterable[str], samples: list[str]) -> int:
    """How many of the samples are among the cells."""
    return match_ids(samples, dict.fromkeys(cells), SAMPLE_SPELLINGS).found if samples else 0


def _wordiness(frame: pd.DataFrame) -> float:
    """Tells the sample sheet from the matrix, where one workbook holds both."""
    return (
        frame.iloc[:20, :50].astype(str).map(lambda cell: cell[:1].isalpha()).to_numpy().mean()
        - frame.shape[1] / 1e4
    )
