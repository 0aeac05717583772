"""The rows of a long table, gathered a block at a time, with a small number for each label."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle.data.cells import cell_text
from unshuffle.io._tables.body import Body
from unshuffle.io._tables.layout import Rows


class Block(NamedTuple):
    """Some rows of the table."""

    cells: Mapping[int, Any]  # of each column that was asked for
    values: Floats  # ones, if no column of values was
    fault: str = ""  # what is wrong with the first value that is no number


class Source(NamedTuple):
    """A table that may be long, from any kind of file."""

    names: list[str]
    first_rows: Rows
    most_rows: int
    # Given the columns of labels, a list that may shrink, and any column of values.
    blocks: Callable[[list[int], int | None], Iterator[Block]]


def block_of(cells: Mapping[int, Any], numbers: Body, ids: list[str], name: str) -> Block:
    """A fault among the `numbers` counts only if the table turns out to be long."""
    try:
        return Block(cells, numbers.numbers(range(len(numbers)), [0], ids, [name])[:, 0])
    except InputError as error:
        return Block(cells, np.zeros(len(numbers)), str(error))


class Labels(NamedTuple):
    """A column whose cells repeat."""

    codes: Ints  # for each row, a place in `texts`
    texts: list[str]

    def at(self, rows: Any) -> "Labels":
        """Those rows, with only their own texts, in the order in which they first appear."""
        codes, used = pd.factorize(self.codes[rows])
        return Labels(_compact(codes, len(used)), [self.texts[code] for code in used])

    def paired(self, other: "Labels") -> Ints:
        """A number for each row, which is the same where both columns agree."""
        return self.codes.astype(np.int64) * len(other.texts) + other.codes

    def by(self, key: "Labels") -> list[str] | None:
        """The text for each of the key's, unless one has several."""
        codes = np.zeros(len(key.texts), self.codes.dtype)
        codes[key.codes] = self.codes
        is_fixed = np.array_equal(codes[key.codes], self.codes)
        return [self.texts[code] for code in codes] if is_fixed else None


class LongRows(NamedTuple):
    labels: dict[int, Labels]
    values: Floats
    fault: str


def gathered(blocks: Iterable[Block], wanted: list[int], keys: Collection[int]) -> LongRows:
    """Join the `blocks`, which hold the columns that are `wanted` at the time.

    A column with more labels than any of the `keys` describes neither the samples nor the
    features. It is taken out of `wanted`, so that it costs no more time or memory.
    """
    places: dict[int, dict[str, int]] = {c: defaultdict(count().__next__) for c in wanted}
    parts: dict[int, list[Ints]] = {column: [] for column in wanted}
    values: list[Floats] = [np.empty(0)]
    fault = ""
    for block in blocks:
        values.append(block.values)
        fault = fault or block.fault
        for column in wanted:
            parts[column].append(_coded(block.cells[column], places[column]))
        most = max(len(places[key]) for key in keys)
        for column in [column for column in wanted if len(places[column]) > most]:
            wanted.remove(column)
            del places[column], parts[column]
    labels = {
        column: Labels(np.concatenate([np.empty(0, np.uint8), *parts.pop(column)]), list(texts))
        for column, texts in places.items()
    }
    return LongRows(labels, np.concatenate(values), fault)


def _coded(cells: Any, places: dict[str, int]) -> Ints:
    codes, distinct = pd.factorize(cells)
    known = [places[text] for text in _texts(distinct.tolist(), has_gaps=(codes < 0).any())]
    return _compact(np.array(known), len(places))[codes]


def _texts(cells: list[Any], *, has_gaps: bool) -> Iterator[str]:
    yield from (cell_text(cell).strip() for cell in cells)
    if has_gaps:
        yield ""  # the last, as their code is -1


def _compact(codes: Ints, n_codes: int) -> Ints:
    return codes.astype(np.min_scalar_type(n_codes))


def n_distinct(numbers: Ints) -> int:
    ordered = np.sort(numbers)
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(len(ordered))
