"""The published methods that round k eigenvectors at once."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.linalg import polar

from unshuffle._core.arrays import Floats, Ints, Sparse
from unshuffle._core.docstrings import documented
from unshuffle.spectral._base import EmbeddingClusterer
from unshuffle.spectral._embedding import Embedding
from unshuffle.spectral._rounding import (
    argmax_against_zero,
    argmax_nonempty,
    centres,
    lloyd,
    nontrivial_vectors,
    pivots,
    round_by_kmeans,
    round_by_margin,
    unit_rows,
)
from unshuffle.spectral._workspace import Workspace

_BANDWIDTHS = 7
_MAX_STEPS = 300
_TOO_SMALL = 0.02  # of the mean size of a cluster


def _kmeans_on_unit_rows(embedding: Embedding) -> Ints:
    """k-means on rows of unit length, started from k of them that are nearly orthogonal."""
    rows = unit_rows(embedding.vectors)
    # All are of one length, so the heaviest vertices go first.
    starts = pivots(rows * (1 + 1e-3 * embedding.masses / embedding.masses.max())[:, None])
    return lloyd(rows, argmax_nonempty(rows @ rows[starts].T))


def block_bandwidth(workspace: Workspace, k: int) -> float:
    """Wide enough that a round cluster is nearly a constant block of affinities."""
    return workspace.vertices.median_distance(workspace.vertices.size // (4 * k))


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class NgJordanWeiss(EmbeddingClusterer):
    """k-means on the rows of the normalised Laplacian's eigenvectors, scaled to length 1.

    Parameters
    ----------
    affinity : str, default="gaussian"
    bandwidth : float or None, default=None
        The radius or the Gaussian's sigma, in the units of X. For the Gaussian, None tries seven
        values and takes the one that gives the tightest clusters.

    Attributes
    ----------
    bandwidth_ : float or None
        The bandwidth that was given or chosen.

    References
    ----------
    Ng, Jordan and Weiss (2002).

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from unshuffle.spectral import NgJordanWeiss
    >>> X, _ = make_blobs([40, 30, 20], centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    >>> model = NgJordanWeiss(n_clusters=3).fit(X)
    >>> np.bincount(model.labels_).tolist()
    [40, 30, 20]
    >>> model.predict([[9.0, 1.0]]).tolist()
    [1]
    """

    affinity: str = "gaussian"

    def _bandwidth(self, workspace: Workspace, k: int) -> float | None:
        self.bandwidth_ = self.bandwidth
        if self.bandwidth is None and self.affinity == "gaussian":
            ends = workspace.vertices.median_distance(2) / 2, block_bandwidth(workspace, k)
            widths = np.geomspace(min(ends), max(ends), _BANDWIDTHS)[::-1]
            self.bandwidth_ = float(min(widths, key=lambda width: _distortion(workspace, width, k)))
        return self.bandwidth_

    def _round(self, embedding: Embedding, workspace: Workspace, graph: Sparse) -> Ints:
        return _kmeans_on_unit_rows(embedding)


def _distortion(workspace: Workspace, bandwidth: float, k: int) -> tuple[bool, float]:
    """A sort key: whether a cluster is tiny, then the k-means distortion.

    A narrow kernel cuts outliers off at no distortion, so such a result must come last.
    """
    embedding = workspace.solve(workspace.vertices.graph("gaussian", bandwidth), k)
    rows = unit_rows(embedding.vectors)
    labels = _kmeans_on_unit_rows(embedding)
    errors = rows - centres(rows, labels, np.ones(len(rows)))[labels]
    fewest = max(_TOO_SMALL * len(rows) / k, 3)
    has_tiny_cluster = bool(np.bincount(labels).min() < fewest)
    return has_tiny_cluster, round(float(np.sum(errors**2)) / len(rows), 4)


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class MeilaShi(EmbeddingClusterer):
    """k-means on the leading eigenvectors of the random walk on the graph.

    References
    ----------
    Meila and Shi (2001).

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from unshuffle.spectral import MeilaShi
    >>> X, _ = make_blobs([40, 30, 20], centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    >>> model = MeilaShi(n_clusters=3).fit(X)
    >>> np.bincount(model.labels_).tolist()
    [40, 30, 20]
    >>> model.predict([[9.0, 1.0]]).tolist()
    [1]
    """

    def _round(self, embedding: Embedding, workspace: Workspace, graph: Sparse) -> Ints:
        return round_by_kmeans(embedding)


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class ScottLonguetHiggins(EmbeddingClusterer):
    """k-means on the rows of the affinity matrix's leading eigenvectors, scaled to length 1.

    It suits round clusters of similar size, since a large one can own several of the vectors.

    Parameters
    ----------
    affinity : str, default="gaussian"
    bandwidth : float or None, default=None
        The radius or the Gaussian's sigma, in the units of X. For the Gaussian, None makes it about
        as wide as a cluster.

    Notes
    -----
    k-means on the rows stands in for the paper's matrix Q.

    References
    ----------
    After Scott and Longuet-Higgins (1990).

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from unshuffle.spectral import ScottLonguetHiggins
    >>> X, _ = make_blobs([40, 30, 20], centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    >>> model = ScottLonguetHiggins(n_clusters=3).fit(X)
    >>> np.bincount(model.labels_).tolist()
    [40, 30, 20]
    >>> model.predict([[9.0, 1.0]]).tolist()
    [1]
    """

    affinity: str = "gaussian"
    _laplacian: ClassVar[str] = "adjacency"

    def _bandwidth(self, workspace: Workspace, k: int) -> float | None:
        if self.bandwidth is None and self.affinity == "gaussian":
            return block_bandwidth(workspace, k)
        return self.bandwidth

    def _round(self, embedding: Embedding, workspace: Workspace, graph: Sparse) -> Ints:
        return _kmeans_on_unit_rows(embedding)


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class MarginSpectral(EmbeddingClusterer):
    """Spectral clustering with Procrustean rounding.

    It alternates between rotating the eigenvectors onto the corners of a simplex and giving
    each sample the label of its corner. For two clusters it splits by sign.

    References
    ----------
    Zhang and Jordan (2008).

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from unshuffle.spectral import MarginSpectral
    >>> X, _ = make_blobs([40, 30, 20], centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    >>> model = MarginSpectral(n_clusters=3).fit(X)
    >>> np.bincount(model.labels_).tolist()
    [40, 30, 20]
    >>> model.predict([[9.0, 1.0]]).tolist()
    [1]
    """

    def _round(self, embedding: Embedding, workspace: Workspace, graph: Sparse) -> Ints:
        return round_by_margin(embedding)


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class SpectralICA(EmbeddingClusterer):
    """Labels each sample by the largest independent component of the graph's eigenvectors.

    Each of the k - 1 components is given a positive skew, and a sample that is positive in none
    goes to the remaining cluster.

    Notes
    -----
    This is a reconstruction from a description of the method, not checked against its code.

    References
    ----------
    After Wang and Fu (2011), reconstructed from a description of the method.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from unshuffle.spectral import SpectralICA
    >>> X, _ = make_blobs([40, 30, 20], centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    >>> model = SpectralICA(n_clusters=3).fit(X)
    >>> np.bincount(model.labels_).tolist()
    [40, 30, 20]
    >>> model.predict([[9.0, 1.0]]).tolist()
    [1]
    """

    def _round(self, embedding: Embedding, workspace: Workspace, graph: Sparse) -> Ints:
        return argmax_against_zero(independent_components(nontrivial_vectors(embedding)))


def independent_components(vectors: Floats) -> Floats:
    """FastICA's fixed point with skewness as the contrast, since that marks a cluster's indicator.

    scikit-learn's takes full steps, which oscillate here.
    """
    if not vectors.size:
        return vectors
    whitened = polar(vectors - vectors.mean(axis=0))[0] * np.sqrt(len(vectors))
    rotation = polar(whitened[pivots(whitened)].T)[0]
    for _ in range(_MAX_STEPS):
        before = rotation
        rotation = polar(rotation + whitened.T @ (whitened @ rotation) ** 2 / len(whitened))[0]
        if np.abs(rotation - before).max() < 1e-7:
            break
    sources = whitened @ rotation
    return sources * np.where(np.sum(sources**3, axis=0) < 0, -1, 1)
