"""The third stage: from eigenvectors to exactly k clusters."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import pdist, squareform

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.jit import kernel
from unshuffle._core.labels import indicators, largest_first
from unshuffle._core.wording import check_choice
from unshuffle._runtime.parallel import one_blas_thread
from unshuffle.spectral._embedding import Embedding

_MOST_STEPS = 100
_SETTLED = 1e-4  # the share of the points that may still be moving


def round_embedding(embedding: Embedding, method: str = "directions") -> Ints:
    """Return as many clusters as there are vectors, none empty, numbered from the largest.

    Nothing is drawn at random.

    Parameters
    ----------
    embedding : Embedding
        From `embed_graph`.
    method : {"directions", "qr", "kmeans", "margin"}
        k-means on rows of unit length, weighted by degree and started from "qr"; pivoted QR alone
        (Damle, Minden and Ying 2019); k-means on the rows as they are; or Procrustes rotation
        onto the corners of a simplex (Zhang and Jordan 2008).
    """
    check_choice("method", method, list(ROUNDINGS))
    with one_blas_thread():
        return largest_first(ROUNDINGS[method](embedding))


def unit_rows(rows: Floats) -> Floats:
    return rows / np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-150)[:, None]


def pivots(rows: Floats) -> Ints:
    """The columns that QR with pivoting would choose of the transpose."""
    left = np.einsum("ij,ij->i", rows, rows)
    basis = np.zeros((0, rows.shape[1]))
    chosen = []
    for _ in range(rows.shape[1]):
        chosen.append(int(left.argmax()))
        direction = rows[chosen[-1]] - basis @ rows[chosen[-1]] @ basis
        basis = np.vstack([basis, unit_rows(direction[None])])
        left -= (rows @ basis[-1]) ** 2
        left[chosen[-1]] = -np.inf
    return np.array(chosen)


def highest(scores: Floats) -> Ints:
    """Each row's best column. A column that wins none takes the row that loses least by it."""
    labels = scores.argmax(axis=1)
    sizes = np.bincount(labels, minlength=scores.shape[1])
    for empty in np.flatnonzero(sizes == 0):
        losses = np.where(sizes[labels] > 1, scores.max(axis=1) - scores[:, empty], np.inf)
        sizes[labels[losses.argmin()]] -= 1
        labels[losses.argmin()] = empty
        sizes[empty] = 1
    return labels


def lloyd(rows: Floats, labels: Ints, weights: Floats | None = None) -> Ints:
    """k-means from the given clusters, none of which is ever emptied."""
    weights = np.ones(len(rows)) if weights is None else weights
    labels = labels.astype(np.intp)
    rows = np.ascontiguousarray(rows, np.float64)
    for _ in range(_MOST_STEPS):
        means = centres(rows, labels, weights)
        gaps = squareform(pdist(means, "sqeuclidean")) + np.diag(np.full(len(means), np.inf))
        moved = _reassign(rows, means, gaps.min(axis=1) / 4, labels, np.bincount(labels))
        if moved <= _SETTLED * len(rows):
            break
    return labels


def centres(rows: Floats, labels: Ints, weights: Floats) -> Floats:
    members = indicators(labels)
    members.data = weights
    return members.T @ rows / np.bincount(labels, weights)[:, None]


@kernel
def _reassign(rows: Floats, means: Floats, clear: Floats, labels: Ints, sizes: Ints) -> int:
    """A row whose squared distance to its centre is under `clear` has no nearer one."""
    moved = 0
    for row in range(len(rows)):
        own = labels[row]
        best, least = own, np.inf
        for step in range(len(means)):
            other = own + step - len(means) * (own + step >= len(means))
            square = 0.0
            for column in range(rows.shape[1]):
                square += (rows[row, column] - means[other, column]) ** 2
            if square < least:
                best, least = other, square
            if step == 0 and (square <= clear[own] or sizes[own] == 1):
                break
        labels[row] = best
        sizes[own] -= 1
        sizes[best] += 1
        moved += best != own
    return moved


def by_qr(embedding: Embedding) -> Ints:
    rows = embedding.vectors * np.sqrt(embedding.masses)[:, None]
    left, _, right = np.linalg.svd(rows[pivots(rows)].T)
    return highest(np.abs(rows @ (left @ right)))


def by_directions(embedding: Embedding) -> Ints:
    return lloyd(unit_rows(embedding.vectors), by_qr(embedding), embedding.masses)


def by_kmeans(embedding: Embedding) -> Ints:
    return lloyd(embedding.vectors, by_qr(embedding))


def informative(embedding: Embedding) -> Floats:
    """The k - 1 vectors that are left without the constant one."""
    constant = embedding.masses @ embedding.vectors
    return embedding.vectors @ np.linalg.svd(constant[None])[2][1:].T


def against_zero(scores: Floats) -> Ints:
    """The largest of k - 1 scores, or the last label where none is positive."""
    return highest(np.column_stack([scores, np.zeros(len(scores))]))


def by_margin(embedding: Embedding) -> Ints:
    vectors = informative(embedding)
    labels = by_qr(embedding)
    k = vectors.shape[1] + 1
    corners = np.eye(k)[:, :-1] - 1 / k
    for _ in range(_MOST_STEPS if k > 1 else 0):
        turn = orthogonal_procrustes(vectors * embedding.masses[:, None], corners[labels])[0]
        before = labels
        labels = against_zero(vectors @ turn)
        if np.mean(before != labels) <= _SETTLED:
            break
    return labels


def confidences(embedding: Embedding, labels: Ints) -> Floats:
    """The share of its own cluster, when a vertex is written as a mixture of the centres."""
    rows = unit_rows(embedding.vectors)
    shares = rows @ np.linalg.pinv(centres(rows, labels, embedding.masses), 1e-6)
    np.maximum(shares, 1e-12, out=shares)
    return shares[np.arange(len(labels)), labels] / shares.sum(axis=1)


ROUNDINGS: dict[str, Callable[[Embedding], Ints]] = {
    "directions": by_directions,
    "qr": by_qr,
    "kmeans": by_kmeans,
    "margin": by_margin,
}
