"""What every analysis of `discover` is given."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.memo import memoised
from unshuffle._runtime.context import Context, Failures
from unshuffle.data.annotations.checked import Annotations
from unshuffle.data.dataset import Dataset
from unshuffle.search.embedding import Embedding
from unshuffle.search.selection import Selection
from unshuffle.search.settings import Settings
from unshuffle.search.statistics import GroupStatistics, statistics_of

Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Groups:
    """The data, the groups that were selected, and the `tables` of the analyses so far."""

    matrix: Dataset
    annotations: Annotations
    embedding: Embedding
    selection: Selection
    context: Context
    failures: Failures
    tables: Tables = field(default_factory=dict)

    @property
    def settings(self) -> Settings:
        return self.embedding.space.settings

    @property
    def features(self) -> pd.Index:
        """The ids of the prepared features."""
        return self.matrix.features[self.embedding.columns].rename("feature")

    @memoised
    def independent(self) -> pd.Series:
        """By id, the group from 1 of each sample that counts in a test."""
        groups = self.selection.spread.extend(self.selection.labels + 1, "Int64")
        return groups[self.embedding.flags == ""].astype(int)

    def by_id(self, values: Floats, places: Ints, columns: Any) -> pd.DataFrame:
        """A table of the searched samples at `places`, in the order of the input."""
        order = self.embedding.searched_rows[places].argsort()
        return pd.DataFrame(values[order], self.embedding.searched[places[order]], columns)

    @memoised
    def statistics(self) -> GroupStatistics:
        return statistics_of(self.embedding, self.selection)


def group_names(k: int) -> list[str]:
    return [f"group_{number}" for number in range(1, k + 1)]
