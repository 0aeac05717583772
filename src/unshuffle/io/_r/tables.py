"""R's matrices, sparse matrices and data frames, as arrays and DataFrames."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.limits import MAX_CELLS
from unshuffle.data.frames import as_array, as_ids, numbered
from unshuffle.io._formats.sparse import check_sparse, from_columns
from unshuffle.io._r.values import Value
from unshuffle.io._stream import check_cells

_OF_MATRIX_PACKAGE = re.compile(r"[dln]g([CRTe])Matrix")  # by columns, rows, triplets, or dense
_FRAMES = {"data.frame", "DFrame", "DataFrame", "sample_data"}  # the last is phyloseq's


def is_frame(value: Value) -> bool:
    return not _FRAMES.isdisjoint(value.classes)


def is_matrix(value: Value) -> bool:
    is_vector = value.is_numeric or value.type == "STR"
    return bool(_storage(value)) or (is_vector and len(value.attribute("dim").integers()) == 2)


def _storage(value: Value) -> str | None:
    found = _OF_MATRIX_PACKAGE.fullmatch(" ".join(value.classes))
    return found[1] if found else None


@dataclass
class Table:
    """A matrix or a data frame. The last fields are known only from a class that holds it."""

    value: Value
    rows: list[str] | None
    columns: list[str] | None
    samples_in: str | None = None
    holder: str = ""  # the name of that class
    about: "Table | None" = None  # the samples
    populations: Value | None = None  # a factor, with an element for each row
    is_further: bool = False  # it holds another matrix, which is the one that its users mean
    obstacle: str = ""  # why it has no matrix that can be read, so that no other is taken for it

    @classmethod
    def of(cls, value: Value) -> "Table":
        if is_frame(value):
            return cls(value, _row_names(value), _frame_columns(value).attribute("names").texts())
        names = value.at("dimnames", "Dimnames").elements
        rows, columns = (each.texts() or None for each in names) if names else (None, None)
        return cls(value, rows, columns)

    @property
    def shape(self) -> tuple[int, int]:
        """Of a matrix."""
        rows, columns = self.value.at("dim", "Dim").integers().tolist()
        if min(rows, columns) < 0:
            raise ValueError("a matrix has a negative size")
        return rows, columns

    @property
    def is_sparse(self) -> bool:
        return _storage(self.value) not in (None, "e")

    @property
    def is_mostly_numbers(self) -> bool:
        if not is_frame(self.value):
            return self.is_numeric_matrix
        columns = _frame_columns(self.value).elements
        return sum(c.is_numeric and not _is_worded(c) for c in columns) > len(columns) / 2

    @property
    def has_words(self) -> bool:
        return self.value.type == "STR" or any(map(_is_worded, _frame_columns(self.value).elements))

    @property
    def is_numeric_matrix(self) -> bool:
        return not is_frame(self.value) and self.value.type != "STR"

    @property
    def n_cells(self) -> int:
        if not is_frame(self.value):
            return prod(self.shape)
        return sum(column.length for column in _frame_columns(self.value).elements)

    def id_lists(self) -> Iterator[list[str]]:
        """The row names, and then each column of strings: any of them could hold ids."""
        if self.rows:
            yield self.rows
        for column in _frame_columns(self.value).elements:
            if _is_worded(column):
                yield list(_cells(column))

    def row_populations(self) -> list[str]:
        if self.populations is None or self.populations.length != self.shape[0]:
            return []
        return [str(cell or "") for cell in _cells(self.populations)]

    def matrix(self) -> Any:
        """The numbers. A sparse matrix stays sparse."""
        if is_frame(self.value):
            return self.frame().to_numpy(float)
        shape = self.shape
        for ids, length in zip((self.rows, self.columns), shape, strict=True):
            if ids is not None and len(ids) != length:
                raise ValueError("a matrix and its names differ in size")
        if self.is_sparse:
            return _sparse(self.value, shape)
        check_sparse(shape, 0)
        cells = self.value.attribute("x") if _storage(self.value) else self.value
        return cells.numbers().reshape(shape, order="F")

    def frame(self, most_cells: int = MAX_CELLS) -> pd.DataFrame:
        """Under its row names, if it has any."""
        index = None if self.rows is None else as_ids(self.rows)
        if is_frame(self.value):
            columns = list(_flattened(_frame_columns(self.value)))
            check_cells(len(columns[0][1]) if columns else 0, len(columns), most_cells)
            frame = pd.DataFrame({place: cells for place, (_, cells) in enumerate(columns)}, index)
            frame.columns = [name for name, _ in columns]
            return frame
        check_cells(*self.shape, most_cells)
        check_sparse(self.shape, 0)
        if self.value.type == "STR":
            cells = np.array(self.value.texts(), object).reshape(self.shape, order="F")
        else:
            cells = as_array(self.matrix())
        return pd.DataFrame(cells, index, self.columns or numbered(self.shape[1]), copy=False)


def _sparse(value: Value, shape: tuple[int, int]) -> Any:
    from scipy.sparse import coo_array  # slow to import

    rows, columns, starts = (value.attribute(slot).integers() for slot in "ijp")
    is_pattern = value.classes[0].startswith("n")
    cells = np.ones(max(len(rows), len(columns))) if is_pattern else value.attribute("x").numbers()
    if _storage(value) == "C":
        return from_columns(cells, rows, starts, shape)
    if _storage(value) == "R":
        return from_columns(cells, columns, starts, shape[::-1]).T
    check_sparse(shape, len(cells))
    return coo_array((cells, (rows, columns)), shape).tocsc()


def _is_worded(column: Value) -> bool:
    return column.type == "STR" or "factor" in column.classes


def _row_names(frame: Value) -> list[str] | None:
    names = frame.at("row.names", "rownames")
    is_automatic = names.type == "INT" and np.isnan(names.numbers()[:1]).all()  # NA, then the count
    return None if is_automatic else names.texts() or None


def _frame_columns(frame: Value) -> Value:
    return frame.attribute("listData") if frame.type == "S4" else frame


def _flattened(columns: Value, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each column by name. One that is a table gives its own, named as write.csv would."""
    names = columns.attribute("names").texts() or numbered(len(columns.elements))
    for name, column in zip(names, columns.elements, strict=True):
        if is_frame(column):
            yield from _flattened(_frame_columns(column), f"{prefix}{name}.")
        elif is_matrix(column):
            inner = Table.of(column).frame()
            for inner_name, cells in inner.items():
                ending = f".{inner_name}" if inner.shape[1] > 1 else ""  # scale() gives one column
                yield f"{prefix}{name}{ending}", cells.to_numpy()
        elif column.is_numeric or column.type == "STR":
            yield f"{prefix}{name}", _cells(column)


def _cells(column: Value) -> Any:
    if column.type == "STR":
        return np.array([text or None for text in column.texts() or []], object)
    numbers = column.numbers()
    if "factor" in column.classes:
        levels = np.array([None, *(column.attribute("levels").texts() or [])], object)
        return levels[np.nan_to_num(numbers).astype(int)]
    if "Date" in column.classes:
        return _dates(numbers, "D")
    if "POSIXct" in column.classes:
        return _dates(numbers, "s")
    return pd.array(numbers, "boolean") if column.type == "LGL" else numbers


def _dates(since_1970: Any, unit: str) -> Any:
    known = np.abs(since_1970) < 2**53
    whole = np.floor(np.where(known, since_1970, 0)).astype(np.int64)
    texts = whole.astype(f"datetime64[{unit}]").astype(str).astype(object)
    texts[~known] = None
    return texts
