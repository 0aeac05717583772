"""A partition, and the small graph that says which of its clusters are linked."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from unshuffle._core.docstrings import documented
from unshuffle._core.errors import InputError
from unshuffle._core.graphs import check_edges
from unshuffle._core.labels import by_size
from unshuffle._core.limits import MAX_EDGES
from unshuffle._core.matrices import dense
from unshuffle._core.parameters import check_count, check_n_clusters
from unshuffle._core.seeds import stream
from unshuffle._runtime.parallel import parallel_map
from unshuffle.additive._base import ROUNDING, PairClusterer, mean_similarity, subtract
from unshuffle.additive._block_moves import Blocks, Network, cells_in_blocks, local_search
from unshuffle.additive._block_starts import random_start, spectral_starts
from unshuffle.similarity import check_threshold

_SPARSE_BELOW = 0.2  # the share of the cells that are not 0


def fit_blocks(network: Network, k: int, n_init: int, seed: int, n_jobs: int | None) -> Blocks:
    """The best of the spectral starts and of `n_init` random ones."""
    n = network.table.shape[0]
    if k in (1, n):
        return local_search(network, np.arange(n) % k)
    spectral = spectral_starts(network, k, stream(seed, "spectral"))

    def run(start: int) -> Blocks:
        if start < len(spectral):
            return local_search(network, spectral[start])
        return local_search(network, random_start(n, k, stream(seed, start)))

    runs = parallel_map(run, range(len(spectral) + n_init), n_jobs)
    return max(runs, key=lambda blocks: blocks.explained)


def _centred(table: Any, mean: float) -> tuple[Network, float]:
    """The table minus its mean, sparse or dense as suits it, and its scatter."""
    n = table.shape[0]
    filled = table.nnz if sparse.issparse(table) else int(np.count_nonzero(table))
    check_edges(filled)
    if filled < _SPARSE_BELOW * n * n or n * n > MAX_EDGES:
        table = sparse.csr_array(table)
        transposed = table.T.tocsr()
        scatter = ((table.data - mean) ** 2).sum() + (n * (n - 1) - table.nnz) * mean**2
        directed = (table != transposed).nnz > 0
        return Network(table, transposed if directed else table, mean), scatter
    table = dense(table)
    subtract(table, mean)
    transposed = table if np.array_equal(table, table.T) else table.T.copy()
    return Network(table, transposed, 0.0), float(np.vdot(table, table))


@documented
@dataclass(eq=False, repr=False)
class BlockModel(PairClusterer):
    """Divides the samples so that each pair of clusters has one level of similarity.

    A cluster may link within itself, or only to others, and the table may be directed. It takes
    up to 10,000 samples in a dense table, or a sparse graph with up to 100 million entries.

    Parameters
    ----------
    threshold : float or None, default=None
        Subtracted from the similarities; None takes their mean. It changes the links, but not
        the partition.
    n_init : int or None, default=None
        The number of random starts, beside two spectral ones. None takes 200 for a small table,
        and fewer as it grows: in a large one they seldom win.
    n_jobs : int or None, default=-1
        The number of threads; -1 uses every core. The result does not depend on it.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each sample, numbered from 0 by falling size.
    block_means_ : ndarray of shape (n_clusters, n_clusters)
        The mean similarity from the row's cluster to the column's, minus `threshold_`. It is 0
        within a cluster of one.
    links_ : ndarray of bool, of shape (n_clusters, n_clusters)
        Where that is above 0 and above half the largest.
    explained_ : float
        The share of the shifted table's sum of squares that the block means explain.
    threshold_ : float
        The threshold that was subtracted.

    Notes
    -----
    The clusters are roles: samples that link alike, so hubs can form one. For communities, use
    `SpectralClustering`. The search is local, and may miss the best partition.

    References
    ----------
    After Mirkin (2011).

    Qin and Rohe (2013), for the spectral starts on a sparse graph.

    Examples
    --------
    Four buyers each link to three sellers, and nobody to their own kind:

    >>> import numpy as np
    >>> from unshuffle.additive import BlockModel
    >>> links = np.zeros((7, 7))
    >>> links[:4, 4:] = 1
    >>> model = BlockModel(n_clusters=2, affinity="precomputed").fit(links)
    >>> model.labels_.tolist()
    [0, 0, 0, 0, 1, 1, 1]
    >>> model.links_.tolist()
    [[False, True], [False, False]]
    """

    _: KW_ONLY
    threshold: float | None = None
    n_init: int | None = None
    n_jobs: int | None = -1

    _stays_sparse: ClassVar[bool] = True

    def _check_parameters(self, n: int) -> None:
        check_threshold(self.threshold)
        if self.n_init is not None:
            check_count("n_init", self.n_init, 0)
        if n * check_n_clusters(self.n_clusters, n) > MAX_EDGES:
            raise InputError(f"n_samples × n_clusters is over the limit of {MAX_EDGES:,}.")

    def _fit(self, table: Any, unit: float, seed: int) -> None:
        n = table.shape[0]
        k = int(self.n_clusters)
        mean = mean_similarity(table)
        network, scatter = _centred(table, mean)
        n_init = min(200_000 // (n * k), 200) if self.n_init is None else self.n_init
        blocks = fit_blocks(network, k, n_init, seed, self.n_jobs)
        self.labels_, order = by_size(blocks.labels)
        self.n_clusters_ = k

        # Each block has a level of its own, so another threshold only moves them all.
        rise = 0.0 if self.threshold is None else mean - self.threshold / unit
        cells = cells_in_blocks(self.labels_)
        means = blocks.sums[np.ix_(order, order)] / cells.clip(min=1) + rise
        means[(cells == 0) | (np.abs(means) < ROUNDING)] = 0
        self.threshold_ = (mean - rise) * unit
        self.block_means_ = means * unit
        self.links_ = means > max(means.max() / 2, 0)
        scatter += cells.sum() * rise**2
        self.explained_ = min(float((cells * means**2).sum() / (scatter or 1)), 1.0)
