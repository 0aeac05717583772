"""The columns of a table by their names, with a glimpse of what they hold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle._core.limits import MAX_MAGNITUDE
from unshuffle.io._tables.blocks.profiles import Consensus, Profile
from unshuffle.io._tables.body import Body

_T = TypeVar("_T")
_MOST_ROWS = 1000
_MOST_COLUMNS = 24


def spread(items: Sequence[_T], most: int) -> list[_T]:
    """At most that many, at even steps."""
    count = min(most, len(items))
    return [items[place * len(items) // count] for place in range(count)]


def shape(name: str) -> str:
    """The same for WT_1 and WT_12."""
    return re.sub(r"\d+", "0", name)


@dataclass(frozen=True)
class Columns:
    body: Body
    names: list[str]
    rows: list[int]  # that hold measurements

    @cached_property
    def _some_rows(self) -> list[int]:
        return spread(self.rows, _MOST_ROWS)

    def glimpse(self, columns: Sequence[int], most: int = _MOST_COLUMNS) -> Floats:
        """Some rows of some of those columns, so that the cost does not grow with the table."""
        cells = self.body.glimpse(self._some_rows, spread(columns, most))
        return np.where(np.abs(cells) < MAX_MAGNITUDE, cells, np.nan)

    def profile(self, *columns: int) -> Profile:
        return Profile(self.glimpse(columns).ravel())

    def consensus(self, columns: Sequence[int]) -> Consensus:
        return Consensus(self.glimpse(columns))
