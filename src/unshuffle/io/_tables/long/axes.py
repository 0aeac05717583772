"""Whether a table is long, and which of its columns hold the samples and the features."""

from typing import NamedTuple

import numpy as np

from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle.data.column_names import named_like
from unshuffle.io._reader import Request
from unshuffle.io._tables.ids import evident_side
from unshuffle.io._tables.long.columns import Columns, names_amounts, names_time
from unshuffle.io._tables.long.pivot import Entries, as_matrix
from unshuffle.io._tables.long.rows import Labels, LongRows, n_distinct
from unshuffle.io._tables.way_round import Table

_CROSSED = 1.5  # features for each sample, and samples for each feature
_FULL = 0.5  # of the pairs, in a table that only its content marks as long
_ONE_EACH = 0.95  # of its rows have a pair of their own
_names_dimension = named_like(r"var\d|level\d")  # of a matrix, which can lie either way round


class Axes(NamedTuple):
    sample: int
    feature: int

    @property
    def turned(self) -> "Axes":
        return Axes(self.feature, self.sample)

    def entries(self, rows: LongRows) -> Entries:
        return Entries(rows.labels[self.sample], rows.labels[self.feature], rows.values)


def find_axes(names: list[str], columns: Columns, rows: LongRows, request: Request) -> Axes | None:
    """None if the table is not long."""
    if columns.has_named_axes:
        axes = Axes(_best(columns.samples, rows.labels), _best(columns.features, rows.labels))
        return axes if _is_long_as_named(axes.entries(rows), columns) else None
    found = _crossing(columns, rows.labels)
    if found is None or not _is_long_by_content(names, found.entries(rows), columns, rows.labels):
        return None
    if found.sample in columns.samples or found.feature in columns.features:
        return found
    return _way_round(names, found, columns, rows, request)


def _best(named: list[int], labels: dict[int, Labels]) -> int:
    """The first that varies."""
    return max(named, key=lambda column: len(labels[column].texts) > 1)


def _crossing(columns: Columns, labels: dict[int, Labels]) -> Axes | None:
    """The column that is named as an axis, or has the most labels, and the one that crosses it."""
    sizes = {c: len(labels[c].texts) for c in columns.keys if c in labels}
    repeating = [c for c, size in sizes.items() if 1 < size <= len(labels[c].codes) / _CROSSED]
    named = columns.samples or columns.features
    if len(repeating) < 2:
        return None
    first = _best(named, labels) if named else max(repeating, key=sizes.__getitem__)
    others = [column for column in repeating if column != first and column not in named]
    if not others:
        return None
    second = max(others, key=lambda column: n_distinct(labels[first].paired(labels[column])))
    return Axes(second, first) if columns.features else Axes(first, second)


def _is_long_as_named(entries: Entries, columns: Columns) -> bool:
    """In a wide table, one of the two columns would be fixed by the other."""
    n_samples, n_features = entries.shape
    if n_samples == 1:
        return columns.is_declared
    fewest_pairs = max(n_samples, n_features) * (1 if columns.is_declared else _CROSSED)
    return n_distinct(entries.pairs) > fewest_pairs


def _is_long_by_content(
    names: list[str], entries: Entries, columns: Columns, labels: dict[int, Labels]
) -> bool:
    samples, features, values = entries
    n_pairs = n_distinct(entries.pairs)
    shared = set(samples.texts).intersection(features.texts)
    are_edges = sum(not name.isdecimal() for name in shared) > min(entries.shape) / 4
    if are_edges or n_pairs < _CROSSED * max(entries.shape):
        return False
    # Any other measurement would make each row a sample.
    for column in set(columns.numbers) - set(columns.values):
        is_fixed = column in labels and (labels[column].by(samples) or labels[column].by(features))
        if not is_fixed and not (columns.is_declared and names_amounts(names[column])):
            return False
    is_full = n_pairs >= _FULL * len(samples.texts) * len(features.texts)
    is_named = bool(columns.samples or columns.features)
    return columns.is_declared or (n_pairs >= _ONE_EACH * len(values) and (is_full or is_named))


def _way_round(
    names: list[str], axes: Axes, columns: Columns, rows: LongRows, request: Request
) -> Axes:
    """Neither column is named as an axis, so it is decided as for a wide table."""
    entries = axes.entries(rows)
    matrix = as_matrix(entries, np.nan)
    table = Table(entries.samples.texts, entries.features.texts, lambda *at: matrix[np.ix_(*at)])
    was_header = [c for c in columns.headers if not _names_dimension(names[c])]
    times = [c for c in columns.occasions if names_time(names[c])]
    usual = [way for way in (axes, axes.turned) if way.feature in was_header + times]
    heading = "sample" if usual == [axes] else "feature" if usual == [axes.turned] else ""
    if side := evident_side(heading, table, request):
        return axes if side.samples_in == "rows" else axes.turned
    raise InputError(
        "this is a long table, but nothing shows whether the samples are under "
        f"'{names[axes.sample]}' or under '{names[axes.feature]}'. Head that column 'sample'. If "
        f"each row is a sample, give {option('samples_in', 'rows')}; if it is an edge, "
        f"{option('kind', 'edges')}."
    )
