"""Putting the user's ids on the arrays that the search returns."""

from string import ascii_lowercase

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.labels import largest_first
from unshuffle._core.wording import counted, listed
from unshuffle.discovery._evidence import Evidence
from unshuffle.discovery._markers import Profiles
from unshuffle.discovery._metagenes import Metagenes
from unshuffle.discovery._screen import Screen
from unshuffle.discovery._search import Search, Split
from unshuffle.discovery._views import principal_scores
from unshuffle.preprocessing import Prepared

_LEADING_MARKERS = 48


class Roster:
    """Which of the searched samples, if any, stands for each sample of the input."""

    def __init__(self, ids: pd.Index, prepared: Prepared, screen: Screen) -> None:
        self.ids, usable = ids.rename("sample"), prepared.samples
        usable_ids = self.ids[usable]
        self.searched_ids = usable_ids[screen.searched]
        self._stand_in = np.full(len(ids), -1)
        self._stand_in[usable] = np.where(
            screen.outlier, -1, np.searchsorted(screen.searched, screen.original)
        )
        repeat = screen.original != np.arange(len(screen.original))
        self._repeats, self._outliers = usable_ids[repeat], usable_ids[screen.outlier]
        self._relatives = len(screen.searched) - len(set(screen.family[screen.searched]))
        self._conditions = 0 if screen.conditions is None else len(set(screen.conditions))
        self.flags = np.where(prepared.shallow, "too few counts", "empty").astype(object)
        self.flags[usable] = [
            "outlier" if far else f"repeat of {usable_ids[original]}" if again else ""
            for far, again, original in zip(screen.outlier, repeat, screen.original, strict=True)
        ]

    def following(self, labels: Ints) -> "Roster":
        """The roster by which the `labels` of the searched samples reach all others."""
        return self

    def own(self, values: Floats | Ints, dtype: object) -> pd.Series:
        """Like `spread`, for what was measured on a sample and says nothing of its neighbours."""
        return self.spread(values, dtype)

    def spread(self, values: Floats | Ints, dtype: object) -> pd.Series:
        """Give each sample the value of its stand-in; those without one get a missing value."""
        return pd.Series(values[self._stand_in], self.ids, dtype).where(self._stand_in >= 0)

    def label_table(self, labels: Ints, confidence: Floats) -> pd.DataFrame:
        group, sure = self.spread(labels + 1, "Int64"), self.spread(confidence, float).fillna(0)
        return pd.DataFrame({"group": group, "confidence": sure})

    def largest_first(self, labels: Ints) -> Ints:
        """Renumber by size, counting the repeats."""
        stand_in = self.following(labels)._stand_in
        everyone = labels[stand_in[stand_in >= 0]]
        number = np.empty(labels.max() + 1, int)
        number[everyone] = largest_first(everyone)
        return number[labels]

    def steps(self) -> list[str]:
        steps = []
        if len(self._repeats):
            steps.append(
                f"Found {counted(len(self._repeats), 'near-identical repeat')} of other samples "
                f"({listed(list(self._repeats))}). Each set counts once, and shares one group."
            )
        if self._conditions:
            steps.append(
                f"The samples come in {self._conditions} tight sets, like conditions with "
                "replicates. If the samples pass the test for groups, those are the groups."
            )
        if self._relatives:
            steps.append(
                f"Found {counted(self._relatives, 'close relative')} of other samples, such as "
                "replicates or samples of one patient. Each set counts once in the test for groups."
            )
        if len(self._outliers):
            steps.append(
                f"Flagged {counted(len(self._outliers), 'outlier')} "
                f"({listed(list(self._outliers))}), far from all other samples and given no group."
            )
        return steps


def sample_table(
    roster: Roster,
    labels: Ints,
    confidence: Floats,
    found: Search,
    splits: list[Split],
    metagenes: Metagenes | None,
) -> pd.DataFrame:
    paths = np.array([_path_name((label + 1,)) for label in labels], object)
    for split in splits:
        paths[split.members] = [_path_name((*split.path, part + 1)) for part in split.labels]
    second = metagenes.shares.argmax(axis=1) + 1 if metagenes else np.full(len(labels), np.nan)
    return pd.DataFrame(
        {
            **roster.label_table(labels, confidence),
            **{
                f"k{k}": _groups(roster, consensus.labels)
                for k, consensus in found.consensus.items()
            },
            "subgroup": roster.following(labels).spread(paths, object).fillna("").astype(str),
            "nmf_group": roster.own(second, "Int64"),
            "flag": pd.Series(roster.flags, roster.ids).astype(str),
        }
    )


def _groups(roster: Roster, labels: Ints) -> pd.Series:
    roster = roster.following(labels)
    return roster.spread(roster.largest_first(labels) + 1, "Int64")


def split_table(splits: list[Split]) -> pd.DataFrame:
    rows = [(_path_name(split.path), split.labels.max() + 1, split.p_value) for split in splits]
    types = {"parent": str, "k": int, "p_value": float}
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def _path_name(path: tuple[int, ...]) -> str:
    """Return 2, 2a or 2ab: names that no spreadsheet turns into a number or a date."""
    return str(path[0]) + "".join(ascii_lowercase[part - 1] for part in path[1:])


def evidence_table(evidence: Evidence) -> pd.DataFrame:
    return pd.concat(
        [
            pd.DataFrame(
                {
                    "statistic": comparison.statistic,
                    "null": comparison.null,
                    "step": comparison.steps,
                    "observed": comparison.observed,
                    "null_low": np.quantile(comparison.drawn, 0.025, axis=0),
                    "null_median": np.median(comparison.drawn, axis=0),
                    "null_high": np.quantile(comparison.drawn, 0.975, axis=0),
                    "p_value": comparison.p_value,
                }
            )
            for comparison in evidence.comparisons
        ],
        ignore_index=True,
    )


def consensus_tables(found: Search, roster: Roster) -> dict[int, pd.DataFrame]:
    ids = roster.searched_ids[found.anchors]
    return {k: pd.DataFrame(each.matrix, ids, ids) for k, each in found.consensus.items()}


def coordinate_table(points: Floats, ids: pd.Index) -> pd.DataFrame:
    """The two principal axes of the points that were clustered."""
    axes = principal_scores(points - points.mean(axis=0), 2)
    axes = np.pad(axes, ((0, 0), (0, 2 - axes.shape[1]))) / axes[:, 0].std()
    return pd.DataFrame(axes, ids, ["x", "y"])


def leading_markers(markers: pd.DataFrame, k: int) -> Ints:
    leading = markers[markers["rank"] <= np.clip(_LEADING_MARKERS // k, 2, 15)]
    return leading["feature"].drop_duplicates().to_numpy()


def pair_table(pairs: Floats, labels: Ints, roster: Roster) -> pd.DataFrame:
    """Each sample against some of each group. It stands in for markers, of which there are none."""
    some = np.argsort(labels, kind="stable")[:: -(-len(labels) // _LEADING_MARKERS)]
    return pd.DataFrame(
        pairs[:, some], roster.searched_ids, roster.searched_ids[some].rename("feature")
    )


def metagene_tables(
    metagenes: Metagenes | None, features: pd.Index, roster: Roster
) -> tuple[pd.DataFrame, pd.DataFrame]:
    if metagenes is None:
        return pd.DataFrame(index=features[:0]), pd.DataFrame(index=roster.ids[:0])
    names = [f"metagene_{number + 1}" for number in range(len(metagenes.components))]
    return (
        pd.DataFrame(metagenes.components.T, features[metagenes.features], names),
        pd.DataFrame(metagenes.shares, roster.searched_ids, names),
    )


def centre_table(profiles: Profiles, features: pd.Index) -> pd.DataFrame:
    names = [f"group_{number + 1}" for number in range(len(profiles.centres))]
    return pd.DataFrame(profiles.centres.T, features, names).assign(spread=profiles.spread)
