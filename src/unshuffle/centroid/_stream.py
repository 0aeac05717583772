"""k-means on rows that come in batches and are seen once."""

import warnings
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.extmath import row_norms
from sklearn.utils.validation import check_is_fitted, validate_data

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.centring import frame_of
from unshuffle._core.labels import indicators
from unshuffle._core.parameters import check_count, check_distinct_rows
from unshuffle._core.seeds import RandomState, as_seed, stream
from unshuffle.centroid._centres import nearest, row_blocks
from unshuffle.centroid._merging import ward_groups

_LEAST_PIECES = 128
_PIECES_PER_CLUSTER = 8
_STEPS = 3


class Summary(NamedTuple):
    """Counts, sums and squares of some groups, held as means and scatters so as not to cancel."""

    counts: Floats
    means: Floats
    scatters: Floats

    def pooled(self, labels: Ints) -> "Summary":
        labels = np.unique(labels, return_inverse=True)[1]
        counts = np.bincount(labels, self.counts).astype(float)
        means = indicators(labels).T @ (self.means * self.counts[:, None]) / counts[:, None]
        shifts = self.counts * row_norms(self.means - means[labels], squared=True)
        return Summary(counts, means, np.bincount(labels, self.scatters + shifts).astype(float))


@dataclass(frozen=True)
class Digest:
    """All that is kept of a stream: small pieces of clusters, and an unfinished batch."""

    k: int
    standardise: bool
    seed: int
    waiting: Floats
    origin: Floats
    scales: Floats  # 0 until a feature varies
    pieces: Summary

    def standardised(self, X: Floats) -> Floats:
        return np.divide(X - self.origin, self.scales, np.zeros(X.shape), where=self.scales > 0)

    def absorbed(self) -> "Digest":
        """Cut the waiting rows into pieces by themselves, so that a new group gets its own."""
        if not len(self.waiting):
            return self
        scaled = self._scaled()
        Y = scaled.standardised(self.waiting)
        most = max(_LEAST_PIECES, _PIECES_PER_CLUSTER * self.k)
        new = Summary(np.ones(len(Y)), Y, np.zeros(len(Y)))
        if len(Y) > 4 * most:
            seed = as_seed(stream(self.seed, int(self.pieces.counts.sum())))
            cutter = MiniBatchKMeans(
                most // 2, n_init=1, init_size=len(Y), reassignment_ratio=0, random_state=seed
            )
            centred = Y - Y.mean(axis=0)
            for _ in range(_STEPS):
                cutter.partial_fit(centred)
            new = new.pooled(cutter.labels_)
        both = Summary(*map(np.concatenate, zip(self.pieces, new, strict=True)))
        pieces = both.pooled(ward_groups(both.means, both.counts, most))
        return replace(scaled, waiting=self.waiting[:0].copy(), pieces=pieces)

    def _scaled(self) -> "Digest":
        """A scale is frozen once its feature varies. Until then the pieces are 0 there."""
        X = self.waiting
        origin = self.origin if len(self.pieces.counts) else frame_of(X).origin
        ranges = np.maximum(X.max(axis=0), origin) - np.minimum(X.min(axis=0), origin)
        if not self.standardise:
            ranges[:] = ranges.max()
        return replace(self, origin=origin, scales=np.where(self.scales > 0, self.scales, ranges))

    @cached_property
    def outcome(self) -> tuple["Digest", Summary]:
        """The stream as if it ended here, and its clusters from the largest."""
        ended = self.absorbed()
        counts, means, _ = ended.pieces
        k = min(self.k, len(means))
        by_ward = ended.pieces.pooled(ward_groups(means, counts, k)).means
        models = (
            KMeans(k, init=by_ward, n_init=1, tol=0, random_state=0),
            KMeans(k, n_init=10, tol=0, random_state=self.seed % 2**32),
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # too few distinct rows so far
            fits = [model.fit(means, sample_weight=counts) for model in models]
        clusters = ended.pieces.pooled(min(fits, key=lambda fit: fit.inertia_).labels_)
        order = np.argsort(-clusters.counts, kind="stable")
        return ended, Summary(*(part[order] for part in clusters))


@dataclass(eq=False, repr=False)
class StreamKMeans(ClusterMixin, BaseEstimator):
    """k-means in one pass and constant memory, whatever the order of the rows.

    Parameters
    ----------
    n_clusters : int, default=2
    batch_size : int, default=4096
        Rows are gathered into batches of this size, however they arrive. The first is the warm-up.
    standardise : bool, default=True
        Divide each feature by its range in the warm-up. Turn it off if all have the same unit.
    random_state : int, RandomState, Generator or None, default=0

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Only after `fit`.
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        In the units of X, the largest cluster first. Fewer until enough distinct rows have come.
    counts_ : ndarray of shape (n_clusters,)
        The rows that each cluster has taken in.
    explained_ : float
        The share of the standardised scatter that lies between the clusters.
    """

    n_clusters: int = 2
    _: KW_ONLY
    batch_size: int = 4096
    standardise: bool = True
    random_state: RandomState = 0

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Start afresh, take in the rows of X in their order, and then label them."""
        values = validate_data(self, X, dtype=np.float64)
        check_distinct_rows(self.n_clusters, values)
        self._digest = self._fed(self._empty(values.shape[1]), values)
        self.labels_ = self._labelled(values)
        return self

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Take in any number of further rows."""
        first = not self.__sklearn_is_fitted__()
        values = validate_data(self, X, dtype=np.float64, reset=first)
        self._digest = self._fed(self._empty(values.shape[1]) if first else self._digest, values)
        if hasattr(self, "labels_"):
            del self.labels_
        return self

    def predict(self, X: ArrayLike) -> Ints:
        """Return the cluster of the nearest centre. Further rows may renumber the clusters."""
        check_is_fitted(self)
        return self._labelled(validate_data(self, X, dtype=np.float64, reset=False))

    @property
    def cluster_centers_(self) -> Floats:
        ended, clusters = self._outcome()
        return clusters.means * ended.scales + ended.origin

    @property
    def counts_(self) -> Ints:
        return self._outcome()[1].counts.astype(np.int64)

    @property
    def explained_(self) -> float:
        clusters = self._outcome()[1]
        total = clusters.pooled(np.zeros(len(clusters.counts), int)).scatters[0]
        return float(1 - clusters.scatters.sum() / total) if total else 0.0

    def _outcome(self) -> tuple[Digest, Summary]:
        check_is_fitted(self)
        return self._digest.outcome

    def _empty(self, width: int) -> Digest:
        k = check_count("n_clusters", self.n_clusters)
        check_count("batch_size", self.batch_size)
        no_rows = np.empty((0, width))
        zeros = np.zeros(width)
        pieces = Summary(np.empty(0), no_rows, np.empty(0))
        seed = as_seed(self.random_state)
        return Digest(k, bool(self.standardise), seed, no_rows, zeros, zeros, pieces)

    def _fed(self, digest: Digest, X: Floats) -> Digest:
        while len(X):
            room = max(self.batch_size - len(digest.waiting), 0)
            digest = replace(digest, waiting=np.vstack([digest.waiting, X[:room]]))
            if len(digest.waiting) >= self.batch_size:
                digest = digest.absorbed()
            X = X[room:]
        return digest

    def _labelled(self, X: Floats) -> Ints:
        ended, clusters = self._outcome()
        blocks = row_blocks(*X.shape)
        return np.concatenate([nearest(ended.standardised(X[b]), clusters.means) for b in blocks])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_digest")
