"""The groups of `discover` at a given k, as a scikit-learn estimator."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import validate_data

from unshuffle._core.limits import MIN_SAMPLES
from unshuffle._core.parameters import check_count
from unshuffle._core.seeds import RandomState
from unshuffle._runtime.parallel import one_blas_thread
from unshuffle.discovery._intake import take_values
from unshuffle.discovery._search import search
from unshuffle.discovery._settings import check_settings


@dataclass(eq=False, repr=False)
class ConsensusKMeans(ClusterMixin, BaseEstimator):
    """Prepares the values as `discover` does, and takes a consensus of k-means over resamples.

    Parameters
    ----------
    n_clusters : int, default=2
    scale, runs, n_jobs, random_state
        As in `discover`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The largest cluster first; -1 for an outlier or an empty sample.
    confidence_ : ndarray of shape (n_samples,)
    n_clusters_ : int
    """

    n_clusters: int = 2
    _: KW_ONLY
    scale: str | None = None
    runs: int = 100
    n_jobs: int | None = -1
    random_state: RandomState = 0

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster X, of shape (n_samples, n_features). NaN marks a missing cell."""
        check_count("n_clusters", self.n_clusters)
        values = validate_data(
            self, X, ensure_all_finite="allow-nan", ensure_min_samples=MIN_SAMPLES
        )
        samples = self._grouped(values) if self.n_clusters > 1 else _one_group(len(values))
        self.labels_ = samples["group"].fillna(0).to_numpy(np.int64) - 1
        self.confidence_ = samples["confidence"].to_numpy(float)
        self.n_clusters_ = int(self.labels_.max()) + 1
        return self

    def _grouped(self, values: Any) -> pd.DataFrame:
        settings = check_settings(
            k=self.n_clusters, runs=self.runs, random_state=self.random_state, n_jobs=self.n_jobs
        )
        with one_blas_thread():
            intake = take_values(values, self.scale, settings)
            everyone = np.arange(len(intake.cohort.values))
            found = search(intake.cohort, everyone, settings.ks_for(len(everyone)))
        consensus = found.consensus[self.n_clusters]
        labels = intake.roster.largest_first(consensus.labels)
        return intake.roster.label_table(labels, consensus.confidence)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _one_group(n: int) -> pd.DataFrame:
    return pd.DataFrame({"group": np.ones(n, int), "confidence": np.ones(n)})
