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
from unshuffle._runtime.blas import one_blas_thread
from unshuffle.spectral._embedding import Embedding, Problem, max_suggested_k, solve, suggest_k
from unshuffle.spectral._graph import in_large_components
from unshuffle.spectral._rounding import confidences, lloyd, round_by_qr

_MAX_DENSE = 2000  # of the shorter side


def embed_table(table: Sparse, count: int, seed: int = 0, n_jobs: int | None = 1) -> Embedding:
    """Embed the bipartite graph of a table with no empty row or column. The rows come first.

    The eigenvalues are 1 minus the singular values of the normalised table.
    """
    n, p = table.shape
    if min(n, p) > _MAX_DENSE:
        return solve(
            Problem.from_graph(_bipartite(table), "normalised"), count, "auto", seed, n_jobs
        )
    row_sums = table.sum(axis=1)
    column_sums = table.sum(axis=0)
    normalised = sparse.diags_array(row_sums**-0.5) @ table @ sparse.diags_array(column_sums**-0.5)
    tall = normalised if n >= p else normalised.T
    tall = tall.toarray() if table.nnz > n * p / 10 else tall
    gram = dense(tall.T @ tall)
    # The singular value 1 repeats in a disconnected table, so the trivial pair is put first.
    trivial = np.sqrt((column_sums if n >= p else row_sums) / row_sums.sum())
    squares, short = highest_pairs(gram + np.outer(trivial, trivial), count)
    singular_values = np.sqrt(squares.clip(0, 1))[::-1]
    short = short[:, ::-1]
    long = tall @ short / np.maximum(singular_values, 1e-6)
    masses = np.concatenate([row_sums, column_sums])
    vectors = np.vstack([long, short] if n >= p else [short, long]) / np.sqrt(2 * masses)[:, None]
    return Embedding(1 - singular_values, vectors, masses)


def _bipartite(table: Sparse) -> Sparse:
    return sparse.block_array([[None, table], [table.T, None]], format="csr")


@dataclass(eq=False, repr=False)
class Coclustering(BiclusterMixin, BaseEstimator):
    """Clusters the rows and the columns of a non-negative table together.

    It cuts the bipartite graph of rows and columns by k-means on the singular vectors of the
    normalised table, weighted by the margins. Each row and each column lies in one cluster, or
    has the label -1 if it is empty or in a tiny block that touches no other.

    Parameters
    ----------
    n_clusters : int or None, default=None
        The number of clusters. None takes the number before the widest gap in the singular values.
    n_vectors : {"all", "log"}, default="all"
        Use k - 1 singular vectors, or the paper's ⌈log₂ k⌉, which can be too few.
    n_jobs : int or None, default=-1
        The number of threads for a large table; -1 uses every core.
    random_state : int, RandomState, Generator or None, default=0
        Seeds the eigensolver for a table of over 2,000 rows and over 2,000 columns.

    Attributes
    ----------
    row_labels_ : ndarray of shape (n_samples,)
        The cluster of each row. That with the most rows is 0; one may have no rows.
    column_labels_ : ndarray of shape (n_features,)
        The cluster of each column. One may have no columns.
    labels_ : ndarray of shape (n_samples,)
        The same as `row_labels_`.
    confidence_ : ndarray of shape (n_samples,)
        How clearly each row belongs to its cluster, from 0 to 1.
    column_confidence_ : ndarray of shape (n_features,)
        The same for each column.
    rows_ : ndarray of bool, of shape (n_clusters_, n_samples)
        Which rows each bicluster holds.
    columns_ : ndarray of bool, of shape (n_clusters_, n_features)
        Which columns each bicluster holds.
    biclusters_ : tuple
        `rows_` and `columns_` together.
    n_clusters_ : int
        The number of clusters found.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. Set only if X had column names that are all strings.

    References
    ----------
    Dhillon (2001).

    Examples
    --------
    >>> from unshuffle.spectral import Coclustering
    >>> counts = [[5, 4, 0, 1], [6, 5, 1, 0], [4, 6, 0, 0], [0, 1, 7, 5], [1, 0, 6, 6]]
    >>> model = Coclustering(n_clusters=2).fit(counts)
    >>> model.row_labels_.tolist(), model.column_labels_.tolist()
    ([0, 0, 0, 1, 1], [0, 0, 1, 1])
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
            kept[kept] = in_large_components(
                _bipartite(table[kept[:n]][:, kept[n:]]), self.n_clusters
            )
        table = table[kept[:n]][:, kept[n:]]
        if (self.n_clusters or 1) > min(table.shape):
            samples = counted(table.shape[0], "sample")
            features = counted(table.shape[1], "feature")
            raise InputError(
                f"Without the empty ones, {samples} and {features} remain: too few for "
                f"{counted(self.n_clusters or 1, 'cluster')}."
            )
        labels = np.full(len(kept), -1)
        confidence = np.zeros(len(kept))
        with one_blas_thread():
            labels[kept], confidence[kept] = self._partition(table)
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

    def _partition(self, table: Sparse) -> tuple[Ints, Any]:
        count = self.n_clusters or min(max_suggested_k(sum(table.shape)) + 1, *table.shape)
        embedding = embed_table(table, count, as_seed(self.random_state), self.n_jobs)
        k = self.n_clusters or suggest_k(embedding.values, power=1)
        embedding = embedding.first(k)
        used = k if self.n_vectors == "all" else 1 + int(np.ceil(np.log2(k)))
        labels = lloyd(embedding.vectors[:, :used], round_by_qr(embedding), embedding.masses)
        confidence = confidences(embedding, labels)
        # Each cluster is appended once, so that one without rows gets a number too.
        row_labels = np.append(labels[: table.shape[0]], np.arange(k))
        numbers = largest_first(row_labels)[-k:]
        return numbers[labels], confidence

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags
