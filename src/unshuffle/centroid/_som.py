"""The batch self-organising map."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.metrics import euclidean_distances
from sklearn.utils.extmath import row_norms
from sklearn.utils.validation import check_is_fitted, validate_data

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.centring import frame_of, principal_axes
from unshuffle._core.errors import InputError
from unshuffle._core.jit import kernel
from unshuffle._core.labels import largest_first
from unshuffle._core.parameters import check_above, check_cells, check_count, check_distinct_rows
from unshuffle._core.seeds import RandomState, as_seed, stream
from unshuffle.centroid._centres import means_of, nearest, row_blocks, totals_of
from unshuffle.centroid._merging import ward_groups

_MAX_DEFAULT_UNITS = 2500
_MAX_UNITS = 40_000
_SMALL_RADIUS = 0.4  # a radius under which units hardly pull their neighbours
_OVERSHOOT = 0.8  # of a step; speeds up the slow convergence at such a radius
_MIN_ROWS = 1000  # in an epoch
_ROWS_PER_NEIGHBOURHOOD = 30  # of area radius²


def _default_shape(n: int, k: int, spreads: Floats) -> tuple[int, int]:
    units = max(min(5 * np.sqrt(n), _MAX_DEFAULT_UNITS), 4 * k)
    ratio = spreads[0] / max(spreads[1], spreads[0] / 2) if spreads[0] else 1
    columns = round(np.sqrt(units / ratio))
    return round(units / columns), columns


def _grid_axis(side: int) -> Floats:
    return np.linspace(-1, 1, side) if side > 1 else np.zeros(1)


def _linear_init(shape: tuple[int, int], extents: Floats) -> Floats:
    """An even grid over ± the two `extents`, with its long side along the first."""
    down = _grid_axis(shape[0])
    across = _grid_axis(shape[1])
    if shape[0] < shape[1]:
        extents = extents[::-1]
    return down[:, None, None] * extents[0] + across[:, None] * extents[1]


@kernel
def _fill_empty_units(Y: Floats, prototypes: Floats, units: Ints) -> None:
    """Give each unit that has no row the worst-fitted row of the units that touch it."""
    rows, columns, width = prototypes.shape
    hits = np.zeros(rows * columns, np.intp)
    worst = np.zeros(rows * columns, np.intp)
    errors = np.zeros(rows * columns)
    for i, unit in enumerate(units):
        prototype = prototypes[unit // columns, unit % columns]
        error = 0.0
        for v in range(width):
            error += (Y[i, v] - prototype[v]) ** 2
        hits[unit] += 1
        if error > errors[unit]:
            worst[unit] = i
            errors[unit] = error
    for empty in range(rows * columns):
        if hits[empty]:
            continue
        donor = empty
        for row in range(max(empty // columns - 1, 0), min(empty // columns + 2, rows)):
            for column in range(max(empty % columns - 1, 0), min(empty % columns + 2, columns)):
                unit = row * columns + column
                if hits[unit] > 1 and errors[unit] > errors[donor]:
                    donor = unit
        if donor != empty:
            units[worst[donor]] = empty
            errors[donor] = 0.0


def _gaussian(side: int, radius: float) -> Floats:
    exponents = (np.subtract.outer(np.arange(side), np.arange(side)) / radius) ** 2 / 2
    return np.where(exponents < 300, np.exp(-exponents.clip(max=300)), 0)  # tiny floats are slow


def batch_som(Y: Floats, prototypes: Floats, radii: Floats) -> Floats:
    """Y comes shuffled: a wide neighbourhood averages so many rows that the first ones will do."""
    rows, columns, width = prototypes.shape
    for epoch, radius in enumerate(radii, 1):
        enough = max(_MIN_ROWS, int(_ROWS_PER_NEIGHBOURHOOD * rows * columns / radius**2))
        sample = Y if epoch == len(radii) else Y[:enough]
        units = nearest(sample, prototypes.reshape(-1, width))
        if radius < _SMALL_RADIUS:
            _fill_empty_units(sample, prototypes, units)
        totals = totals_of(sample, units, rows * columns)
        # A Gaussian on a grid is one along the rows times one along the columns.
        totals = _gaussian(rows, radius) @ totals.reshape(rows, -1)
        totals = _gaussian(columns, radius) @ totals.reshape(rows, columns, -1)
        masses = totals[..., -1:]
        means = np.divide(totals[..., :-1], masses, out=prototypes.copy(), where=masses > 0)
        if radius < _SMALL_RADIUS and epoch < len(radii):
            means += _OVERSHOOT * (masses > 2) * (means - prototypes)
        prototypes = means
    return prototypes


def _errors(Y: Floats, prototypes: Floats, units: Ints) -> tuple[float, float]:
    """The quantisation error and the topographic one."""
    flat = prototypes.reshape(-1, Y.shape[1])
    halves = row_norms(flat, squared=True) / 2
    seconds = np.empty_like(units)
    distances = np.empty(len(Y))
    for block in row_blocks(len(Y), len(flat)):
        scores = Y[block] @ flat.T
        scores -= halves
        scores[np.arange(len(scores)), units[block]] = -np.inf
        seconds[block] = scores.argmax(axis=1)
        distances[block] = row_norms(Y[block] - flat[units[block]])
    steps = np.subtract(divmod(units, prototypes.shape[1]), divmod(seconds, prototypes.shape[1]))
    return float(distances.mean()), float(np.mean(np.abs(steps).max(axis=0) > 1))


def _group_units(Y: Floats, flat: Floats, units: Ints, k: int) -> Ints:
    """Ward's method on the rows, those of a unit held together. Empty units follow the nearest."""
    used, places, hits = np.unique(units, return_inverse=True, return_counts=True)
    if len(used) < k:
        raise InputError(
            f"The samples fall on only {len(used):,} of the map's units, too few for "
            f"n_clusters={k}. Give a larger shape, or ask for fewer clusters."
        )
    groups = ward_groups(means_of(Y, units), hits.astype(float), k)
    groups[places] = largest_first(groups[places])
    labels = groups[nearest(flat, flat[used])]
    labels[used] = groups
    return labels


@dataclass(eq=False, repr=False)
class SelfOrganisingMap(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator
):
    """A self-organising map: prototypes on a grid, on which neighbours are alike.

    The grid starts on the first two principal components and is trained in batches. Ward's
    method then groups its units into clusters. `transform` gives the distance to every unit.

    Parameters
    ----------
    n_clusters : int, default=2
        The number of clusters.
    shape : (int, int) or None, default=None
        The rows and columns of the grid. None gives about 5 √n_samples units, and at most 2,500.
    n_epochs : int, default=30
        The number of batch updates, over which the neighbourhood shrinks geometrically.
    radius : float, default=0.2
        The Gaussian neighbourhood's last radius, in grid steps; the first is half the long side.
        A smaller one fits more closely, and a larger one gives a smoother map.
    random_state : int, RandomState, Generator or None, default=0
        Draws the samples for the early epochs, if there are over 1,000.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each sample, numbered from 0 by falling size.
    prototypes_ : ndarray of shape (rows, columns, n_features)
        The prototype of each unit.
    units_ : ndarray of shape (n_samples,)
        Each sample's best-matching unit, as row × columns + column.
    unit_labels_ : ndarray of shape (rows, columns)
        The cluster of each unit.
    quantisation_error_ : float
        The mean distance to the nearest prototype.
    topographic_error_ : float
        The share of samples whose two nearest prototypes do not touch, not even at a corner.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. Set only if X had column names that are all strings.

    References
    ----------
    Kohonen (2001).

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from unshuffle.centroid import SelfOrganisingMap
    >>> X, _ = make_blobs([40, 30, 20], centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    >>> model = SelfOrganisingMap(n_clusters=3).fit(X)
    >>> np.bincount(model.labels_).tolist()
    [40, 30, 20]
    >>> model.predict([[9.0, 1.0]]).tolist()
    [1]
    """

    n_clusters: int = 2
    _: KW_ONLY
    shape: tuple[int, int] | None = None
    n_epochs: int = 30
    radius: float = 0.2
    random_state: RandomState = 0

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Map and cluster X, of shape (n_samples, n_features)."""
        values = validate_data(self, X, dtype=np.float64)
        k = check_distinct_rows(self.n_clusters, values)
        check_count("n_epochs", self.n_epochs)
        check_above("radius", self.radius, 0)
        self._frame = frame_of(values)
        Y = self._frame.enter(values)
        squares, axes = principal_axes(Y, 2)
        spreads = np.sqrt(squares / len(Y))
        shape = self._checked_shape(len(Y), k, spreads)
        check_cells(shape[0] * shape[1], Y.shape[1])
        radii = np.geomspace(self.radius, max(max(shape) / 2, self.radius), self.n_epochs)[::-1]
        shuffled = stream(as_seed(self.random_state), "map").permutation(Y)
        prototypes = batch_som(shuffled, _linear_init(shape, spreads[:, None] * axes), radii)
        self._flat = prototypes.reshape(-1, Y.shape[1])
        self._n_features_out = len(self._flat)
        self.prototypes_ = self._frame.leave(prototypes)
        self.units_ = nearest(Y, self._flat)
        self.unit_labels_ = _group_units(Y, self._flat, self.units_, k).reshape(shape)
        self.labels_ = self.unit_labels_.ravel()[self.units_]
        distance, self.topographic_error_ = _errors(Y, prototypes, self.units_)
        self.quantisation_error_ = distance * self._frame.unit
        return self

    def predict(self, X: ArrayLike) -> Ints:
        """Return the cluster of the nearest unit."""
        Y = self._to_frame(X)
        return self.unit_labels_.ravel()[nearest(Y, self._flat)]

    def transform(self, X: ArrayLike) -> Floats:
        """Return the distance to every unit, of shape (n_samples, rows × columns)."""
        return euclidean_distances(self._to_frame(X), self._flat) * self._frame.unit

    def _to_frame(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self._frame.enter(validate_data(self, X, dtype=np.float64, reset=False))

    def _checked_shape(self, n: int, k: int, spreads: Floats) -> tuple[int, int]:
        shape = _default_shape(n, k, spreads) if self.shape is None else self.shape
        if np.shape(shape) != (2,):
            raise InputError(f"shape must be rows and columns, such as (6, 4), not {shape!r}.")
        rows = check_count("Each side of shape", shape[0])
        columns = check_count("Each side of shape", shape[1])
        if not k <= rows * columns <= _MAX_UNITS or max(shape) > _MAX_DEFAULT_UNITS:
            raise InputError(
                f"A map of {rows:,} × {columns:,} cannot be used. Give a shape of n_clusters={k} "
                f"to {_MAX_UNITS:,} units, with sides of at most {_MAX_DEFAULT_UNITS:,}."
            )
        return rows, columns
