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

_MOST_BY_DEFAULT = 2500  # units
_MAX_UNITS = 40_000
_LOOSE = 0.4  # a radius under which units hardly pull their neighbours
_OVERSHOOT = 0.8  # of a step; loose units creep, and this brings them to rest sooner
_LEAST_ROWS = 1000  # in an epoch
_ROWS_PER_NEIGHBOURHOOD = 30  # of area radius²


def _default_shape(n: int, k: int, spreads: Floats) -> tuple[int, int]:
    units = max(min(5 * np.sqrt(n), _MOST_BY_DEFAULT), 4 * k)
    ratio = spreads[0] / max(spreads[1], spreads[0] / 2) if spreads[0] else 1
    columns = round(np.sqrt(units / ratio))
    return round(units / columns), columns


def _flat_map(shape: tuple[int, int], reaches: Floats) -> Floats:
    """An even grid over ± the two `reaches`, with its long side along the first."""
    down, across = (np.linspace(-1, 1, side) * (side > 1) for side in shape)
    if shape[0] < shape[1]:
        reaches = reaches[::-1]
    return down[:, None, None] * reaches[0] + across[:, None] * reaches[1]


@kernel
def _feed_idle(Y: Floats, prototypes: Floats, units: Ints) -> None:
    """Give each unit that has no row the worst-fitted row of the units that touch it."""
    rows, columns, width = prototypes.shape
    hits = np.zeros(rows * columns, np.intp)
    worst, misses = np.zeros(rows * columns, np.intp), np.zeros(rows * columns)
    for i, unit in enumerate(units):
        prototype = prototypes[unit // columns, unit % columns]
        miss = 0.0
        for v in range(width):
            miss += (Y[i, v] - prototype[v]) ** 2
        hits[unit] += 1
        if miss > misses[unit]:
            worst[unit], misses[unit] = i, miss
    for idle in range(rows * columns):
        if hits[idle]:
            continue
        donor = idle
        for row in range(max(idle // columns - 1, 0), min(idle // columns + 2, rows)):
            for column in range(max(idle % columns - 1, 0), min(idle % columns + 2, columns)):
                unit = row * columns + column
                if hits[unit] > 1 and misses[unit] > misses[donor]:
                    donor = unit
        if donor != idle:
            units[worst[donor]] = idle
            misses[donor] = 0.0


def _gaussian(side: int, radius: float) -> Floats:
    exponents = (np.subtract.outer(np.arange(side), np.arange(side)) / radius) ** 2 / 2
    return np.where(exponents < 300, np.exp(-exponents.clip(max=300)), 0)  # tiny floats are slow


def batch_som(Y: Floats, prototypes: Floats, radii: Floats) -> Floats:
    """Y comes shuffled: a wide neighbourhood averages so many rows that the first ones will do."""
    rows, columns, width = prototypes.shape
    for epoch, radius in enumerate(radii, 1):
        enough = max(_LEAST_ROWS, int(_ROWS_PER_NEIGHBOURHOOD * rows * columns / radius**2))
        sample = Y if epoch == len(radii) else Y[:enough]
        units = nearest(sample, prototypes.reshape(-1, width))
        if radius < _LOOSE:
            _feed_idle(sample, prototypes, units)
        totals = totals_of(sample, units, rows * columns)
        # A Gaussian on a grid is one along the rows times one along the columns.
        totals = _gaussian(rows, radius) @ totals.reshape(rows, -1)
        totals = _gaussian(columns, radius) @ totals.reshape(rows, columns, -1)
        masses = totals[..., -1:]
        means = np.divide(totals[..., :-1], masses, out=prototypes.copy(), where=masses > 0)
        if radius < _LOOSE and epoch < len(radii):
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
    """Kohonen's batch map: prototypes on a grid, alike where they are near, grouped by Ward.

    Parameters
    ----------
    n_clusters : int, default=2
    shape : (int, int) or None, default=None
        Rows and columns of the grid. None gives about 5 √n_samples units, and at most 2,500.
    n_epochs : int, default=30
    radius : float, default=0.2
        The Gaussian neighbourhood's last radius, in grid steps; the first is half the long side.
        A smaller one fits more closely, and a larger one gives a smoother map.
    random_state : int, RandomState, Generator or None, default=0
        Draws the rows for the early epochs, if there are over 1,000.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The largest cluster first.
    prototypes_ : ndarray of shape (rows, columns, n_features)
    units_ : ndarray of shape (n_samples,)
        Each sample's unit, as row × columns + column.
    unit_labels_ : ndarray of shape (rows, columns)
    quantisation_error_ : float
        The mean distance to the nearest prototype.
    topographic_error_ : float
        The share of samples whose two nearest prototypes do not touch, not even at a corner.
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
        prototypes = batch_som(shuffled, _flat_map(shape, spreads[:, None] * axes), radii)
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
        Y = self._entered(X)
        return self.unit_labels_.ravel()[nearest(Y, self._flat)]

    def transform(self, X: ArrayLike) -> Floats:
        """Return the distance to every unit, of shape (n_samples, rows × columns)."""
        return euclidean_distances(self._entered(X), self._flat) * self._frame.unit

    def _entered(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self._frame.enter(validate_data(self, X, dtype=np.float64, reset=False))

    def _checked_shape(self, n: int, k: int, spreads: Floats) -> tuple[int, int]:
        shape = _default_shape(n, k, spreads) if self.shape is None else self.shape
        if np.shape(shape) != (2,):
            raise InputError(f"shape must be rows and columns, such as (6, 4), not {shape!r}.")
        rows, columns = (check_count("Each side of shape", side) for side in shape)
        if not k <= rows * columns <= _MAX_UNITS or max(shape) > _MOST_BY_DEFAULT:
            raise InputError(
                f"A map of {rows:,} × {columns:,} cannot be used. Give a shape of n_clusters={k} "
                f"to {_MAX_UNITS:,} units, with sides of at most {_MOST_BY_DEFAULT:,}."
            )
        return rows, columns
