"""What the ids and the values of a table show about where its samples are."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Mask
from unshuffle._core.limits import MIN_SAMPLES
from unshuffle.data.column_names import is_about_samples
from unshuffle.data.id_looks import LIKELY_LOOKS, SURE_LOOKS, Look, look_of
from unshuffle.io._reader import Side
from unshuffle.io._tables.blocks.columns import spread

_MOST_IDS = 500  # that are looked at on each axis
_MOST_LINES = 120  # likewise, for their values
_MOST_SUMMED = 20
_MOST_GLIMPSED = 2000  # rows
_MOST_RATINGS = 10
_OTHER_LEVELS = 3  # times the variance
_WHOLES = (1, 100, 1e6)  # shares, per cent, and counts or transcripts per million
_OTHER_UNIT = 5  # times the spread
_UNLIKE_SHARE = 0.25  # of the pairs of features; hardly any pair of samples is unlike
PANEL_GENES = 100
_CODE = re.compile(r"\d|(?<![A-Z])[A-Z]$|(?<![A-Za-z])[a-z]$")


class Table(NamedTuple):
    """The ids of the rows, the names of the columns of numbers, and the cells at given places."""

    ids: Sequence[str]
    names: Sequence[str]
    cells: Callable[[Sequence[int], Sequence[int]], Floats] | None = None


def surely(table: Table, headed: Side | None) -> Side | None:
    """By evidence that outweighs what the ids are `headed`."""
    return (
        _by_ids(table, SURE_LOOKS)
        or _by_row_of_labels(table)
        or _by_sums(table)
        or _by_units(table, headed)
        or _by_ids_and_levels(table)
    )


def probably(table: Table) -> Side | None:
    """By weaker signs, unless they disagree: cells can be treated with cytokines or sugars."""
    side = _by_values(table, _at_other_levels)
    if by_ids := _by_ids(table, LIKELY_LOOKS):
        is_doubted = side and (side.samples_in, by_ids.samples_in) == ("columns", "rows")
        return None if is_doubted else by_ids
    # People who are rated on several scales differ in level as genes do.
    may_be_rated = len(table.ids) < PANEL_GENES and not are_codes(table.names)
    return None if side and side.samples_in == "columns" and may_be_rated else side


def may_be_expression(table: Table) -> bool:
    """Whether the values allow that the rows are genes and the columns samples.

    Those of a questionnaire or of patients' records are a few codes, or have been standardised
    column by column, or differ more from column to column than from row to row.
    """
    if table.cells is None:
        return True
    rows = spread(range(len(table.ids)), _MOST_GLIMPSED)
    values = table.cells(rows, spread(range(len(table.names)), _MOST_LINES))
    cells = pd.DataFrame(np.where(abs(values) < np.finfo(np.float32).max, values, np.nan))
    if _are_z_scores(cells.T):
        return True
    if _are_ratings(cells) or _are_z_scores(cells):
        return False
    if any(not pairs.all() for pairs in _blocks(spread(table.names, _MOST_LINES))):
        return True  # a count and a share of each sample differ in level too
    ranks = cells.stack().rank().unstack()
    by_chance = ranks.stack().var() / cells.shape[1]
    return not ranks.mean().var() > _OTHER_LEVELS * max(ranks.mean(axis=1).var(), by_chance)


def _are_ratings(cells: pd.DataFrame) -> bool:
    """Counts and calls start at zero or below."""
    distinct = cells.stack().dropna().unique()
    return len(distinct) <= _MOST_RATINGS and set(distinct) <= set(range(1, _MOST_RATINGS + 1))


def _are_z_scores(cells: pd.DataFrame) -> bool:
    is_standard = (cells.mean().abs() < 0.01) & ((cells.std() - 1).abs() < 0.02)
    return bool(is_standard.mean() > 0.9)


def are_codes(names: Sequence[str]) -> bool:
    """Whether most have a number, end in a lone letter or share a word, as samples' names do."""
    some = spread(names, _MOST_IDS)
    return sum(map(bool, map(_CODE.search, some))) > len(some) / 2 or bool(_blocks(some))


def _by_row_of_labels(table: Table) -> Side | None:
    """MetaboAnalyst's tables are headed 'Sample' either way round."""
    first, *others = table.ids[:_MOST_IDS] or [""]
    is_label = is_about_samples(first) and not any(map(is_about_samples, others))
    is_alone = not any(map(is_about_samples, table.names[:_MOST_IDS]))
    return Side("columns", f"the row '{first}' describes them") if is_label and is_alone else None


def _by_ids_and_levels(table: Table) -> Side | None:
    """Two weak signs outweigh 'sample' over the ids, which can also head the row of names."""
    side = _by_ids(table, LIKELY_LOOKS)
    if side is None or side.samples_in == "rows":
        return None
    by_levels = _by_values(table, _at_other_levels)
    return side if by_levels and by_levels.samples_in == "columns" else None


def _by_units(table: Table, headed: Side | None) -> Side | None:
    side = _by_values(table, _in_other_units)
    if side is None:
        return None
    if likely := _by_ids(table, LIKELY_LOOKS):
        return side if likely.samples_in == side.samples_in else None
    # Beside a few samples, the lengths and scores of genes are in units of their own too.
    may_list_genes = headed and headed.samples_in == "columns" and len(table.ids) > len(table.names)
    return None if may_list_genes else side


def _by_ids(table: Table, looks: Sequence[Look]) -> Side | None:
    sides = {}
    for ids, axis, other in [(table.names, "columns", "rows"), (table.ids, "rows", "columns")]:
        if look := look_of([name[:200] for name in spread(ids, _MOST_IDS)], looks):
            side = axis if look.are_samples else other
            sides[side] = Side(side, f"the ids of the {axis} look like {look.what}")
    return sides.popitem()[1] if len(sides) == 1 else None


def _by_sums(table: Table) -> Side | None:
    rows = range(len(table.ids))
    columns = range(len(table.names))
    if table.cells is None or min(len(rows), len(columns)) < 3:
        return None
    across = _whole_of(table.cells(spread(rows, _MOST_SUMMED), columns))
    down = _whole_of(table.cells(rows, spread(columns, _MOST_SUMMED)).T)
    if across and not down:
        return Side("rows", f"each row adds up to {across:,.0f}")
    if down and not across:
        return Side("columns", f"each column adds up to {down:,.0f}")
    return None


def _whole_of(lines: Floats) -> float | None:
    """The whole that nearly all lines are the shares of, up to rounding."""
    if (lines < 0).any() or np.isinf(lines).any() or np.isin(lines, (0, 1)).all():
        return None
    sums = np.nansum(lines, axis=1)
    return next((whole for whole in _WHOLES if np.mean(abs(sums / whole - 1) < 0.011) > 0.9), None)


class _Lines(NamedTuple):
    """The usual values of each row, or of each column."""

    low: Floats
    high: Floats
    are_whole: Mask

    @property
    def apart(self) -> Mask:
        """For each pair, whether their ranges do not overlap."""
        above = self.low[:, None] > self.high
        return above | above.T


def _lines(values: Floats) -> _Lines:
    low, high = pd.DataFrame(values.T).quantile([0.15, 0.85]).to_numpy()
    return _Lines(low, high, np.count_nonzero(values % 1 > 0, axis=1) == 0)


def _in_other_units(lines: _Lines) -> tuple[Mask, str]:
    spread = lines.high - lines.low
    wider = (spread[:, None] > _OTHER_UNIT * spread) & (spread > 0)
    of_other_type = lines.are_whole[:, None] != lines.are_whole
    return lines.apart & (wider | wider.T | of_other_type), "type or in scale"


def _at_other_levels(lines: _Lines) -> tuple[Mask, str]:
    return lines.apart, "level"


def _by_values(table: Table, unlike: Callable[[_Lines], tuple[Mask, str]]) -> Side | None:
    """Features differ from one another far more than samples do."""
    if table.cells is None or min(len(table.ids), len(table.names)) < 2:
        return None
    rows = spread(range(len(table.ids)), _MOST_LINES)
    # Neighbours, as every third column could be all of one block.
    columns = range(len(table.names))[-_MOST_LINES:]
    values = table.cells(rows, columns)
    values = np.where(abs(values) < np.finfo(np.float32).max, values, np.nan)
    unlike_rows, how = unlike(_lines(values))
    unlike_columns, _ = unlike(_lines(values.T))
    of_rows = _share(unlike_rows, np.ones_like(unlike_rows))
    of_columns = _share(unlike_columns, np.ones_like(unlike_columns))
    blocks = _blocks([table.names[column] for column in columns])
    within_blocks = min([of_columns, *(_share(unlike_columns, pairs) for pairs in blocks)])
    if len(rows) >= MIN_SAMPLES and within_blocks > max(_UNLIKE_SHARE, 3 * of_rows):
        return Side("rows", f"the columns differ in {how}, as features do")
    if len(columns) >= MIN_SAMPLES and of_rows > max(_UNLIKE_SHARE, 3 * of_columns):
        return Side("columns", f"the rows differ in {how}, as features do")
    return None


def _share(unlike: Mask, pairs: Mask) -> float:
    return float(unlike[np.triu(pairs, 1)].mean())


def _blocks(names: Sequence[str]) -> list[Mask]:
    """The pairs of columns with one first word, and with one last, if most have such fellows.

    A sample can have several columns, such as a count and a share. Those differ as features do.
    """
    words = [re.findall(r"[^\W_]+", name) or [""] for name in names]
    blocks = []
    for ends in ([each[0] for each in words], [each[-1] for each in words]):
        if sum(size for size in Counter(ends).values() if size >= 3) > len(names) / 2:
            blocks.append(np.array(ends)[:, None] == np.array(ends))
    return blocks
