"""Overlapping clusters whose weights add up to the similarities."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats, Mask
from unshuffle._core.docstrings import documented
from unshuffle._core.seeds import stream
from unshuffle.additive._addi import local_optima
from unshuffle.additive._base import PairClusterer, mean_similarity, most_intense, shifted
from unshuffle.additive._refit import explained_with_each, flip_bounds, refit, try_flips

_SPARE_CLUSTERS = 2  # growing past the wanted number and pruning escapes poor optima
_MIN_GAIN = 1e-9  # of the scatter
_MAX_SWEEPS = 20


class Model(NamedTuple):
    members: Mask  # (clusters, objects)
    links: Floats  # the same shape: each object's sum of similarities to each cluster
    weights: Floats
    explained: float  # a sum of squares, over unordered pairs


def fit_adclus(table: Floats, k: int, rng: np.random.Generator) -> Model:
    """Grow, polish and prune up to k clusters of a centred, symmetric table."""
    search = _Search(table, _MIN_GAIN * float(np.vdot(table, table)) / 2, rng)
    model = _fit_weights(np.zeros((0, len(table)), dtype=np.bool_), np.zeros((0, len(table))))
    while len(model.members) < k + _SPARE_CLUSTERS:
        grown = search.extend(model, model.explained)
        if grown is None:
            break
        model = grown
    model = search.polish(model)
    while len(model.members) > k:
        fewer = (search.flip(_without(model, c)) for c in range(len(model.members)))
        model = search.polish(max(fewer, key=lambda option: option.explained))
    for cluster in reversed(range(len(model.members))):
        rest = _without(model, cluster)
        if rest.explained >= model.explained - search.min_gain:
            model = rest
    return model


@dataclass
class _Search:
    table: Floats
    min_gain: float
    rng: np.random.Generator

    def extend(self, model: Model, to_beat: float) -> Model | None:
        """Add the best ADDI-S optimum of the residual; None unless that explains over `to_beat`."""
        n = len(self.table)
        residual = (model.members.T * -model.weights) @ model.members.astype(np.float64)
        residual += self.table
        residual -= _constant(model)
        np.fill_diagonal(residual, 0)
        optima = local_optima(residual, np.ones(n, dtype=np.bool_), n - 1, self.rng)
        if not len(optima.members):
            return None
        sizes = optima.members.sum(axis=1)
        shared = _overlaps(optima.members, model.members)
        # A candidate's sum in the table is its sum in the residual plus that in the model.
        sums = _pairs(sizes) * (optima.intensities + _constant(model))
        sums += _pairs(shared) @ model.weights
        explained = explained_with_each(
            np.pad(_overlaps(model.members, model.members), (0, 1)),
            np.append(_sums(model.members, model.links), 0),
            n,
            np.column_stack([shared, sizes]),
            sums,
        )
        if explained.max() <= to_beat + self.min_gain:
            return None
        best = optima.members[explained.argmax()]
        return _fit_weights(
            np.vstack([model.members, best]), np.vstack([model.links, best @ self.table])
        )

    def flip(self, model: Model) -> Model:
        """Move single objects into and out of clusters until none gains."""
        members = model.members.copy()
        links = model.links.copy()
        overlaps = _overlaps(members, members)
        sums = _sums(members, links)
        flips = 1
        while flips:
            flips = 0
            for cluster in range(len(members)):
                threshold = refit(overlaps, sums, len(self.table))[1] + self.min_gain
                bounds = flip_bounds(members, links, overlaps, sums, cluster)
                candidates = np.flatnonzero(bounds > threshold)
                candidates = candidates[np.argsort(-bounds[candidates], kind="stable")]
                flips += try_flips(
                    self.table, members, links, overlaps, sums, cluster, candidates, self.min_gain
                )
        return _fit_weights(members, links)

    def polish(self, model: Model) -> Model:
        """Flip, and replace whole clusters, until none of them can be improved."""
        model = self.flip(model)
        k = len(model.members)
        unchanged = 0
        for _ in range(_MAX_SWEEPS * k):
            # The first cluster is tried, and it or its replacement goes last.
            better = self.extend(_without(model, 0), model.explained)
            if better is not None:
                model = self.flip(better)
                unchanged = 0
                continue
            unchanged += 1
            if unchanged == k:
                break
            model = _fit_weights(np.roll(model.members, -1, 0), np.roll(model.links, -1, 0))
        return model


def _fit_weights(members: Mask, links: Floats) -> Model:
    fit = refit(_overlaps(members, members), _sums(members, links), members.shape[1])
    return Model(members, links, *fit)


def _without(model: Model, cluster: int) -> Model:
    return _fit_weights(np.delete(model.members, cluster, 0), np.delete(model.links, cluster, 0))


def _overlaps(first: Mask, second: Mask) -> Floats:
    return (first.astype(np.float32) @ second.T.astype(np.float32)).astype(np.float64)


def _sums(members: Mask, links: Floats) -> Floats:
    return (members * links).sum(axis=1) / 2


def _pairs(sizes: Any) -> Any:
    return sizes * (sizes - 1) / 2


def _constant(model: Model) -> float:
    """The additive constant that keeps the residual centred."""
    covered = _pairs(model.members.sum(axis=1)) / _pairs(model.members.shape[1])
    return -float(covered @ model.weights)


@documented
@dataclass(eq=False, repr=False)
class Adclus(PairClusterer):
    """Finds overlapping clusters whose intensities add up to the similarities (ADCLUS).

    A pair's similarity is modelled as a constant plus the intensities, none negative, of the
    clusters that hold both samples. It takes up to 5,000 samples.

    Parameters
    ----------
    n_clusters : int, default=2
        The most clusters, up to 50. Fewer come back if more would explain nothing.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each sample's cluster of the highest intensity; -1 outside every cluster.
    members_ : ndarray of bool, of shape (n_clusters_, n_samples)
        Which samples each cluster holds. Clusters come by falling intensity, except that those
        which label no sample come last.
    intensities_ : ndarray of shape (n_clusters_,)
        What each cluster adds to the similarity of two of its members.
    constant_ : float
        The similarity of a pair that shares no cluster.
    explained_ : float
        The share of the similarities' sum of squares about their mean that the model explains.

    Notes
    -----
    It grows two clusters more than asked for, each by ADDI-S on the residual, polishes them, and
    drops the least useful. The search is local, and may miss the best answer.

    References
    ----------
    Shepard and Arabie (1979).

    Examples
    --------
    >>> import numpy as np
    >>> from unshuffle.additive import Adclus
    >>> members = np.array([[1, 1, 1, 1, 0, 0, 0], [0, 0, 1, 1, 1, 1, 0]])
    >>> similarities = 1 + (members.T * [3, 2]) @ members
    >>> model = Adclus(n_clusters=2, affinity="precomputed").fit(similarities)
    >>> model.members_.astype(int).tolist()
    [[1, 1, 1, 1, 0, 0, 0], [0, 0, 1, 1, 1, 1, 0]]
    >>> model.intensities_.round(6).tolist()
    [3.0, 2.0]
    """

    _max_objects: ClassVar[int] = 5000

    def _fit(self, table: Any, unit: float, seed: int) -> None:
        mean = mean_similarity(table)
        table = shifted(table, mean)
        model = fit_adclus(table, self.n_clusters, stream(seed))
        # A cluster that stronger ones cover must leave no gap in the labels.
        covered = ~np.isin(range(len(model.weights)), most_intense(model.members, model.weights))
        order = np.lexsort((-model.weights, covered))
        self.n_clusters_ = len(order)
        self.members_ = model.members[order]
        self.intensities_ = model.weights[order] * unit
        self.labels_ = most_intense(self.members_, model.weights[order])
        self.constant_ = (mean + _constant(model)) * unit
        self.explained_ = min(2 * model.explained / (float(np.vdot(table, table)) or 1), 1.0)
