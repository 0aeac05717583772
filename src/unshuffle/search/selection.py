"""Whether a set of samples holds groups, how many, and which rule said so."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.seeds import stream
from unshuffle._runtime.context import Context
from unshuffle.preprocessing import non_negative
from unshuffle.search.consensus import Consensus, consensus_of
from unshuffle.search.embedding import Embedding
from unshuffle.search.evidence import Evidence
from unshuffle.search.isolation import Pieces
from unshuffle.search.points import points_to_cluster
from unshuffle.search.runs import Runs, resampled_at_each, restarted_runs, shared_runs
from unshuffle.search.settings import MIN_RUNS
from unshuffle.search.subsets import CleanSplits, SubsetTests
from unshuffle.search.survey import choose_k, survey

MOST_SUBGROUPS = 5
_MOST_ANCHORS = 1000


@dataclass(frozen=True)
class Selection:
    """What the search found. Its arrays are by searched sample.

    Attributes
    ----------
    structure : {"groups", "continuum", "none"}
    best_k : int
        The number of groups, given that there are any.
    rule : {"user", "replicates", "isolation", "gaps", "density", "cophenetic", "score"}
        What decided `best_k`.
    labels : array
        From 0. After `select` they are all 0 without groups, unless the user fixed k.
    partitions : dict
        The consensus at each of the `ks` at which enough fits ended well.
    points : array
        What the method was given.
    anchors : array
        The samples between which the consensus is stored.
    has_gaps : bool
        Whether any split was given an axis among the points.
    pieces : Pieces or None
        Sets of replicates or isolated pieces, if they are what shows the groups.
    """

    structure: str
    p_value: float
    best_k: int
    rule: str
    labels: Ints
    confidence: Floats
    ks: tuple[int, ...]
    partitions: dict[int, Consensus]
    survey: pd.DataFrame
    evidence: Evidence
    points: Floats
    anchors: Ints
    has_gaps: bool
    pieces: Pieces | None
    failures: list[str]

    @property
    def k(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def non_convex(self) -> bool:
        """Neither NMF nor the nulls for subgroups can follow a ring or a coil. They cut it up."""
        return bool(self.pieces and self.pieces.non_convex)


def select(embedding: Embedding, context: Context) -> Selection:
    """Search all samples of the embedding, under the settings that it was made with."""
    tests = embedding.tests
    n = len(tests.values)
    ks = tests.settings.ks_for(n) if tests.settings.ks else tests.default_ks()
    found = search(tests, np.arange(n), ks, context)
    if tests.settings.fixed:
        found = replace(found, rule="user")
    elif found.structure != "groups":
        return replace(found, labels=np.zeros(n, int), confidence=np.ones(n))
    return replace(found, labels=embedding.largest_first(found.labels))


def search(tests: SubsetTests, members: Ints, ks: tuple[int, ...], context: Context) -> Selection:
    """Test some of the samples for groups, cluster them at each of `ks`, and choose one."""
    context.progress("Testing for groups", 0, 2)
    result = tests.examine(members, ks)
    context.progress("Testing for groups", 1, 2)
    splits = tests.clean_splits(members, most=max(*ks, MOST_SUBGROUPS))
    context.progress("Testing for groups", 2, 2)

    points = points_to_cluster(result, splits)
    order = stream(tests.seed_for(members), "anchors").permutation(len(members))
    anchors = np.sort(order[:_MOST_ANCHORS])
    partitions, failures = _consensus_at_each(tests, members, points, anchors, ks, context)
    many_features = result.views().many_features
    settings = tests.settings
    table = survey(partitions, points, anchors, result.evidence, many_features, settings.spectral)
    best_k, rule = _choose(table, splits, by_restarts=settings.factorises)
    structure, p_value = tests.judged(result.evidence)
    return Selection(
        structure=structure,
        p_value=p_value,
        best_k=best_k,
        rule=rule,
        labels=partitions[best_k].labels,
        confidence=partitions[best_k].confidence,
        ks=ks,
        partitions=partitions,
        survey=table,
        evidence=result.evidence,
        points=points,
        anchors=anchors,
        has_gaps=bool(splits.sides),
        pieces=result.pieces,
        failures=failures,
    )


def _choose(table: pd.DataFrame, splits: CleanSplits, *, by_restarts: bool) -> tuple[int, str]:
    """The number of groups, and the name of the rule that gave it."""
    if by_restarts:
        return choose_k(table, by_cophenetic=True), "cophenetic"
    parts = len(splits.sides) + 1
    if splits.settled and parts in table["k"].to_numpy():
        return parts, splits.rule
    return choose_k(table, by_cophenetic=False), "score"


def _consensus_at_each(
    tests: SubsetTests,
    members: Ints,
    points: Floats,
    anchors: Ints,
    ks: tuple[int, ...],
    context: Context,
) -> tuple[dict[int, Consensus], list[str]]:
    """Also the fits that failed, in sentences."""
    settings = tests.settings
    seed = tests.seed_for(members)
    context.progress("Clustering at each k", 0, len(ks))
    if settings.factorises:
        least_squares = settings.clusterer.least_squares
        matrix, _ = non_negative(tests.values[members], tests.scale, least_squares=least_squares)
        all_runs: Iterator[Runs] = (restarted_runs(matrix, k, settings, seed) for k in ks)
    elif settings.spectral:
        all_runs = iter(shared_runs(points, ks, settings, seed))
    else:
        all_runs = resampled_at_each(points, ks, settings, seed)
    consensus = {}
    failures = []
    for done, (k, runs) in enumerate(zip(ks, all_runs, strict=True), 1):
        if len(runs.labels) >= max(MIN_RUNS, settings.runs / 2):
            consensus[k] = consensus_of(runs.labels, k, anchors)
        if runs.error:
            failures.append(
                f"At k = {k}, {settings.runs - len(runs.labels)} of {settings.runs} fits failed "
                f"({runs.error}), so {'they were' if k in consensus else 'this k was'} left out."
            )
        context.progress("Clustering at each k", done, len(ks))
    if not consensus:
        raise InputError(f"The method cannot be used on these data. {' '.join(failures[:1])}")
    return consensus, failures
