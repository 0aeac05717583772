"""Bayesian Decomposition: both factors with their uncertainty, from Markov chains."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.labels import strongest
from unshuffle._core.limits import MAX_K, MAX_RUNS
from unshuffle._core.parameters import check_above, check_cells, check_count, check_n_clusters
from unshuffle._core.seeds import RandomState, as_seed, stream
from unshuffle._runtime.blas import one_blas_thread
from unshuffle._runtime.parallel import resumable_map
from unshuffle.nmf._atomic import Cells, Moments, Prior, chain
from unshuffle.nmf._weighted import aligned, weighted_nnls, with_precision

_RELATIVE_SIGMA = 0.1  # the default uncertainty, and the least that it gets


@dataclass(eq=False, repr=False)
class BayesianNMF(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Bayesian Decomposition with the atomic prior, the model of CoGAPS: X ≈ patterns × amplitudes.

    The errors are Gaussian, with the deviations that `fit(X, sigma=)` gives. By default these are a
    tenth of each value and at least 0.1, which suits logged expression. NaN marks a missing cell.
    The results are those of the chain that fits best. A chain stays in one mode, so trust its
    deviations only where `agreement_` is high.

    Parameters
    ----------
    n_clusters : int, default=2
        The number of patterns. At most the number of samples, and of features.
    alpha : float, default=0.5
        The expected number of atoms in an entry of a factor. Lower is sparser. It is not the
        `alpha` of CoGAPS, whose default of 0.01 gives about the fit of ours.
    n_init : int, default=4
        The number of chains.
    n_draws : int, default=500
        The iterations of a chain that are averaged, after as many that are discarded.
    n_jobs : int or None, default=-1
        Threads that share the chains; -1 uses every core. The result does not depend on it.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the chains. Give an int for the same result in every run.

    Attributes
    ----------
    patterns_ : ndarray of shape (n_samples, n_clusters)
        The posterior mean of the patterns, each scaled to a maximum of 1 in every draw.
    patterns_sd_ : ndarray of shape (n_samples, n_clusters)
        Their posterior standard deviations.
    amplitudes_ : ndarray of shape (n_clusters, n_features)
        The posterior mean of each feature's amount of each pattern, in the units of X.
    amplitudes_sd_ : ndarray of shape (n_clusters, n_features)
        Their posterior standard deviations.
    components_ : ndarray of shape (n_clusters, n_features)
        The amplitudes scaled to sum to 1, as in the other NMFs. Those with most samples come first.
    weights_ : ndarray of shape (n_samples, n_clusters)
        The patterns, scaled to go with `components_`.
    labels_ : ndarray of shape (n_samples,)
        The component with the largest weight; -1 for a sample that is all zero.
    objective_ : float
        χ², the sum of ((X − fit) / sigma)² at the posterior means.
    chain_objectives_ : ndarray of shape (n_init,)
        That of every chain.
    agreement_ : ndarray of shape (n_clusters,)
        For each component, its lowest correlation with its match in another chain. NaN if there is
        one chain.
    default_sigma_ : bool
        Whether the default uncertainty was used.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. Set only if X has column names that are all strings.

    References
    ----------
    Ochs, Stoyanova, Arias-Mendoza and Brown (1999); Fertig et al. (2010).

    Examples
    --------
    >>> from unshuffle.nmf import BayesianNMF
    >>> X = [[5, 4, 0], [4, 5, 1], [6, 5, 0], [0, 1, 5], [1, 0, 6]]
    >>> model = BayesianNMF(2, n_draws=100, random_state=0).fit(X, sigma=0.5)
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1]
    """

    n_clusters: int = 2
    _: KW_ONLY
    alpha: float = 0.5
    n_init: int = 4
    n_draws: int = 500
    n_jobs: int | None = -1
    random_state: RandomState = None

    least_squares: ClassVar[bool] = True

    def fit(self, X: ArrayLike, y: object = None, sigma: ArrayLike | None = None) -> Self:
        """`sigma` is each cell's standard deviation, in any shape that broadcasts to X's."""
        matrix, precision = self._with_precision(X, sigma, reset=True)
        k = self._checked_rank(*matrix.shape)
        alpha = check_above("alpha", self.alpha, 0, 100)
        n_draws = check_count("n_draws", self.n_draws)
        numbers = range(check_count("n_init", self.n_init, most=MAX_RUNS))
        if not matrix.any():
            raise InputError("There is nothing to decompose: every value is zero or missing.")
        unit = float(matrix[matrix > 0].mean())
        prior = Prior(alpha, alpha * math.sqrt(k))
        cells = Cells.of(matrix / unit, precision * unit**2)
        seed = as_seed(self.random_state)

        def run(number: int) -> Moments:
            moments = chain(cells, k, prior, n_draws, stream(seed, number))
            return moments[0], moments[1], moments[2] * unit, moments[3] * unit

        with one_blas_thread():
            chains = list(resumable_map(run, numbers, self.n_jobs))
        errors = ((patterns.T @ amplitudes - matrix) ** 2 for patterns, _, amplitudes, _ in chains)
        self.chain_objectives_ = np.array([np.sum(each * precision) for each in errors])
        self.objective_ = float(self.chain_objectives_.min())
        self._set_factors(chains.pop(self.chain_objectives_.argmin()), matrix.sum(axis=1) > 0)
        matches = [_matched(self.amplitudes_, amplitudes) for _, _, amplitudes, _ in chains]
        self.agreement_ = np.min(matches, axis=0) if matches else np.full(k, np.nan)
        self.default_sigma_ = sigma is None
        return self

    def transform(self, X: ArrayLike, sigma: ArrayLike | None = None) -> Floats:
        """Return each sample's weights on the fitted components, by non-negative least squares."""
        check_is_fitted(self)
        return weighted_nnls(*self._with_precision(X, sigma, reset=False), self.components_)

    def fit_transform(
        self, X: ArrayLike, y: object = None, sigma: ArrayLike | None = None
    ) -> Floats:
        """Fit, then `transform`. The posterior means, which differ a little, are `weights_`."""
        return self.fit(X, sigma=sigma).transform(X, sigma)

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """Return the samples as reconstructed from their weights X."""
        check_is_fitted(self)
        return check_array(X) @ self.components_

    def predict(self, X: ArrayLike, sigma: ArrayLike | None = None) -> Ints:
        """Return the dominant component of each new sample."""
        return strongest(np.asarray(self.transform(X, sigma)))

    def fit_predict(self, X: ArrayLike, y: object = None, sigma: ArrayLike | None = None) -> Ints:
        """Fit, and return `labels_`."""
        return self.fit(X, sigma=sigma).labels_

    def _checked_rank(self, n: int, p: int) -> int:
        k = check_count("n_clusters", check_n_clusters(self.n_clusters, n), most=MAX_K)
        if k > p:
            raise InputError(f"n_clusters={k} is more than n_features={p}. Ask for fewer patterns.")
        check_cells(k, max(n, p) * (k + 1) // 2)  # the Gram matrices
        return k

    def _with_precision(self, X: Any, sigma: Any, *, reset: bool) -> tuple[Floats, Floats]:
        matrix = validate_data(
            self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan"
        )
        sigma = _RELATIVE_SIGMA * np.fmax(matrix, 1) if sigma is None else aligned(sigma, X)
        matrix, precision, median = with_precision(matrix, sigma)
        return matrix, precision / median**2

    def _set_factors(self, moments: Moments, has_data: Mask) -> None:
        totals = np.maximum(moments[2].sum(axis=1), 1e-300)
        weights = moments[0].T * totals * has_data[:, None]
        sizes = np.bincount(weights[has_data].argmax(axis=1), minlength=len(totals))
        order = np.argsort(-sizes, kind="stable")
        self.patterns_, self.patterns_sd_ = (each[order].T for each in moments[:2])
        self.amplitudes_, self.amplitudes_sd_ = (each[order] for each in moments[2:])
        self.components_ = self.amplitudes_ / totals[order, None]
        self.weights_ = weights[:, order]
        self.labels_ = strongest(self.weights_)
        self._n_features_out = len(order)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.input_tags.allow_nan = True
        return tags


def _matched(ours: Floats, theirs: Floats) -> Floats:
    """The correlation of each of our rows with the one of theirs that is paired with it."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    rows = np.vstack([ours, theirs])
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
    correlations = rows[: len(ours)] @ rows[len(ours) :].T
    return correlations[linear_sum_assignment(correlations, maximize=True)]


class PatternMarkers(NamedTuple):
    """Each has one entry for each feature."""

    pattern: Ints  # from 0: that in which it ranks best
    rank: Ints  # there, from 1
    distance: Floats  # of its scaled amplitudes from those of a feature in that pattern alone
    selected: Mask  # no feature above it in that pattern ranks better in another


def pattern_markers(amplitudes: ArrayLike) -> PatternMarkers:
    """Give each feature to the pattern that it marks best (Stein-O'Brien et al. 2017).

    Parameters
    ----------
    amplitudes : array of shape (n_patterns, n_features)
        For patterns with a maximum of 1, as in `BayesianNMF.amplitudes_`.

    Returns
    -------
    PatternMarkers
        `pattern` is the mode "all" of CoGAPS, and `selected` its mode "cut".
    """
    loadings = check_array(amplitudes, ensure_non_negative=True)
    scaled = loadings / np.maximum(loadings.max(axis=0), 1e-300)
    distances = np.sqrt(np.maximum(np.sum(scaled**2, axis=0) - 2 * scaled + 1, 0))
    ranks = distances.argsort(axis=1, kind="stable").argsort(axis=1) + 1
    pattern, rank = ranks.argmin(axis=0), ranks.min(axis=0)
    ends = np.where(ranks > rank, ranks, np.inf).min(axis=1)
    selected = (rank < ends[pattern]) & loadings.any(axis=0)
    return PatternMarkers(pattern, rank, distances[pattern, np.arange(len(rank))], selected)
