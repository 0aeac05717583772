"""The levels above and below the chosen one, and the evidence for each group of all three."""

from dataclasses import replace
from itertools import product
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist, squareform

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.labels import largest_first
from unshuffle._runtime.context import Context, Failures
from unshuffle.analyses.groups import Groups, Tables
from unshuffle.metrics import silhouettes
from unshuffle.search import thresholds
from unshuffle.search.consensus import Consensus, affinities_of, cut
from unshuffle.search.gaps import centres_of
from unshuffle.search.levels import Level, consensus_within, supported_level
from unshuffle.search.settings import usual_ks
from unshuffle.search.spread import spread_labels
from unshuffle.search.subsets import Subset, map_subsets
from unshuffle.search.support import support_table
from unshuffle.search.survey import Survey

_MOST_SUBGROUPS = 5  # that a consensus tries; gaps can give more
_MOST_RUNS = 30
_SPLITS = {"parent": str, "k": int, "p_value": float}
_COLUMNS = ["group", "level", "parent", "size", "support", "stability", "nearest", "gap"]


class _Split(NamedTuple):
    names: np.ndarray  # of each member's subgroup
    rows: pd.DataFrame
    p_value: float


def chosen_level(groups: Groups) -> Tables:
    """The table `groups`, with the level above if there is one."""
    selection = groups.selection
    spread = selection.spread
    labels = selection.labels
    if selection.k == 1:
        size = int(np.sum(spread.stand_ins >= 0))
        row = ["1", "chosen", "", size, "", np.nan, "", np.nan]
        return {"groups": pd.DataFrame([row], columns=_COLUMNS)}

    whole = selection.survey.subset
    consensus = selection.survey.partitions[selection.best_k]
    stability = consensus.stability[_first_of_each(labels, consensus.labels)]
    names = np.arange(1, selection.k + 1).astype(str)
    rows = _rows(whole, labels, stability, selection.supported, names).assign(level="chosen")
    rows["size"] = np.bincount(labels[spread.stand_ins[spread.stand_ins >= 0]])
    rows["parent"] = ""
    above = _joined(centres_of(selection.survey.points, labels))
    if above is None:
        return {"groups": rows[_COLUMNS]}

    coarse = spread.largest_first(above[labels])
    runs = selection.survey.runs
    nearest_runs = runs[min(runs, key=lambda k: abs(k - coarse.max() - 1))]
    coarser = Consensus(coarse, affinities_of(nearest_runs, coarse), nearest_runs)
    letters = _letters(ascii_uppercase, coarse.max() + 1)
    upper = _rows(whole, coarse, coarser.stability, coarse, letters)
    rows["parent"] = letters[_first_of_each(labels, coarse)]
    upper = upper.assign(
        level="above", parent="", size=rows.groupby("parent")["size"].sum()[letters].array
    )
    return {
        "groups": pd.concat([upper, rows], ignore_index=True)[_COLUMNS],
        "samples": spread.names(letters[coarse]).to_frame("supergroup"),
    }


def level_below(groups: Groups) -> Tables:
    """The search again, inside each group. A faint split of all samples counts as one inside."""
    selection = groups.selection
    whole = selection.survey.subset
    names = (selection.labels + 1).astype(str).astype(object)
    splits = []
    parts = []
    inside = selection.structure == "faint" or (selection.k > 1 and not selection.non_convex)
    members = [np.flatnonzero(selection.labels == group) for group in range(selection.k * inside)]
    outcomes = map_subsets(_attempted_split, [whole.some(each) for each in members])
    for group, (split, failures) in enumerate(outcomes):
        groups.failures.extend(failures)
        if split:
            parts.append(split.rows.assign(level="below", parent=str(group + 1)))
            splits.append((str(group + 1), len(split.rows), split.p_value))
            names[members[group]] = split.names
    tables = {"splits": pd.DataFrame(splits, columns=list(_SPLITS)).astype(_SPLITS)}
    if not splits:
        return tables

    finest = np.unique(names.astype(str), return_inverse=True)[1]
    drawn = np.zeros((len(finest), 2))
    above = groups.tables["samples"]["group"]
    subgroups = spread_labels(groups.embedding, finest, drawn, above).names(names)
    below = pd.concat(parts, ignore_index=True)
    below["size"] = subgroups.value_counts()[below["group"]].array
    return tables | {"samples": subgroups.to_frame("subgroup"), "groups": below[_COLUMNS]}


def _attempted_split(subset: Subset, group: int) -> tuple[_Split | None, Failures]:
    failures = Failures()
    with failures.surviving(f"The search inside group {group + 1}"):
        return _split(subset, str(group + 1)), failures
    return None, failures


def _split(subset: Subset, parent: str) -> _Split | None:
    if subset.is_whole:
        p_value = subset.p_value
    else:
        p_value = subset.quick_p_value(thresholds.SUBGROUP_ALPHA, _MOST_SUBGROUPS)
        if p_value > thresholds.SUBGROUP_ALPHA:
            return None
    labels, stability = _divided(subset)
    names = np.char.add(parent, _letters(ascii_lowercase, len(stability)))
    return _Split(names[labels], _rows(subset, labels, stability, labels, names), p_value)


def _divided(subset: Subset) -> tuple[Ints, Floats]:
    """The labels and the stability of its groups."""
    settings = subset.space.settings
    survey = Survey(subset, replace(settings, runs=min(settings.runs, _MOST_RUNS)), Context())
    survey.add(usual_ks(len(subset))[: _MOST_SUBGROUPS - 1])
    level = supported_level(subset, survey.partitions[survey.best_k])
    labels = largest_first(level.labels)
    level = Level(labels, level.parts[_first_of_each(labels, level.labels)])
    return labels, consensus_within(level, survey.runs[survey.best_k]).stability


def _joined(centres: Floats) -> Ints | None:
    """Each group's larger set, if the groups' own distances show any."""
    distances = cdist(centres, centres, "sqeuclidean")
    if len(distances) < 3:
        return None
    tree = linkage(squareform(distances, checks=False), "average")
    cuts = [cut(tree, k) for k in range(2, len(distances))]
    widths = [silhouettes(distances, sets).mean() for sets in cuts]
    return cuts[np.argmax(widths)] if max(widths) >= thresholds.LEAST_SILHOUETTE else None


def _rows(
    subset: Subset, labels: Ints, stability: Floats, supported: Ints, names: np.ndarray
) -> pd.DataFrame:
    table = support_table(subset, labels, stability, supported)
    return table.assign(group=names, nearest=names[table["nearest"]])


def _first_of_each(labels: Ints, other: Ints) -> Ints:
    """For each group of `labels`, what `other` has for its members."""
    return other[np.unique(labels, return_index=True)[1]]


def _letters(alphabet: str, count: int) -> np.ndarray:
    """Names such as 2a or B, which no spreadsheet turns into a number or a date."""
    pairs = map("".join, product(alphabet, repeat=2))
    return np.array([*alphabet, *pairs][:count])
