"""A selective ensemble of spectral clusterings."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax
from scipy.stats import entropy, rankdata
from sklearn.cluster import kmeans_plusplus

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.labels import indicators
from unshuffle._core.parameters import check_above, check_count
from unshuffle._core.seeds import stream
from unshuffle._runtime.parallel import in_blocks, spread_map
from unshuffle.spectral._base import Clusterer, Division
from unshuffle.spectral._coclustering import embed_table
from unshuffle.spectral._embedding import Problem
from unshuffle.spectral._graph import squared_distances
from unshuffle.spectral._rounding import by_directions, centres, highest, lloyd, unit_rows
from unshuffle.spectral._source import Source

_WIDTHS = 0.35, 1.5  # times the usual distance between neighbouring landmarks
_MOST_RANKED = 2000
_BLOCK = 2048


@dataclass(eq=False, repr=False, kw_only=True)
class SpectralEnsemble(Clusterer):
    """The consensus of the spectral clusterings that bagging ranks best (Jia et al. 2011).

    Each member has its own Nyström sample, bandwidth and k-means start. The confidence is the
    share of the kept members that agree.

    Parameters
    ----------
    n_members : int, default=30
    n_draws : int, default=10
        Bootstrap draws of members; every member is ranked by its NMI with each draw's consensus.
    keep : float, default=0.5
        The share of the members that is combined.
    n_landmarks : int, default=300
    """

    n_members: int = 30
    n_draws: int = 10
    keep: float = 0.5
    n_landmarks: int = 300

    def _check_parameters(self, n: int) -> None:
        for name in ("n_members", "n_draws", "n_landmarks"):
            check_count(name, getattr(self, name), 1, 5000)
        check_above("keep", self.keep, 0, 1)

    def _divide(self, source: Source, k: int) -> Division:
        points, seed = source.vertices.distinct, source.seed
        size = min(max(min(self.n_landmarks, 4 * len(points) // 5), 5 * k), len(points))

        def member(number: int) -> Ints:
            return _member(points, k, size, stream(seed, "member", number))

        n_jobs = self.n_jobs if size > 100 else 1
        members = np.array(list(spread_map(member, range(self.n_members), n_jobs)))
        ranks = bagged_ranks(members, k, self.n_draws, stream(seed, "bagging"))
        kept = members[np.argsort(ranks, kind="stable")[: max(1, round(self.keep * len(members)))]]
        labels = consensus(kept, k)
        agreeing = np.mean(
            [_table(each, labels, k).argmax(axis=1)[each] == labels for each in kept], axis=0
        )
        return Division(labels[source.vertices.rank], agreeing[source.vertices.rank])


def _member(points: Floats, k: int, size: int, rng: np.random.Generator) -> Ints:
    if k == 1:
        return np.zeros(len(points), np.int32)
    chosen = rng.choice(len(points), size, replace=False)
    squares = squared_distances(points[chosen], points[chosen])
    usual = np.median(np.sort(squares)[:, min(4, size - 1)])
    breadth = max(2 * usual * np.exp(2 * rng.uniform(*np.log(_WIDTHS))), 1e-200)
    affinity = np.exp(-squares / breadth) + 1e-8 / (1 + squares / breadth)
    np.fill_diagonal(affinity, 0)
    values, vectors = Problem.posed(sparse.csr_array(affinity), "normalised").solved_densely(k)
    rows = unit_rows(vectors)
    starts = kmeans_plusplus(rows, k, random_state=int(rng.integers(2**31)))[0]
    own = lloyd(rows, highest(rows @ starts.T))
    means = centres(rows, own, np.ones(size))
    extension = vectors / np.maximum(1 - values, 1e-3)

    def extend(block: slice) -> Ints:
        steps = softmax(-squared_distances(points[block], points[chosen]) / breadth, axis=1)
        return (unit_rows(steps @ extension) @ means.T - (means**2).sum(axis=1) / 2).argmax(axis=1)

    labels = np.concatenate(in_blocks(extend, len(points), _BLOCK, 1)).astype(np.int32)
    labels[chosen] = own
    return labels


def bagged_ranks(members: Ints, k: int, draws: int, rng: np.random.Generator) -> Floats:
    """Each member's mean place, by how well it agrees with the consensus of half of them."""
    _, firsts = np.unique(members[0], return_index=True)
    some = members[:, np.union1d(firsts, rng.permutation(members.shape[1])[:_MOST_RANKED])]
    places = []
    for _ in range(draws):
        agreed = consensus(some[rng.integers(len(some), size=(len(some) + 1) // 2)], k)
        tables = np.array([_table(each, agreed, k) for each in some])
        apart = entropy(tables.sum(axis=1), axis=1) + entropy(tables.sum(axis=2), axis=1)
        together = entropy(tables.reshape(len(some), -1), axis=1)
        places.append(rankdata(np.round(together / np.maximum(apart, 1e-12), 9)))  # 1 - NMI / 2
    return np.mean(places, axis=0)


def consensus(members: Ints, k: int) -> Ints:
    """By co-clustering the table of samples × all members' clusters, so with no n × n matrix."""
    table = sparse.hstack([indicators(each) for each in members], "csr")
    table = table[:, table.sum(axis=0) > 0]
    n = members.shape[1]
    embedding = embed_table(table, min(k, *table.shape))
    return by_directions(
        embedding._replace(vectors=embedding.vectors[:n], masses=embedding.masses[:n])
    )


def _table(first: Ints, second: Ints, k: int) -> Ints:
    return np.bincount(first * k + second, minlength=k * k).reshape(k, k)
