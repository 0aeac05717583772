"""Reading a long table as a matrix, with what its other columns say about the samples."""

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_LONG_ROWS
from unshuffle._core.options import offer, option
from unshuffle._core.wording import counted, listed
from unshuffle.data.column_names import DESCRIPTION, TOTAL, describing, matching
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import as_ids
from unshuffle.io._reader import Request, SetAside, checked, noted
from unshuffle.io._stream import check_count
from unshuffle.io._tables.layout import titles
from unshuffle.io._tables.long import pivot
from unshuffle.io._tables.long.axes import Axes, find_axes
from unshuffle.io._tables.long.columns import (
    MOST_COLUMNS,
    Columns,
    long_columns,
    names_amounts,
    names_well,
)
from unshuffle.io._tables.long.identified import Identified
from unshuffle.io._tables.long.pivot import Entries
from unshuffle.io._tables.long.rows import Labels, LongRows, Source, gathered

_KINDS = (None, "table", "counts")


def read_long(source: Source, request: Request) -> Dataset | None:
    """The pivoted table, or None if it is not long."""
    if request.kind not in _KINDS or len(source.names) > MOST_COLUMNS or not source.first_rows:
        return None
    columns = long_columns(source.names, source.first_rows, request)
    if columns is None:
        return None
    check_count(source.most_rows, "rows of a long table", MAX_LONG_ROWS)
    names = titles(source.names)
    value = _value_column(names, columns, request)
    wanted = [column for column in range(len(names)) if column != value]
    keys = {*columns.keys, *columns.occasions, *columns.details} - {value}
    identified = Identified(names, wanted if columns.has_named_axes else [])
    # `wanted` shrinks as the rows are gathered, and would lose the q-values.
    blocks = source.blocks(list(wanted) if identified.columns else wanted, value)
    rows = gathered(identified.kept(blocks), wanted, [c for c in wanted if c in keys])
    on_dropped = identified.notes()
    if value in columns.samples + columns.features or not len(rows.values):
        return None
    axes = find_axes(names, columns, rows, request)
    if axes is None:
        return None
    offer("values", [names[column] for column in (*columns.values, *columns.numbers)])
    if value is None and (columns.values or request.values is not None):
        offered = [names[column] for column in columns.values or columns.numbers] or ["none"]
        raise InputError(
            f"this is a long table of '{names[axes.sample]}' and '{names[axes.feature]}'. Name its "
            f"one column of values with {option('values')}. It could be {listed(offered, 30)}."
        )
    if rows.fault:
        raise InputError(rows.fault)
    return noted(_pivoted(names, columns, rows, axes, value), *on_dropped)


def _value_column(names: list[str], columns: Columns, request: Request) -> int | None:
    if len(columns.values) != 1:
        return None
    (column,) = columns.values
    is_wanted = request.values is None or matching(names, [column], request.values)
    return column if is_wanted else None


def _pivoted(
    names: list[str], columns: Columns, rows: LongRows, axes: Axes, value: int | None
) -> Dataset:
    rows, notes = _without_stray_rows(rows, axes)
    others = {column: labels for column, labels in rows.labels.items() if column not in axes}
    occasions = [c for c in (*columns.samples, *columns.occasions) if c in others]
    finer = [c for c in (*columns.details, *columns.features) if c in others]
    entries, of_samples = pivot.split(axes.entries(rows), {names[c]: others[c] for c in occasions})
    turned, of_features = pivot.split(entries.turned, {names[c]: others[c] for c in finer})
    entries = turned.turned
    for axis, used in [("samples", of_samples), ("features", of_features)]:
        if used:
            notes.append(f"The ids of {axis} with several values now end in their {listed(used)}.")

    about = _fixed_by(entries.samples, others)
    described = _fixed_by(entries.features, others)
    descriptions = [c for c in described if c in columns.features or DESCRIPTION.search(names[c])]
    if unused := [n for c, n in enumerate(names) if c not in (*axes, value, *about)]:
        notes.append(SetAside(f"Columns that are not in the matrix: {listed(unused, 8)}."))
    has_finer_rows = value is None or any(column not in described for column in finer)
    entries, on_repeats = pivot.merged(
        entries, has_finer_rows=has_finer_rows, has_wells=any(map(names_well, names))
    )
    absent, on_values = _absent_pairs(entries, None if value is None else names[value])
    dataset = Dataset(
        pivot.as_matrix(entries, absent),
        as_ids(entries.samples.texts),
        as_ids(entries.features.texts),
        described[describing(descriptions, names)] if descriptions else None,
        (pd.DataFrame({names[column]: cells for column, cells in about.items()}),),
        (*on_values, *on_repeats, *notes),
    )
    where = (
        f"under '{names[axes.sample]}' in a long table, and features under '{names[axes.feature]}'"
    )
    return checked(dataset, where, rows_are="pairs")


def _without_stray_rows(rows: LongRows, axes: Axes) -> tuple[LongRows, list[str]]:
    """Those that lack an id, and those of totals."""
    is_stray = np.zeros(len(rows.values), bool)
    for column in axes:
        codes, texts = rows.labels[column]
        is_stray |= np.array([not text or bool(TOTAL.fullmatch(text)) for text in texts])[codes]
    if not is_stray.any():
        return rows, []
    labels = {column: each.at(~is_stray) for column, each in rows.labels.items()}
    note = f"Left out {counted(int(is_stray.sum()), 'row')} of totals, or without both ids."
    return rows._replace(labels=labels, values=rows.values[~is_stray]), [note]


def _fixed_by(key: Labels, others: dict[int, Labels]) -> dict[int, list[str]]:
    """The columns that vary, but have one text for each of the key's; and those texts."""
    varying = {column: labels for column, labels in others.items() if len(labels.texts) > 1}
    return {column: texts for column, labels in varying.items() if (texts := labels.by(key))}


def _absent_pairs(entries: Entries, name: str | None) -> tuple[float, list[str]]:
    """What a pair without a row stands for, given the `name` of the values; and the notes."""
    if name is None:
        return 0, ["A value is 1 if any row lists that sample and feature, and otherwise 0."]
    notes = [f"The values are those under '{name}'; {option('values')} names another column."]
    n_absent = int(np.prod(entries.shape)) - len(entries.values)
    if not n_absent:
        return np.nan, notes
    pairs = f"{counted(n_absent, 'pair')} without a row"
    if pivot.leaves_out_zeros(entries.values, are_named_amounts=names_amounts(name)):
        return 0, [*notes, f"Took the {pairs} to be 0, as these are amounts and none is 0."]
    return np.nan, [*notes, f"Took the {pairs} to be missing."]
