"""The third stage: from eigenvectors to exactly k clusters."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import pdist, squareform

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.jit import kernel
from unshuffle._core.labels import indicators, largest_first
from unshuffle._core.wording import check_choice
from unshuffle._runtime.blas import one_blas_thread
from unshuffle.spectral._embedding import Embedding

_MAX_STEPS = 100
_TOLERANCE = 1e-4  # the share of the points that may still be moving


def round_embedding(embedding: Embedding, method: str = "directions") -> Ints:
    """Turn an embedding into as many clusters as it has vectors.

    Nothing is drawn at random.

    Parameters
    ----------
    embedding : Embedding
        From `embed_graph`.
    method : {"directions", "qr", "kmeans", "margin"}, default="directions"
        k-means on rows of unit length, weighted by degree and started from "qr"; pivoted QR alone
        (Damle, Minden and Ying 2019); k-means on the rows as they are; or Procrustes rotation
        onto the corners of a simplex (Zhang and Jordan 2008).

    Returns
    -------
    ndarray of shape (n_samples,)
        The cluster of each vertex, numbered from 0 by falling size. None is empty.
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


def argmax_nonempty(scores: Floats) -> Ints:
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
    # scikit-learn's KMeans is slower from such a start, most of all on small inputs.
    weights = np.ones(len(rows)) if weights is None else weights
    labels = labels.astype(np.intp)
    rows = np.ascontiguousarray(rows, np.float64)
    for _ in range(_MAX_STEPS):
        means = centres(rows, labels, weights)
        gaps = squareform(pdist(means, "sqeuclidean")) + np.diag(np.full(len(means), np.inf))
        clear = gaps.min(axis=1) / 4
        moved = _reassign(rows, means, clear, labels, np.bincount(labels))
        if moved <= _TOLERANCE * len(rows):
            break
    return labels


def centres(rows: Floats, labels: Ints, weights: Floats) -> Floats:
    members = indicators(labels)
    members.data = weights
    return members.T @ rows / np.bincount(labels, weights)[:, None]


@kernel
def _reassign(rows: Floats, means: Floats, clear: Floats, labels: Ints, sizes: Ints) -> int:
    """Move each row to its nearest centre, and count the moves.

    A row within the squared distance `clear` of its own centre cannot have a nearer one.
    """
    moved = 0
    for row in range(len(rows)):
        own = labels[row]
        best = own
        least = np.inf
        for step in range(len(means)):
            other = own + step - len(means) * (own + step >= len(means))
            square = 0.0
            for column in range(rows.shape[1]):
                square += (rows[row, column] - means[other, column]) ** 2
            if square < least:
                best = other
                least = square
            if step == 0 and (square <= clear[own] or sizes[own] == 1):
                break
        labels[row] = best
        sizes[own] -= 1
        sizes[best] += 1
        moved += best != own
    return moved


def round_by_qr(embedding: Embedding) -> Ints:
    rows = embedding.vectors * np.sqrt(embedding.masses)[:, None]
    left, _, right = np.linalg.svd(rows[pivots(rows)].T)
    return argmax_nonempty(np.abs(rows @ (left @ right)))


def round_by_directions(embedding: Embedding) -> Ints:
    return lloyd(unit_rows(embedding.vectors), round_by_qr(embedding), embedding.masses)


def round_by_kmeans(embedding: Embedding) -> Ints:
    return lloyd(embedding.vectors, round_by_qr(embedding))


def nontrivial_vectors(embedding: Embedding) -> Floats:
    """The k - 1 vectors that span the embedding once the constant vector is removed."""
    constant = embedding.masses @ embedding.vectors
    return embedding.vectors @ np.linalg.svd(constant[None])[2][1:].T


def argmax_against_zero(scores: Floats) -> Ints:
    """The largest of k - 1 scores, or the last label where none is positive."""
    return argmax_nonempty(np.column_stack([scores, np.zeros(len(scores))]))


def round_by_margin(embedding: Embedding) -> Ints:
    vectors = nontrivial_vectors(embedding)
    labels = round_by_qr(embedding)
    k = vectors.shape[1] + 1
    if k == 1:
        return labels
    corners = np.eye(k)[:, :-1] - 1 / k
    for _ in range(_MAX_STEPS):
        rotation = orthogonal_procrustes(vectors * embedding.masses[:, None], corners[labels])[0]
        before = labels
        labels = argmax_against_zero(vectors @ rotation)
        if np.mean(before != labels) <= _TOLERANCE:
            break
    return labels


def confidences(embedding: Embedding, labels: Ints) -> Floats:
    """The share of its own cluster, when a vertex is written as a mixture of the centres."""
    rows = unit_rows(embedding.vectors)
    shares = rows @ np.linalg.pinv(centres(rows, labels, embedding.masses), 1e-6)
    np.maximum(shares, 1e-12, out=shares)
    return shares[np.arange(len(labels)), labels] / shares.sum(axis=1)


ROUNDINGS: dict[str, Callable[[Embedding], Ints]] = {
    "directions": round_by_directions,
    "qr": round_by_qr,
    "kmeans": round_by_kmeans,
    "margin": round_by_margin,
}
