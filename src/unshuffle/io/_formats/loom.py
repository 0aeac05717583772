"""loom files: a dense matrix of genes by cells, with layers and a list for each attribute."""

from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_STORED
from unshuffle._core.wording import folded, told_apart
from unshuffle.data.dataset import Dataset
from unshuffle.io._formats.hdf5_parts import texts
from unshuffle.io._formats.layers import chosen, notes_on_choice
from unshuffle.io._formats.sparse import counts_as_floats
from unshuffle.io._reader import Request, oriented
from unshuffle.io._stream import check_cells

# The format does not say which attributes are the ids. These are the usual ones, best first.
_CELL_IDS = ("cellid", "obsnames", "cellnames", "cellname", "barcode", "cell")
_GENE_IDS = ("gene", "varnames", "genenames", "genename", "accession")
_CELLS_AT_ONCE = 512


def read_loom(root: Any, request: Request) -> Dataset:
    layers = {"matrix": root["matrix"], **root.get("layers", {})}
    name = chosen(list(layers), ["matrix"], request.layer, "layer")
    n_genes, n_cells = layers[name].shape
    check_cells(n_genes, n_cells, MAX_STORED)
    cells, about = _attributes(root["col_attrs"], n_cells, _CELL_IDS)
    genes, about_genes = _attributes(root.get("row_attrs", {}), n_genes, _GENE_IDS)
    notes = notes_on_choice(name, list(layers), "layer")
    if cells and len(set(cells)) < len(cells):  # as when the files of several runs were combined
        cells = told_apart(cells)
        notes.append("The loom file repeats ids of cells. The later ones got a number, as in (2).")
    if request.samples_in == "rows":
        about = about_genes
    side = request.side("columns", "as in every loom file")
    return oriented(_sparse(layers[name]), genes, cells, side, notes, about=about)


def _attributes(
    group: Any, length: int, id_names: tuple[str, ...]
) -> tuple[list[str] | None, pd.DataFrame]:
    """The ids along one axis, and the other attributes that have one value for each."""
    lists = {name: texts(array) for name, array in group.items() if array.shape == (length,)}
    by_folded = {folded(name): name for name in lists}
    found = [by_folded[name] for name in id_names if name in by_folded]
    ids = lists.pop(found[0]) if found else None
    return ids, pd.DataFrame(lists)


def _sparse(matrix: Any) -> Any:
    """Read in blocks, as most of it is zeros."""
    from scipy import sparse  # slow to import

    if not matrix.size:
        raise InputError("its matrix is empty.")
    starts = np.arange(0, matrix.shape[1], _CELLS_AT_ONCE)
    pieces = [sparse.csc_array(matrix[:, start : start + _CELLS_AT_ONCE]) for start in starts]
    whole = sparse.hstack(pieces, format="csc")
    whole.data = counts_as_floats(whole.data, matrix.shape[1])
    return whole
