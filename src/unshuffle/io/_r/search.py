"""Finding the tables in an R object, each under a path such as "study/counts".

Lists and S4 objects are searched throughout. The field's classes say more: which of their matrices
are measurements, which way round those are, and what is known about the samples.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import NamedTuple

from unshuffle.io._r.tables import Table, is_frame, is_matrix
from unshuffle.io._r.values import Value

Assays = tuple[dict[str, Table], str]  # the matrices of measurements, and the name of the usual one


class _Holder(NamedTuple):
    slots: tuple[str, ...]  # by which it is known, so that its subclasses are too
    assays: Callable[[Value], Assays]
    about: str  # the path to its table of samples
    export: str  # the R that gives its matrix, where the file does not hold that in a plain form


def tables_in(value: Value, path: str = "") -> Iterator[tuple[str, Table]]:
    if is_frame(value) or is_matrix(value):
        yield path, _table(value)
    elif holder := _holder_of(value):
        for name, table in _held(value, holder).items():
            yield _joined(path, name), table
    elif value.type != "ENV":  # which may hold itself
        for name, part in value.parts.items():
            yield from tables_in(part, _joined(path, name))


def _held(value: Value, holder: _Holder) -> dict[str, Table]:
    tables, usual = holder.assays(value)
    sheet = value.at(holder.about)
    about = Table.of(sheet) if is_frame(sheet) else None
    if not tables:
        tables = {"": Table(value, None, None, obstacle=export_advice(value))}
    return {
        name: replace(
            table,
            samples_in=table.samples_in or "columns",
            holder=_class_of(value),
            about=about,
            is_further=usual in tables and name != usual,
        )
        for name, table in tables.items()
    }


def export_advice(value: Value) -> str:
    """What to do about an object in which no table was found."""
    holder = _holder_of(value)
    export = holder.export if holder else "x"
    return (
        f"it holds an R object of the class {_class_of(value)}, with no matrix or data frame that "
        f"can be read. In R, run: saveRDS(as.matrix({export}), 'matrix.rds')"
    )


def _class_of(value: Value) -> str:
    by_type = {"VEC": "list", "STR": "character", "CLO": "function", "ENV": "environment"}
    unnamed = "numeric" if value.is_numeric else by_type.get(value.type, "NULL")
    return [*value.classes, unnamed][0]


def _joined(path: str, name: str) -> str:
    return "/".join(filter(None, [path, name]))


def _holder_of(value: Value) -> _Holder | None:
    if not value.classes:
        return None
    return next((h for h in _HOLDERS if all(slot in value.parts for slot in h.slots)), None)


def _table(value: Value) -> Table:
    """phyloseq marks on the matrix itself which way round it is."""
    table = Table.of(value)
    taxa_are_rows = value.attribute("taxa_are_rows")
    if not taxa_are_rows.is_numeric:
        return table
    side = "columns" if taxa_are_rows.numbers().all() else "rows"
    return replace(table, samples_in=side, holder=_class_of(value))


def _matrices(parts: dict[str, Value]) -> dict[str, Table]:
    """Those that hold numbers. An assay can also be a data frame, or point to another file."""
    tables = {
        name: _table(part) for name, part in parts.items() if is_matrix(part) or is_frame(part)
    }
    return {
        name: table for name, table in tables.items() if table.n_cells and table.is_mostly_numbers
    }


def _summarized_experiment(value: Value) -> Assays:
    """Its names are not those of the matrices, which may be missing or stale."""
    assays = value.at("assays/data/listData", "assays/.xData/data/listData").parts
    rows = value.at("NAMES", "rowRanges/ranges/NAMES", "rowRanges/partitioning/NAMES").texts()
    columns = value.at("colData/rownames").texts()
    tables = {
        name: replace(table, rows=rows or table.rows, columns=columns or table.columns)
        for name, table in _matrices(assays).items()
    }
    return tables, "counts" if "counts" in assays else next(iter(assays), "")


def _expression_set(value: Value) -> Assays:
    return _matrices(value.at("assayData").parts), "exprs"


def _seurat(value: Value) -> Assays:
    tables = {}
    for assay_name, assay in value.at("assays").parts.items():
        slots = {name: assay.at(name) for name in ("counts", "data", "scale.data")}
        for name, table in _matrices(assay.at("layers").parts or slots).items():
            rows = table.rows or _in_layer(assay.at("features"), name)
            columns = table.columns or _in_layer(assay.at("cells"), name)
            tables[f"{assay_name}/{name}"] = replace(table, rows=rows, columns=columns)
    active = "".join(value.at("active.assay").texts() or [])
    return tables, f"{active}/counts"


def _in_layer(members: Value, layer: str) -> list[str] | None:
    """From version 5, a logical matrix says which cells or features each layer has."""
    if not is_matrix(members):
        return None
    table = Table.of(members)
    return list(compress(table.rows or [], table.matrix()[:, (table.columns or []).index(layer)]))


def _only(name: str) -> Callable[[Value], Assays]:
    return lambda value: (_matrices({name: value.at(name)}), name)


def _genind(value: Value) -> Assays:
    """adegenet's class has the copies of each allele, for individuals in rows."""
    tables, usual = _only("tab")(value)
    in_rows = partial(replace, samples_in="rows", populations=value.at("pop"))
    return {name: in_rows(table) for name, table in tables.items()}, usual


_HOLDERS = [
    _Holder(("assays", "colData"), _summarized_experiment, "colData", "assay(x)"),
    _Holder(("assays", "meta.data"), _seurat, "meta.data", "GetAssayData(x, layer = 'counts')"),
    _Holder(("assayData", "phenoData"), _expression_set, "phenoData/data", "exprs(x)"),
    _Holder(("otu_table", "sam_data"), _only("otu_table"), "sam_data", "otu_table(x)"),
    _Holder(("counts", "samples"), _only("counts"), "samples", "x$counts"),  # edgeR's DGEList
    _Holder(("E",), _only("E"), "targets", "x$E"),  # limma's EList
    _Holder(("tab", "loc.fac"), _genind, "strata", "tab(x)"),
    _Holder(("gen", "n.loc"), lambda _: ({}, ""), "strata", "x"),  # genlight packs its SNPs in bits
]
