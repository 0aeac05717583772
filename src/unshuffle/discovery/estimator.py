"""The search on a bare matrix: as a scikit-learn estimator, and as a test for groups."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import validate_data

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MIN_SAMPLES
from unshuffle._core.parameters import check_count
from unshuffle._core.seeds import RandomState
from unshuffle._runtime.blas import one_blas_thread
from unshuffle._runtime.context import Context
from unshuffle.search.embed import embed_bare
from unshuffle.search.selection import select
from unshuffle.search.settings import check_settings
from unshuffle.search.support import is_faint


@dataclass(eq=False, repr=False)
class ConsensusKMeans(ClusterMixin, BaseEstimator):
    """The groups of `discover` at a given k.

    It prepares the values as `discover` does, and takes a consensus of k-means over resamples.

    Parameters
    ----------
    n_clusters : int or None, default=2
        The number of clusters. None takes the `best_k` of `discover`.
    scale : str or None, default=None
        The kind of values, as in `discover`. None recognises it.
    runs : int, default=100
        The number of resamples.
    n_jobs : int or None, default=-1
        Threads; -1 uses every core. The result does not depend on it.
    random_state : int, Generator, RandomState or None, default=0
        The seed of the resamples and of the starts of k-means.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The largest cluster first; -1 for an outlier or an empty sample.
    confidence_ : ndarray of shape (n_samples,)
        How steadily each sample stays with its cluster, from 0 to 1.
    n_clusters_ : int
        The number of clusters that formed.
    structure_ : str
        What the test for groups found, as in `discover`. Not set for one cluster.
    p_value_ : float
        Of that test.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had names that are all strings.

    References
    ----------
    Monti et al. (2003), on consensus clustering.

    Examples
    --------
    >>> import numpy as np
    >>> from unshuffle.discovery import ConsensusKMeans
    >>> X = np.random.default_rng(0).normal(8, 1, (20, 100))
    >>> X[12:, :20] += 4
    >>> model = ConsensusKMeans(2, runs=10).fit(X)
    >>> np.bincount(model.labels_).tolist()
    [12, 8]
    """

    n_clusters: int | None = 2
    _: KW_ONLY
    scale: str | None = None
    runs: int = 100
    n_jobs: int | None = -1
    random_state: RandomState = 0

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster X, of shape (n_samples, n_features). NaN marks a missing cell."""
        if self.n_clusters is not None:
            check_count("n_clusters", self.n_clusters)
        values = validate_data(
            self, X, ensure_all_finite="allow-nan", ensure_min_samples=MIN_SAMPLES
        )
        samples = _one_group(len(values)) if self.n_clusters == 1 else self._grouped(values)
        self.labels_ = samples["group"].fillna(0).to_numpy(np.int64) - 1
        self.confidence_ = samples["confidence"].to_numpy(float)
        self.n_clusters_ = int(self.labels_.max()) + 1
        return self

    def _grouped(self, values: Any) -> pd.DataFrame:
        settings = check_settings(
            k=self.n_clusters, runs=self.runs, random_state=self.random_state, n_jobs=self.n_jobs
        )
        with one_blas_thread():
            embedding = embed_bare(values, self.scale, settings)
            selection = select(embedding, Context())
        self.structure_ = selection.structure
        self.p_value_ = embedding.space.whole.p_value
        best = selection.survey.partitions[selection.best_k]
        spread = selection.spread
        return spread.label_table(spread.largest_first(best.labels), best.confidence)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _one_group(n: int) -> pd.DataFrame:
    return pd.DataFrame({"group": np.ones(n, int), "confidence": np.ones(n)})


def has_groups(X: ArrayLike, random_state: int = 0, n_jobs: int | None = -1) -> bool:
    """Whether `discover` would report groups. False for too few samples to tell."""
    settings = check_settings(random_state=random_state, n_jobs=n_jobs)
    try:
        whole = embed_bare(X, None, settings).space.whole
    except InputError:
        return False
    if not whole.has_groups:
        return False
    return not whole.parts or not is_faint(whole, whole.parts.labels)
