"""GEO's series matrix."""

import csv
import re
from collections import Counter

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle._core.wording import counted, listed, told_apart
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import as_ids
from unshuffle.io._reader import File, Request, oriented, without_matrix
from unshuffle.io._tables.fast_csv import read_body
from unshuffle.io._tables.layout import NUMBERS, Layout
from unshuffle.io._text import Text

# What describes the sample or its processing, as opposed to the record.
_FIELDS = re.compile(r"title|source_name|organism|platform_id|instrument_model|submission_date")
_TABLE = re.compile(r'"*(?:!series_matrix_table_begin|ID_REF"*[\t,;])')


def read_geo(file: File, request: Request) -> Dataset:
    remarks, start = _remarks(file.text)
    head = NUMBERS.head(file.text.heads(start))
    if not head.records:
        raise InputError("the GEO file ends before its table.")
    header, *first_rows = head.records
    names = header.unpadded
    lines = [line for line in remarks if "!Sample_" in line[:10]]
    fields = [next(csv.reader([line], delimiter=head.separator)) for line in lines]
    about = _annotations(fields, len(names) - 1)
    if not first_rows or first_rows[0].cells[0].startswith("!"):
        return _without_values(names[1:], about, remarks)
    if not any(line.lstrip('"').startswith("!series_matrix_table_end") for line in file.text):
        raise InputError("the GEO file is cut short: its table has no end line.")
    body = read_body(Layout(head, names, header.end), [0], request)
    ids = body.words(0)
    # The end line is among the rows if a spreadsheet padded it.
    rows = [row for row, name in enumerate(ids) if not name.startswith("!")]
    values = body.numbers(rows, range(1, len(names)), ids, names)
    side = request.side("columns", "as in every GEO series matrix")
    about = about if side.samples_in == "columns" else None
    return oriented(values, [ids[row] for row in rows], names[1:], side, about=about)


def _remarks(text: Text) -> tuple[list[str], int]:
    """Those above the table, and the line on which it starts.

    Submitters' prose can hold line breaks, so a remark goes on until the next one or the table.
    """
    marked = next((number for number, line in enumerate(text) if _TABLE.match(line)), 0)
    remarks: list[list[str]] = []
    start = 0
    for line in text:
        first = line.lstrip(' "\t,;')[:1]
        if start >= marked and first not in "!\n":
            break
        if first == "!" or not remarks:
            remarks.append([])
        remarks[-1].append(line.rstrip("\n"))
        start += 1
    return [" ".join(lines) for lines in remarks], start


def _annotations(fields: list[list[str]], n_samples: int) -> pd.DataFrame:
    """Characteristics go by their keys, which need not keep to one line from sample to sample.

    A key that a sample has twice gives two columns.
    """
    samples: list[dict[tuple[str, int], str]] = [{} for _ in range(n_samples)]
    repeats = Counter[tuple[int, str]]()
    for number, (field, *cells) in enumerate(fields):
        name = field.removeprefix("!Sample_").removesuffix("_ch1")
        for place, cell in enumerate(cells[:n_samples]):
            if entry := _key_and_value(name, cell.strip(), number):
                key, value = entry
                repeats[place, key] += 1
                samples[place][key, repeats[place, key]] = value
    table = pd.DataFrame(samples)
    table = table.loc[:, table.nunique(dropna=False) > 1]
    return table.set_axis(told_apart(key for key, _ in table.columns), axis=1)


def _key_and_value(field: str, cell: str, line: int) -> tuple[str, str] | None:
    if not field.startswith("characteristics"):
        return (field, cell) if _FIELDS.match(field) else None
    key, colon, value = cell.partition(":")
    if colon:
        return key.strip() + field.removeprefix("characteristics"), value.strip()
    return (f"{field}_{line}", cell) if cell else None


def _without_values(samples: list[str], about: pd.DataFrame, remarks: list[str]) -> Dataset:
    files = re.findall(r'(?m)^"?!Series_supplementary_file.*/([^/"\s]+)', "\n".join(remarks))
    named = f" ({listed(files, 3)})" if files else ""
    reason = (
        f"GEO series lists {counted(len(samples), 'sample')}, but its table is empty, as is usual "
        f"for sequencing. The values are in the series' supplementary files{named}; this file can "
        f"serve as their {option('annotations')}."
    )
    return without_matrix(as_ids(samples), f"this {reason}", [f"This {reason}"], about)
