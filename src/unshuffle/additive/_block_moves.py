"""Moving objects between the clusters of a block model."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.jit import kernel
from unshuffle._core.labels import indicators

_MAX_PASSES = 100


class Rows(NamedTuple):
    """A table's rows, one after another. A dense table lists no columns."""

    starts: Ints
    columns: Ints
    values: Floats


class Network(NamedTuple):
    """Similarities with 0 on the diagonal. `level` is yet to be taken from every pair."""

    table: Any
    transposed: Any  # the same object if the table is symmetric
    level: float


class Blocks(NamedTuple):
    labels: Ints
    sums: Floats  # (k, k), of the shifted similarities
    explained: float


def cells_in_blocks(labels: Ints) -> Floats:
    sizes = np.bincount(labels).astype(np.float64)
    return np.outer(sizes, sizes) - np.diag(sizes)


def local_search(network: Network, labels: Ints) -> Blocks:
    """Move each object in turn to its best cluster, emptying none, until no move gains."""
    table, transposed, level = network
    labels = labels.astype(np.intp)
    members = indicators(labels).T.tocsr()
    received = _dense(members @ table)
    directed = transposed is not table
    sent = _dense(members @ transposed) if directed else received
    cells = cells_in_blocks(labels)
    sums = np.ascontiguousarray(members @ sent.T) - level * cells
    sizes = np.bincount(labels).astype(np.float64)
    rows = _rows(table)
    columns = _rows(transposed)
    for _ in range(_MAX_PASSES):
        min_gain = 1e-12 * _explained(sums, labels)
        moved = _pass(rows, columns, directed, level, min_gain, labels, sizes, sums, sent, received)
        if not moved:
            break
    return Blocks(labels, sums, _explained(sums, labels))


def _explained(sums: Floats, labels: Ints) -> float:
    return float((sums**2 / cells_in_blocks(labels).clip(min=1)).sum())


def _dense(table: Any) -> Floats:
    return table.toarray(order="C") if sparse.issparse(table) else np.ascontiguousarray(table)


def _rows(table: Any) -> Rows:
    if sparse.issparse(table):
        columns = table.indices.astype(np.int32, copy=False)
        return Rows(table.indptr.astype(np.int64), columns, table.data)
    return Rows(np.arange(len(table) + 1) * len(table), np.empty(0, np.int32), table.ravel())


@kernel
def _pass(
    rows: Rows,
    columns: Rows,
    directed: bool,
    level: float,
    min_gain: float,
    labels: Ints,
    sizes: Floats,
    sums: Floats,
    sent: Floats,
    received: Floats,
) -> int:
    """`sent[c, i]` is the sum of row i over cluster c, and `received[c, i]` that of column i."""
    k = len(sizes)
    outward = np.empty(k)
    inward = np.empty(k)
    inverse = np.empty(k)
    moves = 0
    for i in range(len(labels)):
        home = labels[i]
        if sizes[home] == 1:
            continue
        sizes[home] -= 1
        for c in range(k):
            outward[c] = sent[c, i] - level * sizes[c]
            inward[c] = received[c, i] - level * sizes[c]
            inverse[c] = 1 / sizes[c]
            sums[home, c] -= outward[c]
            sums[c, home] -= inward[c]

        target = home
        best = -np.inf
        for c in range(k):
            before = after = 0.0
            for other in range(k):
                weight = inverse[other] * (other != c)
                there = sums[c, other]
                back = sums[other, c]
                before += weight * (there**2 + back**2)
                after += weight * ((there + outward[other]) ** 2 + (back + inward[other]) ** 2)
            after += (sums[c, c] + outward[c] + inward[c]) ** 2 * inverse[c]
            if sizes[c] > 1:
                before += sums[c, c] ** 2 / (sizes[c] - 1)
            gain = after / (sizes[c] + 1) - before * inverse[c] + min_gain * (c == home)
            if gain > best or (gain == best and c == home):
                target = c
                best = gain

        sizes[target] += 1
        for c in range(k):
            sums[target, c] += outward[c]
            sums[c, target] += inward[c]
        if target != home:
            labels[i] = target
            moves += 1
            _transfer(rows, i, received[home], received[target])
            if directed:
                _transfer(columns, i, sent[home], sent[target])
    return moves


@kernel
def _transfer(rows: Rows, i: int, source: Floats, target: Floats) -> None:
    first, last = rows.starts[i], rows.starts[i + 1]
    values = rows.values[first:last]
    if len(rows.columns):
        for place, j in enumerate(rows.columns[first:last]):
            source[j] -= values[place]
            target[j] += values[place]
    else:
        for j in range(len(values)):
            source[j] -= values[j]
            target[j] += values[j]
