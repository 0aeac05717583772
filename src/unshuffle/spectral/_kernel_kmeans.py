"""Weighted kernel k-means."""

from dataclasses import dataclass

import numpy as np

from unshuffle._core.arrays import Sparse
from unshuffle._core.parameters import check_count
from unshuffle._core.seeds import stream
from unshuffle._core.wording import check_choice
from unshuffle.spectral._base import Division, GraphClusterer
from unshuffle.spectral._cuts import improve
from unshuffle.spectral._rounding import by_directions
from unshuffle.spectral._source import Source


@dataclass(eq=False, repr=False, kw_only=True)
class KernelKMeans(GraphClusterer):
    """k-means with the kernel and weights that make it minimise a cut (Dhillon et al. 2004).

    Samples move one at a time, each by its exact effect on the objective. That needs no shift of
    the kernel's diagonal, which would freeze the labels.

    Parameters
    ----------
    criterion : {"normalised", "ratio", "kernel"}, default="normalised"
        The normalised cut, the ratio cut, or plain k-means with the affinities as the kernel.
    init : {"spectral", "random"}, default="spectral"
        On a sparse graph a random start ends in a poor minimum.
    max_iter : int, default=100

    Attributes
    ----------
    objective_ : float
        The cut; for "kernel", the sum of squares less the kernel's trace.
    n_iter_ : int
    """

    criterion: str = "normalised"
    init: str = "spectral"
    max_iter: int = 100

    def _check_parameters(self, n: int) -> None:
        super()._check_parameters(n)
        check_choice("criterion", self.criterion, ("normalised", "ratio", "kernel"))
        check_choice("init", self.init, ("spectral", "random"))
        check_count("max_iter", self.max_iter)

    def _cut(self, source: Source, graph: Sparse, k: int) -> Division:
        degrees = graph.sum(axis=1)
        normalised = self.criterion == "normalised"
        if self.init == "random":
            start = stream(source.seed, "start").permutation(len(degrees))[source.vertices.rank] % k
        else:
            start = by_directions(source.solve(graph, k))
        masses = degrees if normalised else np.ones(len(degrees))
        loops = np.zeros(len(degrees)) if self.criterion == "kernel" else -degrees
        labels, terms, self.n_iter_ = improve(graph, start, masses, loops, self.max_iter)
        unit = source.vertices.unit if self.affinity == "precomputed" and not normalised else 1
        self.objective_ = float(-terms.sum() * unit)
        return Division(labels)
