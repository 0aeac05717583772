"""Tables of numbers and categories."""

import re
import unicodedata
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.wording import folded, listed
from unshuffle.data.id_columns import counts_rows
from unshuffle.io._formats.sample_sheet import best_separator
from unshuffle.io._formats.times import are_moments
from unshuffle.io._formats.word_columns import ends_in_id, find_ids, find_word_header, titles
from unshuffle.io._names import ABOUT_SAMPLES, STATISTIC, TOTAL
from unshuffle.io._table import Request, Table
from unshuffle.io._text import Body, Text, is_missing, is_number, parse_cells, read_body, read_head

_REMARKS = re.compile(r"(?:remark|comment|note)s?")
_DATE_NAME = re.compile(r"(?i:(?:\b|_)(?:date|timestamp)(?:\b|_))|[a-z]Date$")
_FEW = 10  # distinct values
_STRAY_SHARE = 0.2  # with more words than this, as in 2, 3, 4, "more", numbers are categories


def read_mixed(text: Text, request: Request) -> Table:
    body, names, has_header = _body(text, request)
    cells = [body.words(column) for column in range(len(names))]
    named = titles(names)
    asked = {folded(name) for name in request.about_samples}
    # A column with no name and just a few words holds remarks in the margin.
    used = [c for c, name in enumerate(names) if name or body.filled(c) > len(body) / 2]
    skipped = _rows_of_no_sample([cells[column] for column in used])
    cells = [[cell for row, cell in enumerate(each) if row not in skipped] for each in cells]
    free = [column for column in used if folded(named[column]) not in asked]
    id_column = find_ids(names, cells, free, has_header) if len(free) > 1 else None
    all_ids = [str(row + 1) for row in range(len(body))]
    if id_column is not None:
        all_ids = body.words(id_column)
    ids = [name for row, name in enumerate(all_ids) if row not in skipped]

    features, aside, notes = {}, {}, []
    for column in used:
        name = named[column]
        if column == id_column or (
            column == used[0] and not names[0] and counts_rows(cells[column])
        ):
            continue
        if column not in free:
            aside[name] = "as you said"
        elif reason := _why_no_feature(name, cells[column], is_first=column == 0):
            aside[name] = reason
        elif _holds_numbers(cells[column], body.share_of_words[column]):
            numbers = body.numbers([column], named, all_ids, sorted(skipped)).iloc[:, 0]
            if (endless := np.isinf(numbers)).any():
                raise InputError(
                    f"row '{endless.idxmax()}', column '{name}': the value is infinite."
                )
            features[name] = numbers.to_numpy()
        elif _is_free_text(categories := _categories(cells[column])):
            aside[name] = "free text or ids"
        else:
            features[name] = categories
    if not features:
        raise InputError("no column holds numbers or categories.")

    data = pd.DataFrame(features, pd.Index(ids, dtype=str))
    if not has_header:
        notes.append("The file has no header; its columns were numbered.")
    if worded := list(data.select_dtypes("category")):
        notes.append(f"Columns of categories: {listed(worded, 8)}.")
    if aside:
        reasons = [f"{name} ({reason})" for name, reason in aside.items()]
        notes.append(f"Columns that were set aside: {listed(reasons, 8)}.")
    if skipped:
        rows = [body.words(used[0])[row] or f"row {row + 1}" for row in sorted(skipped)]
        notes.append(f"Rows of totals or remarks were set aside: {listed(rows)}.")
    side, reason = request.side("rows", "as usual for the kind 'mixed'")
    annotations = pd.DataFrame({name: cells[named.index(name)] for name in aside})
    table = Table.checked(data, f"in {side} ({reason})", notes, annotations=annotations)
    return replace(
        table,
        kind="mixed",
        names_samples=id_column is not None,
        rows_are="samples" if side == "rows" else "features",
    )


def _body(text: Text, request: Request) -> tuple[Body, list[str], bool]:
    separator = best_separator(text)
    head = read_head(replace(text, separator=separator))
    names, start, has_header = find_word_header(head)
    # The decimal mark is looked for after a first column of ids, which this table may not have.
    shown = head._replace(records=[r._replace(cells=["", *r.cells]) for r in head.records])
    body = read_body(text, shown, start, len(names), range(len(names)), request.n_jobs)
    return body, names, has_header


def _rows_of_no_sample(columns: list[list[str]]) -> set[int]:
    """Totals and footnotes at the end."""
    first, *rest = columns
    found = set()
    for row in reversed(range(1, len(first))):
        name, others = first[row], [cells[row] for cells in rest if cells[row]]
        footnote = len(rest) > 0 and not others and name.count(" ") > 1
        sums = (TOTAL.fullmatch(name) or STATISTIC.fullmatch(folded(name))) and all(
            map(is_number, others)
        )
        if not (footnote or (sums and others)) or name in first[:row]:
            break
        found.add(row)
    return found


def _why_no_feature(name: str, cells: list[str], *, is_first: bool) -> str | None:
    filled = [cell for cell in cells if not is_missing(cell)]
    if not filled:
        return "empty"
    if ABOUT_SAMPLES.fullmatch(folded(name)):
        return "labels"
    if ends_in_id(name) or (is_first and len(cells) > _FEW and counts_rows(cells)):
        return "ids"
    if _REMARKS.fullmatch(folded(name)) and not any(map(is_number, filled)):
        return "remarks"
    return "dates" if are_moments(filled) or _DATE_NAME.search(name) else None


def _holds_numbers(cells: list[str], share_of_words: float) -> bool:
    """Whether they were meant as numbers, though a few may be spoilt."""
    filled = [cell for cell in cells if not is_missing(cell)]
    distinct = set(filled)
    if {cell.lower() for cell in distinct} <= {"true", "false"}:
        return False
    if all(map(str.isdecimal, distinct)) and any(re.match(r"0\d", cell) for cell in distinct):
        return False  # codes, such as 01005
    if share_of_words >= 0.5:
        return False
    strays = [cell for cell in parse_cells(filled, 1, ".")[1].texts if not is_number(cell)]
    return len(distinct) > _FEW or len(strays) <= max(1, _STRAY_SHARE * len(filled))


def _categories(cells: list[str]) -> pd.Categorical:
    """Spellings that differ in case, spaces or a full stop become the commonest of them."""
    keys = {cell: _key(cell) for cell in set(cells)}
    spellings: dict[str, str] = {}
    for cell, _ in Counter(cells).most_common():
        spellings.setdefault(keys[cell], " ".join(cell.split()))
    # Among words, "none" is an answer, and so is a minus beside a plus.
    answers = {"none", "-"} if "+" in spellings else {"none"}
    known = {key: cell for key, cell in spellings.items() if key in answers or not is_missing(key)}
    return pd.Categorical([known.get(keys[cell]) for cell in cells])


def _key(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).removesuffix(".")


def _is_free_text(column: pd.Categorical) -> bool:
    distinct, filled = len(column.categories), int(column.notna().sum())
    wordy = np.mean([len(name.split()) for name in column.categories]) > 3
    if wordy:
        return distinct > max(2, 0.7 * filled) or distinct > max(2 * _FEW, filled / 2)
    return distinct > max(2 * _FEW, filled / 2) or distinct == filled >= _FEW
