"""The search for groups in a set of samples, and again inside each group that it finds."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.parallel import parallel_map
from unshuffle._core.seeds import stream
from unshuffle.discovery._cohort import Cohort
from unshuffle.discovery._consensus import Consensus, consensus_of
from unshuffle.discovery._embedding import embed
from unshuffle.discovery._evidence import ALPHA, Evidence
from unshuffle.discovery._metagenes import non_negative
from unshuffle.discovery._runs import resampled_runs, restarted_runs
from unshuffle.discovery._settings import Progress, default_ks
from unshuffle.discovery._survey import choose_k, survey

MOST_ANCHORS = 1000
DEEPEST_LEVEL = 3
MOST_SUBGROUPS = 5
NESTED_ALPHA = ALPHA / 4  # stricter, because every group is tested


class Search(NamedTuple):
    evidence: Evidence
    points: Floats
    anchors: Ints  # the samples whose pairs are stored
    consensus: dict[int, Consensus]
    survey: pd.DataFrame
    best_k: int  # given that there are groups
    by_gaps: bool  # whether clear gaps, and not the score, gave best_k


class Split(NamedTuple):
    path: tuple[int, ...]  # (2, 1) is the first subgroup of group 2
    members: Ints
    labels: Ints
    p_value: float


def search(
    cohort: Cohort, members: Ints, ks: tuple[int, ...], progress: Progress = lambda *_: None
) -> Search:
    settings, seed, n = cohort.settings, cohort.seed_for(members), len(members)
    progress("Testing for groups", 0, 2)
    examination = cohort.examine(members, ks)
    progress("Testing for groups", 1, 2)
    splits = cohort.clean_splits(members)
    progress("Testing for groups", 2, 2)

    points = embed(examination, splits)
    anchors = np.sort(stream(seed, "anchors").permutation(n)[:MOST_ANCHORS])
    if settings.factorises:
        matrix, _ = non_negative(cohort.values[members], cohort.scale)
        all_runs: Iterator[Ints] = (restarted_runs(matrix, k, settings, seed) for k in ks)
    else:
        all_runs = parallel_map(
            lambda k: resampled_runs(points, k, settings, seed), ks, settings.n_jobs
        )
    consensus = {}
    progress("Clustering at each k", 0, len(ks))
    for k, runs in zip(ks, all_runs, strict=True):
        consensus[k] = consensus_of(runs, k, anchors)
        progress("Clustering at each k", len(consensus), len(ks))

    evidence = examination.evidence
    table = survey(consensus, points, anchors, evidence, examination.views.many_features)
    parts = len(splits.sides) + 1
    by_gaps = splits.settled and parts in ks and not settings.factorises
    best_k = parts if by_gaps else choose_k(table, by_cophenetic=settings.factorises)
    return Search(evidence, points, anchors, consensus, table, best_k, by_gaps)


def nested_splits(cohort: Cohort, members: Ints, path: tuple[int, ...]) -> Iterator[Split]:
    """Yield the split of the group `members`, if it passes the test, then those of its parts."""
    if len(path) >= DEEPEST_LEVEL or not cohort.can_split(members):
        return
    p_value = cohort.examine(members).evidence.p_value
    if p_value > NESTED_ALPHA:
        return
    found = search(cohort, members, default_ks(len(members))[: MOST_SUBGROUPS - 1])
    if not found.survey["score"].any():
        return
    labels = found.consensus[found.best_k].labels
    yield Split(path, members, labels, p_value)
    for part in range(labels.max() + 1):
        yield from nested_splits(cohort, members[labels == part], (*path, part + 1))
