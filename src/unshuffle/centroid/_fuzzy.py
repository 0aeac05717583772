"""Fuzzy c-means."""

from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.extmath import row_norms
from sklearn.utils.validation import check_is_fitted, validate_data

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.centring import frame_of, principal_axes
from unshuffle._core.jit import kernel
from unshuffle._core.parameters import (
    check_above,
    check_cells,
    check_count,
    check_distinct_rows,
    check_number,
)
from unshuffle._core.seeds import RandomState, as_seed, stream
from unshuffle.centroid._centres import means_of, row_blocks, with_farthest_rows
from unshuffle.centroid._hartigan import hartigan_kmeans
from unshuffle.centroid._merging import ward_groups

_MIN_SAMPLE = 400  # rows that choose the start
_M_DECAY = 0.7  # of m − 1, at each trial
_MEMORY = 6  # iterations that the extrapolation uses
_MIN_M = 1.001
_MAX_M = 20


class FuzzyFit(NamedTuple):
    centres: Floats
    memberships: Floats  # (clusters, samples)
    objective: float
    m: float
    n_iter: int


@kernel
def _to_ratios(products: Floats, norms: Floats, lengths: Floats) -> Floats:
    """Turn centres · rows into least squared distance / squared distance; return the least."""
    k, n = products.shape
    least = np.full(n, np.inf)
    for j in range(k):
        for i in range(n):
            square = norms[i] + lengths[j] - 2 * products[j, i]
            square = square if square > 1e-15 * norms[i] + 1e-300 else 1e-300  # on the centre
            products[j, i] = square
            least[i] = square if square < least[i] else least[i]
    for j in range(k):
        for i in range(n):
            products[j, i] = least[i] / products[j, i]
    return least


@kernel
def _store_memberships(
    ratios: Floats, odds: Floats, highest: Floats, factors: Floats, memberships: Floats, first: int
) -> float:
    """Store a block's memberships u, turn `ratios` into u^m, and return the largest change."""
    k, n = ratios.shape
    changes = np.zeros(n)
    for j in range(k):
        shares = memberships[j, first : first + n]
        for i in range(n):
            share = odds[j, i] * highest[i]
            change = abs(share - shares[i])
            changes[i] = change if change > changes[i] else changes[i]
            shares[i] = share
        for i in range(n):
            ratios[j, i] *= shares[i] * factors[i]
    return changes.max()


def _sweep(
    Y: Floats, norms: Floats, centres: Floats, m: float, memberships: Floats
) -> tuple[Floats, float, float]:
    """Update the memberships; return the next centres, the largest change and the objective."""
    lengths = np.einsum("ij,ij->i", centres, centres)
    sums = np.zeros_like(centres)
    masses = np.zeros((len(centres), 1))
    change = objective = 0.0
    for block in row_blocks(len(Y), 2 * len(centres)):
        weights = centres @ Y[block].T
        least = _to_ratios(weights, norms[block], lengths)
        # NumPy's powers are vectorised, and a kernel's are not.
        odds = weights if m == 2 else weights ** (1 / (m - 1))
        highest = 1 / odds.sum(axis=0)
        factors = highest ** (m - 1)
        moved = _store_memberships(weights, odds, highest, factors, memberships, block.start)
        change = max(change, moved)
        objective += float(least @ factors)
        sums += weights @ Y[block]
        masses += weights.sum(axis=1, keepdims=True)
    return np.divide(sums, masses, out=centres.copy(), where=masses > 0), change, objective


def _extrapolate(history: list[tuple[Floats, Floats]]) -> Floats:
    """Mix the last rounds' results so that their steps cancel (Anderson 1965)."""
    results = np.array([result.ravel() for result, _ in history])
    steps = np.array([step.ravel() for _, step in history])
    gram = steps @ steps.T
    gram.flat[:: len(gram) + 1] += 1e-10 * gram.diagonal() + 1e-200
    mix = np.linalg.solve(gram, np.ones(len(gram)))
    return (mix / mix.sum() @ results).reshape(history[0][0].shape)


def fuzzy_cmeans(Y: Floats, centres: Floats, m: float, tol: float, max_iter: int) -> FuzzyFit:
    """The memberships and the objective are those of the centres that come back."""
    norms = np.einsum("ij,ij->i", Y, Y)
    memberships = np.zeros((len(centres), len(Y)))
    history: list[tuple[Floats, Floats]] = []
    lowest = np.inf
    for n_iter in range(1, max_iter + 1):
        result, change, objective = _sweep(Y, norms, centres, m, memberships)
        extrapolated = len(history) > 1
        if (change < tol and not extrapolated) or n_iter == max_iter:
            break
        if extrapolated and objective > lowest * (1 + 1e-13):
            centres = history[-1][0]  # take the plain step instead
            history = []
            continue
        if change < tol:
            history = []  # only a plain step can show that the centres are at rest
        lowest = objective
        history = [*history[1 - _MEMORY :], (result, result - centres)]
        centres = _extrapolate(history) if len(history) > 1 else result
    return FuzzyFit(centres, memberships, objective, m, n_iter)


def _start(sample: Floats, k: int, rng: np.random.Generator) -> Floats:
    """The better of k-means and of finer k-means merged by Ward, which misses fewer groups."""
    direct = hartigan_kmeans(sample[None], k, n_init=3, rng=rng).labels[0]
    fine = hartigan_kmeans(sample[None], min(4 * k, len(sample)), n_init=1, rng=rng).labels[0]
    _, fine, sizes = np.unique(fine, return_inverse=True, return_counts=True)
    merged = ward_groups(means_of(sample, fine), sizes.astype(float), k)[fine]

    def between(labels: Ints) -> float:
        sizes = np.bincount(labels)
        return float(sizes[sizes > 0] @ row_norms(means_of(sample, labels), squared=True))

    return means_of(sample, max(direct, merged, key=between))


def _highest_m(sample: Floats) -> float:
    """Above 1 / (1 − 2λ) the mean attracts all centres (Yu, Cheng and Huang 2004)."""
    directions = sample / row_norms(sample).clip(min=1e-150)[:, None]
    share = principal_axes(directions, 1)[0][0] / len(sample)
    return 1 / (1 - 2 * share) if share < 0.5 else np.inf


def _collapsed(Y: Floats, fit: FuzzyFit) -> bool:
    """Whether two centres are less than half as far apart as the means of their members."""
    means = means_of(Y, fit.memberships.argmax(axis=0))
    return len(means) < len(fit.centres) or bool((pdist(fit.centres) < pdist(means) / 2).any())


@dataclass(eq=False, repr=False)
class FuzzyCMeans(ClusterMixin, BaseEstimator):
    """Fuzzy c-means: each sample has a graded membership in every cluster.

    Parameters
    ----------
    n_clusters : int, default=2
        The number of clusters.
    m : float or "auto", default="auto"
        The fuzziness, above 1 and at most 20. "auto" is 2, lowered as far as it takes to keep the
        centres from collapsing onto each other, which they do in many dimensions.
    tol : float, default=1e-6
        The iteration stops when no membership changes by this much.
    max_iter : int, default=300
        The most iterations for one value of `m`.
    random_state : int, RandomState, Generator or None, default=0
        Seeds the k-means that gives the first centres.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each sample's highest membership, numbered from 0 by falling size.
    memberships_ : ndarray of shape (n_samples, n_clusters)
        Each sample's share in each cluster. A row sums to 1.
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The weighted mean of each cluster.
    objective_ : float
        Σ membership^m × squared distance.
    partition_coefficient_ : float
        From 1 / n_clusters, if all memberships are equal, to 1 if they are crisp.
    m_ : float
        The fuzziness that was given or chosen.
    n_iter_ : int
        The number of iterations at that fuzziness.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. Set only if X had column names that are all strings.

    References
    ----------
    Bezdek (1981).

    Yu, Cheng and Huang (2004), for the fuzziness at which the centres collapse.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from unshuffle.centroid import FuzzyCMeans
    >>> X, _ = make_blobs([40, 30, 20], centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    >>> model = FuzzyCMeans(n_clusters=3).fit(X)
    >>> np.bincount(model.labels_).tolist()
    [40, 30, 20]
    >>> model.predict([[9.0, 1.0]]).tolist()
    [1]
    >>> model.predict_proba([[10.0, 0.0]]).round(1).tolist()
    [[0.0, 1.0, 0.0]]
    """

    n_clusters: int = 2
    _: KW_ONLY
    m: float | str = "auto"
    tol: float = 1e-6
    max_iter: int = 300
    random_state: RandomState = 0

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster X, of shape (n_samples, n_features)."""
        values = validate_data(self, X, dtype=np.float64)
        k = check_distinct_rows(self.n_clusters, values)
        check_cells(k, len(values))
        self._check_settings()
        self._frame = frame_of(values)
        fit = self._solve(self._frame.enter(values), k)
        sizes = np.bincount(fit.memberships.argmax(axis=0), minlength=k)
        order = np.argsort(-sizes, kind="stable")
        self._centres = fit.centres[order]
        self.cluster_centers_ = self._frame.leave(self._centres)
        self.memberships_ = fit.memberships[order].T
        self.labels_ = self.memberships_.argmax(axis=1)
        self.objective_ = float(self._frame.powered(fit.objective))
        self.partition_coefficient_ = float(np.vdot(fit.memberships, fit.memberships)) / len(values)
        self.m_ = fit.m
        self.n_iter_ = fit.n_iter
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the memberships of new samples."""
        check_is_fitted(self)
        Y = self._frame.enter(validate_data(self, X, dtype=np.float64, reset=False))
        return fuzzy_cmeans(Y, self._centres, self.m_, 0, 1).memberships.T

    def predict(self, X: ArrayLike) -> Ints:
        """Return the cluster of the highest membership."""
        return self.predict_proba(X).argmax(axis=1)

    def _solve(self, Y: Floats, k: int) -> FuzzyFit:
        rng = stream(as_seed(self.random_state), "fuzzy")
        size = max(_MIN_SAMPLE, 40 * k, len(Y) // 50)
        sample = Y if len(Y) <= size else Y[rng.choice(len(Y), size, replace=False)]
        start = with_farthest_rows(Y, _start(sample, k, rng), k)
        if self.m != "auto":
            return fuzzy_cmeans(Y, start, float(self.m), self.tol, self.max_iter)
        m = 2.0
        while True:
            fit = fuzzy_cmeans(Y, start, m, self.tol, self.max_iter)
            if m <= _MIN_M or not _collapsed(Y, fit):
                return fit
            m = min(m, _highest_m(sample)) if m == 2 else m
            m = max(1 + _M_DECAY * (m - 1), _MIN_M)

    def _check_settings(self) -> None:
        check_count("max_iter", self.max_iter)
        check_number("tol", self.tol)
        if self.m != "auto":
            check_above("m", self.m, 1, _MAX_M)
