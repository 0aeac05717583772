"""Tables of numbers and categories."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.wording import folded, listed
from unshuffle.data.cells import holds_times, is_missing, is_number, parse_cells, tidied
from unshuffle.data.column_names import ID_ENDING, TOTAL, is_about_samples, is_statistic
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import as_ids, numbered
from unshuffle.data.id_columns import counts_rows
from unshuffle.io._reader import Request, checked
from unshuffle.io._tables.fast_csv import read_body
from unshuffle.io._tables.ids import ids_among_words
from unshuffle.io._tables.layout import WORDS, find_layout, titles
from unshuffle.io._text import Text

_REMARKS = re.compile(r"(?:remark|comment|note)s?")
_DATE_NAME = re.compile(r"(?i:(?:\b|_)(?:date|timestamp)(?:\b|_))|[a-z]Date$")
_FEW = 10  # distinct values
_WORD_SHARE = 0.2  # with more words than this, as in 2, 3, 4, "more", numbers are categories


def read_mixed(text: Text, request: Request) -> Dataset:
    layout = find_layout(text.heads(), WORDS)
    names = titles(layout.names)
    body = read_body(layout, range(len(names)), request)
    # A column with no name and just a few words holds remarks in the margin.
    used = [c for c, name in enumerate(layout.names) if name or body.filled(c) > len(body) / 2]
    if not used:
        raise InputError("no column holds numbers or categories.")
    n = _count_samples([body.words(column) for column in used])
    columns = {column: body.words(column)[:n] for column in used}
    free = {c: cells for c, cells in columns.items() if folded(names[c]) not in request.named}
    id_column = ids_among_words(layout, free) if len(free) > 1 else None
    ids = numbered(n) if id_column is None else columns.pop(id_column)
    if not layout.names[0] and counts_rows(columns.get(used[0], [])):
        del columns[used[0]]

    features = {}
    aside = {}
    for column, cells in columns.items():
        name = names[column]
        if column not in free:
            aside[column] = "as you said"
        elif reason := _why_no_feature(name, cells, is_first=column == 0):
            aside[column] = reason
        elif _holds_numbers(cells, body.share_of_words[column]):
            features[name] = body.numbers(range(n), [column], ids, names)[:, 0]
            if (endless := np.isinf(features[name])).any():
                row = ids[endless.argmax()]
                raise InputError(f"row '{row}', column '{name}': the value is infinite.")
        elif _is_free_text(categories := _categories(cells)):
            aside[column] = "free text or ids"
        else:
            features[name] = categories
    if not features:
        raise InputError("no column holds numbers or categories.")

    data = pd.DataFrame(features, as_ids(ids))
    notes = [] if layout.has_header else ["The file has no header; its columns were numbered."]
    if worded := list(data.select_dtypes("category")):
        notes.append(f"Columns of categories: {listed(worded, 8)}.")
    if reasons := [f"{names[column]} ({reason})" for column, reason in aside.items()]:
        notes.append(f"Columns that were set aside: {listed(reasons, 8)}.")
    if footer := body.words(used[0])[n:]:
        notes.append(f"Rows of totals or remarks were set aside: {listed(footer)}.")
    about = pd.DataFrame({names[column]: columns[column] for column in aside})
    dataset = Dataset(data, data.index, data.columns, None, (about,), tuple(notes), "mixed")
    side = request.side("rows", "as usual for the kind 'mixed'")
    return checked(dataset, side, names_samples=id_column is not None)


def _count_samples(columns: list[list[str]]) -> int:
    """How many rows come before any totals and footnotes."""
    first, *rest = columns
    for row in reversed(range(1, len(first))):
        name = first[row]
        if others := [cells[row] for cells in rest if cells[row]]:
            closes = (TOTAL.fullmatch(name) or is_statistic(name)) and all(map(is_number, others))
        else:
            closes = len(rest) > 0 and name.count(" ") > 1
        if not closes or name in first[:row]:
            return row + 1
    return 1


def _why_no_feature(name: str, cells: list[str], *, is_first: bool) -> str | None:
    filled = [cell for cell in cells if not is_missing(cell)]
    if not filled:
        return "empty"
    if is_about_samples(name):
        return "labels"
    if ID_ENDING.search(name) or (is_first and len(cells) > _FEW and counts_rows(cells)):
        return "ids"
    if _REMARKS.fullmatch(folded(name)) and not any(map(is_number, filled)):
        return "remarks"
    return "dates" if holds_times(filled) or _DATE_NAME.search(name) else None


def _holds_numbers(cells: list[str], share_of_words: float) -> bool:
    """Whether they were meant as numbers, though a few may be malformed."""
    filled = [cell for cell in cells if not is_missing(cell)]
    distinct = set(filled)
    if share_of_words >= 0.5 or {cell.lower() for cell in distinct} <= {"true", "false"}:
        return False
    if all(map(str.isdecimal, distinct)) and any(re.match(r"0\d", cell) for cell in distinct):
        return False  # codes, such as 01005
    words = [cell for cell in parse_cells(filled)[1].texts if not is_number(cell)]
    return len(distinct) > _FEW or len(words) <= max(1, _WORD_SHARE * len(filled))


def _categories(cells: list[str]) -> pd.Categorical:
    """Spellings that differ in case, spaces or a full stop become the commonest of them."""
    keys = {cell: tidied(cell).casefold().removesuffix(".") for cell in set(cells)}
    spellings: dict[str, str] = {}
    for cell, _ in Counter(cells).most_common():
        spellings.setdefault(keys[cell], " ".join(cell.split()))
    # Among words, "none" is an answer, and so is a minus beside a plus.
    answers = {"none", "-"} if "+" in spellings else {"none"}
    known = {key: cell for key, cell in spellings.items() if key in answers or not is_missing(key)}
    return pd.Categorical([known.get(keys[cell]) for cell in cells])


def _is_free_text(column: pd.Categorical) -> bool:
    distinct = len(column.categories)
    filled = int(column.notna().sum())
    if distinct > max(2 * _FEW, filled / 2):
        return True
    is_wordy = np.mean([len(name.split()) for name in column.categories]) > 3
    return distinct > max(2, 0.7 * filled) if is_wordy else distinct == filled >= _FEW
