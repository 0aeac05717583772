"""The search for groups in a set of samples, and again inside each group that it finds."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.seeds import stream
from unshuffle.discovery._cohort import Cohort
from unshuffle.discovery._consensus import Consensus, consensus_of
from unshuffle.discovery._embedding import embed
from unshuffle.discovery._evidence import ALPHA, Evidence
from unshuffle.discovery._isolation import Pieces
from unshuffle.discovery._metagenes import non_negative
from unshuffle.discovery._runs import Runs, resampled_at_each, restarted_runs, shared_runs
from unshuffle.discovery._settings import MIN_RUNS, Progress, default_ks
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
    has_gaps: bool  # whether any were given an axis among the points
    failures: list[str]
    pieces: Pieces | None  # as in Examination

    @property
    def tangled(self) -> bool:
        """Neither NMF nor the nulls for subgroups can follow a ring or a coil. They cut it up."""
        return bool(self.pieces and self.pieces.tangled)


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
    splits = cohort.clean_splits(members, most=max(*ks, MOST_SUBGROUPS))
    progress("Testing for groups", 2, 2)

    points = embed(examination, splits)
    anchors = np.sort(stream(seed, "anchors").permutation(n)[:MOST_ANCHORS])
    progress("Clustering at each k", 0, len(ks))
    if settings.factorises:
        matrix, _ = non_negative(cohort.values[members], cohort.scale, settings.clusterer)
        all_runs: Iterator[Runs] = (restarted_runs(matrix, k, settings, seed) for k in ks)
    elif settings.spectral:
        all_runs = iter(shared_runs(points, ks, settings, seed))
    else:
        all_runs = resampled_at_each(points, ks, settings, seed)
    consensus, failures = {}, []
    for done, (k, runs) in enumerate(zip(ks, all_runs, strict=True), 1):
        if len(runs.labels) >= max(MIN_RUNS, settings.runs / 2):
            consensus[k] = consensus_of(runs.labels, k, anchors)
        if runs.error:
            failures.append(
                f"At k = {k}, {settings.runs - len(runs.labels)} of {settings.runs} fits failed "
                f"({runs.error}), so {'they were' if k in consensus else 'this k was'} left out."
            )
        progress("Clustering at each k", done, len(ks))
    if not consensus:
        raise InputError(f"The method cannot be used on these data. {' '.join(failures[:1])}")

    evidence = examination.evidence
    table = survey(
        consensus, points, anchors, evidence, examination.views().many_features, settings.spectral
    )
    parts = len(splits.sides) + 1
    by_gaps = splits.settled and parts in consensus and not settings.factorises
    best_k = parts if by_gaps else choose_k(table, by_cophenetic=settings.factorises)
    return Search(
        evidence,
        points,
        anchors,
        consensus,
        table,
        best_k,
        by_gaps,
        parts > 1,
        failures,
        examination.pieces,
    )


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
