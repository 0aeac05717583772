"""Which of the field's formats an HDF5 file is. Its groups tell."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.wording import listed
from unshuffle.data.dataset import Dataset
from unshuffle.io._formats import biom, h5ad, hdf5_parts, loom, tenx
from unshuffle.io._reader import File, Request, own_annotations

# A part that marks a format which is not read; its name; and the remedy.
_UNREAD = [
    ("mod", "a MuData file (h5mu)", "Save one modality, as with mdata['rna'].write_h5ad"),
    ("cell.names", "an h5Seurat file", "Load it in R, and save it with saveRDS"),
    ("0/DATA/0/matrix", "a GCTX file", "Convert it to GCT with cmapPy's gctx2gct"),
    ("est_counts", "kallisto's result for one sample", "Give the folder of all the samples"),
    ("umi", "Cell Ranger's list of molecules", "Give filtered_feature_bc_matrix.h5 instead"),
]


def read_hdf5(file: File, request: Request) -> Dataset:
    with hdf5_parts.root(file) as root:
        return _reader(root)(root, request)


def read_annotations(file: File, request: Request) -> list[pd.DataFrame]:
    with hdf5_parts.root(file) as root:
        read = _reader(root)
        if read is h5ad.read_h5ad:
            return [h5ad.read_obs(root)]
        return [own_annotations(read(root, request))]


def _reader(root: Any) -> Callable[[Any, Request], Dataset]:
    for part, name, remedy in _UNREAD:
        if part in root:
            raise InputError(f"this is {name}. {remedy}.")
    if "obs" in root and "var" in root:
        return h5ad.read_h5ad
    if "matrix" in root and "col_attrs" in root:
        return loom.read_loom
    if "sample/matrix" in root and "observation" in root:
        return biom.read_hdf5
    if tenx.groups_of_counts(root):
        return tenx.read_h5
    raise InputError(
        f"this HDF5 file is not h5ad, loom, BIOM or Cell Ranger's matrix. It holds "
        f"{listed(list(root)) or 'nothing'}. Save its matrix as CSV, or with numpy.save."
    )
