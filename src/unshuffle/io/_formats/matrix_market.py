"""Matrix Market files: a dense or sparse matrix without ids, or the graph that it stands for."""

import re
from collections.abc import Callable
from functools import partial
from gzip import GzipFile
from io import BytesIO
from pathlib import Path
from typing import Any

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_EDGES, MAX_MAGNITUDE
from unshuffle._core.options import command, option
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import as_floats, numbered
from unshuffle.io._formats.sparse import check_sparse
from unshuffle.io._reader import File, Request, oriented
from unshuffle.io._stream import (
    blocks,
    check_cells,
    check_count,
    is_compressed,
    opened,
    reporting_damage,
)
from unshuffle.io._tables.edges import graph_of

BANNER = rb"(?:\xef\xbb\xbf)?%%MatrixMarket"
_REMARKS = re.compile(rb"%.*")
_WHOLE_LAST_LINE = re.compile(rb"\n(\d+\s\d+(\s\d+(\.\d+)?)?)?\Z")


def read_matrix_market(file: File, request: Request) -> Dataset:
    matrix = load(file.path)
    if request.edges:
        return _graph(matrix)
    notes = ["The file has no ids; its rows and columns were numbered."]
    if matrix.shape[0] == matrix.shape[1]:
        notes.append(f"If it is a graph, give {command('cluster')} {option('kind', 'edges')}.")
    if request.samples_in is None:
        notes.append(f"If its rows are genes, give {option('samples_in', 'columns')}.")
    side = request.side("rows", "as usual for a matrix without ids")
    return oriented(matrix, None, None, side, notes)


def _graph(matrix: Any) -> Dataset:
    from scipy import sparse

    rows, columns = matrix.shape
    if rows != columns:
        raise InputError(
            f"this matrix is {rows:,} × {columns:,}, but that of a graph is square. Leave out "
            f"{option('kind', 'edges')} to read it as samples and features."
        )
    weights = sparse.csr_array(as_floats(matrix))
    check_count(weights.nnz, "stored weights", MAX_EDGES)
    if not ((weights.data >= 0) & (weights.data <= MAX_MAGNITUDE)).all():
        raise InputError("the weight of each edge must be a plain number from 0 up.")
    is_symmetric = (weights != weights.T).nnz == 0
    edges = sparse.coo_array(sparse.triu(weights) if is_symmetric else weights)
    return graph_of(numbered(rows), edges.row, edges.col, edges.data)


def load(path: Path) -> Any:
    """An array, or a sparse one in coordinate form."""
    from scipy.io import mminfo, mmread  # slow to import

    source = _source(path)
    with reporting_damage(path.name, ValueError, OverflowError, OSError):
        rows, columns, entries, layout, *_ = mminfo(source())
        if layout == "array":
            check_cells(rows, columns)
        check_sparse((rows, columns), entries)
        if not rows or not columns:
            raise InputError(f"{path.name} has no rows or no columns.")
        return mmread(source(), spmatrix=False)


def _source(path: Path) -> Callable[[], Path | BytesIO]:
    """What SciPy's reader can be trusted with.

    It can crash the process on an open file, a NUL byte or half a last line. It unpacks by the
    file's name, and under the heading "integer" it takes 1e3 for 1. Whether it finds a path that
    is not ASCII depends on the system.
    """
    with opened(path) as stream:
        banner = stream.readline(200)
        end = b""
        whole = True
        for block in blocks(stream):
            if b"\0" in block:
                raise InputError(f"{path.name} is damaged.")
            end = block[-100:]
            numbers = _REMARKS.sub(b"", block) if b"%" in block else block
            if b"," in numbers:  # it would take 1,5 for 1
                raise InputError(f"{path.name} has commas. Its numbers take a decimal point.")
            whole = whole and not any(mark in numbers for mark in b".eE")
        if not _WHOLE_LAST_LINE.search(end):
            raise InputError(f"{path.name} is damaged or cut short.")
        true_banner = banner.removeprefix(b"\xef\xbb\xbf")
        if not whole:
            true_banner = re.sub(rb"(?i)integer", b"real", true_banner)
        if is_compressed(stream):
            named_truly = isinstance(stream, GzipFile) and path.suffix == ".gz"
        else:
            named_truly = path.suffix not in (".gz", ".bz2")
        if true_banner == banner and named_truly and str(path).isascii():
            return lambda: path
        stream.seek(len(banner))
        return partial(BytesIO, true_banner + stream.read())
