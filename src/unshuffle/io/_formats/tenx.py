"""10x Genomics folders, versions 2 and 3. The matrix stays sparse."""

import re
from collections.abc import Callable
from functools import partial
from gzip import GzipFile
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_SAMPLES, MAX_STORED
from unshuffle._core.options import command, option
from unshuffle._core.wording import counted, listed
from unshuffle.data.dataset import Dataset
from unshuffle.io._reader import File, Request, Side, oriented
from unshuffle.io._stream import blocks, check_count, naming, opened, reporting_damage
from unshuffle.io._text import Text

_REMARKS = re.compile(rb"%.*")
_GENES = "Gene Expression"


def is_tenx(file: File, request: Request) -> bool:
    if file.path.is_dir():
        return bool(_matrices_in(file.path))
    return file.start.startswith(b"%%MatrixMarket") and not request.edges


def _matrices_in(folder: Path) -> list[Path]:
    """The matrix files in the folder, or else in the nearest folders below it."""
    for depth in range(4):
        found = [p for end in ("", ".gz") for p in folder.glob("*/" * depth + f"*matrix.mtx{end}")]
        if found := [path for path in found if not path.name.startswith(".")]:
            # Cell Ranger puts the unfiltered droplets beside the cells.
            filtered = [path for path in found if "filtered" in str(path.relative_to(folder))]
            return sorted({str(p).removesuffix(".gz"): p for p in filtered or found}.values())
    return []


def read_tenx(file: File, request: Request) -> Dataset:
    matrix, *others = _matrices_in(file.path) if file.path.is_dir() else [file.path]
    if others:
        names = [str(path.relative_to(file.path)) for path in (matrix, *others)]
        raise InputError(f"there are several 10x matrices here; name one: {listed(names)}.")
    if request.samples_in == "rows":
        raise InputError("a 10x matrix always has its cells in columns.")
    barcodes = [row[0] for row in _list_beside(matrix, "barcodes")]
    features = pd.DataFrame(_list_beside(matrix, "features", "genes")).fillna("")
    counts = _counts(matrix, len(features), len(barcodes))

    notes = []
    if 2 in features and 0 < (genes := (features[2] == _GENES).to_numpy()).sum() < len(features):
        kinds = [f"{kind} ({n:,})" for kind, n in features[2][~genes].value_counts().items()]
        notes.append(f"Features other than {_GENES} were set aside: {listed(kinds)}.")
        counts = counts[genes]
        features = features[genes]
    if np.median(counts.sum(axis=0)) < 5:
        notes.append("Most barcodes hold next to nothing. Use Cell Ranger's filtered matrix.")
    symbols = features.get(1, features[0])
    side = Side("columns", "as in every 10x matrix")
    return oriented(counts, symbols, barcodes, side, notes, descriptions=list(features[0]))


def _counts(matrix: Path, n_features: int, n_barcodes: int) -> Any:
    from scipy.io import mminfo, mmread  # slow to import, and no other format needs it
    from scipy.sparse import coo_array

    source = _source(matrix)
    with reporting_damage(matrix.name, ValueError, OverflowError, OSError):
        rows, columns, entries, *_ = mminfo(source())
        check_count(entries, "values", MAX_STORED)
        if (rows, columns) != (n_features, n_barcodes):
            raise InputError(
                f"{matrix.name} is {rows:,} × {columns:,}, but the lists beside it name "
                f"{counted(n_features, 'feature')} and {counted(n_barcodes, 'barcode')}."
            )
        cells = coo_array(mmread(source(), spmatrix=False))
    if cells.dtype.kind == "i":
        exact = cells.data.max(initial=0) < 2**24 and columns > MAX_SAMPLES
        cells.data = cells.data.astype(np.float32 if exact else float)
    return cells.tocsc()


def _source(matrix: Path) -> Callable[[], Path | BytesIO]:
    """What SciPy's reader can be trusted with.

    It can crash the process on an open file, a NUL byte or half a last line. It unpacks by the
    file's name, and under the heading "integer" it takes 1e3 for 1. Whether it finds a path that
    is not ASCII depends on the system.
    """
    with opened(matrix) as stream:
        banner = stream.readline(200)
        end = b""
        whole = True
        for block in blocks(stream):
            if b"\0" in block:
                raise InputError(f"{matrix.name} is damaged.")
            end = block[-100:]
            numbers = _REMARKS.sub(b"", block) if b"%" in block else block
            whole = whole and not any(mark in numbers for mark in b".eE")
        if not re.search(rb"\n(\d+\s\d+\s\d+(\.\d+)?)?\Z", end):
            raise InputError(f"{matrix.name} is damaged or cut short.")
        true_banner = banner if whole else banner.replace(b"integer", b"real")
        named_truly = isinstance(stream, GzipFile) == (matrix.suffix == ".gz")
        if true_banner == banner and named_truly and str(matrix).isascii():
            return lambda: matrix
        stream.seek(len(banner))
        return partial(BytesIO, true_banner + stream.read())


def _list_beside(matrix: Path, *names: str) -> list[list[str]]:
    prefix = matrix.name.removesuffix(".gz").removesuffix(".mtx").removesuffix("matrix")
    for path in (matrix.with_name(f"{prefix}{n}.tsv{end}") for n in names for end in ("", ".gz")):
        if path.exists():
            with naming(path.name), opened(path) as stream:
                lines = filter(str.strip, Text.from_stream(stream))
                return [[cell.strip() for cell in line.split("\t")] for line in lines]
    raise InputError(
        f"{matrix.name} needs {prefix}{names[0]}.tsv beside it, as 10x writes them. If it is a "
        f"graph, give {command('cluster')} {option('kind', 'edges')}."
    )
