"""10x Genomics folders and .h5 files, versions 2 and 3. The matrix stays sparse."""

import re
from glob import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle._core.wording import counted, listed
from unshuffle.data.dataset import Dataset
from unshuffle.io._formats import hdf5_parts as parts, matrix_market
from unshuffle.io._formats.layers import chosen, notes_on_choice
from unshuffle.io._formats.sparse import counts_as_floats
from unshuffle.io._reader import File, Request, Side, oriented
from unshuffle.io._stream import naming, opened
from unshuffle.io._text import Text

_GENES = "Gene Expression"
_MATRIX_FILES = ("*matrix.mtx", "*matrix.mtx.gz")
_H5_FILES = ("*_bc_matri*.h5",)
_LISTS = ("barcodes", "features", "genes")


def is_tenx(file: File, request: Request) -> bool:
    if file.path.is_dir():
        return bool(_matrices_in(file.path))
    if request.edges or not re.match(matrix_market.BANNER, file.start):
        return False
    folder = file.path.parent
    if any(any(folder.glob(f"{escape(_prefix(file.path))}{name}.tsv*")) for name in _LISTS):
        return True
    # Its lists are lost or misnamed. As a bare matrix it would have its genes for samples.
    is_of_cells = b"%metadata_json" in file.start or any(folder.glob("*barcodes*"))
    return is_of_cells and request.samples_in is None


def _matrices_in(folder: Path) -> list[Path]:
    """The matrix files in the folder, or else in the nearest folders below it."""
    places = [(depth, _MATRIX_FILES) for depth in range(4)] + [(0, _H5_FILES)]
    for depth, patterns in places:
        found = [path for pattern in patterns for path in folder.glob("*/" * depth + pattern)]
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
    if file.path.is_dir() and matrix.suffix == ".h5":
        with (
            naming(matrix.name),
            opened(matrix) as stream,
            parts.root(File(matrix, stream)) as root,
        ):
            return read_h5(root, request)
    barcodes = [row[0] for row in _list_beside(matrix, "barcodes")]
    features = pd.DataFrame(_list_beside(matrix, "features", "genes")).fillna("")
    return _cells(_counts(matrix, len(features), len(barcodes)), features, barcodes, request, [])


def groups_of_counts(root: Any) -> list[str]:
    """In an .h5 file: "matrix" in version 3, and one group for each genome in version 2."""
    return [name for name in root if f"{name}/barcodes" in root and f"{name}/indptr" in root]


def read_h5(root: Any, request: Request) -> Dataset:
    genomes = groups_of_counts(root)
    if not genomes:
        raise InputError("this is not a matrix of Cell Ranger's.")
    name = chosen(genomes, genomes, request.layer, "genome")
    group = root[name]
    lists = ["genes", "gene_names"]
    if "features" in group:
        lists = ["features/id", "features/name", "features/feature_type"]
    features = pd.DataFrame({place: parts.texts(group[each]) for place, each in enumerate(lists)})
    barcodes = parts.texts(group["barcodes"])
    counts = parts.sparse_columns(group, (len(features), len(barcodes)))
    return _cells(counts, features, barcodes, request, notes_on_choice(name, genomes, "genome"))


def _cells(
    counts: Any, features: pd.DataFrame, barcodes: list[str], request: Request, notes: list[str]
) -> Dataset:
    """`features` has numbered columns: the id, and perhaps the symbol and the type."""
    if request.samples_in == "rows":
        raise InputError("a 10x matrix always has its cells in columns.")
    if 2 in features and 0 < (genes := (features[2] == _GENES).to_numpy()).sum() < len(features):
        kinds = [f"{kind} ({n:,})" for kind, n in features[2][~genes].value_counts().items()]
        notes.append(f"Features other than {_GENES} were set aside: {listed(kinds)}.")
        counts = counts[genes]
        features = features[genes]
    if barcodes and np.median(counts.sum(axis=0)) < 5:
        notes.append("Most barcodes hold next to nothing. Use Cell Ranger's filtered matrix.")
    symbols = features.get(1, features[0])
    side = Side("columns", "as in every 10x matrix")
    return oriented(counts, symbols, barcodes, side, notes, descriptions=list(features[0]))


def _counts(matrix: Path, n_features: int, n_barcodes: int) -> Any:
    from scipy.sparse import coo_array  # slow to import

    cells = coo_array(matrix_market.load(matrix))
    rows, columns = cells.shape
    if (rows, columns) != (n_features, n_barcodes):
        raise InputError(
            f"{matrix.name} is {rows:,} × {columns:,}, but the lists beside it name "
            f"{counted(n_features, 'feature')} and {counted(n_barcodes, 'barcode')}."
        )
    cells.data = counts_as_floats(cells.data, n_barcodes)
    return cells.tocsc()


def _prefix(matrix: Path) -> str:
    return matrix.name.removesuffix(".gz").removesuffix(".mtx").removesuffix("matrix")


def _list_beside(matrix: Path, *names: str) -> list[list[str]]:
    prefix = _prefix(matrix)
    for path in (matrix.with_name(f"{prefix}{n}.tsv{end}") for n in names for end in ("", ".gz")):
        if path.exists():
            with naming(path.name), opened(path) as stream:
                lines = filter(str.strip, Text.from_stream(stream))
                return [[cell.strip() for cell in line.split("\t")] for line in lines]
    raise InputError(
        f"{matrix.name} needs {prefix}{names[0]}.tsv beside it, as 10x writes them. Without any "
        f"such lists, {option('samples_in', 'columns')} reads it with numbered cells and genes."
    )
