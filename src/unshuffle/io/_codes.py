"""Tables of codes: 0/1 calls, alleles or letters, with gaps. Cells are symbols, not amounts."""

import re
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Ints, Mask
from unshuffle._core.paths import user_path
from unshuffle._core.wording import folded
from unshuffle.data.id_columns import counts_rows
from unshuffle.io._formats import arrays, h5ad, parquet, workbook
from unshuffle.io._formats.code_grid import INDIVIDUAL, Grid, heads_ids, read_grid
from unshuffle.io._formats.delimited import has_own_layout
from unshuffle.io._formats.plain import is_plink, orientation
from unshuffle.io._formats.unread import refuse_unread
from unshuffle.io._names import ABOUT_SAMPLES, FEATURE
from unshuffle.io._read import read_table
from unshuffle.io._stream import naming, opened, random_access, starts_with
from unshuffle.io._table import Request, Table
from unshuffle.io._text import Text, is_missing, is_number

_LOCUS = re.compile(rf"(?i)^(?:{FEATURE}|loc(?:us)?|band|l(?=\d)|rs(?=\d))|\d_?[ab]$|\.fasta$")
_ORIGIN = re.compile(r"pop|population|site|location|region|country|year|st|clonalcomplex")
_LOOKED_AT = 50  # columns, for the ids
_SURELY_IDS = 12  # rows; no locus tells this many apart


def read_code_table(path: str | PathLike[str], request: Request) -> tuple[Table, list[str] | None]:
    """Each cell as a place among the texts, or without texts if the format holds only numbers."""
    found = user_path(path)
    with naming(path):
        grid = _read_grid(found, request) if found.is_file() else None
        if grid is not None:
            return _laid_out(grid, request)
    return read_table(path, request), None


def _read_grid(path: Path, request: Request) -> Grid | None:
    """None for a format that has a reader of its own."""
    with opened(path) as stream:
        refuse_unread(stream)
        signatures = h5ad.SIGNATURE, parquet.SIGNATURE, arrays.SIGNATURE
        if starts_with(stream, signatures) or arrays.is_npz(stream):
            return None
        if starts_with(stream, workbook.SIGNATURES):
            text = max(
                workbook.sheets(random_access(stream), request.sheet).values(),
                key=lambda t: t.most_lines,
            )
        else:
            text = Text.from_stream(stream)
        if has_own_layout(text) or is_plink(text.first_line.split()):
            return None
        return read_grid(text)


def _laid_out(grid: Grid, request: Request) -> tuple[Table, list[str]]:
    places, own = pd.factorize(np.array(grid.firsts, object))
    cells = np.column_stack([places.astype(np.int32) + len(grid.texts), grid.cells])
    texts, n = [*grid.texts, *own], len(cells)
    names = grid.names or [""] * cells.shape[1]
    column = _id_column(cells, names, texts, grid)
    ids = (
        [str(row + 1) for row in range(n)]
        if column is None
        else [texts[at] for at in cells[:, column]]
    )
    others = [c for c in range(len(names)) if c != column]
    features = [names[c] if grid.names else str(place + 1) for place, c in enumerate(others)]
    frame = pd.DataFrame(
        cells if column is None else np.delete(cells, column, 1), ids, features, copy=False
    )
    if column is None:
        side = request.side("rows", "the table has no column of ids")
    elif grid.names is None or _numbered(ids) or INDIVIDUAL.fullmatch(folded(names[column])):
        side = request.side("rows", "each has its id")
    elif np.mean([bool(_LOCUS.search(name)) for name in features]) > 0.5:
        side = request.side("rows", "the columns are named like loci")
    else:
        side = request.side(*orientation(names[column], ids, names, request))
    frame = frame if side[0] == "rows" else frame.T
    aside = _about_samples(frame, texts, request, headed=grid.names is not None)
    about, kept = (
        frame.loc[:, aside].map(texts.__getitem__),
        frame.loc[:, ~aside] if aside.any() else frame,
    )
    return Table.checked(kept, f"in {side[0]} ({side[1]})", [], annotations=about), texts


def _numbered(cells: list[str]) -> bool:
    return len(cells) > 3 and counts_rows(cells[:50])


def _id_column(cells: Ints, names: list[str], texts: list[str], grid: Grid) -> int | None:
    """One whose cells all differ: by its heading, or else the first if it cannot be a locus."""
    distinct = [
        c for c in range(min(len(names), _LOOKED_AT)) if len(pd.unique(cells[:, c])) == len(cells)
    ]
    if (
        len(names) == 1
        or (named := next((c for c in distinct if heads_ids(names[c])), None)) is not None
    ):
        return None if len(names) == 1 else named
    if 0 not in distinct or (
        names[0] and re.sub(r"\d", "", names[0]) == re.sub(r"\d", "", names[1])
    ):
        return None
    codes = {text.upper() for text in grid.texts} | {"N"}
    words = np.mean(
        [not (is_number(t) or is_missing(t) or t.upper() in codes) for t in grid.firsts[:1000]]
    )
    sure = grid.has_ids or len(cells) >= _SURELY_IDS or _numbered(grid.firsts)
    return 0 if sure or words > 0.5 else None


def _about_samples(
    frame: pd.DataFrame, texts: list[str], request: Request, *, headed: bool
) -> Mask:
    """The columns that are no loci: by their names, as words among numbers, or as further ids."""
    asked, top = {folded(name) for name in request.about_samples}, frame.to_numpy()[:1000]
    seen = np.unique(top)
    words, known = np.zeros((2, len(texts)), bool)
    known[seen] = [not is_missing(texts[at]) and texts[at].upper() != "N" for at in seen]
    words[seen] = [not re.search(r"^[-+−]?\d|^INF-", texts[at]) for at in seen]
    counts, wordy = known[top].sum(axis=0), (known & words)[top].sum(axis=0)
    of_words = (wordy == counts) & (counts > 0) & (wordy.sum() <= counts.sum() / 2) & headed
    all_differ = (np.diff(np.sort(top, axis=0), axis=0) != 0).all(axis=0) & (
        len(top) >= _SURELY_IDS
    )
    by_name = [
        name in asked
        or heads_ids(name)
        or bool(ABOUT_SAMPLES.fullmatch(name) or _ORIGIN.fullmatch(name))
        for name in map(folded, frame.columns)
    ]
    is_sex = np.isin([folded(name) for name in frame.columns], ["sex", "gender"])
    unnamed_ids = (
        (np.arange(len(by_name)) == 0)
        & (frame.columns[0] == "")
        & (len(top) == len(set(top[:, 0])))
    )
    return by_name | (of_words & ~is_sex) | (all_differ & (all_differ.sum() <= 2)) | unnamed_ids
