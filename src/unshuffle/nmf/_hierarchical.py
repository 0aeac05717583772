"""Hierarchical NMF: split in two, again and again."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy
from sklearn.utils.validation import check_is_fitted

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.docstrings import documented
from unshuffle._core.errors import InputError
from unshuffle._core.matrices import stored
from unshuffle._core.seeds import as_seed, stream
from unshuffle.nmf._base import Factoriser
from unshuffle.nmf._divergence import divergence_weights
from unshuffle.nmf._plain import NMF
from unshuffle.nmf._squares import Squares, least_squares_weights


class Split(NamedTuple):
    sources: Floats  # (2, features)
    second: Ints  # the members that go to the second source
    gain: float


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class HierarchicalNMF(Factoriser):
    """Hierarchical NMF: clusters are split in two by rank-2 NMF, again and again.

    The cluster whose split lowers the divergence most is split next, and a split is never undone.
    At the end, least squares refits the weights on all components. The paper's method is for
    spectra, and has two levels.

    Parameters
    ----------
    n_clusters : int, default=2
        The most clusters. There are fewer if none can be split.
    init : {"random", "nndsvd", "ica"}, default="random"
        The initial factors of each split, as in `NMF`. NNDSVD is one start.
    split_test : callable or None, default=None
        Given a cluster's rows of X, says whether it may be split, as
        `unshuffle.discovery.has_groups` does. None allows every split.

    Attributes
    ----------
    components_ : ndarray of shape (n_splits + 1, n_features)
        One metagene for each cluster, summing to 1.
    weights_ : ndarray of shape (n_samples, n_splits + 1)
    labels_ : ndarray of shape (n_samples,)
        Each sample's leaf of the tree. -1 for a sample that is all zero.
    objective_ : float
        The sum of squared errors of the final fit.
    n_iter_ : int
        The most iterations that a split took.
    start_labels_ : not set
        Each split has starts of its own.
    levels_ : ndarray of shape (n_splits + 1, n_samples)
        The nested partitions into 1, 2, 3 and more clusters. The last is `labels_`.

    References
    ----------
    After Li et al. (2013).

    Examples
    --------
    >>> from unshuffle.nmf import HierarchicalNMF
    >>> X = [[5, 4, 0], [4, 5, 1], [6, 5, 0], [0, 1, 5], [1, 0, 6]]
    >>> model = HierarchicalNMF(2, random_state=0).fit(X)
    >>> model.levels_.tolist()
    [[0, 0, 0, 0, 0], [0, 0, 0, 1, 1]]
    """

    split_test: Callable[[Any], bool] | None = None

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Factorise X, of shape (n_samples, n_features)."""
        matrix = self._validated(X, reset=True)
        self._check_parameters(matrix.shape)
        if self.split_test is not None and not callable(self.split_test):
            raise InputError("split_test must be a function of a cluster's rows.")
        if not isinstance(self.init, str):
            raise InputError("Hierarchical NMF cannot start from given factors.")
        seed = as_seed(self.random_state)
        has_data = matrix @ np.ones(matrix.shape[1]) > 0
        levels = [np.where(has_data, 0, -1)]
        self.n_iter_ = 1
        sources = [np.ones(matrix.shape[0]) @ matrix + 1e-300]
        self._splits: list[tuple[int, Floats]] = []
        waiting: dict[int, Split | None] = {}
        while len(sources) < self.n_clusters:
            for leaf in set(range(len(sources))) - set(waiting):
                members = np.flatnonzero(levels[-1] == leaf)
                waiting[leaf] = self._split(matrix, members, stream(seed, len(sources), leaf))
            if not (possible := {leaf: split for leaf, split in waiting.items() if split}):
                break
            leaf = max(sorted(possible), key=lambda leaf: possible[leaf].gain)
            split = possible[leaf]
            levels.append(levels[-1].copy())
            levels[-1][split.second] = len(sources)
            sources[leaf] = split.sources[0]
            sources.append(split.sources[1])
            self._splits.append((leaf, split.sources))
            del waiting[leaf]

        self._unit = float(matrix.max()) or 1.0
        self._n_features_out = len(sources)
        self._components = np.array([source / source.sum() for source in sources], float)
        self.components_ = self._components.astype(matrix.dtype)
        weights = self._weights(matrix.astype(float) / self._unit, self._components)
        self.weights_ = self._in_own_units(weights, matrix)
        error = Squares(matrix, self._unit).error(weights, self._components)
        self.objective_ = error * self._unit * self._unit
        self.levels_ = np.array(levels)
        self.labels_ = levels[-1]
        return self

    def predict(self, X: ArrayLike, **data: Any) -> Ints:
        """Send each new sample down the tree."""
        check_is_fitted(self)
        matrix = self._validated(X, reset=False).astype(float) / self._unit
        labels = np.where(matrix @ np.ones(matrix.shape[1]) > 0, 0, -1)
        for number, (leaf, sources) in enumerate(self._splits, 1):
            members = np.flatnonzero(labels == leaf)
            labels[members[_go_second(matrix[members], sources)]] = number
        return labels

    def _split(self, X: Any, members: Ints, rng: np.random.Generator) -> Split | None:
        rows = X[members]
        if len(members) < 2 or (self.split_test and not self.split_test(rows)):
            return None
        shared = {name: getattr(self, name) for name in Factoriser().get_params()}
        halves = NMF(**shared).set_params(n_clusters=2, random_state=rng).fit(rows)
        self.n_iter_ = max(self.n_iter_, halves.n_iter_)
        sources = halves.components_.astype(float)
        second = members[_go_second(rows.astype(float) / halves._unit, sources)]
        if not 0 < len(second) < len(members):
            return None
        return Split(sources, second, _rank_one_divergence(rows) - halves.objective_)

    def _weights(self, X: Any, components: Floats) -> Floats:
        return least_squares_weights(X, components)


def _go_second(X: Any, sources: Floats) -> Ints:
    return np.flatnonzero(divergence_weights(X, sources).argmax(axis=1))


def _rank_one_divergence(X: Any) -> float:
    """The best single component has a closed form: the product of the margins over the total."""
    rows = X @ np.ones(X.shape[1])
    columns = np.ones(X.shape[0]) @ X
    cells = stored(X).astype(float)
    entropy = [xlogy(part, part).sum() for part in (cells, rows, columns, rows.sum())]
    return float(entropy[0] - entropy[1] - entropy[2] + entropy[3])
