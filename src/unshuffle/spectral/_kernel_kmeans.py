"""Weighted kernel k-means."""

from dataclasses import dataclass

import numpy as np

from unshuffle._core.arrays import Sparse
from unshuffle._core.docstrings import documented
from unshuffle._core.parameters import check_count
from unshuffle._core.seeds import stream
from unshuffle._core.wording import check_choice
from unshuffle.spectral._base import GraphClusterer, Partition
from unshuffle.spectral._cuts import refine_partition
from unshuffle.spectral._rounding import round_by_directions
from unshuffle.spectral._workspace import Workspace


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class KernelKMeans(GraphClusterer):
    """Weighted kernel k-means, with the kernel and weights that make it minimise a graph cut.

    Samples move one at a time, each by its exact effect on the objective. That needs no shift of
    the kernel's diagonal, which would freeze the labels.

    Parameters
    ----------
    criterion : {"normalised", "ratio", "kernel"}, default="normalised"
        The normalised cut, the ratio cut, or plain k-means with the affinities as the kernel.
    init : {"spectral", "random"}, default="spectral"
        The first labels. On a sparse graph a random start ends in a poor minimum.
    max_iter : int, default=100
        The most passes over the samples.

    Attributes
    ----------
    objective_ : float
        The cut; for "kernel", the sum of squares minus the kernel's trace.
    n_iter_ : int
        The number of passes made.

    References
    ----------
    Dhillon, Guan and Kulis (2004).

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from unshuffle.spectral import KernelKMeans
    >>> X, _ = make_blobs([40, 30, 20], centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    >>> model = KernelKMeans(n_clusters=3).fit(X)
    >>> np.bincount(model.labels_).tolist()
    [40, 30, 20]
    >>> model.predict([[9.0, 1.0]]).tolist()
    [1]
    """

    criterion: str = "normalised"
    init: str = "spectral"
    max_iter: int = 100

    def _check_parameters(self, n: int) -> None:
        super()._check_parameters(n)
        check_choice("criterion", self.criterion, ("normalised", "ratio", "kernel"))
        check_choice("init", self.init, ("spectral", "random"))
        check_count("max_iter", self.max_iter)

    def _cut(self, workspace: Workspace, graph: Sparse, k: int) -> Partition:
        degrees = graph.sum(axis=1)
        normalised = self.criterion == "normalised"
        if self.init == "random":
            start = (
                stream(workspace.seed, "start").permutation(len(degrees))[workspace.vertices.rank]
                % k
            )
        else:
            start = round_by_directions(workspace.solve(graph, k))
        masses = degrees if normalised else np.ones(len(degrees))
        loops = np.zeros(len(degrees)) if self.criterion == "kernel" else -degrees
        labels, terms, self.n_iter_ = refine_partition(graph, start, masses, loops, self.max_iter)
        unit = workspace.vertices.unit if self.affinity == "precomputed" and not normalised else 1
        self.objective_ = float(-terms.sum() * unit)
        return Partition(labels)
