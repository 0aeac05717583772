"""What the spectral estimators share: validation, the graph, k, numbering and new samples."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted, validate_data

from unshuffle._core.arrays import Floats, Ints, Sparse
from unshuffle._core.labels import indicators, ranks_by_size, strongest
from unshuffle._core.parameters import (
    check_cells,
    check_count,
    check_n_clusters,
    too_few_distinct,
)
from unshuffle._core.seeds import RandomState, as_seed
from unshuffle._core.wording import check_choice
from unshuffle._runtime.parallel import one_blas_thread
from unshuffle.spectral._embedding import SOLVERS, Embedding
from unshuffle.spectral._graph import (
    Cloud,
    Network,
    Vertices,
    as_points,
    between_samples,
    check_graph_settings,
)
from unshuffle.spectral._rounding import confidences
from unshuffle.spectral._source import Source


class Division(NamedTuple):
    """By vertex."""

    labels: Ints
    confidence: Floats | None = None  # by default, how its neighbours vote


@dataclass(eq=False, repr=False)
class Clusterer(ClusterMixin, BaseEstimator):
    """Divides the distinct rows of X into exactly `n_clusters` clusters.

    Parameters
    ----------
    n_clusters : int or None, default=None
        None takes the number that the graph's eigenvalues suggest, which is never 1.
    n_jobs : int or None, default=-1
        Threads; -1 uses every core. The result does not depend on it.
    random_state : int, RandomState, Generator or None, default=0

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The largest cluster first.
    confidence_ : ndarray of shape (n_samples,)
        From 0 to 1; about 0.5 between two clusters.
    n_clusters_ : int
    """

    n_clusters: int | None = None
    _: KW_ONLY
    n_jobs: int | None = -1
    random_state: RandomState = 0

    def _divide(self, source: Source, k: int) -> Division:
        raise NotImplementedError

    def _check_parameters(self, n: int) -> None:
        pass

    def _points(self, X: Any) -> Floats:
        return as_points(X)

    def _source(self, X: Any, seed: int) -> Source:
        return Source(Cloud(self._points(X), 10, seed, self.n_jobs), "auto", seed, self.n_jobs)

    def _suggested(self, source: Source) -> int:
        k, self.spectrum_ = source.suggestion()
        return k

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster X, of shape (n_samples, n_features)."""
        self.fitter(X)(self.n_clusters)
        self._vertices.settle()
        return self

    def fitter(self, X: ArrayLike, most: int = 0) -> Callable[[int | None], Self]:
        """Return a function that fits at any k, reusing the graph and `most` eigenvectors."""
        matrix = self._validated(X, reset=True)
        n = matrix.shape[0]
        if self.n_clusters is not None:
            check_cells(check_n_clusters(self.n_clusters, n), n)
        self._check_parameters(n)
        with one_blas_thread():
            source = self._source(matrix, as_seed(self.random_state))
        source.ahead = most
        return partial(self._fit_at, source)

    def _fit_at(self, source: Source, k: int | None) -> Self:
        if k is not None:
            k = check_count("n_clusters", k)
            if k > source.vertices.size:
                raise too_few_distinct(k, source.vertices.size)
            check_cells(k, source.vertices.size)
        self._vertices = source.vertices
        if hasattr(self, "spectrum_"):
            del self.spectrum_
        with one_blas_thread():
            self._keep(self._divide(source, int(k or self._suggested(source))))
        return self

    def predict(self, X: ArrayLike) -> Ints:
        """Return the cluster of each new sample, by the weighted vote of its neighbours."""
        return strongest(self.memberships(X))

    def memberships(self, X: ArrayLike) -> Floats:
        """Return each cluster's share of the vote; all 0 for a vertex with no edge."""
        links, same = self._links(X)
        shares = self._votes(links)
        shares[same >= 0] = indicators(self._labels[same[same >= 0]], self.n_clusters_).toarray()
        return shares

    def _links(self, X: ArrayLike) -> tuple[Sparse, Ints]:
        check_is_fitted(self)
        matrix = self._validated(X, reset=False)
        with one_blas_thread():
            given = isinstance(self._vertices, Network)
            return self._vertices.links(matrix if given else self._points(matrix))

    def _votes(self, links: Sparse) -> Floats:
        members = indicators(self._labels, self.n_clusters_)
        votes = (links @ members).toarray()
        if isinstance(self._vertices, Network):
            # In a dense table the largest cluster would win by its size alone.
            volumes = self._vertices.graph().sum(axis=1) @ members
            expected = np.outer(votes.sum(axis=1), volumes / (volumes.sum() or 1))
            votes = np.maximum(votes - expected, 1e-9 * votes)
        return votes / np.maximum(votes.sum(axis=1, keepdims=True), 1e-300)

    def _keep(self, division: Division) -> None:
        vertices = self._vertices
        labels, confidence = division
        self._numbers = _numbering(labels, vertices)
        self._labels = np.where(labels >= 0, self._numbers[labels], -1)
        self.n_clusters_ = int(self._labels.max()) + 1
        if confidence is None:
            confidence = self._votes(vertices.graph())[np.arange(len(labels)), self._labels]
        self.labels_ = self._by_sample(self._labels, -1)
        self.confidence_ = self._by_sample(np.where(labels >= 0, confidence, 0), 0)

    def _by_sample(self, by_vertex: Any, absent: float) -> Any:
        values = by_vertex[self._vertices.vertex_of]
        values[self._vertices.vertex_of < 0] = absent
        return values

    def _validated(self, X: ArrayLike, *, reset: bool) -> Any:
        return validate_data(
            self, X, reset=reset, accept_sparse="csr", dtype=[np.float64, np.float32]
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _numbering(labels: Ints, vertices: Vertices) -> Ints:
    """Each cluster's place by its number of samples; ties go by the vertices' rank."""
    by_sample = labels[vertices.vertex_of[vertices.vertex_of >= 0]]
    sizes = np.bincount(by_sample[by_sample >= 0])
    firsts = np.full(len(sizes), len(labels))
    np.minimum.at(firsts, labels[labels >= 0], vertices.rank[labels >= 0])
    return ranks_by_size(sizes, firsts)


@dataclass(eq=False, repr=False, kw_only=True)
class GraphClusterer(Clusterer):
    """A `Clusterer` that works on any graph.

    Parameters
    ----------
    affinity, n_neighbors, bandwidth
        As in `build_graph`. With "precomputed", X is the affinity matrix, and new samples come
        as their affinities to the fitted ones. Its isolated vertices and tiniest components get
        the label -1, unless `n_clusters` is the number of components.
    solver : {"auto", "exact", "multilevel", "distributed"}, default="auto"
        As in `embed_graph`.

    Attributes
    ----------
    affinity_matrix_ : sparse array of shape (n_samples, n_samples)
    """

    affinity: str = "neighbours"
    n_neighbors: int = 10
    bandwidth: float | None = None
    solver: str = "auto"

    def _cut(self, source: Source, graph: Sparse, k: int) -> Division:
        raise NotImplementedError

    def _bandwidth(self, source: Source, k: int) -> float | None:
        return self.bandwidth

    def _check_parameters(self, n: int) -> None:
        check_graph_settings(n, self.affinity, self.n_neighbors, self.bandwidth)
        check_choice("solver", self.solver, SOLVERS)

    def _source(self, X: Any, seed: int) -> Source:
        if self.affinity == "precomputed":
            return Source(Network(X, self.n_clusters), self.solver, seed, self.n_jobs)
        cloud = Cloud(self._points(X), self.n_neighbors, seed, self.n_jobs)
        return Source(cloud, self.solver, seed, self.n_jobs)

    def _divide(self, source: Source, k: int) -> Division:
        self._graph = source.vertices.graph(self.affinity, self._bandwidth(source, k))
        return self._cut(source, self._graph, k)

    @property
    def affinity_matrix_(self) -> Sparse:
        check_is_fitted(self)
        unit = self._vertices.unit if self.affinity == "precomputed" else 1
        return between_samples(self._vertices, self._graph) * unit

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.affinity == "precomputed"
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class EmbeddingClusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, GraphClusterer):
    """A `GraphClusterer` that rounds k eigenvectors at once.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_clusters)
    eigenvalues_ : ndarray of shape (n_clusters,)
    """

    _laplacian: ClassVar[str] = "normalised"

    def _round(self, embedding: Embedding, source: Source, graph: Sparse) -> Ints:
        raise NotImplementedError

    def _cut(self, source: Source, graph: Sparse, k: int) -> Division:
        embedding = source.solve(graph, k, self._laplacian)
        return self._kept(embedding, self._round(embedding, source, graph))

    def _kept(
        self, embedding: Embedding, labels: Ints, confidence: Floats | None = None
    ) -> Division:
        self._embedding = embedding._replace(vectors=np.ascontiguousarray(embedding.vectors))
        self.eigenvalues_ = embedding.values
        self._n_features_out = len(embedding.values)
        return Division(
            labels, confidences(embedding, labels) if confidence is None else confidence
        )

    @property
    def embedding_(self) -> Floats:
        check_is_fitted(self)
        return self._by_sample(self._embedding.vectors, 0)

    def fit_transform(self, X: ArrayLike, y: object = None) -> Floats:
        """Cluster X and return its embedding."""
        return self.fit(X).embedding_

    def transform(self, X: ArrayLike) -> Floats:
        """Return the embedding of new samples, from that of their neighbours (Nyström)."""
        links, same = self._links(X)
        values, vectors, masses = self._embedding
        degrees = links.sum(axis=1)[:, None]
        fitted = self._graph.sum(axis=1)
        if self.affinity not in ("neighbours", "precomputed"):  # the links are not that graph's
            sizes = degrees
        elif self._laplacian == "adjacency":
            sizes = (fitted.max() - values) * np.ones_like(degrees)
        else:
            sizes = (1 - values) * (degrees + max((masses - fitted).min(), 0))
        # An eigenvector that the graph sends to nothing cannot be extended.
        placed = np.divide(
            links @ vectors,
            sizes,
            np.zeros((len(same), len(values))),
            where=np.abs(sizes) > 1e-9 * degrees,
        )
        placed[same >= 0] = vectors[same[same >= 0]]
        return placed
