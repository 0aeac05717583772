"""GEO's series matrix."""

import csv
import re
from itertools import takewhile

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle._core.wording import counted, listed
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import as_ids
from unshuffle.io._reader import File, Request, oriented, without_matrix
from unshuffle.io._tables.fast_csv import read_body
from unshuffle.io._tables.layout import NUMBERS, Layout

# What describes the sample or its processing, as opposed to the record.
_FIELDS = re.compile(r"title|source_name|organism|platform_id|instrument_model|submission_date")


def read_geo(file: File, request: Request) -> Dataset:
    remarks = list(takewhile(lambda line: line.lstrip(' "\t,;')[:1] in "!\n", file.text))
    head = NUMBERS.head(file.text.heads(len(remarks)))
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


def _annotations(fields: list[list[str]], n_samples: int) -> pd.DataFrame:
    """Characteristics go by their keys, which need not keep to one line from sample to sample."""
    samples: list[dict[str, str]] = [{} for _ in range(n_samples)]
    for number, (field, *cells) in enumerate(fields):
        name = field.removeprefix("!Sample_").removesuffix("_ch1")
        for sample, cell in zip(samples, cells, strict=False):
            key, colon, value = cell.partition(":")
            if name.startswith("characteristics") and colon:
                sample.setdefault(key.strip() + name.removeprefix("characteristics"), value.strip())
            elif name.startswith("characteristics") and cell.strip():
                sample.setdefault(f"{name}_{number}", cell.strip())
            elif _FIELDS.match(name):
                sample.setdefault(name, cell.strip())
    table = pd.DataFrame(samples)
    return table.loc[:, table.nunique(dropna=False) > 1]


def _without_values(samples: list[str], about: pd.DataFrame, remarks: list[str]) -> Dataset:
    files = re.findall(r'(?m)^"?!Series_supplementary_file.*/([^/"\s]+)', "".join(remarks))
    named = f" ({listed(files, 3)})" if files else ""
    reason = (
        f"GEO series lists {counted(len(samples), 'sample')}, but its table is empty, as is usual "
        f"for sequencing. The values are in the series' supplementary files{named}; this file can "
        f"serve as their {option('annotations')}."
    )
    return without_matrix(as_ids(samples), f"this {reason}", [f"This {reason}"], about)
