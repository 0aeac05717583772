"""Clustering the rows and the columns of a table together."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, BiclusterMixin
from sklearn.utils.validation import validate_data

from unshuffle._core.arrays import Ints, Sparse
from unshuffle._core.eigen import highest_pairs
from unshuffle._core.errors import InputError
from unshuffle._core.graphs import as_weights
from unshuffle._core.labels import indicators, largest_first
from unshuffle._core.matrices import dense
from unshuffle._core.parameters import check_count
from unshuffle._core.seeds import RandomState, as_seed
from unshuffle._core.wording import check_choice, counted
from unshuffle._runtime.parallel import one_blas_thread
from unshuffle.spectral._embedding import Embedding, Problem, most_suggested, solve, suggest_k
from unshuffle.spectral._graph import worth_keeping
from unshuffle.spectral._rounding import by_qr, confidences, lloyd

_MOST_DENSE = 2000  # of the shorter side


def embed_table(table: Sparse, count: int, seed: int = 0, n_jobs: int | None = 1) -> Embedding:
    """That of the graph between the rows and the columns, none empty; the rows come first.

    Its eigenvalues are 1 less the singular values of the normalised table.
    """
    n, p = table.shape
    if min(n, p) > _MOST_DENSE:
        return solve(Problem.posed(_bipartite(table), "normalised"), count, "auto", seed, n_jobs)
    margins = table.sum(axis=1), table.sum(axis=0)
    left, right = (sparse.diags_array(margin**-0.5) for margin in margins)
    tall = left @ table @ right if n >= p else (left @ table @ right).T
    tall = tall.toarray() if table.nnz > n * p / 10 else tall
    gram = dense(tall.T @ tall)
    # The singular value 1 repeats in a disconnected table, so the trivial pair is put first.
    trivial = np.sqrt(margins[n >= p] / margins[0].sum())
    squares, short = highest_pairs(gram + np.outer(trivial, trivial), count)
    sizes = np.sqrt(squares.clip(0, 1))[::-1]
    short = short[:, ::-1]
    long = tall @ short / np.maximum(sizes, 1e-6)
    masses = np.concatenate(margins)
    vectors = np.vstack([long, short] if n >= p else [short, long]) / np.sqrt(2 * masses)[:, None]
    return Embedding(1 - sizes, vectors, masses)


def _bipartite(table: Sparse) -> Sparse:
    return sparse.block_array([[None, table], [table.T, None]], format="csr")


@dataclass(eq=False, repr=False)
class Coclustering(BiclusterMixin, BaseEstimator):
    """Cuts the graph between the rows and the columns of a non-negative table (Dhillon 2001).

    Each row and each column lies in one cluster, or has the label -1 if it is empty or in a tiny
    block that touches no other. The k-means is weighted by the margins, as the cut is.

    Parameters
    ----------
    n_clusters : int or None, default=None
        None takes the number before the widest gap in the singular values.
    n_vectors : {"all", "log"}, default="all"
        k - 1 singular vectors, or the paper's ⌈log₂ k⌉, which can be too few.
    n_jobs : int or None, default=-1
    random_state : int, RandomState, Generator or None, default=0

    Attributes
    ----------
    row_labels_, column_labels_ : ndarray
        The cluster with the most rows comes first. One may have no rows, or no columns.
    labels_, confidence_ : ndarray of shape (n_samples,)
        Of the rows.
    column_confidence_ : ndarray of shape (n_features,)
    rows_, columns_ : ndarray of bool, with one row per cluster
    n_clusters_ : int
    """

    n_clusters: int | None = None
    _: KW_ONLY
    n_vectors: str = "all"
    n_jobs: int | None = -1
    random_state: RandomState = 0

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster the rows and the columns of X."""
        check_choice("n_vectors", self.n_vectors, ("all", "log"))
        if self.n_clusters is not None:
            check_count("n_clusters", self.n_clusters)
        table = as_weights(validate_data(self, X, accept_sparse="csr"))
        table.data /= table.data.max(initial=0) or 1
        n = table.shape[0]
        kept = np.concatenate([table.sum(axis=1), table.sum(axis=0)]) > 0
        if kept.any() and table.nnz < kept[:n].sum() * kept[n:].sum() * 0.9:
            kept[kept] = worth_keeping(_bipartite(table[kept[:n]][:, kept[n:]]), self.n_clusters)
        table = table[kept[:n]][:, kept[n:]]
        if (self.n_clusters or 1) > min(table.shape):
            sides = counted(table.shape[0], "sample"), counted(table.shape[1], "feature")
            raise InputError(
                f"Without the empty ones, {sides[0]} and {sides[1]} remain: too few for "
                f"{counted(self.n_clusters or 1, 'cluster')}."
            )
        labels = np.full(len(kept), -1)
        confidence = np.zeros(len(kept))
        with one_blas_thread():
            labels[kept], confidence[kept] = self._divided(table)
        self.labels_ = self.row_labels_ = labels[:n]
        self.column_labels_ = labels[n:]
        self.n_clusters_ = int(labels.max()) + 1
        self.confidence_ = confidence[:n]
        self.column_confidence_ = confidence[n:]
        self.rows_, self.columns_ = np.split(indicators(labels).toarray().T > 0, [n], axis=1)
        return self

    def fit_predict(self, X: ArrayLike, y: object = None) -> Ints:
        """Cluster X and return the labels of its rows."""
        return self.fit(X).labels_

    def _divided(self, table: Sparse) -> tuple[Ints, Any]:
        count = self.n_clusters or min(most_suggested(sum(table.shape)) + 1, *table.shape)
        embedding = embed_table(table, count, as_seed(self.random_state), self.n_jobs)
        k = self.n_clusters or suggest_k(embedding.values, power=1)
        embedding = embedding.first(k)
        used = k if self.n_vectors == "all" else 1 + int(np.ceil(np.log2(k)))
        labels = lloyd(embedding.vectors[:, :used], by_qr(embedding), embedding.masses)
        confidence = confidences(embedding, labels)
        by_rows = np.append(labels[: table.shape[0]], np.arange(k))
        return largest_first(by_rows)[-k:][labels], confidence

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags
