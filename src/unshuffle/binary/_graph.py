"""The graph of compatible rows, as one set of bits per row, and the searches on it."""

import numpy as np

from unshuffle._core.arrays import Ints, Mask
from unshuffle._core.jit import kernel
from unshuffle._core.lanes import bit_count, lowest_bit
from unshuffle._runtime.parallel import in_blocks
from unshuffle.binary._bits import Bits

MOST_VERTICES = 40_000


def compatibility(bits: Bits, mismatches: int, n_jobs: int | None) -> Ints:
    """(rows, words), as signed words. Each row is compatible with itself."""
    has, bars = (np.ascontiguousarray(side.T).view(np.int64) for side in bits)
    graph = np.zeros((len(has), -(-len(has) // 64)), np.int64)
    in_blocks(
        lambda rows: _compare(has, bars, mismatches, rows.start, rows.stop, graph),
        len(has),
        1024,
        n_jobs,
    )
    return graph


@kernel
def _compare(has: Ints, bars: Ints, mismatches: int, first: int, last: int, graph: Ints) -> None:
    for row in range(first, last):
        for other in range(len(has)):
            count = 0
            for word in range(has.shape[1]):
                count += bit_count(has[other, word] & bars[row, word])
                if count > mismatches:
                    break
            graph[row, other >> 6] |= np.int64(count <= mismatches) << (other & 63)


def as_set(members: Mask) -> Ints:
    packed = np.packbits(members, axis=-1, bitorder="little")
    return np.pad(packed, [(0, 0)] * (packed.ndim - 1) + [(0, -packed.shape[-1] % 8)]).view(
        np.int64
    )


def as_mask(sets: Ints, n: int) -> Mask:
    return np.unpackbits(sets.view(np.uint8), axis=-1, count=n, bitorder="little").view(bool)


def subgraph(graph: Ints, vertices: Ints) -> Ints:
    blocks = np.array_split(vertices, 1 + len(vertices) // 1000)
    return np.vstack(
        [as_set(as_mask(graph[rows], len(graph)).take(vertices, axis=1)) for rows in blocks]
    )


@kernel
def _members(bits: Ints, within: Ints, found: Ints) -> int:
    count = 0
    for word in range(len(bits)):
        rest = bits[word] & within[word]
        while rest:
            found[count] = 64 * word + lowest_bit(rest)
            count += 1
            rest &= rest - 1
    return count


@kernel
def dominate(graph: Ints, live: Ints, first: int, last: int, leaders: Ints) -> int:
    """Let each neighbour of these vertices follow it, if it fits wherever the vertex does."""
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
                    leaders[other] = vertex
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
        options = left.copy()
        if degrees[vertex] > n:
            return
        while vertex >= 0:
            labels[vertex] = label
            degrees[vertex] = 2 * n
            left[vertex >> 6] &= ~(1 << (vertex & 63))
            for other in found[: _members(graph[vertex], left, found)]:
                degrees[other] -= 1
            for word in range(len(left)):
                options[word] &= graph[vertex, word] & left[word]
            vertex, most = -1, -1
            for other in found[: min(_members(options, full, found), 200)]:
                kept = 0
                for word in range(len(left)):
                    kept += bit_count(options[word] & graph[other, word])
                if kept > most:
                    vertex, most = other, kept


@kernel
def refit(graph: Ints, order: Ints, labels: Ints) -> int:
    """First fit. With whole groups in a row in `order`, their number cannot rise."""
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
    """Pairwise conflicting vertices: add a free one, or swap in one that has a single rival."""
    n = len(graph)
    full = np.full(graph.shape[1], -1)
    found = np.empty(n, np.int64)
    rivals = np.zeros(n, np.int64)
    banned = np.zeros(n, np.int64)
    sums = np.zeros(n, np.int64)
    degrees = np.empty(n, np.int64)
    for vertex in range(n):
        degrees[vertex] = _members(graph[vertex], full, found)
        for other in found[: degrees[vertex] * inside[vertex]]:
            rivals[other] += 1
            sums[other] += vertex
    for step, draw in enumerate(draws):
        free = -1
        singles = 0
        for vertex in range(n):
            if rivals[vertex] == 0 and (free < 0 or degrees[vertex] < degrees[free]):
                free = vertex
            found[singles] = vertex
            singles += (rivals[vertex] == 1) & (not inside[vertex]) & (banned[vertex] <= step)
        if free < 0 and singles == 0:
            continue
        entering = free if free >= 0 else found[draw % singles]
        for vertex, sign in ((-1 if free >= 0 else sums[entering], -1), (entering, 1)):
            if vertex >= 0:
                inside[vertex] = sign > 0
                banned[vertex] = step + 3 + draw % 7
                for other in found[: _members(graph[vertex], full, found)]:
                    rivals[other] += sign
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
    options, passed, todo = np.zeros((3, deepest, words), np.int64)
    chosen = np.empty(deepest, np.int64)
    depth = 0
    count = 0
    fresh = True
    for vertex in range(n):
        options[0, vertex >> 6] |= 1 << (vertex & 63)
    while depth >= 0:
        if fresh:
            pivot = -1
            most = -1
            fresh = False
            for sets in (options, passed):
                for other in found[: _members(sets[depth], full, found)]:
                    kept = -(options[depth, other >> 6] >> (other & 63) & 1)
                    most_steps -= words
                    for word in range(words):
                        kept += bit_count(options[depth, word] & graph[other, word])
                    if kept > most:
                        pivot, most = other, kept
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
                todo[depth, word] = options[depth, word] & ~graph[pivot, word]
            todo[depth, pivot >> 6] |= options[depth, pivot >> 6] & 1 << (pivot & 63)
        word = 0
        while word < words and todo[depth, word] == 0:
            word += 1
        if word == words:
            depth -= 1
            continue
        vertex = 64 * word + lowest_bit(todo[depth, word])
        bit = 1 << (vertex & 63)
        todo[depth, word] &= ~bit
        options[depth, word] &= ~bit
        for each in range(words):
            options[depth + 1, each] = options[depth, each] & graph[vertex, each]
            passed[depth + 1, each] = passed[depth, each] & graph[vertex, each]
        passed[depth, word] |= bit
        chosen[depth] = vertex
        depth += 1
        fresh = True
    return count
