"""AnnData files. Only one matrix and the two tables are read, so the rest may be unreadable."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.extras import import_extra
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import from_anndata
from unshuffle.io._formats.hdf5_parts import check_sizes
from unshuffle.io._formats.sparse import verified
from unshuffle.io._reader import Request, Side, oriented
from unshuffle.io._stream import reporting_damage


@dataclass
class _Stored:
    """A part of the file that has not been read."""

    part: Any

    def to_memory(self) -> Any:
        anndata = import_extra("anndata", "h5ad")
        check_sizes(self.part)
        with reporting_damage(f"'{self.part.name[1:]}' is too new for anndata, or it", Exception):
            return anndata.io.read_elem(self.part)


@dataclass
class _Backed:
    """What `from_anndata` asks of an AnnData, read when it is asked for."""

    group: Any
    obs: Any = None
    layers: Mapping[str, _Stored] = field(default_factory=dict)
    raw: "_Backed | None" = None

    @property
    def X(self) -> _Stored | None:
        is_there = "X" in self.group and self.group["X"].attrs.get("encoding-type") != "null"
        return _Stored(self.group["X"]) if is_there else None

    @cached_property
    def var(self) -> pd.DataFrame:
        return _Stored(self.group["var"]).to_memory()

    @property
    def obs_names(self) -> pd.Index:
        return self.obs.index

    @property
    def var_names(self) -> pd.Index:
        return self.var.index


def read_h5ad(root: Any, request: Request) -> Dataset:
    if request.samples_in == "columns":
        raise InputError("an h5ad file always has its samples in rows.")
    stored = _anndata(root)
    matrix, samples, features, note, symbols = from_anndata(stored, request.layer)
    if matrix.shape != (len(samples), len(features)):
        raise InputError("the h5ad file is damaged: its matrix and its tables differ in size.")
    side = Side("rows", "as in every h5ad file")
    return oriented(
        verified(matrix), samples, features, side, [note], descriptions=symbols, about=stored.obs
    )


def read_obs(root: Any) -> pd.DataFrame:
    return _anndata(root).obs


def _anndata(root: Any) -> Any:
    if root["obs"].attrs.get("encoding-type") != "dataframe":
        return _whole(root)
    layers = {name: _Stored(part) for name, part in root.get("layers", {}).items()}
    raw = _Backed(root["raw"]) if "raw/X" in root else None
    return _Backed(root, _Stored(root["obs"]).to_memory(), layers, raw)


def _whole(root: Any) -> Any:
    """A file from before anndata 0.7, whose parts do not say what they are."""
    check_sizes(root)
    return import_extra("anndata", "h5ad").read_h5ad(root.id)
