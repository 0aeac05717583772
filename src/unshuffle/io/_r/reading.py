"""From the tables of an R file to its measurements, and to its annotations."""

from contextlib import AbstractContextManager
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.extras import import_extra
from unshuffle._core.limits import MAX_ANNOTATION_CELLS, MAX_ANNOTATIONS
from unshuffle._core.wording import listed
from unshuffle.data.dataset import Dataset
from unshuffle.io._formats.layers import chosen, notes_on_choice
from unshuffle.io._genotypes.datasets import population_names
from unshuffle.io._genotypes.formats import IN_CELLS
from unshuffle.io._r.search import export_advice, tables_in
from unshuffle.io._r.tables import Table
from unshuffle.io._reader import File, Request, noted, oriented, own_annotations
from unshuffle.io._stream import reporting_damage
from unshuffle.io._tables.frames import as_rows, read_frame
from unshuffle.io._tables.ids import orientation
from unshuffle.io._tables.sample_sheet import Sheet
from unshuffle.io._text import Text

START = rb"(RDX[23]\n)?X\n\0\0\0"
_UNNAMED = "x"  # the one object of an .rds file
_LOOKED_AT = 80  # rows and columns, for genotypes


def read_r(file: File, request: Request) -> Dataset:
    tables = _tables(file)
    with _reporting_damage():
        likely = _likely(tables)
        name = chosen(list(tables), likely, request.layer, "matrix or data frame")
        dataset = _dataset(tables[name], file, request)
        for source, sheet in _sheets_for(name, tables).items():
            dataset = _annotated(dataset, sheet, source)
    matrices = [other for other, table in tables.items() if other in likely or table.is_further]
    notes = notes_on_choice(name, matrices, "object")
    if not notes and name != _UNNAMED:  # the file may also hold what was not taken for a table
        notes = [f"Used the object '{name}'."]
    return reduce(noted, notes, dataset)


def read_annotations(file: File, request: Request) -> list[Sheet]:
    """Each table that could be a sample sheet. The samples will tell which is."""
    tables = _tables(file).values()
    held = {id(table.about): table.about for table in tables if table.about}
    loose = [table for table in tables if not table.holder]
    with _reporting_damage():
        sheets = [*held.values(), *loose]
        # Measurements beside the sheet would be slow to turn into text, or past the limit.
        sheets = [sheet for sheet in sheets if _could_be_sheet(sheet)] or sheets
        return [as_rows(sheet.frame(MAX_ANNOTATION_CELLS)) for sheet in sheets]


def _could_be_sheet(table: Table) -> bool:
    is_small = table.n_cells <= MAX_ANNOTATION_CELLS and len(table.columns or []) <= MAX_ANNOTATIONS
    return is_small and not table.is_numeric_matrix


def _reporting_damage() -> AbstractContextManager[None]:
    """An object that is not built as its class says can fail in any of these ways."""
    errors = ValueError, LookupError, TypeError, AttributeError, RecursionError
    return reporting_damage("the R object", *errors)


def _tables(file: File) -> dict[str, Table]:
    import_extra("rdata", "r")
    from unshuffle.io._r.parser import parse

    stream = file.rewound()
    stream.seek(file.start.index(b"X\n") + 2)
    content = parse(stream)
    with _reporting_damage():
        if tables := {name or _UNNAMED: table for name, table in tables_in(content)}:
            return tables
        objects = list(content.parts.values()) if file.start.startswith(b"RDX") else []
        first = max(objects, key=lambda each: bool(each.classes), default=content)
        raise InputError(export_advice(first))


def _likely(tables: dict[str, Table]) -> list[str]:
    """The tables that could be the measurements: not a class's further ones, nor their sheets."""
    numeric = [table for table in tables.values() if table.is_mostly_numbers]
    rows = {frozenset(table.rows) for table in numeric if table.rows}
    columns = {frozenset(table.columns) for table in numeric if table.columns}

    def is_sheet(table: Table) -> bool:
        """It has words, and a row for each row or column of a table of numbers."""
        named = set(map(frozenset, table.id_lists())) if table.has_words else set()
        # Measurements with a column of symbols share their rows with others, and with themselves.
        return bool(named & columns or (named & rows and not table.is_mostly_numbers))

    return [name for name, table in tables.items() if not table.is_further and not is_sheet(table)]


def _dataset(table: Table, file: File, request: Request) -> Dataset:
    if table.obstacle:
        raise InputError(table.obstacle)
    if table.samples_in:
        side = request.side(table.samples_in, f"as in this {table.holder} object")
    elif table.is_sparse and table.rows and table.columns:
        side = orientation("", table.rows, ["", *table.columns], request)
    elif table.is_sparse and (table.rows or table.columns):
        side = request.side("columns", "as usual for a sparse matrix in R")
    elif table.is_numeric_matrix and not (table.rows or table.columns):
        side = request.side("rows", "as usual for a matrix without ids")
    else:
        return _read_frame(_without_row_numbers(table), file, request)
    about = None
    if side.samples_in == "rows" and (populations := table.row_populations()):
        about = pd.DataFrame({"population": population_names(populations)}, dtype=object)
    return oriented(table.matrix(), table.rows, table.columns, side, about=about)


def _read_frame(frame: pd.DataFrame, file: File, request: Request) -> Dataset:
    """hierfstat, pegas and others keep both alleles in one cell of a data frame."""

    def as_text(cells: pd.DataFrame) -> File:
        return File(file.path, text=Text.from_rows(as_rows(cells)))

    corner = frame.iloc[:_LOOKED_AT, -_LOOKED_AT:]
    if not (frame.empty or request.values) and IN_CELLS.recognises(as_text(corner), request):
        return IN_CELLS.read(as_text(frame), request)
    return read_frame(frame, file, request)


def _without_row_numbers(table: Table) -> pd.DataFrame:
    """Rows that were sorted or filtered keep their old numbers, which are no ids beside names."""
    frame = table.frame()
    if frame.empty or table.value.attribute("row.names").type != "INT":
        return frame
    first = frame.iloc[:, 0]
    return frame.reset_index(drop=True) if first.dtype.kind == "O" and first.is_unique else frame


def _sheets_for(name: str, tables: dict[str, Table]) -> dict[str, Table]:
    """The tables that could be about the samples of the one with this name."""
    table = tables[name]
    if table.about:
        return {table.holder: table.about}
    # Numbers with the same rows and columns are the same measurements in another form.
    return {
        other: sheet
        for other, sheet in tables.items()
        if _could_be_sheet(sheet) and not sheet.holder and sheet.columns != table.columns
    }


def _annotated(dataset: Dataset, sheet: Table, source: str) -> Dataset:
    """With the sheet as its annotations, if it has none yet and the sheet names every sample."""
    if not dataset.source.names_samples or not own_annotations(dataset).empty:
        return dataset
    samples = set(dataset.samples)
    ids = next((ids for ids in sheet.id_lists() if samples <= set(ids)), None)
    if ids is None or len(set(ids)) < len(ids):
        return dataset
    about = sheet.frame().set_axis(ids).loc[dataset.samples]
    repeats_ids = [cells.astype(str).tolist() == list(about.index) for _, cells in about.items()]
    about = about.loc[:, ~np.array(repeats_ids, bool)]
    if about.empty:
        return dataset
    note = f"The annotations in '{source}' were kept: {listed(list(about), 8)}."
    return noted(replace(dataset, annotations=(about,)), note)
