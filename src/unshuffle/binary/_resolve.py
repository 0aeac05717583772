"""The estimators that divide rows with missing values into few compatible groups."""

from dataclasses import dataclass
from numbers import Real
from time import perf_counter
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.docstrings import documented
from unshuffle._core.errors import InputError
from unshuffle._core.labels import largest_first
from unshuffle._core.parameters import check_count, check_number
from unshuffle._core.seeds import RandomState, as_seed, stream
from unshuffle._core.wording import check_choice
from unshuffle._runtime.parallel import in_blocks, runs_of
from unshuffle.binary import _graph
from unshuffle.binary._bits import MISSING, Bits, Codes, as_bits, as_codes, consensus_of
from unshuffle.binary._buckets import by_hashing, by_lists, greedy_partition
from unshuffle.binary._calls import call_by_thresholds
from unshuffle.binary._cover import as_sets, labels_of, pruned_cover, relax, rounded_cover
from unshuffle.binary._diploid import allele_bits, keep_alleles, loci_of, sort_alleles
from unshuffle.binary._scans import fitting_groups
from unshuffle.binary._solver import solve

_MOST_VARIABLES = 200_000


@dataclass(eq=False, repr=False, kw_only=True)
class Resolver(ClusterMixin, BaseEstimator):
    """Groups rows that agree wherever both are known.

    Parameters
    ----------
    missing : float or None, default=None
        A code for a missing value, such as -99. NaN is always one.
    binarize : float, (low, high) or None, default=None
        Turn intensities into 0 and 1 at this threshold. With two, values between them count as
        missing. None takes X as it is.
    diploid : bool or list of int, default=False
        True if each two columns are the alleles of one locus, in any order; or the first column of
        each such pair. A locus with one allele missing is not compared.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The groups, the largest first.
    n_clusters_ : int
        The number of groups.
    consensus_ : ndarray of shape (n_clusters_, n_features)
        Each group's commonest value in each column. NaN where no member is known, or on a tie.
    filled_ : ndarray of shape (n_samples, n_features)
        X with its missing values imputed from the consensus.
    n_fitting_ : ndarray of shape (n_samples,)
        The number of groups that each row is compatible with.
    ambiguous_ : ndarray of bool, of shape (n_samples,)
        Whether a row is compatible with several groups.
    confidence_ : ndarray of shape (n_samples,)
        1 / `n_fitting_`.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. Set only if X has column names that are all strings.
    """

    missing: float | None = None
    binarize: Any = None
    diploid: Any = False

    def _partition(self, codes: Codes, bits: Bits) -> Ints:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Group the rows of X, of shape (n_samples, n_features)."""
        self._began = perf_counter()
        values = validate_data(
            self, X, dtype=[np.float64, np.float32], ensure_all_finite="allow-nan", order="C"
        )
        if self.missing is not None:
            check_scalar(self.missing, "missing", Real)
            values = np.where(values == self.missing, np.nan, values)
        if self.binarize is not None:
            values = call_by_thresholds(values, *np.atleast_1d(self.binarize))
        self._loci = loci_of(self.diploid, values.shape[1])
        if self._loci:
            values = values.copy()
        self._halves = sort_alleles(values, self._loci)
        self._codes = as_codes(values)
        self._dtype = values.dtype
        self.labels_ = largest_first(self._partition(self._codes, self._bits()))
        self.n_clusters_ = int(self.labels_.max()) + 1
        self._cache: dict[str, Ints] = {}  # results that are computed on first use
        return self

    def _bits(self) -> Bits:
        return as_bits(self._codes.cells, self._codes.starts)

    @property
    def consensus_(self) -> Floats:
        check_is_fitted(self)
        return self._codes.decoded(self._consensus)

    @property
    def filled_(self) -> Floats:
        consensus = self._consensus
        cells = self._codes.cells
        filled = np.empty(cells.shape, self._dtype)
        for rows in runs_of(len(cells), 4096):
            filled[rows] = self._codes.decoded(
                np.where(cells[rows] == MISSING, consensus[self.labels_[rows]], cells[rows])
            )
        keep_alleles(filled, self._halves)
        return filled

    @property
    def n_fitting_(self) -> Ints:
        check_is_fitted(self)
        if "fitting" not in self._cache:
            self._cache["fitting"] = self._count_fitting(self._bits())
        return self._cache["fitting"]

    @property
    def ambiguous_(self) -> Mask:
        return self.n_fitting_ > 1

    @property
    def confidence_(self) -> Floats:
        return 1 / self.n_fitting_

    @property
    def _consensus(self) -> Ints:
        check_is_fitted(self)
        if "consensus" not in self._cache:
            cells, _, starts = self._codes
            self._cache["consensus"] = consensus_of(cells, self.labels_, starts)
        return self._cache["consensus"]

    def _count_fitting(self, bits: Bits) -> Ints:
        return self._count_compatible_consensuses(bits, n_jobs=1)

    def _count_compatible_consensuses(self, bits: Bits, n_jobs: int | None) -> Ints:
        groups = as_bits(self._consensus, self._codes.starts).has
        counts = np.empty(len(self.labels_), np.int64)

        def count(rows: slice) -> None:
            fitting_groups(groups, bits.excludes, rows.start, rows.stop, counts)

        in_blocks(count, len(counts), 8192, n_jobs)
        return counts

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class BoundedResolver(Resolver):
    """A `Resolver` that also bounds the number of groups.

    Attributes
    ----------
    lower_bound_ : int
        It is proven that fewer groups are impossible.
    optimal_ : bool
        Whether `n_clusters_` equals that bound.
    """

    def _set_bound(self, lower_bound: int, labels: Ints) -> None:
        self.lower_bound_ = lower_bound
        self.optimal_ = bool(labels.max() + 1 == lower_bound)


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class Resolve(BoundedResolver):
    """The fewest groups of rows that agree wherever they are known, with a proof or a bound.

    It tells which fingerprints or genotypes can be from one clone or individual, and imputes their
    missing values. This is a minimum clique partition of the graph of compatible rows.
    X holds whole-number codes, such as 0 and 1 or allele sizes, and NaN for a missing value.

    Parameters
    ----------
    mismatches : int, default=0
        Two rows of a group may differ in this many known columns, or alleles of diploid loci. The
        consensus is then a vote.
    time_limit : float, default=60.0
        In seconds. A search that it ends is valid, but may give another answer on another run.
    n_jobs : int or None, default=-1
        Threads that compare the rows; -1 uses every core.
    random_state : int, RandomState, Generator or None, default=0
        Seeds the local searches.

    Attributes
    ----------
    witness_ : ndarray of int
        Rows that conflict pairwise, and so need a group each.
    witness_weights_ : ndarray of shape (n_samples,)
        No possible group weighs over 1, so their sum is a bound too, and may be a higher one. A
        `lower_bound_` above both comes from an exhaustive search.

    References
    ----------
    Figueroa, Borneman and Jiang (2004), for the problem.

    Gao et al. (2015), for the local search over set covers.

    Examples
    --------
    >>> from math import nan
    >>> from unshuffle.binary import Resolve
    >>> X = [[0, 1, nan], [0, nan, 1], [nan, 1, 1], [1, 0, 0], [1, nan, 0]]
    >>> model = Resolve().fit(X)
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1]
    >>> model.consensus_.tolist()
    [[0.0, 1.0, 1.0], [1.0, 0.0, 0.0]]
    >>> model.lower_bound_, model.optimal_
    (2, True)
    """

    mismatches: int = 0
    time_limit: float = 60.0
    n_jobs: int | None = -1
    random_state: RandomState = 0

    def _bits(self) -> Bits:
        check_count("mismatches", self.mismatches, 0)
        if self.mismatches and self._loci:
            return allele_bits(self._codes, self._loci)
        return super()._bits()

    def _partition(self, codes: Codes, bits: Bits) -> Ints:
        check_number("time_limit", self.time_limit, 0, 1e7)
        # The rest of the time is for the steps that cannot be interrupted.
        deadline = self._began + 0.9 * self.time_limit
        found = solve(
            codes, bits, int(self.mismatches), deadline, as_seed(self.random_state), self.n_jobs
        )
        self.witness_ = found.witness
        self.witness_weights_ = found.weights
        self._set_bound(found.lower_bound, found.labels)
        return found.labels

    def _count_fitting(self, bits: Bits) -> Ints:
        if not self.mismatches:
            return self._count_compatible_consensuses(bits, self.n_jobs)
        keys = np.vstack([bits.has, self.labels_.astype(np.uint64)])
        _, firsts, copies = np.unique(keys, return_index=True, return_inverse=True, axis=1)
        graph = _graph.compatibility(bits.at(firsts), int(self.mismatches), self.n_jobs)
        labels = self.labels_[firsts]
        counts = np.zeros(len(graph), int)
        for group in range(self.n_clusters_):
            counts += _graph.as_mask(np.bitwise_and.reduce(graph[labels == group]), len(graph))
        return counts[copies]


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class GreedyCliques(Resolver):
    """Greedy clique partition (GCP): few groups of rows that agree wherever they are known.

    A row that is in only one maximal clique takes that clique; failing such a row, the largest
    clique is taken. It lists every resolution, or way of filling in a row, so rows may have only a
    few missing values. Unlike `Resolve`, it gives no bound.
    X holds whole-number codes, such as 0 and 1 or allele sizes, and NaN for a missing value.

    Parameters
    ----------
    buckets : {"lists", "hash"}, default="lists"
        How the rows that share each resolution are found: by splitting lists column by column, or
        in a hash table.

    References
    ----------
    After Figueroa, Borneman and Jiang (2004).

    Examples
    --------
    >>> from math import nan
    >>> from unshuffle.binary import GreedyCliques
    >>> X = [[0, 1, nan], [0, nan, 1], [nan, 1, 1], [1, 0, 0], [1, nan, 0]]
    >>> model = GreedyCliques().fit(X)
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1]
    """

    buckets: str = "lists"

    def _partition(self, codes: Codes, bits: Bits) -> Ints:
        check_choice("buckets", self.buckets, ("lists", "hash"))
        starts, members = by_lists(codes) if self.buckets == "lists" else by_hashing(codes)
        return greedy_partition(bits, starts, members)


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class RoundedCover(BoundedResolver):
    """Few groups of rows that agree wherever they are known, by rounding a linear programme.

    The programme covers the rows with resolutions, or ways of filling in a row. Its solution is
    rounded at random, and its value is a lower bound. Rows may have only a few missing values.
    X holds whole-number codes, such as 0 and 1 or allele sizes, and NaN for a missing value.

    Parameters
    ----------
    prune : bool, default=True
        Drop the resolutions that others make redundant.
    random_state : int, RandomState, Generator or None, default=0
        Seeds the rounding.

    References
    ----------
    After Vazirani (2001), for the randomised rounding of set cover.

    Examples
    --------
    >>> from math import nan
    >>> from unshuffle.binary import RoundedCover
    >>> X = [[0, 1, nan], [0, nan, 1], [nan, 1, 1], [1, 0, 0], [1, nan, 0]]
    >>> model = RoundedCover().fit(X)
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1]
    >>> model.lower_bound_
    2
    """

    prune: bool = True
    random_state: RandomState = 0

    def _partition(self, codes: Codes, bits: Bits) -> Ints:
        n = len(codes.cells)
        rng = stream(as_seed(self.random_state), "rounding")
        sets = as_sets(*by_lists(codes, maximal=True), n)
        _, distinct = np.unique(sets @ rng.random(n), return_index=True)  # by a random hash
        sets = sets[distinct]
        relaxed = relax(sets) if sets.shape[0] <= _MOST_VARIABLES else None
        if relaxed is None:
            raise InputError(
                f"The programme has {sets.shape[0]:,} variables, too many. Use 'resolve'."
            )
        amounts = relaxed.amounts.clip(0, 1)
        chosen = rounded_cover(sets, amounts, rng)
        if self.prune:
            chosen = pruned_cover(sets, chosen, amounts)
        labels = labels_of(sets, chosen)
        self._set_bound(relaxed.bound, labels)
        return labels
