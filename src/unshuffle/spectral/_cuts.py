"""Finding one good cut: along a vector, exactly, or by moving single vertices."""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints, Mask, Sparse
from unshuffle._core.errors import InputError
from unshuffle._core.jit import kernel

CRITERIA = ("normalised", "association", "ratio", "average", "min-max", "conductance", "minimum")
_MAX_EXACT = 3000


class Sweep(NamedTuple):
    """Entry i is about the first i + 1 vertices of `order`, against the rest."""

    order: Ints
    cuts: Floats
    volumes: Floats  # (2, n - 1): of both sides
    allowed: Mask  # not between equal values

    @property
    def sizes(self) -> Floats:
        sizes = np.arange(1.0, len(self.order))
        return np.array([sizes, sizes[::-1]])

    def side(self, place: int) -> Mask:
        return self.order.argsort() <= place

    def costs(self, criterion: str) -> Floats:
        """For "association", which is 2 minus the normalised cut, return the normalised cut."""
        if criterion in ("ratio", "average"):
            denominators = self.sizes
        elif criterion == "min-max":
            denominators = np.where(self.sizes > 1, np.maximum(self.volumes - self.cuts, 0), 0)
        else:
            denominators = self.volumes
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            shares = np.where(self.cuts > 0, self.cuts / denominators, 0)
        return shares.max(axis=0) if criterion == "conductance" else shares.sum(axis=0)


def sweep(graph: Sparse, vector: Floats, volumes: Floats) -> Sweep:
    order = np.argsort(-vector, kind="stable")
    places = order.argsort()
    pairs = graph.tocoo()
    heads = places[pairs.row]
    cut_changes = np.bincount(heads, pairs.data * np.sign(places[pairs.col] - heads), len(order))
    ordered = volumes[order]
    sides = np.array([ordered.cumsum()[:-1], ordered[::-1].cumsum()[-2::-1]])
    # Each cut is summed from the side of lower volume, which loses less precision.
    from_left = cut_changes.cumsum()[:-1]
    from_right = -cut_changes[::-1].cumsum()[-2::-1]
    cuts = np.where(sides[0] <= sides[1], from_left, from_right)
    allowed = -np.diff(vector[order]) > 1e-9 * np.abs(vector).max()
    if not allowed.any():  # a constant vector
        allowed[:] = True
    return Sweep(order, np.maximum(cuts, 0), sides, allowed)


def exact_minimum_cut(graph: Sparse) -> tuple[Mask, float]:
    """The exact minimum cut (Stoer and Wagner 1997)."""
    if graph.shape[0] > _MAX_EXACT:
        raise InputError(f"The minimum cut takes at most {_MAX_EXACT:,} vertices.")
    side = np.zeros(graph.shape[0], bool)
    return side, _stoer_wagner(graph.toarray(), side)


@kernel
def _stoer_wagner(weights: Floats, side: Mask) -> float:
    owners = np.arange(len(side))
    least = np.inf
    for size in range(len(side), 1, -1):
        attachment = np.zeros(size)
        before = 0
        last = 0
        for _ in range(size - 1):
            attachment[last] = -np.inf
            before = last
            for other in range(size):
                attachment[other] += weights[before, other]
            last = int(attachment.argmax())
        if attachment[last] < least:
            least = attachment[last]
            for vertex in range(len(side)):
                side[vertex] = owners[vertex] == last
        # The last merges into the one before it, and the final row takes its place.
        for other in range(size):
            weights[before, other] += weights[last, other]
            weights[other, before] = weights[before, other]
        for other in range(size):
            weights[last, other] = weights[other, last] = weights[size - 1, other]
        for vertex in range(len(side)):
            owner = before if owners[vertex] == last else owners[vertex]
            owners[vertex] = last if owner == size - 1 else owner
    return least


def refine_partition(
    graph: Sparse,
    labels: Ints | Mask,
    masses: Floats,
    loops: Floats,
    max_iter: int,
    *,
    min_max: bool = False,
) -> tuple[Ints, Floats, int]:
    """Move vertices, one at a time, while that raises Σ association / mass over the clusters.

    `loops` is added to the diagonal. With `min_max`, Σ mass / association is lowered instead.
    Returns the labels, each cluster's term, and the number of passes.
    """
    labels = labels.astype(np.intp)
    pairs = graph.tocoo()
    inner = pairs.data * (labels[pairs.row] == labels[pairs.col])
    inside = np.bincount(labels, loops + np.bincount(pairs.row, inner, len(labels)))
    loops = loops + graph.diagonal()
    totals = np.array([inside, np.bincount(labels, masses), np.bincount(labels)], float)
    passes = 1
    while True:
        moved = _move(
            graph.indptr, graph.indices, graph.data, masses, loops, min_max, labels, totals
        )
        if not moved or passes >= max_iter:
            break
        passes += 1
    terms = [_objective_term(association, mass, min_max) for association, mass, _ in totals.T]
    return labels, np.array(terms), passes


@kernel
def _objective_term(association: float, mass: float, min_max: bool) -> float:
    return -mass / max(association, 1e-9 * mass) if min_max else association / max(mass, 1e-300)


@kernel
def _move(
    starts: Ints,
    ends: Ints,
    weights: Floats,
    masses: Floats,
    loops: Floats,
    min_max: bool,
    labels: Ints,
    totals: Floats,
) -> int:
    inside = totals[0]
    mass = totals[1]
    sizes = totals[2]
    added = np.empty(len(sizes))
    moved = 0
    for vertex in range(len(labels)):
        own = labels[vertex]
        weight = masses[vertex]
        if sizes[own] == 1:
            continue
        added[:] = loops[vertex]
        for edge in range(starts[vertex], starts[vertex + 1]):
            added[labels[ends[edge]]] += 2 * weights[edge] * (ends[edge] != vertex)
        best = own
        now = _objective_term(inside[own], mass[own], min_max)
        best_gain = (
            now
            - _objective_term(inside[own] - added[own], mass[own] - weight, min_max)
            + 1e-12 * abs(now)
        )
        for other in range(len(sizes)):
            gain = _objective_term(inside[other] + added[other], mass[other] + weight, min_max)
            gain -= _objective_term(inside[other], mass[other], min_max)
            if other != own and gain > best_gain:
                best = other
                best_gain = gain
        if best != own:
            labels[vertex] = best
            moved += 1
            for cluster, sign in ((own, -1), (best, 1)):
                inside[cluster] += sign * added[cluster]
                mass[cluster] += sign * weight
                sizes[cluster] += sign
    return moved
