"""Learning which features make samples similar, from examples with known clusters."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from sklearn.utils import check_array, check_consistent_length, column_or_1d

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.docstrings import documented
from unshuffle._core.errors import InputError
from unshuffle._core.graphs import check_edges
from unshuffle._core.labels import indicators
from unshuffle._core.parameters import check_number
from unshuffle._core.seeds import as_seed, stream
from unshuffle._runtime.blas import one_blas_thread
from unshuffle.spectral._base import Clusterer, Partition
from unshuffle.spectral._graph import as_points, squared_distances
from unshuffle.spectral._rounding import confidences, lloyd, round_by_qr
from unshuffle.spectral._workspace import Workspace

_MAX_EXAMPLE_SIZE = 300  # samples of one example
_ITERATIONS = 4, 32, 256  # of the subspace; few give a smooth cost, many the true one
_DIAGONAL_PENALTY = 0.05  # the weight of the penalty on a nearly diagonal affinity
_RIDGE = 1e-9


class Example(NamedTuple):
    points: Floats
    members: Floats  # (points, clusters), 0 or 1
    seeds: Floats  # some of the members, where the iteration starts


def cost(log_weights: Floats, example: Example, iterations: int) -> tuple[float, Floats]:
    """How far the iterated subspace is from the clusters' own, and its gradient in log weights."""
    points, members, seeds = example
    scaled = points * np.exp(log_weights / 2)
    n = len(points)
    affinity = np.exp(-squared_distances(scaled, scaled))
    np.fill_diagonal(affinity, 1)
    degrees = affinity.sum(axis=1)
    roots = np.sqrt(degrees)[:, None]
    volumes = degrees @ members
    lazy_walk = (affinity / (roots * roots.T) + np.eye(n)) / 2
    values, vectors = np.linalg.eigh(lazy_walk)
    powers = values**iterations
    start = vectors.T @ (roots * seeds)
    reached = vectors @ (powers[:, None] * start)
    gram = reached.T @ reached + _RIDGE * n * np.eye(members.shape[1])
    target = roots * members / np.sqrt(volumes)
    weights = np.linalg.solve(gram, reached.T @ target)
    fitted = reached @ weights
    off_diagonal = max(1 - n / degrees.sum(), 1e-12)
    value = members.shape[1] - np.sum(fitted * target) - _DIAGONAL_PENALTY * np.log(off_diagonal)

    # Back-propagation: d_x is the derivative of the cost with respect to x.
    d_reached = vectors.T @ (-2 * (target - fitted) @ weights.T)
    # The derivative of a matrix power stays finite where eigenvalues meet.
    gaps = np.subtract.outer(values, values)
    slopes = np.tile(iterations * values ** (iterations - 1), (n, 1))
    np.divide(np.subtract.outer(powers, powers), gaps, slopes, where=np.abs(gaps) > 1e-9)
    d_matrix = vectors @ (slopes * (d_reached @ start.T)) @ vectors.T / 2
    d_matrix = (d_matrix + d_matrix.T) / 2
    d_degrees = (
        np.sum(vectors @ (powers[:, None] * d_reached) * roots * seeds, axis=1) / 2
        - np.sum(fitted * target, axis=1)
        - np.sum(d_matrix * affinity / (roots * roots.T), axis=1)
    ) / degrees
    d_degrees += members @ (np.sum(fitted * target, axis=0) / volumes)
    d_degrees -= _DIAGONAL_PENALTY / off_diagonal * n / degrees.sum() ** 2
    d_exponent = affinity * (d_matrix / (roots * roots.T) + np.add.outer(d_degrees, d_degrees) / 2)
    pulls = d_exponent @ scaled - d_exponent.sum(axis=1)[:, None] * scaled
    return float(value), 2 * np.sum(scaled * pulls, axis=0)


def learn_weights(examples: list[Example], penalty: float) -> Floats:
    """Return the feature weights of least mean cost. The features must be standardised."""
    width = examples[0].points.shape[1]

    def total(log_weights: Floats, iterations: int) -> tuple[float, Floats]:
        results = [cost(log_weights, example, iterations) for example in examples]
        mean_cost = np.mean([value for value, _ in results])
        mean_gradient = np.mean([gradient for _, gradient in results], axis=0)
        penalties = penalty * np.exp(log_weights)
        return float(mean_cost + penalties.sum()), mean_gradient + penalties

    starts = [np.full(width, np.log(size / width)) for size in (1, 4, 16, 64)]
    log_weights = min(starts, key=lambda start: total(start, _ITERATIONS[0])[0])
    for iterations in _ITERATIONS:
        log_weights = minimize(
            total,
            log_weights,
            args=(iterations,),
            method="L-BFGS-B",
            jac=True,
            bounds=[(-25, 10)] * width,
            options={"maxiter": 25, "ftol": 1e-4},
        ).x
    return np.exp(log_weights)


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class BachJordan(Clusterer):
    """Learns a weight for each feature from known clusters, then clusters with those weights.

    The affinity is exp(-Σ weight · difference²). Pass the known clusters to `fit` as `y`. They
    only choose the weights, and `labels_` need not agree with them.

    Parameters
    ----------
    feature_weights : array of shape (n_features,) or None, default=None
        Weights learnt on other data, which are used when `fit` gets no `y`. With neither, the
        standardised features count alike.
    penalty : float, default=0.001
        The L1 penalty on the weights of the standardised features.

    Attributes
    ----------
    feature_weights_ : ndarray of shape (n_features,)
        The weights, for features in the units of X.

    References
    ----------
    Bach and Jordan (2004).

    Examples
    --------
    Only the first feature tells the two classes apart:

    >>> import numpy as np
    >>> from unshuffle.spectral import BachJordan
    >>> y = np.repeat([0, 1], [30, 20])
    >>> X = np.random.default_rng(0).normal(size=(50, 3))
    >>> X[:, 0] += 8 * y
    >>> model = BachJordan(n_clusters=2).fit(X, y)
    >>> int(model.feature_weights_.argmax())
    0
    >>> np.bincount(model.labels_).tolist()
    [30, 20]
    """

    feature_weights: Any = None
    penalty: float = 1e-3

    def fit(self, X: ArrayLike, y: Any = None, sets: Any = None) -> Self:
        """Cluster X. `y` has the known clusters, with -1 for unknown.

        `sets` says which example each sample is from, if there are several; they need not have the
        same clusters.
        """
        points = as_points(self._validate(X, reset=True)).astype(float)
        check_number("penalty", self.penalty)
        check_edges(len(points) ** 2)
        spreads = np.where(np.ptp(points, axis=0) > 0, points.std(axis=0), 1)
        self._bandwidth: float | None = 0.5**0.5
        if y is not None:
            standardised = (points - points.mean(axis=0)) / spreads
            examples = _examples(standardised, y, sets, as_seed(self.random_state))
            with one_blas_thread():
                self.feature_weights_ = learn_weights(examples, self.penalty) / spreads**2
        elif self.feature_weights is not None:
            self.feature_weights_ = check_array(self.feature_weights, ensure_2d=False, copy=True)
            if self.feature_weights_.shape != spreads.shape or self.feature_weights_.min() < 0:
                raise InputError("feature_weights takes one number from 0 up for each feature.")
        else:
            self.feature_weights_ = spreads**-2
            self._bandwidth = None
        return super().fit(X)

    def fit_predict(self, X: ArrayLike, y: Any = None, **data: Any) -> Ints:
        """As `fit`; return the labels."""
        return self.fit(X, y, **data).labels_

    def _points(self, X: Any) -> Floats:
        return as_points(X) * np.sqrt(self.feature_weights_)

    def _partition(self, workspace: Workspace, k: int) -> Partition:
        embedding = workspace.solve(workspace.vertices.graph("gaussian", self._bandwidth), k)
        labels = lloyd(embedding.vectors, round_by_qr(embedding), embedding.masses)
        return Partition(labels, confidences(embedding, labels))


def _examples(points: Floats, y: Any, sets: Any, seed: int) -> list[Example]:
    known = column_or_1d(y)
    sets = np.zeros(len(known)) if sets is None else column_or_1d(sets)
    check_consistent_length(points, known, sets)
    order = np.lexsort(points.T[:50][::-1])  # independent of the order of the rows
    examples = []
    for name in np.unique(sets):
        rows = order[((sets == name) & (known != -1))[order]]
        rows = stream(seed, "examples").permutation(rows)[:_MAX_EXAMPLE_SIZE]
        if len(set(known[rows])) > 1:
            members = indicators(np.unique(known[rows], return_inverse=True)[1]).toarray()
            first_fifth = members.cumsum(axis=0) <= np.ceil(members.sum(axis=0) / 5)
            examples.append(Example(points[rows], members, members * first_fifth))
    if not examples:
        raise InputError("Nothing can be learnt from one class: y needs two or more in a set.")
    return examples
