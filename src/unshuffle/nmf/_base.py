"""What every NMF estimator shares: validation, starts, the choice of the best, and labels."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.labels import strongest
from unshuffle._core.matrices import as_dense
from unshuffle._core.parameters import check_count, check_n_clusters, check_number
from unshuffle._core.seeds import RandomState, as_seed, stream
from unshuffle._runtime.blas import one_blas_thread
from unshuffle._runtime.parallel import resumable_map, runs_of
from unshuffle.nmf._loop import Factorisation, Factors, Stopping, descend
from unshuffle.nmf._solvers import Starter, unit_of
from unshuffle.nmf._starts import STARTS, given_start, ica_start, nndsvd_start, random_start

Batch = tuple[Ints, Floats, Floats, float, int]  # every start's labels, then the best Factorisation

_MOST_BATCHES = 256  # each has its best factors sent back and checkpointed
_SCORED_CELLS = 2**20  # at a time, so that a sparse matrix is never dense as a whole


# A dataclass writes the `__init__` that scikit-learn asks for: one that only stores.
@dataclass(eq=False, repr=False)
class Factoriser(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """The base of the NMF estimators: X ≈ weights_ @ components_.

    Each sample's cluster is its dominant component. A subclass supplies the update rule.

    Parameters
    ----------
    n_clusters : int, default=2
        The number of components, and so of clusters. At most the number of samples.
    init : {"random", "nndsvd", "ica"} or (weights, components), default="random"
        The initial factors: uniform draws, the non-negative parts of an SVD, independent
        components, or your own. NNDSVD and given factors are one start, whatever `n_init` says.
    n_init : int, default=10
        The number of starts. The one with the lowest objective is kept.
    max_iter : int, default=2000
        The most iterations that one start may take.
    tol : float, default=1e-5
        A start ends when ten iterations change the objective by less than this fraction.
        0 never stops early.
    momentum : bool, default=True
        Extrapolate between updates, which needs several times fewer of them. False gives the
        plain updates.
    n_jobs : int or None, default=-1
        Threads that share the starts; -1 uses every core. The result does not depend on it.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the starts. Give an int for the same result in every run.

    Attributes
    ----------
    components_ : ndarray of shape (n_clusters, n_features)
        The metagenes, each summing to 1, those with the most samples first.
    weights_ : ndarray of shape (n_samples, n_clusters)
        How much of each component each sample holds, in the units of X.
    labels_ : ndarray of shape (n_samples,)
        The component with the largest weight. -1 for a sample that is all zero, or that a
        penalty leaves no weight.
    objective_ : float
        The final value of what the method minimises, in the units of X.
    n_iter_ : int
        The iterations of the start that was kept.
    start_labels_ : ndarray of shape (n_starts, n_samples)
        The clusters of every start, for a consensus.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. Set only if X has column names that are all strings.
    """

    n_clusters: int = 2
    _: KW_ONLY
    init: Any = "random"
    n_init: int = 10
    max_iter: int = 2000
    tol: float = 1e-5
    momentum: bool = True
    n_jobs: int | None = -1
    random_state: RandomState = None

    least_squares: ClassVar[bool] = True  # or else a divergence
    _penalties: ClassVar[str] = ""  # the parameters that can shrink a component to nothing

    def _starter(self, X: Any, unit: float) -> Starter:
        """Check the variant's own parameters, and prepare X / unit once for all starts."""
        raise NotImplementedError

    def _weights(self, X: Any, components: Floats) -> Floats:
        """The weights of samples on fixed components, both on the scale of the fit."""
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Factorise X, of shape (n_samples, n_features)."""
        return self._fit(self._prepared(X, reset=True), self._starter)

    def fit_transform(self, X: ArrayLike, y: object = None, **data: Any) -> Floats:
        """Factorise X and return the weights, of shape (n_samples, n_clusters)."""
        return self.fit(X, y, **data).weights_.copy()

    def transform(self, X: ArrayLike) -> Floats:
        """Return the weights of new samples on the fitted components."""
        check_is_fitted(self)
        matrix = self._prepared(X, reset=False)
        weights = self._weights(matrix.astype(float) / self._unit, self._components)
        return self._in_data_units(weights, matrix)

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """Return the samples as reconstructed from their weights X."""
        check_is_fitted(self)
        return check_array(X) @ self.components_

    def predict(self, X: ArrayLike, **data: Any) -> Ints:
        """Return the dominant component of each new sample."""
        return strongest(np.asarray(self.transform(X, **data)))

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Return the fraction of the sum of squares of X that the fitted components explain.

        That is 1 − Σ(X − fit)² / ΣX² over the cells that are not missing, where the fit is
        `inverse_transform(transform(X))`. Higher is better, and 1 is exact. It holds no penalty
        term, so it compares settings and variants. More components nearly always score higher,
        even on new samples: it does not choose `n_clusters`.
        """
        weights = np.asarray(self.transform(X), float)
        matrix = self._validated(X, reset=False)
        residual = total = 0.0
        for rows in runs_of(len(weights), 1 + _SCORED_CELLS // matrix.shape[1]):
            block = as_dense(matrix[rows])
            errors = block - self.inverse_transform(weights[rows])
            residual += float(np.nansum(errors**2))
            total += float(np.nansum(block**2))
        if total == 0:
            return 1.0 if residual == 0 else 0.0
        return 1 - residual / total

    def _fit(self, X: Any, starter: Callable[[Any, float], Starter]) -> Self:
        self._check_parameters(X.shape)
        self._unit = unit_of(X)
        stopping = Stopping(self.max_iter, self.tol, self.momentum)
        with one_blas_thread():
            batch = _merged(self._batches(X, starter, self._start_numbers(), stopping))
        self.start_labels_ = batch[0]
        return self._set_attributes(Factorisation(*batch[1:]), X)

    def _start_numbers(self) -> range:
        return range(self.n_init if str(self.init) in ("random", "ica") else 1)

    def _batches(
        self, X: Any, starter: Callable[[Any, float], Starter], numbers: range, stopping: Stopping
    ) -> Iterator[Batch]:
        """Solve the starts with these numbers, in an order that `n_jobs` does not affect."""
        start_at = starter(X, self._unit)
        starts = self._starts(X)

        def solve(some: range) -> Batch:
            return self._as_batch(descend(start_at(starts(number)), stopping) for number in some)

        size = math.ceil(len(numbers) / _MOST_BATCHES)
        batches = [numbers[first : first + size] for first in numbers[::size]]
        return resumable_map(solve, batches, self.n_jobs)

    def _as_batch(self, fits: Iterable[Factorisation]) -> Batch:
        finished = map(self._finished, fits)
        return _merged((self._dominant_components(fit)[None], *fit) for fit in finished)

    def _check_parameters(self, shape: tuple[int, ...]) -> None:
        check_n_clusters(self.n_clusters, shape[0])
        check_count("n_init", self.n_init)
        check_count("max_iter", self.max_iter)
        check_number("tol", self.tol)
        check_scalar(self.momentum, "momentum", (bool, np.bool_))
        for name in self.__dataclass_fields__:
            value = getattr(self, name)
            if isinstance(value, Real) and not math.isfinite(value):
                raise InputError(f"{name} must be a finite number, not {value}.")

    def _starts(self, X: Any) -> Callable[[int], Factors]:
        """A function from a start's number to its initial factors."""
        k = self.n_clusters
        seed = as_seed(self.random_state)
        shape = X.shape  # a start that held X would take it along to every worker
        if not isinstance(self.init, str) or self.init not in STARTS:
            given = given_start(self.init, X.shape, k, self._unit)
            return lambda _: given
        if self.init == "random":
            return lambda number: random_start(shape, k, stream(seed, number))
        if self.init == "ica":
            precise = X.astype(float, copy=False) / self._unit
            return lambda number: ica_start(precise, k, stream(seed, number))
        scaled = X / X.dtype.type(self._unit)
        return lambda _: nndsvd_start(scaled, k)

    def _finished(self, fit: Factorisation) -> Factorisation:
        """A variant's own adjustment of each converged start."""
        return fit

    def _component_scales(self, components: Floats) -> Floats:
        """What each component is divided by, and its weights multiplied by, for the user."""
        return np.maximum(components.sum(axis=1), 1e-300)

    def _dominant_components(self, fit: Factorisation) -> Ints:
        return (fit.weights * self._component_scales(fit.components)).argmax(axis=1)

    def _set_attributes(self, fit: Factorisation, X: Any) -> Self:
        sizes = np.bincount(self._dominant_components(fit), minlength=len(fit.components))
        self._order = np.argsort(-sizes, kind="stable")
        self._components = fit.components[self._order]
        scales = self._component_scales(self._components)
        self.components_ = (self._components / scales[:, None]).astype(X.dtype)
        self.weights_ = self._in_data_units(fit.weights[:, self._order], X)
        self.labels_ = strongest(self.weights_)
        self.objective_ = fit.objective * self._unit
        if self.least_squares:
            self.objective_ *= self._unit
        self.n_iter_ = fit.n_iter
        self._n_features_out = len(self._order)
        self.components_[~self.components_.any(axis=1)] = 1 / X.shape[1]
        n_empty = len(sizes) - len(set(self.labels_) - {-1})
        if self._penalties and n_empty:
            warnings.warn(
                f"{n_empty} of the {len(sizes)} components lead in no sample. Lower "
                f"{self._penalties}, or n_clusters.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def _in_data_units(self, weights: Floats, X: Any) -> Floats:
        has_data = abs(X) @ np.ones(X.shape[1]) > 0 if sparse.issparse(X) else X.any(axis=1)
        weights = weights * self._component_scales(self._components) * self._unit
        return (weights * has_data[:, None]).astype(X.dtype)

    def _prepared(self, X: ArrayLike, *, reset: bool) -> Any:
        """The matrix that is factorised."""
        return self._validated(X, reset=reset)

    def _validated(self, X: ArrayLike, *, reset: bool) -> Any:
        tags = self.__sklearn_tags__().input_tags
        matrix = validate_data(
            self,
            X,
            reset=reset,
            accept_sparse="csr" if tags.sparse else False,
            dtype=[np.float64, np.float32],
            ensure_all_finite="allow-nan" if tags.allow_nan else True,
            ensure_non_negative=tags.positive_only and not tags.allow_nan,
        )
        if sparse.issparse(matrix):
            matrix = sparse.csr_array(matrix, copy=not matrix.has_canonical_format)
            matrix.sum_duplicates()
        return matrix

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _merged(batches: Iterable[Batch]) -> Batch:
    """The labels of all starts, and the best fit; of equally good ones, the first."""
    best = None
    labels = []
    for batch in batches:
        labels.append(batch[0])
        fit = Factorisation(*batch[1:])
        if best is None or fit.objective < best.objective:
            best = fit
    assert best is not None
    return np.vstack(labels), *best
