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
from unshuffle._runtime.blas import one_blas_thread
from unshuffle.spectral._embedding import SOLVERS, Embedding
from unshuffle.spectral._graph import (
    PointCloud,
    PrecomputedGraph,
    Vertices,
    as_points,
    between_samples,
    check_graph_settings,
)
from unshuffle.spectral._rounding import confidences
from unshuffle.spectral._workspace import Workspace


class Partition(NamedTuple):
    """The label and the confidence of each vertex."""

    labels: Ints
    confidence: Floats | None = None  # by default, from the vote of its neighbours


@dataclass(eq=False, repr=False)
class Clusterer(ClusterMixin, BaseEstimator):
    """Divides the distinct rows of X into exactly `n_clusters` clusters.

    Parameters
    ----------
    n_clusters : int or None, default=None
        The number of clusters. None takes the number, from 2 up, that the graph's eigenvalues
        suggest.
    n_jobs : int or None, default=-1
        The number of threads; -1 uses every core. The result does not depend on it.
    random_state : int, RandomState, Generator or None, default=0
        Seeds every random step, such as the approximate neighbour search on large data.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each sample, numbered from 0 by falling size; -1 for a sample in none.
    confidence_ : ndarray of shape (n_samples,)
        How clearly each sample belongs to its cluster: from 0 to 1, and about 0.5 on a border.
    n_clusters_ : int
        The number of clusters found.
    spectrum_ : ndarray of shape (n_eigenvalues,)
        The Laplacian's lowest eigenvalues. Set only if they chose the number of clusters.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. Set only if X had column names that are all strings.
    """

    n_clusters: int | None = None
    _: KW_ONLY
    n_jobs: int | None = -1
    random_state: RandomState = 0

    def _partition(self, workspace: Workspace, k: int) -> Partition:
        raise NotImplementedError

    def _check_parameters(self, n: int) -> None:
        pass

    def _points(self, X: Any) -> Floats:
        return as_points(X)

    def _workspace(self, X: Any, seed: int) -> Workspace:
        cloud = PointCloud(self._points(X), n_neighbors=10, seed=seed, n_jobs=self.n_jobs)
        return Workspace(cloud, "auto", seed, self.n_jobs)

    def _choose_k(self, workspace: Workspace) -> int:
        k, self.spectrum_ = workspace.choose_k()
        return k

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster X, of shape (n_samples, n_features)."""
        fit_at = self.fitter(X)
        fit_at(self.n_clusters)
        self._vertices.drop_caches()
        return self

    def fitter(self, X: ArrayLike, most: int = 0) -> Callable[[int | None], Self]:
        """Return a function that fits at any k, reusing the graph and `most` eigenvectors."""
        matrix = self._validate(X, reset=True)
        n = matrix.shape[0]
        if self.n_clusters is not None:
            check_cells(check_n_clusters(self.n_clusters, n), n)
        self._check_parameters(n)
        with one_blas_thread():
            workspace = self._workspace(matrix, as_seed(self.random_state))
        workspace.n_cached = most
        return partial(self._fit_at, workspace)

    def _fit_at(self, workspace: Workspace, k: int | None) -> Self:
        if k is not None:
            k = check_count("n_clusters", k)
            if k > workspace.vertices.size:
                raise too_few_distinct(k, workspace.vertices.size)
            check_cells(k, workspace.vertices.size)
        self._vertices = workspace.vertices
        self.__dict__.pop("spectrum_", None)  # an earlier fit may have left one
        with one_blas_thread():
            k = int(k or self._choose_k(workspace))
            self._store_partition(self._partition(workspace, k))
        return self

    def predict(self, X: ArrayLike) -> Ints:
        """Return the cluster of each new sample, by the weighted vote of its neighbours."""
        return strongest(self.memberships(X))

    def memberships(self, X: ArrayLike) -> Floats:
        """Return each cluster's share of the vote; all 0 for a vertex with no edge."""
        links, same = self._links(X)
        shares = self._votes(links)
        seen = same >= 0
        shares[seen] = indicators(self._labels[same[seen]], self.n_clusters_).toarray()
        return shares

    def _links(self, X: ArrayLike) -> tuple[Sparse, Ints]:
        """The edges of new samples to the vertices, and the vertex that each equals, or -1."""
        check_is_fitted(self)
        matrix = self._validate(X, reset=False)
        with one_blas_thread():
            precomputed = isinstance(self._vertices, PrecomputedGraph)
            return self._vertices.links(matrix if precomputed else self._points(matrix))

    def _votes(self, links: Sparse) -> Floats:
        members = indicators(self._labels, self.n_clusters_)
        votes = (links @ members).toarray()
        if isinstance(self._vertices, PrecomputedGraph):
            # In a dense table the largest cluster would win by its size alone.
            volumes = self._vertices.graph().sum(axis=1) @ members
            expected = np.outer(votes.sum(axis=1), volumes / (volumes.sum() or 1))
            votes = np.maximum(votes - expected, 1e-9 * votes)
        return votes / np.maximum(votes.sum(axis=1, keepdims=True), 1e-300)

    def _store_partition(self, partition: Partition) -> None:
        vertices = self._vertices
        labels, confidence = partition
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

    def _validate(self, X: ArrayLike, *, reset: bool) -> Any:
        return validate_data(
            self, X, reset=reset, accept_sparse="csr", dtype=[np.float64, np.float32]
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _numbering(labels: Ints, vertices: Vertices) -> Ints:
    """Each cluster's new number, by falling size. Ties go by the rank of the vertices."""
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
    affinity : str, default="neighbours"
        How samples are linked. "neighbours": each to its `n_neighbors` nearest, weighted by
        density. "radius": all pairs within `bandwidth`. "gaussian": all pairs, with the weight
        exp(-distance² / (2 bandwidth²)). "self-tuning": the same with a local bandwidth for each
        sample. "precomputed": X is the affinity matrix, dense or sparse, and new samples come as
        their affinities to the fitted ones. Its isolated vertices and tiny components get the
        label -1, unless `n_clusters` is the number of components.
    n_neighbors : int, default=10
        The number of nearest neighbours of each sample.
    bandwidth : float or None, default=None
        The radius or the Gaussian's sigma, in the units of X; only for those two affinities. None
        sets it from the distances to the neighbours.
    solver : {"auto", "exact", "multilevel", "distributed"}, default="auto"
        The eigensolver. "auto" is exact wherever the Laplacian is cheap to factorise, and
        multilevel elsewhere. "distributed" is multilevel, with the graph split among Dask workers.

    Attributes
    ----------
    affinity_matrix_ : sparse array of shape (n_samples, n_samples)
        The graph that was cut.
    """

    affinity: str = "neighbours"
    n_neighbors: int = 10
    bandwidth: float | None = None
    solver: str = "auto"

    def _cut(self, workspace: Workspace, graph: Sparse, k: int) -> Partition:
        raise NotImplementedError

    def _bandwidth(self, workspace: Workspace, k: int) -> float | None:
        return self.bandwidth

    def _check_parameters(self, n: int) -> None:
        check_graph_settings(n, self.affinity, self.n_neighbors, self.bandwidth)
        check_choice("solver", self.solver, SOLVERS)

    def _workspace(self, X: Any, seed: int) -> Workspace:
        if self.affinity == "precomputed":
            return Workspace(PrecomputedGraph(X, self.n_clusters), self.solver, seed, self.n_jobs)
        cloud = PointCloud(self._points(X), self.n_neighbors, seed, self.n_jobs)
        return Workspace(cloud, self.solver, seed, self.n_jobs)

    def _partition(self, workspace: Workspace, k: int) -> Partition:
        self._graph = workspace.vertices.graph(self.affinity, self._bandwidth(workspace, k))
        return self._cut(workspace, self._graph, k)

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
    embedding_ : ndarray of shape (n_samples, n_eigenvalues)
        The eigenvectors that were clustered, one in each column.
    eigenvalues_ : ndarray of shape (n_eigenvalues,)
        Their eigenvalues, rising. There is one for each cluster, and more if outliers took some.
    """

    _laplacian: ClassVar[str] = "normalised"

    def _round(self, embedding: Embedding, workspace: Workspace, graph: Sparse) -> Ints:
        raise NotImplementedError

    def _cut(self, workspace: Workspace, graph: Sparse, k: int) -> Partition:
        embedding = workspace.solve(graph, k, self._laplacian)
        return self._store_embedding(embedding, self._round(embedding, workspace, graph))

    def _store_embedding(
        self, embedding: Embedding, labels: Ints, confidence: Floats | None = None
    ) -> Partition:
        self._embedding = embedding._replace(vectors=np.ascontiguousarray(embedding.vectors))
        self.eigenvalues_ = embedding.values
        self._n_features_out = len(embedding.values)
        if confidence is None:
            confidence = confidences(embedding, labels)
        return Partition(labels, confidence)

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
        fitted_degrees = self._graph.sum(axis=1)
        if self.affinity not in ("neighbours", "precomputed"):
            divisors = degrees  # the links have other weights than the graph, so take their mean
        elif self._laplacian == "adjacency":
            divisors = (fitted_degrees.max() - values) * np.ones_like(degrees)
        else:
            divisors = (1 - values) * (degrees + max((masses - fitted_degrees).min(), 0))
        # An eigenvector in the null space of the affinity matrix cannot be extended.
        placed = np.divide(
            links @ vectors,
            divisors,
            out=np.zeros((len(same), len(values))),
            where=np.abs(divisors) > 1e-9 * degrees,
        )
        placed[same >= 0] = vectors[same[same >= 0]]
        return placed
