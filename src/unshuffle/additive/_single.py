"""The one cluster that explains most of a table of similarities."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from unshuffle._core.docstrings import documented
from unshuffle._core.seeds import stream
from unshuffle.additive._addi import local_optima
from unshuffle.additive._base import PairClusterer, mean_similarity, shifted
from unshuffle.similarity import check_threshold


@documented
@dataclass(eq=False, repr=False)
class SingleCluster(PairClusterer):
    """Finds the one cluster that best explains a table of similarities (ADDI-S).

    After `threshold` is subtracted, the model is one intensity for the pairs inside the cluster
    and 0 for the rest. A local search starts from every sample, or from some in a large table.
    It takes up to 10,000 samples.

    Parameters
    ----------
    n_clusters : int, default=1
        The most clusters, up to 50. More than one are found by removing each cluster and
        searching again. Fewer come back if no pair above the threshold is left.
    threshold : float or None, default=None
        Subtracted from the similarities; None takes their mean. Higher gives smaller clusters.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each sample, numbered in the order found; -1 outside every cluster.
    members_ : ndarray of bool, of shape (n_clusters_, n_samples)
        Which samples each cluster holds.
    intensities_ : ndarray of shape (n_clusters_,)
        The mean similarity inside each cluster, minus `threshold_`.
    explained_ : ndarray of shape (n_clusters_,)
        The share of the shifted table's sum of squares that each cluster explains.
    threshold_ : float
        The threshold that was subtracted.
    optima_ : ndarray of bool, of shape (n_optima, n_samples)
        The distinct local optima in the whole table, best first. They may overlap.
    optima_explained_ : ndarray of shape (n_optima,)
        The share that each of them explains.

    References
    ----------
    After Mirkin (1987).

    Examples
    --------
    >>> import numpy as np
    >>> from unshuffle.additive import SingleCluster
    >>> similarities = np.ones((6, 6))
    >>> similarities[:3, :3] = 5
    >>> model = SingleCluster(affinity="precomputed").fit(similarities)
    >>> model.labels_.tolist()
    [0, 0, 0, -1, -1, -1]
    """

    n_clusters: int = 1
    _: KW_ONLY
    threshold: float | None = None

    def _check_parameters(self, n: int) -> None:
        check_threshold(self.threshold)

    def _fit(self, table: Any, unit: float, seed: int) -> None:
        level = mean_similarity(table) if self.threshold is None else self.threshold / unit
        table = shifted(table, level)
        scatter = np.vdot(table, table)
        self.threshold_ = level * unit
        self.labels_ = np.full(len(table), -1)
        intensities = []
        explained = []
        for cluster in range(self.n_clusters):
            optima = local_optima(table, self.labels_ < 0, len(table), stream(seed, cluster))
            if cluster == 0:
                self.optima_ = optima.members
                self.optima_explained_ = optima.explained / scatter
            if not len(optima.members):
                break
            self.labels_[optima.members[0]] = cluster
            intensities.append(optima.intensities[0])
            explained.append(optima.explained[0])
        self.n_clusters_ = len(intensities)
        self.members_ = self.labels_ == np.arange(self.n_clusters_)[:, None]
        self.intensities_ = np.array(intensities) * unit
        self.explained_ = np.array(explained) / scatter
