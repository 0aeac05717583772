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
    components: Floats  # (2, features)
    second: Ints  # the members that go to the second component
    gain: float  # by how much the split lowers the divergence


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
        components = self._grow_tree(matrix)
        self._unit = float(matrix.max()) or 1.0
        self._n_features_out = len(components)
        self._components = np.array(
            [component / component.sum() for component in components], float
        )
        self.components_ = self._components.astype(matrix.dtype)
        weights = self._weights(matrix.astype(float) / self._unit, self._components)
        self.weights_ = self._in_data_units(weights, matrix)
        error = Squares(matrix, self._unit).error(weights, self._components)
        self.objective_ = error * self._unit * self._unit
        self.labels_ = self.levels_[-1].copy()
        return self

    def predict(self, X: ArrayLike, **data: Any) -> Ints:
        """Send each new sample down the tree."""
        check_is_fitted(self)
        matrix = self._validated(X, reset=False).astype(float) / self._unit
        labels = _root_labels(matrix)
        for number, (leaf, components) in enumerate(self._splits, 1):
            members = np.flatnonzero(labels == leaf)
            labels[members[_second_child(matrix[members], components)]] = number
        return labels

    def _grow_tree(self, X: Any) -> list[Floats]:
        """Set `levels_`, `n_iter_` and the splits, and return the component of each leaf."""
        seed = as_seed(self.random_state)
        self.n_iter_ = 1
        self._splits: list[tuple[int, Floats]] = []
        levels = [_root_labels(X)]
        components = [np.ones(X.shape[0]) @ X + 1e-300]
        candidates: dict[int, Split | None] = {}
        while len(components) < self.n_clusters:
            for leaf in set(range(len(components))) - set(candidates):
                members = np.flatnonzero(levels[-1] == leaf)
                candidates[leaf] = self._split(X, members, stream(seed, len(components), leaf))
            possible = {leaf: split for leaf, split in candidates.items() if split}
            if not possible:
                break
            leaf = max(sorted(possible), key=lambda leaf: possible[leaf].gain)
            split = possible[leaf]
            levels.append(levels[-1].copy())
            levels[-1][split.second] = len(components)
            components[leaf] = split.components[0]
            components.append(split.components[1])
            self._splits.append((leaf, split.components))
            del candidates[leaf]
        self.levels_ = np.array(levels)
        return components

    def _split(self, X: Any, members: Ints, rng: np.random.Generator) -> Split | None:
        rows = X[members]
        if len(members) < 2 or (self.split_test and not self.split_test(rows)):
            return None
        shared = {name: getattr(self, name) for name in Factoriser().get_params()}
        halves = NMF(**shared).set_params(n_clusters=2, random_state=rng).fit(rows)
        self.n_iter_ = max(self.n_iter_, halves.n_iter_)
        components = halves.components_.astype(float)
        second = members[_second_child(rows.astype(float) / halves._unit, components)]
        if not 0 < len(second) < len(members):
            return None
        return Split(components, second, _rank_one_divergence(rows) - halves.objective_)

    def _weights(self, X: Any, components: Floats) -> Floats:
        return least_squares_weights(X, components)


def _root_labels(X: Any) -> Ints:
    """0, or -1 for a sample that is all zero."""
    return np.where(X @ np.ones(X.shape[1]) > 0, 0, -1)


def _second_child(X: Any, components: Floats) -> Ints:
    """The rows in which the second of the two components dominates."""
    return np.flatnonzero(divergence_weights(X, components).argmax(axis=1))


def _rank_one_divergence(X: Any) -> float:
    """The best single component has a closed form: the product of the margins over the total."""
    rows = X @ np.ones(X.shape[1])
    columns = np.ones(X.shape[0]) @ X
    cells = stored(X).astype(float)
    return float(
        _sum_xlogx(cells) - _sum_xlogx(rows) - _sum_xlogx(columns) + _sum_xlogx(rows.sum())
    )


def _sum_xlogx(values: Floats) -> float:
    return xlogy(values, values).sum()
