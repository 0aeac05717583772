"""What the subspace estimators share: validation, the cut of their graph, and new samples."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from unshuffle._core.arrays import Floats, Ints, Mask, Sparse
from unshuffle._core.errors import InputError
from unshuffle._core.graphs import as_points
from unshuffle._core.labels import indicators, ranks_by_size, strongest
from unshuffle._core.limits import MAX_CELLS, MAX_EDGES
from unshuffle._core.parameters import (
    check_cells,
    check_n_clusters,
)
from unshuffle._core.seeds import RandomState, as_seed
from unshuffle._core.wording import counted
from unshuffle._runtime.blas import one_blas_thread
from unshuffle.spectral import Embedding, embed_graph, round_past_outliers, suggest_k
from unshuffle.subspace._atoms import RIDGE, Atoms
from unshuffle.subspace._choices import choose_atoms, connected, spectrum_size
from unshuffle.subspace._dictionary import Dictionary, lifted
from unshuffle.subspace._directions import Distinct, distinct_directions, unit_rows

GAP_POWER = 0.5
_OUTLIER_SHARE = 0.3  # of the mean size of a cluster, under which one counts as outliers
_MANY_MULTIPLES = 5  # of one sample, past which their line may be a cluster by itself
_FEW_LINES = 5  # up to so many such lines and nothing else are a cluster each


class Samples(NamedTuple):
    """The samples that are clustered: one for each direction."""

    X: Floats  # as given, with all samples
    firsts: Ints  # the rows of X that represent the directions
    rows: Floats  # those, at unit length
    seed: int


class Model(NamedTuple):
    """What a Dictionary is made of."""

    chosen: Ints  # the samples that are atoms
    atoms: Floats
    ridge: float  # the penalty; 0 for the elastic net
    contrast_shape: Ints = np.zeros(0, int)
    whiteners: Floats = np.zeros((0, 0, 0))


class Partition(NamedTuple):
    coefficients: Sparse
    graph: Sparse
    labels: Ints
    confidence: Floats
    model: Model


@dataclass(eq=False, repr=False)
class SelfExpressive(ClusterMixin, BaseEstimator):
    """Writes each sample as a combination of the others, and cuts the graph of the coefficients.

    Parameters
    ----------
    n_clusters : int or None, default=None
        The number of subspaces. None takes it from the largest eigengap of the graph.
    n_jobs : int or None, default=-1
        Threads; -1 uses every core. The result does not depend on it.
    random_state : int, RandomState, Generator or None, default=0
        Seeds every random draw of samples.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The clusters, the largest first. Multiples of one sample share a label. -1 for a sample that
        is all zero, and so lies in every subspace.
    confidence_ : ndarray of shape (n_samples,)
        How clearly each sample belongs to its cluster, from 0 to 1.
    n_clusters_ : int
        The number of clusters found.
    coefficients_ : sparse array of shape (n_samples, n_samples)
        Row i reconstructs sample i from the others. Of multiples of one sample, only one has a row.
    affinity_matrix_ : sparse array of shape (n_samples, n_samples)
        The symmetric graph that was cut.
    spectrum_ : ndarray
        The smallest eigenvalues of the graph's Laplacian. Set only if they chose `n_clusters_`.
    dictionary_ : Dictionary
        The labelled samples by which `predict` and `memberships` place new ones.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. Set only if X has column names that are all strings.
    """

    n_clusters: int | None = None
    _: KW_ONLY
    n_jobs: int | None = -1
    random_state: RandomState = 0

    def _check_parameters(self, n: int, p: int) -> None:
        if 6 * n * p > 4 * MAX_CELLS:
            raise InputError(
                f"{n:,} × {p:,} values would take over 8 GB of memory. Use fewer features."
            )
        if n * n > MAX_EDGES:
            raise InputError(
                f"This method compares all pairs of samples, and {n:,} would take "
                f"{n * n * 8 / 1e9:,.1f} GB of memory for each matrix. The limit is "
                f"{int(MAX_EDGES**0.5):,} samples; the method 'subspace' takes any number."
            )

    def _coefficients(self, samples: Samples) -> Sparse:
        raise NotImplementedError

    def _lift(self, X: Floats) -> Floats:
        """The `lift` that `lifted` takes; empty for linear subspaces."""
        return np.zeros(0)

    def _partition(self, samples: Samples) -> Partition:
        coefficients = self._coefficients(samples)
        graph = abs(coefficients) + abs(coefficients).T
        graph = connected(
            graph, self.n_clusters, lambda: Atoms(samples.rows).code(RIDGE, None, self.n_jobs)
        )
        embedding = self._embed(graph, spectrum_size(self.n_clusters, graph.shape[0]))
        k = self.n_clusters or self._suggest_k(embedding)
        chosen = choose_atoms(samples.rows, k, samples.seed)
        wide = 2 * samples.rows.shape[1] > len(chosen)
        model = Model(chosen, samples.rows[chosen], RIDGE.strength if wide else 0.0)
        labels, confidence = self._cut(graph, embedding.first(k))
        return Partition(coefficients, graph, labels, confidence, model)

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster X, of shape (n_samples, n_features)."""
        matrix = self._validated(X, reset=True)
        n, p = matrix.shape
        if self.n_clusters is not None:
            check_cells(check_n_clusters(self.n_clusters, n), n)
        if n * p > MAX_CELLS:
            raise InputError(
                f"{n:,} × {p:,} values would not fit in memory: the limit is {MAX_CELLS:,}."
            )
        self._check_parameters(n, p)
        self.__dict__.pop("spectrum_", None)  # that of an earlier fit
        with one_blas_thread():
            lift = self._lift(matrix)
            rows, lengths = unit_rows(lifted(matrix, lift))
            distinct = distinct_directions(rows, lengths)
            firsts = distinct.firsts
            self._vertex_of = distinct.inverse
            self._copies = np.bincount(self._vertex_of[self._vertex_of >= 0])
            if (self.n_clusters or 1) > len(firsts):
                raise InputError(
                    f"Without zero rows and multiples of others, {counted(len(firsts), 'sample')} "
                    f"of {counted(p, 'feature')} (n_features={p}) cannot make "
                    f"{counted(self.n_clusters or 1, 'cluster')}."
                )
            samples = Samples(matrix, firsts, rows[firsts], as_seed(self.random_state))
            self._set_attributes(samples, self._partition(samples), lift, distinct)
        return self

    def predict(self, X: ArrayLike) -> Ints:
        """Return the cluster whose members best explain each new sample; -1 for a zero one."""
        return strongest(self.memberships(X))

    def memberships(self, X: ArrayLike) -> Floats:
        """Return each cluster's share in explaining each new sample."""
        check_is_fitted(self)
        return self.dictionary_.memberships(self._validated(X, reset=False), self.n_jobs)

    @property
    def coefficients_(self) -> Sparse:
        check_is_fitted(self)
        return among_all(self._coefficient_matrix, self._firsts, len(self._vertex_of)).tocsr()

    @property
    def affinity_matrix_(self) -> Sparse:
        check_is_fitted(self)
        return among_all(self._graph, self._firsts, len(self._vertex_of)).tocsr()

    def _embed(self, graph: Sparse, count: int, n_jobs: int | None = 1) -> Embedding:
        repeated = self._copies > max(_MANY_MULTIPLES, 3 * np.median(self._copies))
        loops = None
        if repeated.any() and len(repeated) == graph.shape[0]:
            # Many multiples of a sample are one vertex. A self-loop lets it be a cluster.
            loops = np.where(repeated, self._copies, 0) * graph.sum(axis=1)
        # These graphs are far from planar, so a factorisation would fill in.
        return embed_graph(
            graph, min(count, graph.shape[0]), solver="multilevel", loops=loops, n_jobs=n_jobs
        )

    def _suggest_k(self, embedding: Embedding) -> int:
        if len(self._copies) <= _FEW_LINES and self._copies.min() > _MANY_MULTIPLES:
            return len(self._copies)
        self.spectrum_: Floats = embedding.values
        return suggest_k(embedding.values, GAP_POWER)

    def _cut(self, graph: Sparse, embedding: Embedding) -> tuple[Ints, Floats]:
        fewest = _OUTLIER_SHARE * self._copies.sum() / len(embedding.values)

        def are_outliers(labels: Ints) -> Mask:
            return np.bincount(labels, self._copies) < fewest

        solve = partial(self._embed, graph, n_jobs=self.n_jobs)
        return round_past_outliers(graph, embedding, solve, are_outliers)[:2]

    def _set_attributes(
        self, samples: Samples, partition: Partition, lift: Floats, distinct: Distinct
    ) -> None:
        self._coefficient_matrix = partition.coefficients
        self._graph = partition.graph
        self._firsts = samples.firsts
        nonzero = self._vertex_of >= 0
        sizes = np.bincount(partition.labels[self._vertex_of[nonzero]])
        numbers = ranks_by_size(sizes, np.unique(partition.labels, return_index=True)[1])
        labels = numbers[partition.labels]
        self.labels_ = np.where(nonzero, labels[self._vertex_of], -1)
        self.confidence_ = np.where(nonzero, partition.confidence[self._vertex_of], 0)
        self.n_clusters_ = len(numbers)
        model = partition.model
        self.dictionary_ = Dictionary(
            atoms=model.atoms,
            labels=labels[model.chosen],
            ridge=np.array(model.ridge),
            contrast_shape=model.contrast_shape,
            lift=lift,
            whiteners=model.whiteners[numbers.argsort()[: len(model.whiteners)]],
            marks=distinct.hashes,
            marked_labels=labels[distinct.hash_places],
        )

    def _validated(self, X: ArrayLike, *, reset: bool) -> Floats:
        return as_points(validate_data(self, X, reset=reset, accept_sparse="csr"))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def among_all(matrix: Sparse, chosen: Ints, n: int) -> Sparse:
    """A matrix between the `chosen` samples, as one between all n."""
    places = indicators(chosen, n)
    return places.T @ matrix @ places
