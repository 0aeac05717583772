"""The built-in clusterer: k-means, whose pieces are joined along the neighbour graph.

With few samples to a group, it is plain k-means. With more, k-means cuts pieces of a fixed size,
and average linkage on the share of neighbours between them leaves k groups. Those can then have
any size and shape, as kinds of cell do, and one set of pieces serves every k.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.memo import memoised
from unshuffle._core.seeds import stream
from unshuffle._runtime.parallel import resumable_map
from unshuffle.centroid import hartigan_kmeans
from unshuffle.search import thresholds
from unshuffle.search.runs import Runs, resamples
from unshuffle.search.settings import Settings
from unshuffle.search.views import View

_BATCH = 10  # runs
_OF_GROUPS = {"n_init": 3}
_OF_PIECES = {"n_init": 1, "passes": 8}  # they need only be compact


class BuiltInRuns:
    """The runs on some `points`, given their `neighbours`, and the views that they came from."""

    def __init__(
        self, views: Sequence[View], points: Floats, neighbours: Ints, settings: Settings, seed: int
    ) -> None:
        self._views = views
        self._points = points
        self._spaces: dict[tuple[int, int], Floats] = {}
        self._neighbours = neighbours
        self._n_jobs = settings.n_jobs
        self._seed = seed
        self._subsets = resamples(len(points), settings.runs, seed)
        self._n_pieces = len(points) // thresholds.PIECE_SIZE

    def at_each(self, ks: Sequence[int]) -> Iterator[Runs]:
        for k in ks:
            yield Runs(self._joined(k) if k < self._n_pieces else self._in_views(k, k, _OF_GROUPS))

    def _in_views(self, k: int, components: int, effort: dict[str, int]) -> Ints:
        """One run in four is in the wide view, and the others are in the focused one.

        The more samples there are, the more of the runs use both views at once instead.
        """
        n = len(self._points)
        count = len(self._subsets)
        chosen = np.where(np.arange(count) % 4 == 3, 1, 0)
        chosen[: int(count * (n / thresholds.EVEN_WEIGHT_AT / 2) ** 2)] = 2
        labels = np.empty((count, n), np.int16)
        for space in np.unique(chosen):
            runs = np.flatnonzero(chosen == space)
            points = self._points if space == 2 else self._clustered(space, components)
            labels[runs] = self._kmeans(points, runs, k, effort)
        return labels

    def _clustered(self, view: int, k: int) -> Floats:
        components = max(k, thresholds.CLUSTERED_COMPONENTS)
        if (view, components) not in self._spaces:
            self._spaces[view, components] = self._views[view].clustered(components)
        return self._spaces[view, components]

    def _joined(self, k: int) -> Ints:
        pieces, groups = self._joins
        return np.where(pieces >= 0, np.take_along_axis(groups[k], pieces, axis=1), -1)

    @memoised
    def _joins(self) -> tuple[Ints, Ints]:
        pieces = self._in_views(self._n_pieces, 0, _OF_PIECES)
        return pieces, join_pieces(links_between(pieces, self._neighbours))

    def _kmeans(self, points: Floats, runs: Ints, k: int, effort: dict[str, int]) -> Ints:
        points = points.astype(np.float32)
        subsets = self._subsets[runs]
        seed = self._seed

        def batch(first: int) -> tuple[Ints]:
            sets = points[subsets[first : first + _BATCH]]
            rng = stream(seed, "k-means", k, int(runs[first]))
            return (hartigan_kmeans(sets, k, rng=rng, **effort).labels,)

        batches = resumable_map(batch, range(0, len(runs), _BATCH), self._n_jobs)
        labels = np.full((len(runs), len(points)), -1, np.int16)
        np.put_along_axis(labels, subsets, np.vstack([found for (found,) in batches]), axis=1)
        return labels


def links_between(pieces: Ints, neighbours: Ints) -> Floats:
    """(runs, pieces, pieces): how often a sample of one is a neighbour of one of the other."""
    size = int(pieces.max()) + 2  # the first place takes the samples that were left out
    links = np.empty((len(pieces), size, size))
    for run, labels in enumerate(pieces.astype(np.intp) + 1):
        pairs = labels[:, None] * size + labels[neighbours]
        links[run] = np.bincount(pairs.ravel(), minlength=size**2).reshape(size, size)
    return (links + links.transpose(0, 2, 1))[:, 1:, 1:]


def join_pieces(links: Floats) -> Ints:
    """(k, runs, pieces): each piece's group when k are left.

    Each step joins the two groups with the most links, relative to the product of their totals.
    """
    count, size, _ = links.shape
    links = links.copy()
    runs = np.arange(count)
    totals = links.sum(axis=2) + 1
    pieces = np.arange(size)
    heads = np.tile(pieces, (count, 1))
    groups = np.zeros((size, count, size), np.int16)
    # Without any links, the smallest groups are joined first.
    ties = (links + 1e-6) / (totals[:, :, None] * totals[:, None])
    ties[:, pieces, pieces] = -1
    for k in range(size - 1, 1, -1):
        kept, gone = np.divmod(ties.reshape(count, -1).argmax(axis=1), size)
        links[runs, kept] += links[runs, gone]
        links[runs, :, kept] += links[runs, :, gone]
        totals[runs, kept] += totals[runs, gone]
        ties[runs, gone] = ties[runs, :, gone] = -1
        renewed = (links[runs, kept] + 1e-6) / (totals[runs, kept, None] * totals)
        ties[runs, kept] = ties[runs, :, kept] = np.where(ties[runs, kept] < 0, -1, renewed)
        heads = np.where(heads == gone[:, None], kept[:, None], heads)
        numbers = np.cumsum(heads == pieces, axis=1) - 1
        groups[k] = np.take_along_axis(numbers, heads, axis=1)
    return groups
