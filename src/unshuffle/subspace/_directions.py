"""Samples as directions. Multiples of one would explain only each other, so they count once."""

from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.labels import places_of
from unshuffle._runtime.parallel import runs_of

_GRID = 2**20  # steps per unit, to which rows are rounded for hashing
_MOST_COMPARED = 10_000
_MOST_COPIES = 30
_SKETCH = 48  # dimensions
_CLOSE = 0.15  # the sine of an angle
_JUMP = 4  # from the last copy to the first other sample


class Distinct(NamedTuple):
    firsts: Ints  # the longest sample of each direction, in an order that ignores that of X
    inverse: Ints  # each sample's place among them; -1 if it is zero
    hashes: Ints  # of every direction, near copies included
    hash_places: Ints  # and their places


def unit_rows(X: Floats) -> tuple[Floats, Floats]:
    """In float32; also their lengths. Zero rows stay zero."""
    rows = np.empty(X.shape, np.float32)
    lengths = np.empty(len(X))
    for some in runs_of(len(X), 1 + 2**16 // X.shape[1]):
        block = X[some].astype(float)
        largest = np.maximum(block.max(axis=1), -block.min(axis=1))
        block /= np.where(largest > 0, largest, 1)[:, None]
        sizes = np.sqrt(np.einsum("ij,ij->i", block, block))
        rows[some] = block / np.maximum(sizes, 1)[:, None]
        lengths[some] = sizes * largest
    return rows, lengths


def direction_hashes(rows: Floats) -> Ints:
    """A hash of each unit row, the same for its opposite, and 0 for a zero row."""
    factors = np.random.default_rng(0).integers(2**62, size=rows.shape[1])
    blocks = np.array_split(rows, 1 + rows.size // 2**16)
    return np.abs(
        np.concatenate([np.rint(block * _GRID).astype(np.int64) @ factors for block in blocks])
    )


def distinct_directions(rows: Floats, lengths: Floats) -> Distinct:
    hashes = direction_hashes(rows)
    longest = np.argsort(-lengths, kind="stable")
    firsts = longest[np.unique(hashes[longest], return_index=True)[1]]
    firsts = firsts[hashes[firsts] != 0]
    # Sorted by a random projection, since the least rounding would shuffle the hashes.
    projected = np.einsum("ij,j->i", rows, np.random.default_rng(0).normal(size=rows.shape[1]))
    firsts = firsts[np.argsort(np.abs(projected[firsts]), kind="stable")]
    inverse = places_of(hashes, hashes[firsts])
    kept, merged = np.unique(_near_copies(rows, firsts), return_inverse=True)
    return Distinct(firsts[kept], np.append(merged, -1)[inverse], hashes[firsts], merged)


def _near_copies(rows: Floats, firsts: Ints) -> Ints:
    """For each of `firsts`, the first of the directions that are far closer to it than the rest."""
    n = len(firsts)
    width = rows.shape[1]
    if not _MOST_COPIES < n <= _MOST_COMPARED:
        return np.arange(n)
    sketch = rows[firsts]
    if width > _SKETCH:
        projection = np.random.default_rng(0).standard_normal((width, _SKETCH), np.float32)
        sketch, _ = unit_rows(sketch @ projection)
    sketch = sketch.astype(float)
    representatives = np.arange(n)
    for some in runs_of(n, 512):
        squared_sines = np.maximum(1 - (sketch[some] @ sketch.T) ** 2, 1e-6)
        near = np.sort(np.partition(squared_sines, _MOST_COPIES, axis=1)[:, : _MOST_COPIES + 1])[
            :, 1:
        ]
        jumps = (near[:, 1:] > _JUMP**2 * near[:, :-1]) & (near[:, :-1] < _CLOSE**2)
        radius = np.where(jumps, near[:, :-1], -1).max(axis=1, keepdims=True)
        representatives[some] = np.where(
            jumps.any(axis=1), (squared_sines <= radius).argmax(axis=1), representatives[some]
        )
    representatives = representatives[representatives]
    sizes = np.bincount(representatives)[representatives]
    # A few close pairs are chance.
    return (
        representatives
        if np.mean(sizes > 1) > 0.5
        else np.where(sizes > 5, representatives, np.arange(n))
    )
