"""The built-in clusterer: k-means, whose pieces are joined along the neighbour graph.

With few samples to a group, it is plain k-means. With more, k-means cuts pieces of a fixed size,
and average linkage on the share of neighbours between them leaves k groups. Those can then have
any size and shape, as kinds of cell do, and one set of pieces serves every k.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.seeds import stream
from unshuffle._runtime.parallel import resumable_map
from unshuffle.centroid import hartigan_kmeans
from unshuffle.search import thresholds
from unshuffle.search.runs import Runs, resamples
from unshuffle.search.settings import Settings
from unshuffle.search.views import View

_BATCH = 10  # runs


class BuiltInRuns:
    """The runs on the first samples of the focused and the wide view, which have `neighbours`."""

    def __init__(
        self, views: Sequence[View], neighbours: Ints, settings: Settings, seed: int
    ) -> None:
        self._views = views
        self._neighbours = neighbours
        self._settings = settings
        self._seed = seed
        self._n = len(neighbours)
        self._subsets = resamples(self._n, settings.runs, seed)
        self._n_pieces = self._n // thresholds.PIECE_SIZE
        self._joins: tuple[Ints, Ints] | None = None

    def at_each(self, ks: Sequence[int]) -> Iterator[Runs]:
        for k in ks:
            yield Runs(self._joined(k) if k < self._n_pieces else self._kmeans(k, n_init=3))

    def _joined(self, k: int) -> Ints:
        if self._joins is None:
            pieces = self._kmeans(self._n_pieces, n_init=1)
            self._joins = pieces, join_pieces(links_between(pieces, self._neighbours))
        pieces, groups = self._joins
        return np.where(pieces >= 0, np.take_along_axis(groups[k], pieces, axis=1), -1)

    def _kmeans(self, k: int, n_init: int) -> Ints:
        """One run in four is in the wide view, and the others are in the focused one."""
        n = self._n
        components = min(k, thresholds.COMPONENTS) if n_init > 1 else 0
        views = [view.clustered(components)[:n] for view in self._views]
        subsets = self._subsets
        seed = self._seed

        def batch(task: tuple[int, tuple[int, ...]]) -> tuple[Ints]:
            view, runs = task
            sets = views[view][subsets[list(runs)]]
            rng = stream(seed, "k-means", k, runs[0])
            return (hartigan_kmeans(sets, k, n_init=n_init, rng=rng).labels,)

        in_wide = np.arange(len(subsets)) % 4 == 3
        by_view = [np.flatnonzero(in_wide == wide).tolist() for wide in (False, True)]
        tasks = [
            (view, tuple(runs[first : first + _BATCH]))
            for view, runs in enumerate(by_view)
            for first in range(0, len(runs), _BATCH)
        ]
        labels = np.full((len(subsets), n), -1, np.int16)
        results = resumable_map(batch, tasks, self._settings.n_jobs)
        for (_, runs), (found,) in zip(tasks, results, strict=True):
            labels[np.array(runs)[:, None], subsets[list(runs)]] = found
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
    open_pairs = np.tile(np.triu(np.ones((size, size), bool), 1), (count, 1, 1))
    heads = np.tile(np.arange(size), (count, 1))
    groups = np.zeros((size, count, size), np.int16)
    for k in range(size - 1, 1, -1):
        # Without any links, the smallest groups are joined first.
        ties = np.where(open_pairs, (links + 1e-6) / (totals[:, :, None] * totals[:, None]), -1)
        kept, gone = np.divmod(ties.reshape(count, -1).argmax(axis=1), size)
        links[runs, kept] += links[runs, gone]
        links[runs, :, kept] += links[runs, :, gone]
        totals[runs, kept] += totals[runs, gone]
        open_pairs[runs, gone] = open_pairs[runs, :, gone] = False
        heads = np.where(heads == gone[:, None], kept[:, None], heads)
        numbers = np.cumsum(heads == np.arange(size), axis=1) - 1
        groups[k] = np.take_along_axis(numbers, heads, axis=1)
    return groups
