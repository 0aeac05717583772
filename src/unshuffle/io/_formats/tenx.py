"""10x Genomics folders, versions 2 and 3. The matrix stays sparse."""

import re
from collections.abc import Callable
from functools import partial
from gzip import GzipFile
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_SAMPLES, MAX_STORED
from unshuffle._core.wording import counted, listed
from unshuffle.data.frames import labelled_frame
from unshuffle.io._stream import blocks, naming, opened
from unshuffle.io._table import Request, Table
from unshuffle.io._text import Text, as_grid

SIGNATURE = b"%%MatrixMarket"
_REMARKS = re.compile(rb"%.*")
_GENES = "Gene Expression"


def matrices_in(folder: Path) -> list[Path]:
    """The matrix files in the folder, or else in the nearest folders below it."""
    for depth in range(4):
        found = [p for end in ("", ".gz") for p in folder.glob("*/" * depth + f"*matrix.mtx{end}")]
        if found := [path for path in found if not path.name.startswith(".")]:
            # Cell Ranger puts the unfiltered droplets beside the cells.
            filtered = [path for path in found if "filtered" in str(path.relative_to(folder))]
            return sorted({str(p).removesuffix(".gz"): p for p in filtered or found}.values())
    return []


def read_tenx(matrix: Path, request: Request) -> Table:
    if request.samples_in == "rows":
        raise InputError("a 10x matrix always has its cells in columns.")
    barcodes = [row[0] for row in _list_beside(matrix, "barcodes")]
    features = as_grid(_list_beside(matrix, "features", "genes"))
    counts = _counts(matrix, len(features), len(barcodes))

    notes = []
    if 2 in features and 0 < (genes := (features[2] == _GENES).to_numpy()).sum() < len(features):
        kinds = [f"{kind} ({n:,})" for kind, n in features[2][~genes].value_counts().items()]
        notes.append(f"Features other than {_GENES} were set aside: {listed(kinds)}.")
        counts, features = counts[genes], features[genes]
    if np.median(counts.sum(axis=0)) < 5:
        notes.append("Most barcodes hold next to nothing. Use Cell Ranger's filtered matrix.")
    ids, symbols = features[0], features.get(1, features[0])
    data = labelled_frame(counts.T, barcodes, symbols)
    return Table.checked(data, "in columns (as in every 10x matrix)", notes, list(ids))


def _counts(matrix: Path, n_features: int, n_barcodes: int) -> Any:
    from scipy.io import mminfo, mmread  # slow to import, and no other format needs it
    from scipy.sparse import coo_array, csr_array

    source = _source(matrix)
    try:
        rows, columns, entries, *_ = mminfo(source())
        if (rows, columns) == (n_features, n_barcodes) and entries <= MAX_STORED:
            cells = coo_array(mmread(source(), spmatrix=False))
            if cells.dtype.kind == "i":
                exact = cells.data.max(initial=0) < 2**24 and columns > MAX_SAMPLES
                cells.data = cells.data.astype(np.float32 if exact else float)
            return csr_array(cells)
    except (ValueError, OverflowError, OSError) as error:
        raise InputError(f"{matrix.name} is damaged or cut short ({error})") from None
    if entries > MAX_STORED:
        raise InputError(f"{entries:,} values is over the limit of {MAX_STORED:,}.")
    raise InputError(
        f"{matrix.name} is {rows:,} × {columns:,}, but the lists beside it name "
        f"{counted(n_features, 'feature')} and {counted(n_barcodes, 'barcode')}."
    )


def _source(matrix: Path) -> Callable[[], Path | BytesIO]:
    """What SciPy's reader can be trusted with.

    It can crash the process on an open file, a NUL byte or half a last line. It unpacks by the
    file's name, and under the heading "integer" it takes 1e3 for 1. Whether it finds a path that
    is not ASCII depends on the system.
    """
    with opened(matrix) as stream:
        banner = stream.readline(200)
        end, whole = b"", True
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
                text = Text.from_stream(stream)
                return [
                    [cell.strip() for cell in line.split("\t")] for line in text if line.strip()
                ]
    raise InputError(
        f"{matrix.name} needs {prefix}{names[0]}.tsv beside it, as 10x writes them. If it is a "
        "graph, give cluster --kind edges."
    )
