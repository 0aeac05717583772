"""The scikit-learn face of NMF."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils import check_array, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.seeds import RandomState, as_seed
from unshuffle.nmf._kl import kl_problem, kl_weights
from unshuffle.nmf._loop import restarts


class NMF(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """Non-negative matrix factorisation under the Kullback-Leibler divergence, as a clusterer.

    Finds X ≈ weights @ components_ by the multiplicative updates of Lee and Seung (2001), and
    puts each sample in the cluster of its heaviest component (Brunet et al. 2004). The updates
    run in float32. The first fit at each `n_clusters` compiles a kernel, which is then cached.

    Parameters
    ----------
    n_clusters : int, default=2
        The number of components, and so of clusters.
    n_init : int, default=10
        Random starts; the one with the lowest objective is kept.
    max_iter : int, default=2000
        The most iterations that one start may take.
    tol : float, default=1e-5
        A start ends when ten iterations change the objective by less than this share.
        0 never stops early.
    momentum : bool, default=True
        Extrapolate between updates, which needs several times fewer of them. False gives the
        published rule, under which the objective never rises.
    n_jobs : int or None, default=-1
        Threads that share the starts; -1 uses every core. The result does not depend on it.
    random_state : int, RandomState, Generator or None, default=None

    Attributes
    ----------
    components_ : ndarray of shape (n_clusters, n_features)
        The metagenes, each summing to 1, those with the most samples first.
    labels_ : ndarray of shape (n_samples,)
        -1 for a sample that is all zero.
    objective_ : float
        The divergence of the fit from X, in the units of X.
    n_iter_ : int
        Iterations taken by the start that was kept.
    start_labels_ : ndarray of shape (n_init, n_samples)
        The clusters of every start, for a consensus.
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        n_init: int = 10,
        max_iter: int = 2000,
        tol: float = 1e-5,
        momentum: bool = True,
        n_jobs: int | None = -1,
        random_state: RandomState = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.momentum = momentum
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Factorise X, of shape (n_samples, n_features)."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> Floats:
        """Factorise X and return the weights, of shape (n_samples, n_clusters)."""
        for name in ("n_clusters", "n_init", "max_iter"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        check_scalar(self.tol, "tol", Real, min_val=0)
        matrix = self._validated(X, reset=True)
        if self.n_clusters > len(matrix):
            raise InputError(f"n_clusters={self.n_clusters} is more than n_samples={len(matrix)}.")

        fits = restarts(
            kl_problem(matrix, self.n_clusters),
            self.n_clusters,
            n_init=self.n_init,
            max_iter=self.max_iter,
            tol=self.tol,
            momentum=self.momentum,
            seed=as_seed(self.random_state),
            n_jobs=self.n_jobs,
        )
        best = next(fits)
        start_labels = [best.labels]
        for fit in fits:
            start_labels.append(fit.labels)
            if fit.objective < best.objective:
                best = fit

        order = np.argsort(-np.bincount(best.labels, minlength=self.n_clusters), kind="stable")
        weights = best.weights[:, order]
        self.components_ = best.components[order].astype(matrix.dtype)
        self.labels_ = np.where(matrix.any(axis=1), weights.argmax(axis=1), -1)
        self.objective_, self.n_iter_ = best.objective, best.n_iter
        self.start_labels_ = np.array(start_labels)
        self._n_features_out = self.n_clusters
        return weights.astype(matrix.dtype)

    def transform(self, X: ArrayLike) -> Floats:
        """Return the weights of new samples on the fitted components."""
        check_is_fitted(self)
        matrix = self._validated(X, reset=False)
        return kl_weights(matrix, self.components_.astype(np.float64)).astype(matrix.dtype)

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """Return the samples that the weights X stand for."""
        check_is_fitted(self)
        return check_array(X) @ self.components_

    def predict(self, X: ArrayLike) -> Ints:
        """Return the heaviest component of each new sample."""
        weights = np.asarray(self.transform(X))
        return np.where(weights.any(axis=1), weights.argmax(axis=1), -1)

    def _validated(self, X: ArrayLike, *, reset: bool) -> Floats:
        matrix = validate_data(
            self,
            X,
            reset=reset,
            accept_sparse="csr",
            dtype=[np.float64, np.float32],
            ensure_non_negative=True,
        )
        return matrix.toarray() if sparse.issparse(matrix) else matrix

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
