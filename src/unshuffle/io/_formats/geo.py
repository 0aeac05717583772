"""GEO's series matrix."""

import csv
import re
from itertools import takewhile

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted, listed
from unshuffle.io._table import Request, Table
from unshuffle.io._text import Text, read_body, read_head

# What describes the sample or its processing, as opposed to the record.
_FIELDS = re.compile(r"title|source_name|organism|platform_id|instrument_model|submission_date")


def is_geo(text: Text) -> bool:
    return text.first_line.lstrip('"').startswith(("!Series_", "!Sample_", "!series_matrix"))


def read_geo(text: Text, request: Request) -> Table:
    remarks = list(takewhile(lambda line: line.lstrip(' "\t,;')[:1] in "!\n", text))
    head = read_head(text, len(remarks))
    if not head.records:
        raise InputError("the GEO file ends before its table.")
    header, *rows = head.records
    names = header.unpadded
    fields = [
        next(csv.reader([line], delimiter=head.separator), [""])
        for line in remarks
        if "!Sample_" in line[:10]
    ]
    annotations = _annotations(fields, len(names) - 1)
    if not rows or rows[0].cells[0].startswith("!"):
        return _without_values(names[1:], annotations, remarks)
    if not any(line.lstrip('"').startswith("!series_matrix_table_end") for line in text):
        raise InputError("the GEO file is cut short: its table has no end line.")
    body = read_body(text, head, header.end, len(names), [0], request.n_jobs)
    ids = body.words(0)
    end = [
        row for row, name in enumerate(ids) if name.startswith("!")
    ]  # if a spreadsheet padded it
    numbers = body.numbers(range(1, len(names)), names, ids, without=end)
    side = request.side("columns", "as in every GEO series matrix")
    return Table.oriented(numbers, side, [], about_columns=annotations)


def _annotations(fields: list[list[str]], n_samples: int) -> pd.DataFrame:
    """Characteristics go by their keys, which need not keep to one line from sample to sample."""
    samples: list[dict[str, str]] = [{} for _ in range(n_samples)]
    for number, (field, *cells) in enumerate(fields):
        name = field.removeprefix("!Sample_").removesuffix("_ch1")
        for sample, cell in zip(samples, cells, strict=False):
            key, colon, value = cell.partition(":")
            if name.startswith("characteristics") and cell.strip():
                channel = name.removeprefix("characteristics")
                key, value = (key.strip() + channel, value) if colon else (f"{name}_{number}", cell)
                sample.setdefault(key, value.strip())
            elif _FIELDS.match(name):
                sample.setdefault(name, cell.strip())
    table = pd.DataFrame(samples)
    return table.loc[:, table.nunique(dropna=False) > 1]


def _without_values(samples: list[str], annotations: pd.DataFrame, remarks: list[str]) -> Table:
    files = [
        found[1]
        for line in remarks
        if (found := re.match(r'"?!Series_supplementary_file.*/([^/"\s]+)', line))
    ]
    obstacle = (
        f"this GEO series lists {counted(len(samples), 'sample')}, but its table is empty, as is "
        "usual for sequencing. The values are in the series' supplementary files"
        f"{f' ({listed(files, 3)})' if files else ''}; this file can serve as their --annotations."
    )
    index = pd.Index(samples, dtype=str)
    notes = [obstacle[0].upper() + obstacle[1:]]
    return Table(
        pd.DataFrame(index=index, columns=pd.Index([], dtype=str), dtype=float),
        notes,
        None,
        annotations.set_axis(index),
        obstacle=obstacle,
    )
