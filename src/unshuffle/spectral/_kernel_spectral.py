"""Sparse kernel spectral clustering."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack, solve
from sklearn.utils.validation import check_is_fitted

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.docstrings import documented
from unshuffle._core.eigen import highest_pairs
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_K
from unshuffle._core.parameters import check_above, check_count
from unshuffle._core.seeds import stream
from unshuffle._runtime.blas import one_blas_thread
from unshuffle._runtime.parallel import in_blocks
from unshuffle.spectral._base import Clusterer, Partition
from unshuffle.spectral._graph import squared_distances
from unshuffle.spectral._workspace import Workspace

_BANDWIDTHS = 12
_MAX_TRIED = 500  # training points while the bandwidth is chosen
_LINE_FIT = 0.75  # its weight beside the balance
_RESIDUAL = 1e-4  # at which the Cholesky factorisation stops
_DISTANT = 1e-12  # in kernel values: over seven bandwidths
_BLOCK = 2048


class Model(NamedTuple):
    points: Floats
    bandwidth: float
    coefficients: Floats  # (points, k - 1)
    biases: Floats

    def kernel(self, X: Floats) -> Floats:
        return np.exp(-squared_distances(X, self.points) / (2 * self.bandwidth**2))


def train(points: Floats, bandwidth: float, count: int) -> Model:
    """The `count` leading solutions of weighted kernel PCA."""
    kernel = np.exp(-squared_distances(points, points) / (2 * bandwidth**2))
    roots = kernel.sum(axis=1) ** -0.5
    centring = np.eye(len(points)) - np.outer(roots, roots) / (roots @ roots)
    matrix = centring @ (kernel * np.outer(roots, roots)) @ centring
    leading = highest_pairs(matrix, max(count, 1))[1]
    coefficients = roots[:, None] * leading[:, ::-1][:, :count]
    biases = -(roots**2) @ kernel @ coefficients / (roots @ roots)
    return Model(points, bandwidth, coefficients, biases)


def sparsify(model: Model) -> Model:
    """Keep only the pivots of an incomplete Cholesky factorisation, with the same scores."""
    kernel = model.kernel(model.points)
    _, order, rank, _ = lapack.dpstrf(kernel, _RESIDUAL)
    pivots = order[:rank] - 1
    coefficients = solve(kernel[np.ix_(pivots, pivots)], kernel[pivots] @ model.coefficients)
    return model._replace(points=model.points[pivots], coefficients=coefficients)


def codebook(scores: Floats) -> Floats:
    """The k commonest patterns of signs, or as many as there are."""
    patterns, counts = np.unique(np.where(scores > 0, 1.0, -1.0), axis=0, return_counts=True)
    return patterns[np.argsort(-counts, kind="stable")[: scores.shape[1] + 1]]


def decode_scores(scores: Floats, codes: Floats) -> Ints:
    """The code at the least Hamming distance from each row. The magnitudes break ties."""
    sizes = scores / (1e-300 + 2 * np.abs(scores).sum(axis=1, keepdims=True))
    return ((np.where(scores > 0, 1.0, -1.0) + sizes) @ codes.T).argmax(axis=1)


def balanced_line_fit(model: Model, held_out: Floats) -> float:
    """High if each cluster's scores lie on a line, and the clusters are of similar size."""
    _, _, coefficients, biases = model
    k = len(biases) + 1
    codes = codebook(model.kernel(model.points) @ coefficients + biases)
    if len(codes) < k:
        return -np.inf
    kernel = model.kernel(held_out)
    scores = kernel @ coefficients + biases
    labels = decode_scores(scores, codes)
    if k == 2:  # one score is always on a line
        degrees = kernel.sum(axis=1, keepdims=True)
        scores = np.hstack([scores, degrees * np.abs(scores).mean() / (degrees.mean() or 1)])
    sizes = np.bincount(labels, minlength=k)
    chance = 1 / scores.shape[1]
    fits = np.zeros(k)
    for cluster in np.flatnonzero(sizes > 2):
        spreads = np.linalg.eigvalsh(np.cov(scores[labels == cluster].T))
        fits[cluster] = (spreads[-1] / (spreads.sum() or np.inf) - chance) / (1 - chance)
    return float(_LINE_FIT * fits.mean() + (1 - _LINE_FIT) * sizes.min() / sizes.max())


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class KernelSpectral(Clusterer):
    """Sparse kernel spectral clustering: a small model that labels any number of points.

    Weighted kernel PCA, with a Gaussian kernel, is fitted to a sample. The signs of a point's
    k - 1 scores then give its cluster. A point over seven bandwidths from the model gets -1.

    Parameters
    ----------
    bandwidth : float or None, default=None
        The Gaussian's sigma, in the units of X. None takes the best of twelve values by the
        balanced line fit on held-out points.
    n_train : int, default=1000
        The most samples that the model is trained on; up to 10,000.

    Attributes
    ----------
    bandwidth_ : float
        The bandwidth that was given or chosen.
    pivots_ : ndarray of shape (n_pivots, n_features)
        The training points that the sparse model keeps.

    References
    ----------
    Alzate and Suykens (2010, 2011).

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from unshuffle.spectral import KernelSpectral
    >>> X, _ = make_blobs([40, 30, 20], centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    >>> model = KernelSpectral(n_clusters=3).fit(X)
    >>> np.bincount(model.labels_).tolist()
    [40, 30, 20]
    >>> model.predict([[9.0, 1.0]]).tolist()
    [1]
    >>> model.predict([[1000.0, 1000.0]]).tolist()
    [-1]
    """

    bandwidth: float | None = None
    n_train: int = 1000

    def _check_parameters(self, n: int) -> None:
        if self.bandwidth is not None:
            check_above("bandwidth", self.bandwidth, 0)
        fewest = self.n_clusters or MAX_K
        check_count("n_train", self.n_train, fewest, 10_000)

    def _partition(self, workspace: Workspace, k: int) -> Partition:
        cloud = workspace.vertices
        shuffled = stream(workspace.seed, "train").permutation(cloud.size)
        sample = cloud.distinct[shuffled[: 3 * self.n_train]]
        training = sample[: self.n_train]
        given = (self.bandwidth or 0) / cloud.unit
        candidates = [given] if given else _ranked_bandwidths(sample, k, self.n_train)
        for bandwidth in candidates:
            self._model = sparsify(train(training, bandwidth, k - 1))
            self._codes = codebook(self._scores(training)[0])
            if len(self._codes) == k:
                self.bandwidth_ = bandwidth * cloud.unit
                self.pivots_ = self._model.points * cloud.unit
                return Partition(self._decode(cloud.distinct)[cloud.rank])
        raise InputError(f"The scores show fewer than {k} patterns. Try another bandwidth or k.")

    def _scores(self, X: Floats) -> tuple[Floats, Floats]:
        kernel = self._model.kernel(X)
        return kernel @ self._model.coefficients + self._model.biases, kernel.max(axis=1)

    def _decode(self, X: Floats) -> Ints:
        def decode(rows: slice) -> Ints:
            scores, nearness = self._scores(X[rows])
            return np.where(nearness > _DISTANT, decode_scores(scores, self._codes), -1)

        return np.concatenate(in_blocks(decode, len(X), _BLOCK, self.n_jobs))

    def predict(self, X: ArrayLike) -> Ints:
        """Return the cluster of each new sample, by the model."""
        check_is_fitted(self)
        points = self._vertices.in_units(self._points(self._validate(X, reset=False)))
        with one_blas_thread():
            labels = self._decode(points)
        return np.where(labels >= 0, self._numbers[labels], -1)


def _ranked_bandwidths(sample: Floats, k: int, n_train: int) -> list[float]:
    cut = min(_MAX_TRIED, n_train, 2 * len(sample) // 3)
    lengths = np.sqrt(np.sort(squared_distances(sample[:_MAX_TRIED], sample[:_MAX_TRIED])))
    ranks = [min(2, len(lengths) - 1), len(lengths) // 2]
    near, far = np.maximum(np.median(lengths[:, ranks], axis=0), 1e-100)
    widths = np.geomspace(far / 2, near / 1.5, _BANDWIDTHS).tolist()

    def fit(width: float) -> float:
        return round(balanced_line_fit(train(sample[:cut], width, k - 1), sample[cut:]), 6)

    return sorted(widths, key=fit, reverse=True) if 1 < k < cut else widths
