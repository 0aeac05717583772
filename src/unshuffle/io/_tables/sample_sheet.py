"""Tables about samples. They are mostly words, so the ids, not the numbers, show their layout."""

import re
from os import PathLike
from statistics import mode
from typing import TypeAlias

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.wording import folded, listed
from unshuffle.data.column_names import SAMPLE_WORDS, names_samples
from unshuffle.data.id_columns import IdColumn, count_known, counts_rows, id_column
from unshuffle.data.id_parts import Column
from unshuffle.data.scales import MANY_FEATURES
from unshuffle.io._reader import File, Request
from unshuffle.io._stream import naming
from unshuffle.io._tables.layout import Rows, all_rows, lacks_corner, transposed

Sheet: TypeAlias = Rows | pd.DataFrame  # a frame if the format says where the ids are

_SECTION = re.compile(r"\[[\w ]+\]")  # Illumina's [Header] and [Data]
_DIRECTIVE = re.compile(r"#\w+:\w+")  # QIIME's #q2:types
_UUID = re.compile(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")


def read_rows(file: File, _: Request) -> list[Sheet]:
    rows = [row for row in all_rows(file.text) if not _DIRECTIVE.fullmatch(row[0])]
    return [*_data_sections(rows)] or [rows]


def _data_sections(rows: Rows) -> list[Rows]:
    """The rows under each heading such as [Data]. The other sections are about the run."""
    starts = [at for at, row in enumerate(rows) if _SECTION.fullmatch(row[0]) and not any(row[1:])]
    spans = zip(starts, [*starts[1:], len(rows)], strict=False)
    return [rows[at + 1 : end] for at, end in spans if folded(rows[at][0]).endswith("data")]


def possible_ids(sheets: list[Sheet]) -> set[str]:
    rows = (row for s in sheets for row in ([s.index] if isinstance(s, pd.DataFrame) else s))
    return {cell for row in rows for cell in row if isinstance(cell, str)}


def best_sheet(
    path: str | PathLike[str], sheets: list[Sheet], samples: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Of the sheets of one file, the one that names the most samples, and notes on the others."""
    with naming(path):
        frames = [s if isinstance(s, pd.DataFrame) else _by_id(s, samples) for s in sheets]
        if not (frames := [frame for frame in frames if not frame.empty]):
            raise InputError("it holds no annotations: it takes sample ids and one more column.")
    known = [count_known(frame.index, samples) for frame in frames]
    best = max(range(len(frames)), key=lambda at: (known[at], _wordiness(frames[at])))
    notes = [
        f"Another sheet names samples too, but its columns {listed(frame.columns, 3)} were not "
        "taken as annotations. To add them, give that sheet as a file of its own."
        for at, frame in enumerate(frames)
        if at != best and known[at] and frame.shape[1] < MANY_FEATURES  # or else it is the matrix
    ]
    return frames[best], notes


def _wordiness(frame: pd.DataFrame) -> float:
    """Tells the sample sheet from the matrix, where one workbook holds both."""
    corner = frame.iloc[:20, :50].astype(object)
    return corner.map(lambda cell: str(cell)[:1].isalpha()).to_numpy().mean() - frame.shape[1] / 1e4


def _by_id(rows: Rows, samples: list[str], *, may_turn: bool = True) -> pd.DataFrame:
    """Find the header under any titles, and the ids in whichever column or row has them."""
    if len(rows) < 2 or len(rows := _from_header_on(rows, samples)) < 2:
        return pd.DataFrame()
    header, *body = rows
    header = ["", *header] if lacks_corner(header, body) else header
    columns = transposed([header, *body])
    named = [(name, cells) for name, *cells in columns]
    chosen = id_column(named, samples) or _likely_ids(named)
    if may_turn and count_known(header, samples) > max(1, chosen.found, len(header) / 4):
        return _by_id(columns, samples, may_turn=False)
    _check_lengths(header, body, chosen.cells)
    if (ids := chosen.place) is None:
        ids = len(columns)
        columns.append([chosen.name, *chosen.cells])
    has_header = count_known(columns[ids], samples) <= count_known(chosen.cells, samples)
    names = [cells[0].lstrip("#") if has_header else "" for cells in columns]
    cells = pd.DataFrame(dict(enumerate(columns)))[int(has_header) :]
    cells = cells[cells[ids] != ""]
    idle = [c for c in cells if not names[c] and (not any(cells[c]) or counts_rows(cells[c]))]
    kept = [column for column in cells if column not in (ids, *idle)]
    index = pd.Index(list(cells[ids]), dtype=str, name=names[ids] or None)
    titles = [names[column] or f"column {column + 1}" for column in kept]
    return pd.DataFrame(cells[kept].to_numpy(), index, titles)


def _from_header_on(rows: Rows, samples: list[str]) -> Rows:
    """The header and the rows under it, without remarks. The samples' ids show where it is."""
    filled = pd.Series([1 + sum(map(bool, row[1:])) for row in rows])  # the corner may be empty
    full = filled >= max(min(2, filled.median() - 1), 0.6 * filled[len(rows) // 2 :].median())
    remark = pd.Series([row[0].startswith(("#", "!")) for row in rows])
    first = int((full & ~remark).idxmax())
    # A title or a band of headings can fill a row too. The header is the one that heads the ids.
    known = set(samples)
    near_top = range(first, min(len(rows), first + 50))
    if start := next((row for row in near_top if known.intersection(rows[row])), None):
        place = next(place for place, cell in enumerate(rows[start]) if cell in known)
        heading = (row for row in range(first, start) if full[row] and place < len(rows[row]))
        first = next((row for row in heading if names_samples(rows[row][place])), first)
    kept = [rows[row] for row in range(first, len(rows)) if full[row] or not remark[row]]
    # A remark above the samples is their header, as PLINK and QIIME write it. Comments may follow.
    remarks = [rows[row] for row in reversed(range(first)) if remark[row] and full[row]]
    if remarks and count_known(rows[first], samples) == 1:
        return [max(remarks, key=lambda row: names_samples(row[0])), *kept]
    if remarks and names_samples(remarks[0][0]) and not names_samples(rows[first][0]):
        return [remarks[0], *kept]
    return kept


def _likely_ids(columns: list[Column]) -> IdColumn:
    """Where no sample is named, the heading must tell: of samples, not of projects or records."""

    def merit(place: int) -> tuple[bool, bool, int]:
        name, cells = columns[place]
        of_samples = re.search(f"{SAMPLE_WORDS}|^id$|^name$", folded(name)) is not None
        return of_samples, not _UUID.fullmatch(cells[0]), len(set(cells) - {""})

    headed = [place for place, (name, _) in enumerate(columns) if names_samples(name)]
    place = max(headed, key=merit, default=0)
    return IdColumn(place, *columns[place], found=0)


def _check_lengths(header: list[str], body: Rows, ids: list[str]) -> None:
    """A separator inside a cell that is not quoted would shift the rest of its row."""
    width = max(mode(map(len, body)), len(header))
    named = 1 + max((place for place, name in enumerate(header) if name), default=width)
    longer = [at for at, row in enumerate(body) if any(row[named:]) or len(row) == width + 1]
    if 0 < len(longer) < len(body) / 2:
        raise InputError(
            f"the row of '{ids[longer[0]]}' has more cells than the header. Put text that holds "
            "the separator in quotation marks."
        )
