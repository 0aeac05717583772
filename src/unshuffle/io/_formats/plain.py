"""Plain tables: which columns are ids and measurements, and which way round. Shape never decides.

This also covers featureCounts, HTSeq, cBioPortal, Roary and PLINK, which differ only in the
columns and rows that must be set aside.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.wording import folded, listed
from unshuffle.data.id_columns import SAMPLE_WORDS, counts_rows
from unshuffle.data.ids import FEATURE_SPELLINGS, SAMPLE_SPELLINGS, Spelling, match_ids
from unshuffle.io._formats.id_column import find_id_column
from unshuffle.io._formats.margins import margin_free
from unshuffle.io._formats.times import evened, starts_with_classes, time_columns, with_one_column
from unshuffle.io._formats.triangle import squared
from unshuffle.io._names import (
    ABOUT_FEATURES,
    ABOUT_SAMPLES,
    CLINICAL,
    DESCRIPTION,
    FEATURE,
    ID_NAME,
    STATISTIC,
    TOTAL,
)
from unshuffle.io._table import Request, Table
from unshuffle.io._text import Body, Head, Text, find_header, is_number, read_body, read_head

_PLINK = (  # the columns before the genotypes in .raw, and in .traw
    ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"],
    ["CHR", "SNP", "(C)M", "POS", "COUNTED", "ALT"],
)
_MANY_FEATURES = 40
_SUMMABLE = ("counts", "flows")
KINDS_IN_ROWS = (*_SUMMABLE, "series", "phases", "spatial", "stream", "one-unit", "points")


def read_plain(text: Text, request: Request) -> Table:
    text, head, (names, start, has_header) = _laid_out(text, request.kind)
    if text.most_lines > 1000 and not any(
        any(map(is_number, r.cells[1:] or r.cells)) for r in head.records
    ):
        raise InputError(_no_numbers(names))  # said now, as words are slow to read
    maybe_ids = {
        c for c, name in enumerate(names) if c < 2 or (name and ID_NAME.fullmatch(folded(name)))
    }
    body = read_body(text, head, start, len(names), maybe_ids, request.n_jobs, request.missing)
    if (
        request.kind == "series"
        and not has_header
        and request.samples_in != "columns"
        and starts_with_classes(body, len(names))
    ):
        names[0] = "label"
    return interpret(body, names, request, has_header=has_header)


def _laid_out(text: Text, kind: str | None) -> tuple[Text, Head, tuple[list[str], int, bool]]:
    """The text with rows of one length, its first records and its header."""
    if kind == "phases":
        text = with_one_column(text)
    head = read_head(text)
    if kind == "series" and (even := evened(text, head)):
        text, header = even
        return text, read_head(text), header
    if kind not in ("series", "phases") and (square := squared(text, head)):
        text, head = square, read_head(square)
    return text, head, find_header(head)


def is_plink(names: list[str]) -> bool:
    return [name.lstrip("#") for name in names[:6]] in _PLINK


def _no_numbers(names: list[str]) -> str:
    hint = " For a list of edges, give cluster --kind edges." * (len(names) in (2, 3))
    return f"no column holds numbers.{hint}"


def interpret(body: Body, names: list[str], request: Request, *, has_header: bool = True) -> Table:
    # A column with no name and just a few words holds remarks in the margin.
    used = [
        column
        for column, name in enumerate(names)
        if name or body.filled(column) > (body.share_of_words[column] == 1) * len(body) / 2
    ]
    times = time_columns(body, names, used, request)
    id_columns, ids = _ids(body, names, used, times, request)
    if times and request.kind == "series":
        side = request.side("columns", "the first column holds the times")
    elif request.kind in KINDS_IN_ROWS:
        side = request.side("rows", f"as usual for the kind '{request.kind}'")
    elif id_columns:
        side = request.side(*orientation(names[id_columns[0]], ids, names, request))
    else:
        side = request.side("rows", "the table has no column of ids")

    in_rows, asked = side[0] == "rows", {folded(name) for name in request.about_samples}

    def is_about_samples(name: str) -> bool:
        clinical = in_rows and len(used) > _MANY_FEATURES and CLINICAL.fullmatch(folded(name))
        return bool(clinical or ABOUT_SAMPLES.fullmatch(folded(name))) or folded(name) in asked

    row_numbers = [
        column
        for column in used[:1]
        if column not in id_columns
        and counts_rows(body.words(column))
        and not (names[column] and (times or folded(names[column]) in asked))
    ]
    others = [column for column in used if column not in (*id_columns, *row_numbers)]
    aside = [
        column
        for column in others
        if body.share_of_words[column] > 0.9
        or column in times
        or TOTAL.fullmatch(names[column])
        or (column < 6 and is_plink(names))
        or (
            is_about_samples(names[column])
            if in_rows
            else ABOUT_FEATURES.fullmatch(folded(names[column]))
        )
    ]
    if not (columns := sorted(set(others) - set(aside))):
        raise InputError(_no_numbers(names))
    if not has_header:
        for number, column in enumerate(columns, 1):
            names[column] = str(number)

    has_statistics = in_rows and request.kind not in _SUMMABLE  # where SD may be a state
    totals = [
        row
        for row, name in enumerate(ids)
        if TOTAL.fullmatch(name) or (has_statistics and STATISTIC.fullmatch(folded(name)))
    ]
    about = [] if in_rows else list(body.rows_of_words(columns))
    about += (
        []
        if in_rows
        else [r for r in range(len(about), min(len(body), 50)) if is_about_samples(ids[r])]
    )
    # Units under the header have no id, and a footnote has a sentence for one.
    remarks = [
        row
        for row, name in enumerate(ids)
        if (not name or (row >= len(ids) - 5 and name.count(" ") > 1))
        and not body.has_numbers(row, columns)
    ]
    skipped = [*totals, *about, *remarks]
    numbers = body.numbers(columns, names, ids, without=skipped)
    margins = []
    if request.kind in _SUMMABLE:
        rows, inner = margin_free(numbers)
        margins = [*numbers.index.delete(rows), *numbers.columns.delete(inner)]
        skipped = sorted(set(range(len(ids))) - set(np.delete(range(len(ids)), skipped)[rows]))
        columns = columns[inner]
        numbers = numbers.iloc[rows, inner]

    def beside(column: int) -> list[str]:
        return list(pd.Series(body.words(column)).drop(skipped))

    titles = {column: names[column] or f"column {column + 1}" for column in aside}
    notes = [] if has_header else ["The file has no header; its columns were numbered."]
    if aside:
        named = listed(list(titles.values()), 8)
        notes.append(f"Columns that hold no measurements were set aside: {named}.")
    if totals:
        notes.append(f"Rows of totals were set aside: {listed([ids[row] for row in totals])}.")
    if margins:
        notes.append(f"Totals of the other rows or columns were set aside: {listed(margins)}.")
    described = [column for column in aside if DESCRIPTION.search(names[column].lower())]
    kept = [c for c in aside if in_rows and not TOTAL.fullmatch(names[c])]
    table = Table.oriented(
        numbers,
        side,
        notes,
        descriptions=beside(described[0]) if described else None,
        about_rows=pd.DataFrame([beside(c) for c in kept], [titles[c] for c in kept]).T,
        about_columns=pd.DataFrame(
            [body.words_in_row(row, columns) for row in about], [ids[row] for row in about]
        ).T,
    )
    return replace(table, names_samples=bool(id_columns) if in_rows else has_header)


def _ids(
    body: Body, names: list[str], used: list[int], times: list[int], request: Request
) -> tuple[list[int], list[str]]:
    """The columns that name the rows, and the names. Rows without any are numbered."""
    if times:
        ids = [" ".join(parts).strip() for parts in zip(*map(body.words, times), strict=True)]
        if request.kind == "series" or len(set(ids)) == len(ids):
            return times, ids
    elif (column := find_id_column(body, names, used, request)) is not None:
        ids = body.words(column)
        if names[column] == "IID" and column and len(set(ids)) < len(ids):
            ids = [f"{family}_{name}" for family, name in zip(body.words(0), ids, strict=True)]
        return [column], ids
    return [], [str(row + 1) for row in range(len(body))]


def orientation(corner: str, ids: list[str], names: list[str], request: Request) -> tuple[str, str]:
    square = len(names) == len(ids) + 1 and _share(ids, names, SAMPLE_SPELLINGS) == 1
    if square and not _telling(corner) and not all(map(str.isdecimal, ids)):
        return "rows", "the rows and the columns have the same ids"
    for known, spellings, sides, reason in [
        (request.samples, SAMPLE_SPELLINGS, ("rows", "columns"), "the annotations name them"),
        (request.features, FEATURE_SPELLINGS, ("columns", "rows"), "the model names the features"),
    ]:
        down, across = (_share(labels, known, spellings) if known else 0 for labels in (ids, names))
        # Ids that are bare numbers turn up in any table by chance.
        if max(down, across) > 0.25 and min(down, across) < 0.2 * max(down, across):
            matched = ids if down > across else names
            if not all(label.isdecimal() for label in matched if label) or not _telling(corner):
                return sides[across > down], reason
    if side := _telling(corner):
        return side, f"the ids are headed '{corner}'"
    headings = {folded(name) for name in names} - {folded(corner)}
    asked = {folded(name) for name in request.about_samples}
    if headings - asked in ({"x", "y"}, {"x", "y", "z"}):
        return "rows", "the columns are named like coordinates"
    if asked & headings and asked.isdisjoint(map(folded, ids)):
        return "rows", "a column was named as being about them"
    return "columns", "the usual way; the file does not say"


def _telling(corner: str) -> str | None:
    name = folded(corner)
    return (
        "columns" if re.search(FEATURE, name) else "rows" if re.search(SAMPLE_WORDS, name) else None
    )


def _share(labels: Sequence[str], known: Collection[str], spellings: Sequence[Spelling]) -> float:
    """How many of `labels` are `known`, as a share of the most that could be."""
    return match_ids(set(labels), set(known), spellings).found / min(len(labels), len(known))
