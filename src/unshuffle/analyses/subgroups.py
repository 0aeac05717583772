"""The search again, inside each group."""

from collections.abc import Iterator
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Ints
from unshuffle._runtime.context import Context
from unshuffle.analyses.groups import Groups, Tables
from unshuffle.search.evidence import ALPHA
from unshuffle.search.selection import MOST_SUBGROUPS, search
from unshuffle.search.settings import default_ks
from unshuffle.search.subsets import SubsetTests

_DEEPEST_LEVEL = 3
_NESTED_ALPHA = ALPHA / 4  # stricter, because every group is tested
_COLUMNS = {"parent": str, "k": int, "p_value": float}


class _Split(NamedTuple):
    parent: str  # 2, or 2a: names that no spreadsheet turns into a number or a date
    members: Ints
    labels: Ints
    p_value: float


def subgroups(groups: Groups) -> Tables:
    selection = groups.selection
    splits: list[_Split] = []
    if selection.k > 1 and not selection.non_convex:
        for group in range(selection.k):
            groups.context.progress("Looking inside each group", group, selection.k)
            members = np.flatnonzero(selection.labels == group)
            with groups.failures.surviving(f"The search inside group {group + 1}"):
                splits += list(_splits(groups.embedding.tests, members, str(group + 1), 1))
    rows = [(split.parent, split.labels.max() + 1, split.p_value) for split in splits]
    tables = {"splits": pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)}
    if splits:
        names = (selection.labels + 1).astype(str).astype(object)
        for split in splits:
            names[split.members] = [split.parent + ascii_lowercase[part] for part in split.labels]
        finest = groups.embedding.extend(names, selection.labels, object).fillna("").astype(str)
        tables["samples"] = finest.to_frame("subgroup")
    return tables


def _splits(tests: SubsetTests, members: Ints, name: str, level: int) -> Iterator[_Split]:
    """Yield the split of the group `members`, if it passes the test, then those of its parts."""
    if level >= _DEEPEST_LEVEL or not tests.can_split(members):
        return
    p_value = tests.examine(members).evidence.p_value
    if p_value > _NESTED_ALPHA:
        return
    found = search(tests, members, default_ks(len(members))[: MOST_SUBGROUPS - 1], Context())
    if not found.survey["score"].any():
        return
    yield _Split(name, members, found.labels, p_value)
    for part in range(found.k):
        inside = members[found.labels == part]
        yield from _splits(tests, inside, name + ascii_lowercase[part], level + 1)
