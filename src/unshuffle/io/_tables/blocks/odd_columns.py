"""Columns of numbers that are plainly no samples, such as a score, a position or a total.

Losing a sample is as bad as gaining one. So it takes several signs together, and whatever looks
like a poor sample or a blank stays.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle.data.column_names import hints_at_features, names_blank
from unshuffle.io._tables.blocks.columns import Columns, shape, spread
from unshuffle.io._tables.blocks.profiles import Consensus, Profile

_EDGE = 64  # in a wide table, only columns this near either end are examined
_FEWEST_SAMPLES = 3  # that show what a sample is like
_FEWEST_ROWS = 10
_SIGNS_NEEDED = 2  # and one more if it is named like the samples or lies among them
_MANY_GAPS = 0.15  # as a share of the cells
_ORDERS_DETECTED = 4.5  # of magnitude, below the typical value
_MOST_SUMMED = 2000  # columns
_ROUNDING = 1e-3  # relative


def odd_columns(table: Columns, columns: list[int], samples: Sequence[int] = ()) -> list[int]:
    """Those of `columns` that are unlike the `samples`, or else unlike most of the others."""
    names = table.names
    examined = columns if len(columns) <= 2 * _EDGE else columns[:_EDGE] + columns[-_EDGE:]
    shapes = Counter(shape(names[column]) for column in examined)
    hinted = {column for column in examined if hints_at_features(names[column])}
    # WT_1 and WT_2 vouch for each other.
    suspects = [c for c in examined if c in hinted or shapes[shape(names[c])] == 1]
    usual = list(samples) or [column for column in columns if column not in hinted]
    if not suspects or not usual:
        return []
    is_small = len(table.rows) < _FEWEST_ROWS or (not samples and len(usual) < _FEWEST_SAMPLES)
    if is_small:
        return []

    consensus = table.consensus(usual)
    signs = {column: _count_signs(table, column, consensus) for column in suspects}
    styles = Counter(_style(names[column]) for column in spread(usual, 2 * _EDGE))
    trusted = sorted(set(usual) - set(suspects)) or [c for c in usual if signs[c] < _SIGNS_NEEDED]
    odd = []
    for column in suspects:
        fellows = styles[_style(names[column])] - (column in usual)
        is_named_alike = fellows >= max(1, styles.total() / 4)
        lies_amid = bool(trusted) and trusted[0] < column < trusted[-1]
        if signs[column] >= _SIGNS_NEEDED + (is_named_alike or lies_amid):
            odd.append(column)
    if not samples and len(set(odd) - hinted) >= len(usual) / 2:
        return []  # there is no majority to be unlike
    rest = sorted(set(usual) - set(odd))
    return sorted({*odd, *_summaries(table, rest, suspects)})


def _count_signs(table: Columns, column: int, consensus: Consensus) -> int:
    """How many things, in its name and its numbers, speak against its being a sample."""
    name = table.names[column]
    profile = table.profile(column)
    is_hinted = hints_at_features(name)
    if not is_hinted and (names_blank(name) or _is_poor(profile, consensus)):
        return 0
    return is_hinted + (_SIGNS_NEEDED if profile.is_mark else consensus.count_differences(profile))


def _style(name: str) -> str:
    """The same for WT_1 and Liver_22."""
    return re.sub(r"[^\W\d_]+", "a", shape(name))


def _is_poor(column: Profile, consensus: Consensus) -> bool:
    """Whether it could be a sample in which little was detected."""
    usual = consensus.profile
    if column.is_mark:
        return False
    if not len(column.nonzero):
        return True
    is_too_high = column.magnitude > usual.magnitude + 1
    is_too_low = column.magnitude < usual.magnitude - _ORDERS_DETECTED
    is_too_fine = column.is_fractional and usual.is_whole
    is_probability = column.are_proportions and bool(np.all(usual.nonzero > 1))
    if is_too_high or is_too_low or is_too_fine or (is_probability and column.is_fractional):
        return False
    has_zeros = len(column.nonzero) < len(column.numbers)
    return column.share_empty > _MANY_GAPS or (usual.is_whole and has_zeros)


def _summaries(table: Columns, columns: list[int], suspects: list[int]) -> list[int]:
    """The `suspects` that are the sum or the mean of all other `columns`, or of WT_1 to WT_3."""
    if not _FEWEST_SAMPLES < len(columns) <= _MOST_SUMMED:
        return []
    cells = np.nan_to_num(table.glimpse(columns, _MOST_SUMMED))
    series = defaultdict(list)
    for place, column in enumerate(columns):
        series[shape(table.names[column])].append(place)
    in_series = [places for places in series.values() if len(places) > 1]
    places = list(range(len(columns)))
    groups = [places, places[1:], places[:-1], [*chain(*in_series)], *in_series[:_EDGE]]
    candidates = {column: np.nan_to_num(table.profile(column).cells) for column in suspects}
    found = []
    for group in filter(None, groups):
        members = {columns[place] for place in group}
        for summary in _sum_and_mean(cells[:, group]):
            tolerance = _ROUNDING * (np.abs(summary) + np.median(np.abs(summary)))
            found += [
                column
                for column, values in candidates.items()
                if column not in members and np.all(np.abs(values - summary) <= tolerance)
            ]
    return found


def _sum_and_mean(cells: Floats) -> list[Floats]:
    """None of columns that are nearly copies, as any further copy would pass for their mean."""
    varies = np.ptp(cells, axis=1) > 10 * _ROUNDING * np.abs(cells).max(axis=1)
    return [cells.sum(axis=1), cells.mean(axis=1)] if varies.sum() >= _FEWEST_ROWS else []
