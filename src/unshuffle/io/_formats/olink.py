"""The wide table that Olink's NPX software exports: a header of several rows, and limits below."""

from itertools import islice

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.wording import folded, listed, told_apart
from unshuffle.data.dataset import Dataset
from unshuffle.io._reader import File, Request, SetAside, oriented
from unshuffle.io._tables.fast_csv import read_body
from unshuffle.io._tables.layout import NUMBERS, Layout

_HEADER_LINES = 12
_HEADER_ROWS = ("panel", "assay", "uniprotid", "olinkid", "unit")
_ROWS_ABOUT_ASSAYS = (
    *("lod", "maxlod", "platelod", "lloq", "uloq", "lowestquantifiablelevel"),
    *("missingdatafreq", "normalization", "assaywarning"),
)


def is_olink(file: File, _: Request) -> bool:
    starts = [folded(line[:40]) for line in islice(file.text, _HEADER_LINES)]
    return all(any(start.startswith(row) for start in starts) for row in ("assay", "olinkidoid"))


def read_olink(file: File, request: Request) -> Dataset:
    head = NUMBERS.head(file.text.heads())
    top = [record for record in head.records if record.start < _HEADER_LINES]
    header = {folded(r.cells[0]): r for r in top if folded(r.cells[0]) in _HEADER_ROWS}
    if not {"assay", "olinkid"} <= header.keys():
        raise InputError("this Olink table lacks its rows Assay and OlinkID. Export it again.")
    names = header["assay"].unpadded
    olink_ids = header["olinkid"].cells[: len(names)]
    assays = [column for column, name in enumerate(olink_ids) if name.startswith("OID")]
    others = sorted(set(range(1, len(names))) - set(assays))
    start = max(record.end for record in header.values())
    body = read_body(Layout(head, names, start), [0], request._replace(missing=["No Data"]))

    ids = body.words(0)
    aside = [name for name in ids if folded(name) in _ROWS_ABOUT_ASSAYS]
    rows = [
        row for row, name in enumerate(ids) if name not in aside and body.has_numbers(row, assays)
    ]
    written = [ids[row] for row in rows]
    samples = told_apart(written)
    notes: list[str] = []
    if aside:
        notes.append(
            SetAside(f"Rows about the assays were set aside: {listed(aside).removesuffix('.')}.")
        )
    if repeats := [new for new, old in zip(samples, written, strict=True) if new != old]:
        notes.append(
            f"Ids that repeat, as each plate's controls do, got a number: {listed(repeats)}."
        )
    titles = told_apart(names[column] for column in others)
    about = pd.DataFrame(dict(zip(titles, map(body.words, others), strict=True)), range(len(ids)))
    side = request.side("rows", "as in Olink's wide table")
    return oriented(
        body.numbers(rows, assays, ids, names),
        samples,
        [names[column] for column in assays],
        side,
        notes,
        about=about.iloc[rows] if side.samples_in == "rows" else None,
    )
