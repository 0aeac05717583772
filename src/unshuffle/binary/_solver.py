"""The fewest groups of compatible rows, with a lower bound, under one time budget."""

from collections.abc import Iterator
from time import perf_counter
from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints, Mask, Sparse
from unshuffle._core.errors import InputError
from unshuffle._core.seeds import stream
from unshuffle.binary import _graph
from unshuffle.binary._bits import MISSING, Bits, Codes
from unshuffle.binary._cover import as_sets, exact_cover, labels_of, relax, search_cover
from unshuffle.binary._one_missing import resolve_one_missing
from unshuffle.binary._scans import Reduced, first_fit, reduce

_MOST_CLIQUES = 150_000
_MOST_LISTED = 10_000  # vertices of a component whose cliques are listed
_LISTING_WORK = 5e8  # a second's worth
_FIRST_ROUNDS = 30


class Solution(NamedTuple):
    labels: Ints
    lower_bound: int
    witness: Ints  # rows that conflict pairwise
    weights: Floats  # by row; no compatible set weighs over 1


def _witnessed(labels: Ints, witness: Ints) -> Solution:
    """A solution whose only bound is its witness."""
    weights = np.bincount(witness, minlength=len(labels)).astype(float)
    return Solution(labels, len(witness), witness, weights)


def solve(
    codes: Codes, bits: Bits, mismatches: int, deadline: float, seed: int, n_jobs: int | None
) -> Solution:
    n = len(codes.cells)
    began = perf_counter()
    n_missing = np.einsum("ij->i", codes.cells == MISSING, dtype=np.int32)
    if not mismatches and n_missing.max() <= 1 and codes.is_binary:
        return _witnessed(*resolve_one_missing(codes.cells))
    order = n_missing.astype(np.int16).argsort(kind="stable")
    span = deadline - began
    if mismatches:
        representatives, isolated, remaining = _without_duplicates(bits, order)
    else:
        representatives, isolated, remaining = reduce(
            bits, order, began + 0.7 * span, began + 0.1 * span
        )
    labels = np.full(n, -1)
    weights = np.zeros(n)
    witness = [isolated]
    labels[isolated] = np.arange(len(isolated))
    weights[isolated] = 1
    count = bound = len(isolated)
    rng = stream(seed, "search")
    for rows, found in _solve_remaining(
        bits, remaining, representatives, mismatches, deadline, rng, n_jobs
    ):
        labels[rows] = count + found.labels
        weights[rows] = found.weights
        count += found.labels.max() + 1
        bound += found.lower_bound
        witness.append(rows[found.witness])
    while (labels[representatives] < 0).any():
        representatives = representatives[representatives]
    return Solution(labels[representatives], int(bound), np.sort(np.concatenate(witness)), weights)


def _without_duplicates(bits: Bits, order: Ints) -> Reduced:
    """With mismatches, only equal rows can be merged before there is a graph."""
    _, firsts, copies = np.unique(bits.has, return_index=True, return_inverse=True, axis=1)
    if len(firsts) > _graph.MOST_VERTICES:
        raise InputError(f"With mismatches, the limit is {_graph.MOST_VERTICES:,} distinct rows.")
    return Reduced(firsts[copies], isolated=order[:0], remaining=order[np.isin(order, firsts)])


def _remove_dominated(graph: Ints, live: Ints, deadline: float) -> Ints:
    """Take dominated vertices out of `live`; return the one whose group each vertex may join."""
    n = len(graph)
    representatives = np.arange(n)
    while True:
        removed = 0
        for first in range(0, n, 256):
            if perf_counter() >= deadline:
                return representatives
            removed += _graph.dominate(graph, live, first, min(first + 256, n), representatives)
        if not removed:
            return representatives


def _solve_remaining(
    bits: Bits,
    remaining: Ints,
    representatives: Ints,
    mismatches: int,
    deadline: float,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Iterator[tuple[Ints, Solution]]:
    """Solve the `remaining` rows by connected component. It may set more `representatives`."""
    if not len(remaining):
        return
    seconds = max(deadline - perf_counter(), 0)
    most_in_graph = min(_graph.MOST_VERTICES, 8000 * seconds**0.5)
    if not mismatches and len(remaining) > most_in_graph:
        yield remaining, _by_scans(bits.at(remaining), deadline, rng)
        return
    graph = _graph.compatibility(bits.at(remaining), mismatches, n_jobs)
    n = len(remaining)
    live = _graph.as_set(np.ones(n, bool))
    if mismatches:  # otherwise `reduce` has done this
        representatives[remaining] = remaining[_remove_dominated(graph, live, deadline)]
    components = np.full(n, -1)
    _graph.components(graph, live, components)
    sizes = np.bincount(components[components >= 0])
    alone = np.flatnonzero((components >= 0) & (sizes[components] == 1))
    if len(alone):
        places = np.arange(len(alone))
        yield remaining[alone], _witnessed(places, places)
    larger = [component for component in sizes.argsort(kind="stable") if sizes[component] > 1]
    for done, component in enumerate(larger):
        vertices = np.flatnonzero(components == component)
        now = perf_counter()
        share = max(sizes[component] / sizes[larger[done:]].sum(), 0.3)
        search = _ComponentSearch(_graph.subgraph(graph, vertices), rng)
        yield remaining[vertices], search.solved(now + share * (deadline - now))


def _regrouped(labels: Ints, round_: int, rng: np.random.Generator) -> Ints:
    """The rows, group by group: in reverse, the largest first, or at random."""
    sizes = np.bincount(labels)
    keys = (-np.arange(len(sizes)), -sizes + rng.random(len(sizes)), rng.random(len(sizes)))
    return np.lexsort((rng.random(len(labels)), keys[round_ % 3][labels]))


def _by_scans(bits: Bits, deadline: float, rng: np.random.Generator) -> Solution:
    """Iterated first fit, for rows that are too many for a graph."""
    n = bits.has.shape[1]
    labels = first_fit(bits, np.arange(n), deadline)
    if labels is None:
        _, labels = np.unique(bits.has, return_inverse=True, axis=1)
    unmerged = first_fit(bits, np.arange(n), deadline, merge=False)
    witness = np.zeros(1, int) if unmerged is None else np.unique(unmerged, return_index=True)[1]
    for round_ in range(1000):
        if perf_counter() > deadline or labels.max() < len(witness):
            break
        better = first_fit(bits, _regrouped(labels, round_, rng), deadline)
        if better is not None:
            labels = better
    return _witnessed(labels, witness)


class _ComponentSearch:
    """The search on one connected component, which narrows its upper and lower bound."""

    def __init__(self, graph: Ints, rng: np.random.Generator) -> None:
        self.graph = graph
        self.rng = rng
        self.n = len(graph)
        self.labels = np.empty(self.n, np.int64)
        self.in_witness = np.zeros(self.n, bool)
        self.bound = 1
        self.weights: Floats = np.zeros(self.n)
        _graph.greedy_cliques(graph, self.labels)

    @property
    def count(self) -> int:
        return int(self.labels.max()) + 1

    def solved(self, deadline: float) -> Solution:
        self._improve(_FIRST_ROUNDS, deadline)
        if self.count > self.bound and self.n <= _MOST_LISTED and perf_counter() < deadline:
            self._cover(deadline)
        self._improve(10**9, deadline)
        has_better_weights = self.weights.sum() > self.in_witness.sum() + 1e-6
        weights = self.weights if has_better_weights else self.in_witness.astype(float)
        return Solution(self.labels, self.bound, np.flatnonzero(self.in_witness), weights)

    def _improve(self, rounds: int, deadline: float) -> None:
        for round_ in range(rounds):
            if self.in_witness.any() and (self.count <= self.bound or perf_counter() > deadline):
                return
            draws = self.rng.integers(2**31, size=min(2 * self.n, 2000))
            _graph.grow_witness(self.graph, self.in_witness, draws)
            self.bound = max(self.bound, int(self.in_witness.sum()))
            for turn in range(3):
                order = _regrouped(self.labels, round_ + turn, self.rng)
                _graph.refit(self.graph, order, self.labels)

    def _cover(self, deadline: float) -> None:
        """Solve it as a set cover by maximal cliques, if they can be listed."""
        starts = np.zeros(_MOST_CLIQUES, np.int32)
        members = np.empty(30 * _MOST_CLIQUES, np.int32)
        work = int(_LISTING_WORK * min((deadline - perf_counter()) / 4, 20))
        count = _graph.maximal_cliques(self.graph, starts, members, work)
        if count < 0:
            return
        sets = as_sets(starts[: count + 1], members, self.n)
        self._keep_if_smaller(
            sets, search_cover(sets, self.bound, 10 + self.n // 100, deadline, self.rng)
        )
        seconds = 0.8 * (deadline - perf_counter())
        if self.count <= self.bound or seconds <= 0:
            return
        if relaxed := relax(sets, seconds):
            self.bound = max(self.bound, relaxed.bound)
            self.weights = relaxed.weights
            # A set whose slack alone would lift a cover to the present count is of no use.
            sets = sets[relaxed.weights.sum() + 1 - sets @ relaxed.weights <= self.count - 1 + 1e-6]
            if self.count <= self.bound or not sets.sum(axis=0).all():
                self.bound = self.count
                return
        most = self.count
        now = perf_counter()
        until = now + (deadline - now) * (0.3 if relaxed else 1)
        self._keep_if_smaller(sets, search_cover(sets, self.bound, 100, until, self.rng))
        seconds = deadline - perf_counter()
        if relaxed and self.count > self.bound and seconds > 0:
            chosen, bound = exact_cover(sets, seconds)
            self._keep_if_smaller(sets, chosen)
            self.bound = max(self.bound, int(min(bound, most)))

    def _keep_if_smaller(self, sets: Sparse, chosen: Mask | None) -> None:
        if chosen is not None and chosen.sum() < self.count:
            self.labels = labels_of(sets, chosen).astype(np.int64)
