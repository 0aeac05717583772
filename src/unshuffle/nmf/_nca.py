"""Network component analysis: the activities of regulators, from their known targets."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_array, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.labels import strongest
from unshuffle._core.limits import MAX_REGULATORS, MAX_RUNS
from unshuffle._core.matrices import as_dense
from unshuffle._core.options import option, setting
from unshuffle._core.parameters import check_count, check_n_clusters, check_number
from unshuffle._core.seeds import RandomState, as_seed, stream
from unshuffle._core.wording import counted, listed
from unshuffle._runtime.blas import one_blas_thread
from unshuffle._runtime.context import current_context
from unshuffle._runtime.parallel import resumable_map
from unshuffle.nmf._network import faults, network_for

Solution = tuple[Floats, float, int]  # the strength of each edge, the share unexplained, iterations

_RIDGE = 1e-12  # of a Gram matrix's diagonal, so that a passing loss of rank stops nothing
_EXACT = 1e-14  # a share unexplained that is rounding error
_SHUFFLE_TOL = 1e-4  # a wrong network converges slowly, and only its fit is wanted
_MOST_DENSE = 20_000  # cells of a network; a smaller one is quicker as a dense array


@dataclass(eq=False, repr=False)
class NetworkComponents(TransformerMixin, BaseEstimator):
    """Network component analysis: X ≈ activities × strengths, with strengths only on known edges.

    X holds log ratios. Both factors may be negative. The first start is FastNCA, and alternating
    least squares refines every start. A wrong network explains much too, so read `unexplained_`
    beside `shuffled_`.

    Parameters
    ----------
    network : array or DataFrame of shape (n_features, n_regulators), default=None
        0 for no edge; the sign of an edge says whether it activates. If this and X are both
        DataFrames, they are matched by id. None is one regulator of all features.
    n_clusters : int or None, default=None
        Keep at most this many regulators, those with the most targets.
    drop : bool, default=False
        Leave out the regulators that cannot be identified, and those beyond the rank of X. By
        default they are an error.
    centre : bool, default=False
        Subtract each feature's mean, for logs that are not yet ratios.
    n_init : int, default=5
        The number of starts. The best is kept.
    n_shuffles : int, default=20
        The number of networks with shuffled targets that are fitted for comparison.
    max_iter : int, default=1000
        The most iterations that one start may take.
    tol : float, default=1e-6
        A start ends when an iteration lowers the squared error by less than this fraction.
    n_jobs : int or None, default=-1
        Threads that share the fits; -1 uses every core. The result does not depend on it.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the starts and the shuffles.

    Attributes
    ----------
    regulators_ : ndarray of shape (n_kept,)
        The names of the regulators that were kept; their numbers from 1 if the network has none.
    dropped_ : dict
        For each regulator that was left out, the reason.
    network_ : ndarray of shape (n_kept, n_features)
        Their edges, as given.
    components_ : ndarray of shape (n_kept, n_features)
        The strengths. Each regulator's have a mean size of 1, and most have the network's sign.
    weights_ : ndarray of shape (n_samples, n_kept)
        The activities.
    labels_ : ndarray of shape (n_samples,)
        The regulator that moves each sample most, up or down.
    mean_ : ndarray of shape (n_features,)
        What was subtracted from each feature.
    unexplained_ : float
        The share of the targets' sum of squares that is left over.
    shuffled_ : ndarray of shape (n_shuffles,)
        That share for each shuffled network, from the first start and to a looser tolerance.
    p_value_ : float
        The permutation p-value of the true network's fit, found in the same way.
    agreement_ : ndarray of shape (n_kept,)
        The median size of the correlation of each activity with that from another start. NaN if
        there is one start.
    n_iter_ : int
        The iterations of the start that was kept.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. Set only if X has column names that are all strings.

    References
    ----------
    Liao et al. (2003); Chang, Ding, Hung and Fung (2008).

    Examples
    --------
    >>> from unshuffle.nmf import NetworkComponents
    >>> network = [[1, 0], [1, -1], [0, 1]]
    >>> X = [[1, 1, 0], [0, -1, 1], [2, 1, 1]]
    >>> model = NetworkComponents(network, random_state=0).fit(X)
    >>> model.weights_[2].round(3).tolist()
    [2.0, 1.0]
    """

    network: Any = None
    _: KW_ONLY
    n_clusters: int | None = None
    drop: bool = False
    centre: bool = False
    n_init: int = 5
    n_shuffles: int = 20
    max_iter: int = 1000
    tol: float = 1e-6
    n_jobs: int | None = -1
    random_state: RandomState = None

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Fit X, of shape (n_samples, n_features). Features without an edge take no part."""
        matrix = validate_data(self, X, dtype=np.float64)
        self._check_parameters(len(matrix))
        self.mean_ = matrix.mean(axis=0) * self.centre
        matrix = matrix - self.mean_
        with one_blas_thread():
            self._choose_regulators(matrix, self._table())
            targets = self.network_.any(axis=0)
            known = self.network_.T[targets]
            starts, (true, *shuffles) = self._solutions(matrix.T[targets], known != 0)
        self.shuffled_ = np.array([left for _, left, _ in shuffles])
        as_good = np.sum(self.shuffled_ <= true[1] + _EXACT)
        self.p_value_ = float(1 + as_good) / (1 + len(shuffles)) if shuffles else np.nan
        best, *others = sorted(starts, key=lambda start: start[1])
        _, self.unexplained_, self.n_iter_ = best
        self.components_ = np.zeros_like(self.network_)
        self.components_[:, targets] = _in_convention(best[0], known).T
        self.weights_ = _activities(self.components_.T, matrix.T).T
        self.labels_ = self._strongest(self.weights_)
        rivals = (_activities(_in_convention(s[0], known), matrix.T[targets]) for s in others)
        matches = [_correlations(self.weights_.T, rival) for rival in rivals]
        self.agreement_ = np.median(matches, axis=0) if matches else np.full(known.shape[1], np.nan)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Return the activities in new samples, by least squares on the fitted strengths."""
        check_is_fitted(self)
        matrix = validate_data(self, X, reset=False, dtype=np.float64)
        return _activities(self.components_.T, (matrix - self.mean_).T).T

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """Return the samples as reconstructed from their activities X."""
        check_is_fitted(self)
        return check_array(X) @ self.components_ + self.mean_

    def predict(self, X: ArrayLike) -> Ints:
        """Return the regulator that moves each new sample most."""
        return self._strongest(np.asarray(self.transform(X)))

    def fit_predict(self, X: ArrayLike, y: object = None) -> Ints:
        """Fit, and return `labels_`."""
        return self.fit(X).labels_

    def get_feature_names_out(self, input_features: object = None) -> Any:
        """Return the names of the regulators."""
        check_is_fitted(self)
        return self.regulators_.copy()

    def _strongest(self, activities: Floats) -> Ints:
        return strongest(np.abs(activities) * np.linalg.norm(self.components_, axis=1))

    def _check_parameters(self, n: int) -> None:
        if self.n_clusters is not None:
            check_n_clusters(self.n_clusters, n)
        check_count("n_init", self.n_init, most=MAX_RUNS)
        check_count("n_shuffles", self.n_shuffles, 0, MAX_RUNS)
        check_count("max_iter", self.max_iter)
        check_number("tol", self.tol)
        check_scalar(self.drop, "drop", (bool, np.bool_))
        check_scalar(self.centre, "centre", (bool, np.bool_))

    def _table(self) -> pd.DataFrame:
        """The network as features × regulators."""
        given: Any = np.ones((self.n_features_in_, 1)) if self.network is None else self.network
        is_named = isinstance(given, pd.DataFrame)
        if is_named and hasattr(self, "feature_names_in_"):
            given = network_for(given, self.feature_names_in_)
        edges = as_dense(check_array(given, accept_sparse=True, dtype=float, input_name="network"))
        if len(edges) != self.n_features_in_:
            raise InputError(
                f"The network has {counted(len(edges), 'row')}, and X has "
                f"{counted(self.n_features_in_, 'feature')}. Give it a row for each."
            )
        if not edges.any():
            raise InputError("The network shares no genes with the matrix: it has no edge.")
        check_count("The number of regulators", edges.shape[1], most=MAX_REGULATORS)
        names = given.columns if is_named else range(1, edges.shape[1] + 1)
        return pd.DataFrame(edges, columns=list(map(str, names)))

    def _choose_regulators(self, X: Floats, network: pd.DataFrame) -> None:
        """Liao's three criteria: two on the network, and one on the rank of the targets' values."""
        names = network.columns.to_numpy(object)
        edges = network.to_numpy() != 0
        by_size = np.argsort(-edges.sum(axis=0), kind="stable")
        kept = np.sort(by_size[: None if self.drop else self.n_clusters])
        reasons = {kept[at]: why for at, why in faults(edges[:, kept], names[kept].tolist())}
        advice = f"{setting('drop', True)} leaves them out."
        if reasons and not self.drop:
            raise InputError(
                f"The network cannot identify {listed(names[list(reasons)], 20)}: "
                f"{'; '.join([*reasons.values()][:5])}. {advice}"
            )
        kept = by_size[~np.isin(by_size, list(reasons))][: self.n_clusters]
        while (rank := np.linalg.matrix_rank(X[:, edges[:, kept].any(axis=1)])) < len(kept):
            if not rank:
                raise InputError("The values of the network's targets do not vary.")
            if not self.drop:
                raise InputError(
                    f"{counted(len(kept), 'regulator')} need as many independent samples, and "
                    f"there are {rank:,}. Choose regulators, or keep those with the most targets "
                    f"by giving {option('k')} well under {rank:,}."
                )
            reasons |= dict.fromkeys(kept[rank:], "there are too few independent samples")
            kept = kept[:rank]
        kept.sort()
        left_out = np.setdiff1d(by_size, kept)
        self.dropped_ = {names[at]: reasons.get(at, "others have more targets") for at in left_out}
        self.regulators_ = names[kept]
        self.network_ = network.to_numpy().T[kept]

    def _solutions(self, values: Floats, edges: Mask) -> tuple[list[Solution], list[Solution]]:
        """Those of the starts; and those of the true network and its shuffles, treated alike.

        `values` is targets × samples.
        """
        # Only the products of the targets with each other matter, and these are kept.
        axes, lengths, _ = np.linalg.svd(values, full_matrices=False)
        values = axes * (lengths / np.linalg.norm(lengths))
        axes = axes[:, : edges.shape[1]]
        seed, max_iter, tol = as_seed(self.random_state), self.max_iter, self.tol

        def solve(task: tuple[str, int]) -> Solution:
            rng = stream(seed, *task)
            if task[0] == "start":
                start = edges * rng.normal(size=edges.shape) if task[1] else _fast_nca(axes, edges)
                return _alternate(values, edges, start, max_iter, tol)
            order = rng.permutation(len(edges)) if task[1] else np.arange(len(edges))
            start = _fast_nca(axes[order], edges)
            return _alternate(values[order], edges, start, max_iter, max(tol, _SHUFFLE_TOL))

        tasks = [("start", number) for number in range(self.n_init)]
        tasks += [("shuffle", number) for number in range(1 + self.n_shuffles)]
        solutions = list(resumable_map(solve, tasks, self.n_jobs))
        return solutions[: self.n_init], solutions[self.n_init :]


def _fast_nca(axes: Floats, edges: Mask) -> Floats:
    """For each regulator, the direction among the leading `axes` that most keeps to its targets."""
    strengths = np.zeros(edges.shape)
    for regulator, targets in enumerate(edges.T):
        strengths[targets, regulator] = np.linalg.svd(axes[targets], full_matrices=False)[0][:, 0]
    return strengths


def _alternate(values: Floats, edges: Mask, start: Floats, max_iter: int, tol: float) -> Solution:
    """Least squares for each factor in turn. The squares of `values` sum to 1."""
    rows, columns = np.nonzero(edges)
    degrees = edges.sum(axis=1)
    # Targets with the same number of regulators are solved together.
    places = [np.flatnonzero(degrees[rows] == d).reshape(-1, d) for d in np.unique(degrees)]
    batches = [(batch, columns[batch], values[rows[batch[:, 0]], :, None]) for batch in places]
    strengths, products = np.empty((2, len(rows)))
    factor: Any = start if edges.size <= _MOST_DENSE else sparse.csr_array(start)
    context = current_context()
    left = np.inf
    for n_iter in range(1, max_iter + 1):  # noqa: B007
        context.check()
        activities = _activities(factor, values)
        activities /= np.maximum(np.linalg.norm(activities, axis=1, keepdims=True), 1e-300)
        gram = activities @ activities.T + _RIDGE * np.eye(len(activities))
        for batch, own, targets in batches:
            products[batch] = (activities[own] @ targets)[..., 0]
            grams = gram[own[:, :, None], own[:, None, :]]
            strengths[batch] = np.linalg.solve(grams, products[batch][..., None])[..., 0]
        if sparse.issparse(factor):
            factor = sparse.csr_array((strengths, (rows, columns)), edges.shape)
        else:
            factor[rows, columns] = strengths
        before, left = left, max(1 - float(strengths @ (products + _RIDGE * strengths)), 0.0)
        if before - left <= tol * left or left < _EXACT:
            break
    return strengths, left, n_iter


def _activities(strengths: Any, values: Floats) -> Floats:
    """Regulators × samples, from features × regulators and features × samples."""
    gram = as_dense(strengths.T @ strengths)
    gram += np.diag(_RIDGE * np.diag(gram) + 1e-300)
    return np.linalg.solve(gram, strengths.T @ values)


def _in_convention(strengths: Floats, known: Floats) -> Floats:
    """Targets × regulators, with a mean size of 1 on each regulator's edges, and the known sign."""
    factor = np.zeros(known.shape)
    factor[known != 0] = strengths
    votes = np.sum(np.sign(factor * known), axis=0)
    votes = np.where(votes, votes, np.sum(factor * np.sign(known), axis=0))
    sizes = np.maximum(np.abs(factor).sum(axis=0), 1e-300) / np.count_nonzero(known, axis=0)
    return factor / np.copysign(sizes, votes)


def _correlations(first: Floats, second: Floats) -> Floats:
    """The size of the correlation of each row of `first` with that row of `second`."""
    first, second = (rows - rows.mean(axis=1, keepdims=True) for rows in (first, second))
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return np.abs(np.sum(first * second, axis=1)) / np.maximum(lengths, 1e-300)
