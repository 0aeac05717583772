"""A selective ensemble of spectral clusterings."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax
from scipy.stats import entropy, rankdata
from sklearn.cluster import kmeans_plusplus

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.docstrings import documented
from unshuffle._core.labels import indicators
from unshuffle._core.parameters import check_above, check_count
from unshuffle._core.seeds import stream
from unshuffle._runtime.parallel import in_blocks, spread_map
from unshuffle.spectral._base import Clusterer, Partition
from unshuffle.spectral._coclustering import embed_table
from unshuffle.spectral._embedding import Problem
from unshuffle.spectral._graph import squared_distances
from unshuffle.spectral._rounding import (
    argmax_nonempty,
    centres,
    lloyd,
    round_by_directions,
    unit_rows,
)
from unshuffle.spectral._workspace import Workspace

_WIDTHS = 0.35, 1.5  # times the median distance between neighbouring landmarks
_MAX_RANKED = 2000
_BLOCK = 2048


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class SpectralEnsemble(Clusterer):
    """The consensus of many spectral clusterings, of which bagging selects the best.

    Each member has its own Nyström sample, bandwidth and k-means start.

    Parameters
    ----------
    n_members : int, default=30
        The number of clusterings.
    n_draws : int, default=10
        Bootstrap draws of members. Every member is ranked by its normalised mutual information
        with each draw's consensus.
    keep : float, default=0.5
        The share of the members, the best ranked, that is combined.
    n_landmarks : int, default=300
        The size of each member's Nyström sample. It is lowered for few samples, and raised for
        many clusters.

    Attributes
    ----------
    confidence_ : ndarray of shape (n_samples,)
        The share of the kept members that agree with each sample's label.

    Notes
    -----
    The numbers of members and the consensus by co-clustering are our choices.

    References
    ----------
    After Jia, Xiao, Liu and Jiao (2011).

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from unshuffle.spectral import SpectralEnsemble
    >>> X, _ = make_blobs([40, 30, 20], centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    >>> model = SpectralEnsemble(n_clusters=3).fit(X)
    >>> np.bincount(model.labels_).tolist()
    [40, 30, 20]
    >>> model.predict([[9.0, 1.0]]).tolist()
    [1]
    """

    n_members: int = 30
    n_draws: int = 10
    keep: float = 0.5
    n_landmarks: int = 300

    def _check_parameters(self, n: int) -> None:
        check_count("n_members", self.n_members, 1, 5000)
        check_count("n_draws", self.n_draws, 1, 5000)
        check_count("n_landmarks", self.n_landmarks, 1, 5000)
        check_above("keep", self.keep, 0, 1)

    def _partition(self, workspace: Workspace, k: int) -> Partition:
        points = workspace.vertices.distinct
        seed = workspace.seed
        size = min(max(min(self.n_landmarks, 4 * len(points) // 5), 5 * k), len(points))

        def member(number: int) -> Ints:
            return _member(points, k, size, stream(seed, "member", number))

        n_jobs = self.n_jobs if size > 100 else 1
        members = np.array(list(spread_map(member, range(self.n_members), n_jobs)))
        ranks = bagged_ranks(members, k, self.n_draws, stream(seed, "bagging"))
        n_kept = max(1, round(self.keep * len(members)))
        kept = members[np.argsort(ranks, kind="stable")[:n_kept]]
        labels = consensus(kept, k)
        agreeing = np.mean(
            [_contingency(each, labels, k).argmax(axis=1)[each] == labels for each in kept], axis=0
        )
        return Partition(labels[workspace.vertices.rank], agreeing[workspace.vertices.rank])


def _member(points: Floats, k: int, size: int, rng: np.random.Generator) -> Ints:
    if k == 1:
        return np.zeros(len(points), np.int32)
    chosen = rng.choice(len(points), size, replace=False)
    squares = squared_distances(points[chosen], points[chosen])
    median_square = np.median(np.sort(squares)[:, min(4, size - 1)])
    two_variances = max(2 * median_square * np.exp(2 * rng.uniform(*np.log(_WIDTHS))), 1e-200)
    affinity = np.exp(-squares / two_variances) + 1e-8 / (1 + squares / two_variances)
    np.fill_diagonal(affinity, 0)
    values, vectors = Problem.from_graph(sparse.csr_array(affinity), "normalised").solve_dense(k)
    rows = unit_rows(vectors)
    starts = kmeans_plusplus(rows, k, random_state=int(rng.integers(2**31)))[0]
    own = lloyd(rows, argmax_nonempty(rows @ starts.T))
    means = centres(rows, own, np.ones(size))
    extension = vectors / np.maximum(1 - values, 1e-3)

    def extend(block: slice) -> Ints:
        steps = softmax(-squared_distances(points[block], points[chosen]) / two_variances, axis=1)
        return (unit_rows(steps @ extension) @ means.T - (means**2).sum(axis=1) / 2).argmax(axis=1)

    labels = np.concatenate(in_blocks(extend, len(points), _BLOCK, 1)).astype(np.int32)
    labels[chosen] = own
    return labels


def bagged_ranks(members: Ints, k: int, draws: int, rng: np.random.Generator) -> Floats:
    """Each member's mean rank, by how well it agrees with the consensus of half of them."""
    _, firsts = np.unique(members[0], return_index=True)
    subsample = members[:, np.union1d(firsts, rng.permutation(members.shape[1])[:_MAX_RANKED])]
    ranks = []
    for _ in range(draws):
        drawn = rng.integers(len(members), size=(len(members) + 1) // 2)
        agreed = consensus(subsample[drawn], k)
        tables = np.array([_contingency(each, agreed, k) for each in subsample])
        marginal = entropy(tables.sum(axis=1), axis=1) + entropy(tables.sum(axis=2), axis=1)
        joint = entropy(tables.reshape(len(subsample), -1), axis=1)
        ranks.append(rankdata(np.round(joint / np.maximum(marginal, 1e-12), 9)))  # 1 - NMI / 2
    return np.mean(ranks, axis=0)


def consensus(members: Ints, k: int) -> Ints:
    """Co-cluster the samples with the clusters of all members, which needs no n × n matrix."""
    table = sparse.hstack([indicators(each) for each in members], "csr")
    table = table[:, table.sum(axis=0) > 0]
    n = members.shape[1]
    embedding = embed_table(table, min(k, *table.shape))
    return round_by_directions(
        embedding._replace(vectors=embedding.vectors[:n], masses=embedding.masses[:n])
    )


def _contingency(first: Ints, second: Ints, k: int) -> Ints:
    return np.bincount(first * k + second, minlength=k * k).reshape(k, k)
