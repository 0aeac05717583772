"""The graph of compatible rows, as one set of bits per row, and the searches on it."""

import math

import numpy as np

from unshuffle._core.arrays import Ints, Mask
from unshuffle._core.jit import kernel
from unshuffle._core.lanes import bit_count, lowest_bit
from unshuffle._runtime.parallel import in_blocks
from unshuffle.binary._bits import Bits

MOST_VERTICES = 40_000


def compatibility(bits: Bits, mismatches: int, n_jobs: int | None) -> Ints:
    """(rows, words), as signed words. Each row is compatible with itself."""
    has = np.ascontiguousarray(bits.has.T).view(np.int64)
    excludes = np.ascontiguousarray(bits.excludes.T).view(np.int64)
    graph = np.zeros((len(has), math.ceil(len(has) / 64)), np.int64)

    def compare(rows: slice) -> None:
        _compare(has, excludes, mismatches, rows.start, rows.stop, graph)

    in_blocks(compare, len(has), 1024, n_jobs)
    return graph


@kernel
def _compare(
    has: Ints, excludes: Ints, mismatches: int, first: int, last: int, graph: Ints
) -> None:
    for row in range(first, last):
        for other in range(len(has)):
            count = 0
            for word in range(has.shape[1]):
                count += bit_count(has[other, word] & excludes[row, word])
                if count > mismatches:
                    break
            graph[row, other >> 6] |= np.int64(count <= mismatches) << (other & 63)


def as_set(members: Mask) -> Ints:
    packed = np.packbits(members, axis=-1, bitorder="little")
    padding = [(0, 0)] * packed.ndim
    padding[-1] = (0, -packed.shape[-1] % 8)  # to whole words
    return np.pad(packed, padding).view(np.int64)


def as_mask(sets: Ints, n: int) -> Mask:
    return np.unpackbits(sets.view(np.uint8), axis=-1, count=n, bitorder="little").view(bool)


def subgraph(graph: Ints, vertices: Ints) -> Ints:
    blocks = np.array_split(vertices, 1 + len(vertices) // 1000)
    return np.vstack(
        [as_set(as_mask(graph[rows], len(graph)).take(vertices, axis=1)) for rows in blocks]
    )


@kernel
def _members(bits: Ints, within: Ints, found: Ints) -> int:
    """List in `found` the vertices that are in both sets; return their number."""
    count = 0
    for word in range(len(bits)):
        rest = bits[word] & within[word]
        while rest:
            found[count] = 64 * word + lowest_bit(rest)
            count += 1
            rest &= rest - 1
    return count


@kernel
def dominate(graph: Ints, live: Ints, first: int, last: int, representatives: Ints) -> int:
    """Remove the neighbours that fit wherever one of these vertices does; return how many."""
    found = np.empty(len(graph), np.int64)
    removed = 0
    for vertex in range(first, last):
        if live[vertex >> 6] >> (vertex & 63) & 1:
            for other in found[: _members(graph[vertex], live, found)]:
                word = 0
                while (
                    word < len(live) and graph[vertex, word] & live[word] & ~graph[other, word] == 0
                ):
                    word += 1
                if word == len(live) and other != vertex:
                    live[other >> 6] &= ~(1 << (other & 63))
                    representatives[other] = vertex
                    removed += 1
    return removed


@kernel
def components(graph: Ints, live: Ints, parts: Ints) -> None:
    queue = np.empty(len(graph), np.int64)
    unseen = live.copy()
    count = 0
    for start in range(len(graph)):
        if unseen[start >> 6] >> (start & 63) & 1:
            unseen[start >> 6] &= ~(1 << (start & 63))
            queue[0] = start
            head = 0
            tail = 1
            while head < tail:
                vertex = queue[head]
                parts[vertex] = count
                head += 1
                tail += _members(graph[vertex], unseen, queue[tail:])
                for word in range(len(unseen)):
                    unseen[word] &= ~graph[vertex, word]
            count += 1


@kernel
def greedy_cliques(graph: Ints, labels: Ints) -> None:
    """Start at the vertex with the fewest neighbours left, and add whichever keeps the most."""
    n = len(graph)
    full = np.full(graph.shape[1], -1)
    left = full.copy()
    found = np.empty(n, np.int64)
    degrees = np.empty(n, np.int64)
    for vertex in range(n):
        degrees[vertex] = _members(graph[vertex], full, found)
    for label in range(n):
        vertex = int(degrees.argmin())
        candidates = left.copy()
        if degrees[vertex] > n:
            return
        while vertex >= 0:
            labels[vertex] = label
            degrees[vertex] = 2 * n
            left[vertex >> 6] &= ~(1 << (vertex & 63))
            for other in found[: _members(graph[vertex], left, found)]:
                degrees[other] -= 1
            for word in range(len(left)):
                candidates[word] &= graph[vertex, word] & left[word]
            vertex = -1
            most = -1
            for other in found[: min(_members(candidates, full, found), 200)]:
                kept = 0
                for word in range(len(left)):
                    kept += bit_count(candidates[word] & graph[other, word])
                if kept > most:
                    vertex = other
                    most = kept


@kernel
def refit(graph: Ints, order: Ints, labels: Ints) -> int:
    """First fit. If each group is contiguous in `order`, their number cannot rise."""
    n = len(graph)
    places = np.empty(n, np.int64)
    left = np.full(graph.shape[1], -1)
    count = 0
    found = np.empty(n, np.int64)
    for place in range(n):
        places[order[place]] = place
    for start in order:
        if left[start >> 6] >> (start & 63) & 1:
            size = _members(graph[start], left, found)
            while size:
                vertex = found[0]
                for other in found[1:size]:
                    vertex = other if places[other] < places[vertex] else vertex
                labels[vertex] = count
                kept = 0
                left[vertex >> 6] &= ~(1 << (vertex & 63))
                for other in found[:size]:
                    found[kept] = other
                    kept += (other != vertex) & (graph[vertex, other >> 6] >> (other & 63) & 1)
                size = kept
            count += 1
    return count


@kernel
def grow_witness(graph: Ints, inside: Mask, draws: Ints) -> None:
    """Pairwise conflicting vertices: add a free one, or swap one in for its only neighbour."""
    n = len(graph)
    full = np.full(graph.shape[1], -1)
    found = np.empty(n, np.int64)
    inside_neighbours = np.zeros(n, np.int64)
    tabu_until = np.zeros(n, np.int64)
    sums = np.zeros(n, np.int64)  # of those neighbours' numbers, which names a single one
    degrees = np.empty(n, np.int64)
    for vertex in range(n):
        degrees[vertex] = _members(graph[vertex], full, found)
        if inside[vertex]:
            for other in found[: degrees[vertex]]:
                inside_neighbours[other] += 1
                sums[other] += vertex
    for step, draw in enumerate(draws):
        free = -1
        singles = 0
        for vertex in range(n):
            if inside_neighbours[vertex] == 0 and (free < 0 or degrees[vertex] < degrees[free]):
                free = vertex
            found[singles] = vertex
            can_enter = (not inside[vertex]) & (tabu_until[vertex] <= step)
            singles += (inside_neighbours[vertex] == 1) & can_enter
        if free < 0 and singles == 0:
            continue
        entering = free if free >= 0 else found[draw % singles]
        leaving = -1 if free >= 0 else sums[entering]
        for vertex, sign in ((leaving, -1), (entering, 1)):
            if vertex >= 0:
                inside[vertex] = sign > 0
                tabu_until[vertex] = step + 3 + draw % 7
                for other in found[: _members(graph[vertex], full, found)]:
                    inside_neighbours[other] += sign
                    sums[other] += sign * vertex


@kernel
def maximal_cliques(graph: Ints, starts: Ints, members: Ints, most_steps: int) -> int:
    """Bron and Kerbosch's method with a pivot. Return their number, or -1 if they do not fit."""
    n, words = graph.shape
    full = np.full(words, -1)
    found = np.empty(n, np.int64)
    deepest = 2
    for vertex in range(n):
        deepest = max(deepest, _members(graph[vertex], full, found) + 2)
    candidates, excluded, branches = np.zeros((3, deepest, words), np.int64)
    chosen = np.empty(deepest, np.int64)
    depth = 0
    count = 0
    fresh = True
    for vertex in range(n):
        candidates[0, vertex >> 6] |= 1 << (vertex & 63)
    while depth >= 0:
        if fresh:
            pivot = -1
            most = -1
            fresh = False
            for sets in (candidates, excluded):
                for other in found[: _members(sets[depth], full, found)]:
                    kept = -(candidates[depth, other >> 6] >> (other & 63) & 1)
                    most_steps -= words
                    for word in range(words):
                        kept += bit_count(candidates[depth, word] & graph[other, word])
                    if kept > most:
                        pivot = other
                        most = kept
            if most_steps < 0 or count + 1 == len(starts) or starts[count] + depth > len(members):
                return -1
            if pivot < 0:
                for place in range(depth):
                    members[starts[count] + place] = chosen[place]
                starts[count + 1] = starts[count] + depth
                count += 1
                depth -= 1
                continue
            for word in range(words):
                branches[depth, word] = candidates[depth, word] & ~graph[pivot, word]
            branches[depth, pivot >> 6] |= candidates[depth, pivot >> 6] & 1 << (pivot & 63)
        word = 0
        while word < words and branches[depth, word] == 0:
            word += 1
        if word == words:
            depth -= 1
            continue
        vertex = 64 * word + lowest_bit(branches[depth, word])
        bit = 1 << (vertex & 63)
        branches[depth, word] &= ~bit
        candidates[depth, word] &= ~bit
        for each in range(words):
            candidates[depth + 1, each] = candidates[depth, each] & graph[vertex, each]
            excluded[depth + 1, each] = excluded[depth, each] & graph[vertex, each]
        excluded[depth, word] |= bit
        chosen[depth] = vertex
        depth += 1
        fresh = True
    return count
