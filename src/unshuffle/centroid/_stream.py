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

_MIN_MICRO_CLUSTERS = 128
_MICRO_CLUSTERS_PER_CLUSTER = 8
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

    def joined(self, other: "Summary") -> "Summary":
        return Summary(
            np.concatenate([self.counts, other.counts]),
            np.concatenate([self.means, other.means]),
            np.concatenate([self.scatters, other.scatters]),
        )

    def take(self, order: Ints) -> "Summary":
        return Summary(self.counts[order], self.means[order], self.scatters[order])


@dataclass(frozen=True)
class StreamState:
    """All that is kept of a stream: micro-clusters, and an unfinished batch."""

    k: int
    standardise: bool
    seed: int
    waiting: Floats
    origin: Floats
    scales: Floats  # 0 until a feature varies
    micro_clusters: Summary

    def standardised(self, X: Floats) -> Floats:
        return np.divide(X - self.origin, self.scales, np.zeros(X.shape), where=self.scales > 0)

    def flushed(self) -> "StreamState":
        """Micro-cluster the waiting rows apart from the rest, so that a new group gets its own."""
        if not len(self.waiting):
            return self
        scaled = self._scaled()
        Y = scaled.standardised(self.waiting)
        most = max(_MIN_MICRO_CLUSTERS, _MICRO_CLUSTERS_PER_CLUSTER * self.k)
        new = Summary(np.ones(len(Y)), Y, np.zeros(len(Y)))
        if len(Y) > 4 * most:
            seed = as_seed(stream(self.seed, int(self.micro_clusters.counts.sum())))
            kmeans = MiniBatchKMeans(
                most // 2, n_init=1, init_size=len(Y), reassignment_ratio=0, random_state=seed
            )
            centred = Y - Y.mean(axis=0)
            for _ in range(_STEPS):
                kmeans.partial_fit(centred)
            new = new.pooled(kmeans.labels_)
        both = self.micro_clusters.joined(new)
        micro_clusters = both.pooled(ward_groups(both.means, both.counts, most))
        return replace(scaled, waiting=self.waiting[:0].copy(), micro_clusters=micro_clusters)

    def _scaled(self) -> "StreamState":
        """A scale is frozen once its feature varies. Until then the means are 0 there."""
        X = self.waiting
        origin = self.origin if len(self.micro_clusters.counts) else frame_of(X).origin
        ranges = np.maximum(X.max(axis=0), origin) - np.minimum(X.min(axis=0), origin)
        if not self.standardise:
            ranges[:] = ranges.max()
        return replace(self, origin=origin, scales=np.where(self.scales > 0, self.scales, ranges))

    @cached_property
    def solution(self) -> tuple["StreamState", Summary]:
        """The stream as if it ended here, and its clusters from the largest."""
        ended = self.flushed()
        counts, means, _ = ended.micro_clusters
        k = min(self.k, len(means))
        by_ward = ended.micro_clusters.pooled(ward_groups(means, counts, k)).means
        models = (
            KMeans(k, init=by_ward, n_init=1, tol=0, random_state=0),
            KMeans(k, n_init=10, tol=0, random_state=self.seed % 2**32),
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # too few distinct rows so far
            fits = [model.fit(means, sample_weight=counts) for model in models]
        clusters = ended.micro_clusters.pooled(min(fits, key=lambda fit: fit.inertia_).labels_)
        order = np.argsort(-clusters.counts, kind="stable")
        return ended, clusters.take(order)


@dataclass(eq=False, repr=False)
class StreamKMeans(ClusterMixin, BaseEstimator):
    """k-means in one pass and constant memory, for samples that arrive through `partial_fit`.

    Only a summary of micro-clusters is kept, and k-means runs on those when a result is asked
    for. A group that first appears late in the stream can therefore still get a cluster.

    Parameters
    ----------
    n_clusters : int, default=2
        The number of clusters.
    batch_size : int, default=4096
        Samples are gathered into batches of this size, however they arrive.
    standardise : bool, default=True
        Divide each feature by its range in the first batch in which it varies. Turn it off if all
        features have the same unit.
    random_state : int, RandomState, Generator or None, default=0
        Seeds the k-means of each batch, and that of the micro-clusters.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each sample. Set by `fit`, but not by `partial_fit`.
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        In the units of X, the largest cluster first. Fewer until enough distinct rows have come.
    counts_ : ndarray of shape (n_clusters,)
        The number of samples that each cluster has taken in.
    explained_ : float
        The share of the standardised sum of squares that lies between the clusters.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. Set only if X had column names that are all strings.

    References
    ----------
    After Sculley (2010).

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from unshuffle.centroid import StreamKMeans
    >>> X, _ = make_blobs([40, 30, 20], centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    >>> model = StreamKMeans(n_clusters=3)
    >>> for first in range(0, 90, 10):
    ...     model = model.partial_fit(X[first : first + 10])
    >>> model.counts_.tolist()
    [40, 30, 20]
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
        self._state = self._feed(self._empty(values.shape[1]), values)
        self.labels_ = self._label(values)
        return self

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Take in any number of further rows."""
        first = not self.__sklearn_is_fitted__()
        values = validate_data(self, X, dtype=np.float64, reset=first)
        state = self._empty(values.shape[1]) if first else self._state
        self._state = self._feed(state, values)
        self.__dict__.pop("labels_", None)  # those of an earlier `fit` no longer hold
        return self

    def predict(self, X: ArrayLike) -> Ints:
        """Return the cluster of the nearest centre. Further rows may renumber the clusters."""
        check_is_fitted(self)
        return self._label(validate_data(self, X, dtype=np.float64, reset=False))

    @property
    def cluster_centers_(self) -> Floats:
        ended, clusters = self._solution()
        return clusters.means * ended.scales + ended.origin

    @property
    def counts_(self) -> Ints:
        return self._solution()[1].counts.astype(np.int64)

    @property
    def explained_(self) -> float:
        clusters = self._solution()[1]
        total = clusters.pooled(np.zeros(len(clusters.counts), int)).scatters[0]
        return float(1 - clusters.scatters.sum() / total) if total else 0.0

    def _solution(self) -> tuple[StreamState, Summary]:
        check_is_fitted(self)
        return self._state.solution

    def _empty(self, width: int) -> StreamState:
        k = check_count("n_clusters", self.n_clusters)
        check_count("batch_size", self.batch_size)
        no_rows = np.empty((0, width))
        zeros = np.zeros(width)
        micro_clusters = Summary(np.empty(0), no_rows, np.empty(0))
        seed = as_seed(self.random_state)
        return StreamState(k, bool(self.standardise), seed, no_rows, zeros, zeros, micro_clusters)

    def _feed(self, state: StreamState, X: Floats) -> StreamState:
        while len(X):
            room = max(self.batch_size - len(state.waiting), 0)
            state = replace(state, waiting=np.vstack([state.waiting, X[:room]]))
            if len(state.waiting) >= self.batch_size:
                state = state.flushed()
            X = X[room:]
        return state

    def _label(self, X: Floats) -> Ints:
        ended, clusters = self._solution()
        blocks = row_blocks(*X.shape)
        return np.concatenate([nearest(ended.standardised(X[b]), clusters.means) for b in blocks])

    def __sklearn_is_fitted__(self) -> bool:
        return "_state" in self.__dict__
