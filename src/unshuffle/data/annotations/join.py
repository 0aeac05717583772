"""Finding each sample's rows in the tables of annotations, by its id."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_ANNOTATIONS
from unshuffle._core.wording import counted, listed, told_apart
from unshuffle.data.cells import as_text
from unshuffle.data.column_names import names_samples
from unshuffle.data.frames import BY_POSITION
from unshuffle.data.id_columns import first_row_number, id_column, match_samples, names_patients
from unshuffle.data.id_parts import Column
from unshuffle.data.ids import Matches, is_tcga_sample

_ROUNDED = re.compile(r"\d(?:[.,]\d{1,5})?E\+1\d")  # a long number, as a spreadsheet saves it


@dataclass(frozen=True)
class Joined:
    """The annotations as text, with the samples' ids for an index."""

    cells: pd.DataFrame  # a row for each sample; missing where its rows in a table differ
    tables: list[pd.DataFrame]  # every row of each table, so that an id may repeat or be absent
    notes: list[str]

    def values_of(self, column: str) -> pd.Series:
        """The distinct cells of a column, in any of a sample's rows."""
        (table,) = (table for table in self.tables if column in table)
        return table[column].dropna().drop_duplicates().astype(str)

    def rows(self, columns: Sequence[str]) -> pd.DataFrame:
        """Each distinct combination of these columns' cells that a sample has."""
        rows = pd.DataFrame(index=self.cells.index)
        for table in self.tables:
            part = table[table.columns.intersection(columns)]
            if len(part.columns):
                is_repeat = part.set_axis(range(part.shape[1]), axis=1).reset_index().duplicated()
                rows = rows.join(part[~is_repeat.to_numpy()])
        return rows


def joined(tables: list[Any], samples: pd.Index) -> Joined:
    matched = []
    notes = []
    for table in map(_checked, tables):
        if table.shape[1]:
            rows, said = _matching_rows(table, samples)
            matched.append(rows)
            notes += said
    names = iter(told_apart(str(name).strip() for rows in matched for name in rows.columns))
    matched = [rows.set_axis([next(names) for _ in rows.columns], axis=1) for rows in matched]
    merged = [_merged(rows).reindex(samples) for rows in matched]
    return Joined(pd.concat([pd.DataFrame(index=samples), *merged], axis=1), matched, notes)


def _checked(table: Any) -> pd.DataFrame:
    if isinstance(table, pd.Series):
        table = table.to_frame("annotation" if table.name is None else table.name)
    if not isinstance(table, pd.DataFrame):
        raise InputError("Annotations must be a file, or a DataFrame or Series by sample id.")
    if table.shape[1] > MAX_ANNOTATIONS:
        raise InputError(
            f"The annotations have {table.shape[1]:,} columns; the limit is "
            f"{MAX_ANNOTATIONS:,}. Is this the matrix?"
        )
    return table


def _matching_rows(table: pd.DataFrame, samples: pd.Index) -> tuple[pd.DataFrame, list[str]]:
    """The rows that belong to a sample, under its id; and how they were found."""
    text = pd.DataFrame(
        {place: as_text(cells).to_numpy() for place, (_, cells) in enumerate(table.items())}
    )
    if table.index.name == BY_POSITION:
        if len(table) != len(samples):
            raise InputError(
                f"The CLS file has {counted(len(table), 'label')}, but the matrix has "
                f"{counted(len(samples), 'sample')}. It has no ids, so they must be as many."
            )
        said = ["The CLS file has no ids; its labels were taken in the order of the samples."]
        return text.set_axis(samples).set_axis(table.columns, axis=1), said

    place, name, ids, may_repeat = _ids(table, samples)
    text = text.drop(columns=place, errors="ignore")
    text.columns = table.columns[text.columns]
    id_of_row, distinct = pd.factorize(pd.Series(ids))
    matches = match_samples([str(sample) for sample in samples], list(distinct))
    pairs = pd.merge(
        pd.DataFrame({"sample": samples, "id": matches.places}),
        pd.DataFrame({"row": np.arange(len(ids)), "id": id_of_row}),
    )
    rows = text.take(pairs["row"]).set_axis(pd.Index(pairs["sample"].array, name=samples.name))
    notes = _notes_on_matches(matches, samples, distinct)
    if name:
        notes.append(f"The annotations were joined by their column '{name}'.")
    return rows, notes + _notes_on_repeats(rows, may_repeat)


class _Ids(NamedTuple):
    place: int  # of the column; -1 for the index, or for ids that are made of two columns
    name: str
    cells: list[str]
    may_repeat: bool  # they stand for patients, or for samples with several vials


def _ids(table: pd.DataFrame, samples: pd.Index) -> _Ids:
    """The column that names the samples."""
    # pandas' own row numbers are ids only if the samples, too, have nothing but numbers.
    numbered = (
        table.index.dtype.kind == "i"
        and table.index.name is None
        and (isinstance(table.index, pd.RangeIndex) or set(table.index) == set(range(len(table))))
    )
    sources = [table.index.to_series(), *(cells for _, cells in table.items())]
    candidates = (
        ("" if s.name is None else str(s.name), list(as_text(s, verbatim=True))) for s in sources
    )
    named = [next(candidates)]
    wanted = [str(sample) for sample in samples]
    if numbered or not set(wanted) <= set(named[0][1]):
        named += candidates
    if numbered and samples.dtype.kind != "i":
        named[0] = "", []
    as_written = named
    if is_tcga := any(map(is_tcga_sample, wanted)):
        # The vials or aliquots of a sample are then several rows of it.
        length = max(map(len, wanted))
        named = [(n, [c[:length] if is_tcga_sample(c) else c for c in cells]) for n, cells in named]
    if (chosen := id_column(named, wanted)) is None:
        _check_numbering(samples, named[0][1], may_lack_first=True)
        nor = ", nor by patient if the annotations are of samples" if is_tcga else ""
        raise InputError(
            f"No sample of the matrix ({listed(wanted, 3)}) is named in the annotations "
            f"({listed(named[0][1] or named[1][1], 3)}). They are joined by id, never by "
            f"position{nor}.{_hint_on_rounding(named)}"
        )
    place, name, ids, _ = chosen
    is_pandas_index = place == 0 and table.index.dtype.kind == "i" and not name
    _check_numbering(samples, ids, may_lack_first=is_pandas_index)
    if place is None:
        return _Ids(-1, name, ids, may_repeat=False)
    return _Ids(place - 1, name, ids, names_patients(name) or ids != as_written[place][1])


def _hint_on_rounding(columns: list[Column]) -> str:
    for name, cells in columns:
        if cells and _ROUNDED.fullmatch(cells[0]):
            return (
                f" A spreadsheet has rounded the numbers in '{name}' to {cells[0]}. If they are "
                "part of the ids, take them from the original and format the column as text."
            )
    return ""


def _check_numbering(samples: pd.Index, ids: list[str], *, may_lack_first: bool) -> None:
    """If one side counts from 0 and the other from 1, each sample would get its neighbour's row.

    An array's rows count from 0. So does pandas' own index, even where it `may_lack_first`.
    """
    if (first := first_row_number(list(map(str, samples)))) is None:
        return
    count = len(samples)
    numbers = {name.lstrip("0") or "0" for name in ids if name.isdecimal()}
    if first == 1:
        is_shifted = "0" in numbers and str(count) not in numbers
    else:
        may_count_from_1 = samples.dtype.kind == "i" and not may_lack_first
        is_shifted = "0" not in numbers and (str(count) in numbers or may_count_from_1)
    if is_shifted:
        raise InputError(
            f"The samples are numbered from {first} to {first + count - 1}, but the annotations "
            f"seem to count from {1 - first}, so each sample would get its neighbour's row. Give "
            "the samples the same ids as the annotations, in the file or as a DataFrame's index."
        )


def _merged(rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each sample, with what its rows agree on. An empty cell contradicts none."""
    if rows.index.is_unique:
        return rows
    return rows.groupby(level=0, sort=False).first().mask(_conflicts(rows))


def _conflicts(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.groupby(level=0, sort=False).nunique() > 1


def _notes_on_repeats(rows: pd.DataFrame, may_repeat: bool) -> list[str]:
    """A patient may have a row for each treatment or visit. A sample's second row is a slip."""
    if rows.index.is_unique:
        return []
    conflicts = _conflicts(rows.set_axis(range(rows.shape[1]), axis=1))
    samples = list(conflicts.index[conflicts.any(axis=1)])
    columns = [f"'{name}'" for name in rows.columns[conflicts.any().to_numpy()]]
    if not samples:
        return []
    # One id alone that repeats was probably mistyped, unless its rows have ids of their own.
    are_records = len(samples) > 1 or any(map(names_samples, columns))
    if not ((may_repeat and are_records) or len(samples) > len(conflicts) / 2):
        raise InputError(
            f"The annotations have differing rows for {listed(samples)}, in {listed(columns)}. "
            "Correct the ids, or keep one row for each."
        )
    return [
        f"The annotations have differing rows for {counted(len(samples), 'sample')} "
        f"({listed(samples, 2)}), which were merged. Cells that differ count only for survival, in "
        f"{listed(columns, 8)}."
    ]


def _notes_on_matches(matches: Matches, samples: pd.Index, ids: pd.Index) -> list[str]:
    notes = [
        f"Joined {counted(len(found), 'sample')} to the annotations by overlooking {difference} "
        f"('{samples[found[0]]}' is '{ids[matches.places[found[0]]]}')."
        for difference, found in matches.respelt.items()
    ]
    if absent := list(samples[matches.places < 0]):
        notes.append(f"The annotations lack {counted(len(absent), 'sample')}: {listed(absent)}.")
    return notes
