"""The groups as a figure shows them: at which level, under which names and in which colours."""

from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd

from unshuffle.discovery import Discovery, Result
from unshuffle.discovery.figure_choices import choices, has_level, level_column
from unshuffle.report._style import colour, in_order

MOST_COLUMNS = 600


class Grouping(NamedTuple):
    places: pd.Series  # by sample, its group's place in the lists; -1 if it has none
    marks: list[str]  # such as 2, 2a or B
    given: list[str]  # the user's names, or empty texts
    colours: list[str]

    @property
    def names(self) -> list[str]:
        pairs = zip(self.marks, self.given, strict=True)
        return [name or f"Group {mark}" for mark, name in pairs]

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.places.to_numpy() + 1, minlength=len(self.marks) + 1)[1:]


def levels_of(found: Result) -> list[str]:
    """Those that `grouping` takes: from above to below, and then each k that was tried."""
    levels = [level for level in ("above", "chosen", "below") if has_level(found, level)]
    return [*levels, *map(str, sorted(found.consensus if isinstance(found, Discovery) else ()))]


def grouping(found: Result, level: str | None = None) -> Grouping:
    """By default at the level that was chosen for the figures."""
    column = level_column(found, level or choices(found).get("level", "chosen"))
    if column.startswith("k"):
        return numbered(found.samples[column])
    if column == "group":
        marks = [str(group) for group in range(1, found.k + 1)]
        places = found.labels.fillna(0).astype(int) - 1
    else:
        cells = found.samples[column]
        marks = in_order(set(cells.unique()) - {""})
        places = pd.Series(pd.Index(marks).get_indexer(cells), cells.index)
    # A subgroup that is a whole group keeps its colour, and the others take spare ones.
    spare = (number for number in count(1) if str(number) not in marks)
    chosen = found.settings.get("colours", {})
    colours = [
        chosen.get(mark, usual)
        for mark in marks
        for usual in [colour(int(mark) if mark.isdecimal() else next(spare))]
    ]
    return Grouping(places, marks, [found.names.get(mark, "") for mark in marks], colours)


def numbered(labels: pd.Series) -> Grouping:
    """Groups from 1 that are not the result's own, and so have no names."""
    places = labels.fillna(0).astype(int) - 1
    numbers = range(1, places.max() + 2)
    return Grouping(places, [*map(str, numbers)], [""] * len(numbers), [*map(colour, numbers)])


def in_columns(found: Result, samples: pd.Index) -> Grouping:
    """As many of the samples as can be drawn, by group, subgroup and falling confidence."""
    groups = grouping(found)
    rows = found.samples.index.get_indexer(samples)
    places = groups.places.to_numpy()[rows]
    keys = [-found.confidence.to_numpy(float)[rows]]
    if "subgroup" in found.samples:
        keys.append(pd.factorize(found.samples["subgroup"].to_numpy()[rows], sort=True)[0])
    order = rows[np.lexsort([*keys, places, places < 0])]
    return groups._replace(places=groups.places.iloc[order[:: 1 + len(order) // MOST_COLUMNS]])
