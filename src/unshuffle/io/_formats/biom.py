"""BIOM tables: version 1 in JSON, version 2 in HDF5, and the latter in a QIIME 2 artifact."""

import json
import re
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_JSON_BYTES
from unshuffle._core.options import option
from unshuffle.data.dataset import Dataset
from unshuffle.io._formats import hdf5_parts as parts
from unshuffle.io._reader import File, Request, oriented
from unshuffle.io._stream import check_size, in_memory, reporting_damage

IN_ARTIFACT = rb"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/.*"  # its one folder is named by a UUID
_OBJECT = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"')
_OWN_WORDS = re.compile(rb'Biological Observation Matrix|biom-format\.org|"matrix_(element_)?type"')
_JSON_DAMAGE = ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError


def is_json_table(file: File, _: Request) -> bool:
    """The keys may come in any order, so those that tell can be at the far end."""
    if not _OBJECT.match(file.start):
        return False
    return bool(_OWN_WORDS.search(file.start) or _OWN_WORDS.search(_document(file)))


def _document(file: File) -> bytes:
    """One byte more than the limit allows, at most."""
    return file.rewound().read(MAX_JSON_BYTES + 1)


def read_json(file: File, request: Request) -> Dataset:
    if len(document := _document(file)) > MAX_JSON_BYTES:
        raise InputError(
            f"a BIOM table in JSON may hold {MAX_JSON_BYTES // 2**20} MiB. Convert it with "
            "biom convert --to-hdf5."
        )
    with reporting_damage("the BIOM table", *_JSON_DAMAGE):
        table = json.loads(document)
        taxa = [str(row["id"]) for row in table["rows"]]
        samples = [str(column["id"]) for column in table["columns"]]
        lineages = [_lineage(_metadata(row).get("taxonomy") or "") for row in table["rows"]]
        about = pd.DataFrame([_metadata(column) for column in table["columns"]], dtype=object)
        counts = _json_counts(table, (len(taxa), len(samples)))
    return _table(counts, taxa, samples, lineages, about.fillna("").map(str), request)


def _metadata(entry: dict[str, Any]) -> dict[str, Any]:
    """R's biomformat writes a bare list, whose meaning is lost."""
    found = entry.get("metadata")
    return found if isinstance(found, dict) else {}


def _json_counts(table: dict[str, Any], shape: tuple[int, int]) -> Any:
    from scipy.sparse import coo_array  # slow to import

    data = np.array(table["data"], float)
    if table["matrix_type"] == "dense":
        if data.shape != shape:
            raise ValueError("its data and its ids differ in size")
        return data
    rows, columns, values = data.T if data.size else np.empty((3, 0))
    with np.errstate(invalid="ignore"):  # SciPy refuses what becomes of a NaN
        return coo_array((values, (rows.astype(int), columns.astype(int))), shape)


def read_hdf5(root: Any, request: Request) -> Dataset:
    if request.layer is not None:
        raise InputError(f"a BIOM table has one matrix. Leave out {option('layer')}.")
    taxa = parts.texts(root["observation/ids"])
    samples = parts.texts(root["sample/ids"])
    counts = parts.sparse_columns(root["sample/matrix"], (len(taxa), len(samples)))
    lineages = []
    if (taxonomy := root.get("observation/metadata/taxonomy")) and len(taxonomy) == len(taxa):
        parts.check_sizes(taxonomy)
        lineages = list(map(_lineage, taxonomy.asstr("utf-8", "replace")[()].tolist()))
    metadata = root.get("sample/metadata", {}).items()
    about = {name: parts.texts(array) for name, array in metadata if array.shape == (len(samples),)}
    return _table(counts, taxa, samples, lineages, pd.DataFrame(about), request)


def read_artifact(file: File, request: Request) -> Dataset:
    damage = reporting_damage("the QIIME 2 artifact", BadZipFile, RuntimeError, ValueError)
    with damage, ZipFile(file.binary()) as archive:
        tables = [
            p for p in archive.infolist() if re.fullmatch(r"[^/]+/data/[^/]+\.biom", p.filename)
        ]
        if len(tables) != 1:
            raise InputError(
                "this zip archive is not a QIIME 2 feature table. Unpack it, as with qiime tools "
                "export, and give the table in it."
            )
        check_size(tables[0].file_size)
        table = File(file.path, in_memory(archive.open(tables[0])))
    with parts.root(table) as root:
        return read_hdf5(root, request)


def _lineage(ranks: list[str] | str) -> str:
    return ranks if isinstance(ranks, str) else "; ".join(filter(None, ranks))


def _table(
    counts: Any,
    taxa: list[str],
    samples: list[str],
    lineages: list[str],
    about: pd.DataFrame,
    request: Request,
) -> Dataset:
    side = request.side("columns", "as in every BIOM table")
    if side.samples_in == "rows":
        return oriented(counts, taxa, samples, side)
    descriptions = lineages if any(lineages) else None
    return oriented(counts, taxa, samples, side, descriptions=descriptions, about=about)
