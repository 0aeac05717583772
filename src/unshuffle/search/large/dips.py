"""Cutting the micro-clusters into modes, wherever the samples thin out between two sets of them.

Among very many samples every null is wrong, and provably so. The test here asks instead for a
departure of a stated size: a dip in which the density is at most `DEEP` of the lower of its two
banks. No skewed, heavy-tailed or bent cloud has one, however many samples show its shape.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.labels import indicators
from unshuffle._core.limits import MAX_K
from unshuffle.search.evidence import ALPHA
from unshuffle.search.large.micro_clusters import MicroClusters

DEEP = 0.5
_FEWEST = 20
_LEAST_SHARE = 0.0005
_CUTS_TRIED = 6
_WIDTHS = 8
_LOOKS = 500  # about as many cuts, widths and places as are tried
_HOPS = 3
_TOUCHING = 0.02  # of the smaller one's samples
_TUBE = 2.5
_STEPS = 5
_PLAIN = 0.1  # so deep a dip needs no closer look


class Dip(NamedTuple):
    depth: float  # its density over that of the lower side
    p_value: float  # against a depth of DEEP or more


class Modes(NamedTuple):
    groups: Ints  # of each micro-cluster
    p_value: float  # of the clearest dip


class _Landscape(NamedTuple):
    points: Floats
    assignments: Ints
    micro_clusters: MicroClusters
    contact: Floats  # between micro-clusters: the samples that they share


def find_modes(points: Floats, assignments: Ints, micro_clusters: MicroClusters) -> Modes:
    """`points` are in random order, and `assignments` are their micro-clusters."""
    landscape = _Landscape(
        points, assignments, micro_clusters, _contact(points, assignments, micro_clusters)
    )
    sets = _nested_sets(landscape.contact, micro_clusters.sizes)
    fewest = max(_FEWEST, _LEAST_SHARE * len(points))
    groups = np.zeros(len(micro_clusters.sizes), int)
    cut: list[Dip] = []
    refused = [Dip(1.0, 1.0)]
    waiting = [0]
    while waiting and len(cut) + 1 < MAX_K:
        inside = groups == (group := waiting.pop(0))
        for side in _weakest_cuts(landscape, sets, inside, fewest):
            dip = _between(landscape, side, inside & ~side)
            if dip.p_value <= ALPHA:
                cut.append(dip)
                groups[side] = len(cut)
                waiting += [group, len(cut)]
                break
            refused.append(dip)
    groups = _rejoined(landscape, groups)
    if groups.any():
        return Modes(groups, min(dip.p_value for dip in cut))
    return Modes(groups, min(dip.p_value for dip in refused))


def _rejoined(landscape: _Landscape, groups: Ints) -> Ints:
    """A cut along a dip can take an odd micro-cluster with it. Join each to its own mode."""
    tried = set()
    while True:
        members = indicators(groups).toarray()
        sizes = landscape.micro_clusters.sizes @ members
        ties = np.triu(members.T @ landscape.contact @ members, 1) / np.minimum.outer(sizes, sizes)
        pairs = np.argwhere(ties > _TOUCHING)
        for one, other in pairs[np.argsort(-ties[ties > _TOUCHING], kind="stable")]:
            sides = groups == one, groups == other
            if (key := (sides[0].tobytes(), sides[1].tobytes())) not in tried:
                tried.add(key)
                if _between(landscape, *sides).p_value > ALPHA:
                    groups = np.unique(np.where(sides[1], one, groups), return_inverse=True)[1]
                    break
        else:
            return groups


def _between(landscape: _Landscape, one: Mask, other: Mask) -> Dip:
    for places in _across(landscape, one, other):
        dip = _dip(places)
        if dip.p_value > ALPHA or dip.depth < _PLAIN:
            break
    return dip


def _contact(points: Floats, assignments: Ints, micro_clusters: MicroClusters) -> Floats:
    count = len(micro_clusters.sizes)
    contact = np.zeros((count, count))
    for first in range(0, len(points), 8192):
        weights = micro_clusters.weights(points[first : first + 8192])
        weights[weights < 1e-12] = 0
        contact += weights.T @ weights
    np.fill_diagonal(contact, 0)
    # Where no sample is shared, the nearer micro-clusters still come first.
    squares = np.sum((micro_clusters.centres[:, None] - micro_clusters.centres) ** 2, axis=2)
    return contact + 1e-9 / (1 + squares) * (1 - np.eye(count))


def _nested_sets(contact: Floats, sizes: Ints) -> Mask:
    """Each set that forms as micro-clusters merge, first those that share most of the smaller."""
    contact = contact.copy()
    sizes = sizes.copy()
    alive = np.ones(len(sizes), bool)
    current = np.eye(len(sizes), dtype=bool)
    sets = list(current.copy())
    for _ in range(len(sizes) - 2):
        ties = np.where(np.outer(alive, alive), contact / np.minimum.outer(sizes, sizes), -1)
        np.fill_diagonal(ties, -1)
        kept, gone = np.unravel_index(ties.argmax(), ties.shape)
        contact[kept] += contact[gone]
        contact[:, kept] += contact[:, gone]
        sizes[kept] += sizes[gone]
        current[kept] |= current[gone]
        alive[gone] = False
        sets.append(current[kept].copy())
    return np.array(sets)


def _weakest_cuts(landscape: _Landscape, sets: Mask, inside: Mask, fewest: float) -> Mask:
    """The smaller side of the cuts through `inside` that share the least of its samples."""
    sizes = landscape.micro_clusters.sizes
    sides = sets & inside
    larger = 2 * (sides @ sizes) > inside @ sizes
    sides = np.unique(np.where(larger[:, None], inside & ~sides, sides), axis=0)
    sides = sides[sides @ sizes >= fewest]
    shared = np.sum((sides @ landscape.contact) * (inside & ~sides), axis=1)
    return sides[np.argsort(shared / (sides @ sizes), kind="stable")[:_CUTS_TRIED]]


def _across(landscape: _Landscape, one: Mask, other: Mask) -> Iterator[Floats]:
    """The signed distance to the border, of the samples around the best bridge over it.

    Each estimate is better than the last, and the first may be half of the truth. Far samples
    stay out: those of a winding trajectory would all pile up at one distance.
    """
    points, assignments, micro_clusters, contact = landscape
    bridge = np.unravel_index((contact * np.outer(one, other)).argmax(), contact.shape)
    touching = contact > _TOUCHING / 2 * np.minimum.outer(
        micro_clusters.sizes, micro_clusters.sizes
    )
    touching[np.arange(len(contact)), contact.argmax(axis=1)] = True
    around = np.isin(np.arange(len(contact)), bridge)
    for _ in range(_HOPS):
        around |= (touching | touching.T) @ around & (one | other)
    near = feet = points[around[assignments]]
    centres = micro_clusters.weights(near) @ micro_clusters.centres
    near_side = micro_clusters.only(one)
    far_side = micro_clusters.only(other)
    for _ in range(_STEPS):
        start = near_side.weights(feet) @ near_side.centres
        end = far_side.weights(feet) @ far_side.centres
        way = end - start
        way /= np.sqrt(np.einsum("ij,ij->i", way, way) + 1e-18)[:, None]
        along = np.einsum("ij,ij->i", near - (start + end) / 2, way)
        aside = centres - (start + end) / 2
        aside -= np.einsum("ij,ij->i", aside, way)[:, None] * way
        yield np.sort(along[np.einsum("ij,ij->i", aside, aside) < _TUBE**2])
        feet = near - along[:, None] * way


def _dip(places: Floats) -> Dip:
    """Of the windows near 0, the one that is most surely emptier than a window on each side."""
    below, above = places[places < 0], places[places >= 0]
    if not len(below) or not len(above):
        return Dip(1.0, 1.0)
    reach = min(-float(np.median(below)), float(np.median(above)))
    best = Dip(1.0, 1.0)
    for width in 1.5 * max(reach, 1e-6) * 0.7 ** np.arange(_WIDTHS):
        farthest = max(-np.quantile(below, 0.1), np.quantile(above, 0.9))
        steps = int(min(4 * farthest / width, 2000)) + 8
        middles = np.arange(-steps, steps + 1) * width / 4
        counts = np.searchsorted(places, middles + width / 2)
        counts -= np.searchsorted(places, middles - width / 2)
        left, right = np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1]
        central = np.flatnonzero(np.abs(middles) <= 0.7 * reach)
        floors = counts[central]
        banks = np.minimum(left[central - 4], right[central + 4])
        chances = np.minimum(1, _LOOKS * bdtr(floors, floors + banks, DEEP / (1 + DEEP)))
        depths = np.minimum(1, (floors + 1e-9) / (banks + 1e-9))
        at = np.lexsort((depths, chances))[0]
        best = min(best, Dip(depths[at], chances[at]), key=lambda dip: dip[::-1])
    return best
