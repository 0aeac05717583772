"""The consensus of a subset at each k, the criteria for each, and the choice between them."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_K
from unshuffle._core.memo import memoised
from unshuffle._runtime.context import Context
from unshuffle._runtime.parallel import parallel_map
from unshuffle.metrics import cophenetic, dispersion, dunn_index, pac, silhouettes
from unshuffle.preprocessing import non_negative
from unshuffle.search import thresholds
from unshuffle.search.consensus import Consensus, consensus_matrix, consensus_of
from unshuffle.search.pieces import BuiltInRuns
from unshuffle.search.runs import Runs
from unshuffle.search.settings import MIN_RUNS, Settings, usual_ks
from unshuffle.search.subsets import Subset
from unshuffle.similarity import nearest_among, nearest_neighbours


class Survey:
    """Only the first samples are resampled. In each run, the rest follow a near neighbour."""

    def __init__(self, subset: Subset, settings: Settings, context: Context) -> None:
        views = parallel_map(partial(getattr, subset), ["focused", "wide"], settings.n_jobs)
        self.points = np.hstack([view.directions for view in views])
        self.runs: dict[int, Ints] = {}
        self.partitions: dict[int, Consensus] = {}
        self.failures: list[str] = []
        self.subset = subset
        self._settings = settings
        self._context = context
        self._n = min(len(subset), thresholds.MOST_RESAMPLED)
        self._n_paired = thresholds.MOST_STORED if subset.is_whole else thresholds.MOST_PAIRED
        paired = self.points[: self._n_paired]
        self._distances = squareform(pdist(paired))
        count = min(thresholds.NEIGHBOURS, self._n - 1)
        resampled = self.points[: self._n].astype(np.float32)
        self._neighbours = nearest_neighbours(resampled, count, settings.n_jobs).indices
        self._tried: set[int] = set()
        self._matrices: dict[int, Floats] = {}
        self._criteria: dict[int, dict[str, float]] = {}

    def add(self, ks: Sequence[int]) -> None:
        """Take the consensus at each k that is new."""
        ks = sorted(set(ks) - self._tried)
        self._tried.update(ks)
        wanted = self._settings.runs
        for done, (k, runs) in enumerate(zip(ks, self._runs_at(ks) if ks else [], strict=True)):
            self._context.progress("Clustering at each k", done, len(ks))
            if len(runs.labels) >= max(MIN_RUNS, wanted / 2):
                self.runs[k] = self._extended(runs.labels)
            if runs.error:
                left_out = "they were" if k in self.runs else "this k was"
                self.failures.append(
                    f"At k = {k}, {wanted - len(runs.labels)} of {wanted} fits failed "
                    f"({runs.error}), so {left_out} left out."
                )
        if not self.runs:
            raise InputError(f"The method cannot be used on these data. {self.failures[0]}")
        list(parallel_map(self._combine, [k for k in ks if k in self.runs], self._settings.n_jobs))

    def _combine(self, k: int) -> None:
        matrix = consensus_matrix(self.runs[k][:, : self._n_paired])
        self._keep(k, consensus_of(self.runs[k], k, matrix), matrix)

    def replace(self, k: int, consensus: Consensus) -> None:
        self._keep(k, consensus, consensus_matrix(consensus.runs[:, : self._n_paired]))

    def _keep(self, k: int, consensus: Consensus, matrix: Floats) -> None:
        self.partitions[k] = consensus
        self._matrices[k] = matrix
        self._criteria[k] = self._measured(consensus, matrix)

    def explore(self) -> None:
        """Try the usual k, then ever larger ones while they gain, then those beside the best."""
        self.add(usual_ks(self._n))
        most = min(MAX_K, self._n // 3)
        while (last := max(self._tried)) < most and self._gains():
            self.add([min(most, last + 1 + last // 6)])
        self.add([k for k in (self.best_k - 1, self.best_k + 1) if 2 <= k <= last])

    @property
    def best_k(self) -> int:
        """That of the best score; for NMF, among those before the cophenetic coefficient falls."""
        if len(self.partitions) == 1:
            return next(iter(self.partitions))
        scores = self._scores()
        if self._settings.factorises:
            coefficients = self.measures()["cophenetic"].fillna(0)
            scores = scores[coefficients >= coefficients.max() - thresholds.COPHENETIC_FALL]
        return int(scores.idxmax())

    def table(self) -> pd.DataFrame:
        """One row per k."""
        criteria = self._criteria_table()
        scores = self._scores().clip(lower=0)
        criteria.insert(0, "score", scores / (scores.max() or 1))
        return criteria.rename_axis("k").reset_index()

    def _gains(self) -> bool:
        """Whether one of the last three k fits best. The eigengap favours few, so it has no say."""
        criteria = self._criteria_table()
        fit = self._fit(criteria)
        return bool(fit.iloc[-3:].max() == fit.max())

    def _scores(self) -> pd.Series:
        criteria = self._criteria_table()
        gaps = criteria["eigengap"] / (criteria["eigengap"].max() or 1)
        return self._fit(criteria) + thresholds.EIGENGAP_WEIGHT * gaps

    def _fit(self, criteria: pd.DataFrame) -> pd.Series:
        """The more samples there are, the better their neighbours show where groups end.

        Among few samples, the finer of two partitions that every run agrees on says more.
        """
        weight = min((self._n / thresholds.EVEN_WEIGHT_AT) ** 2, thresholds.MOST_WEIGHT)
        agreed = np.interp(criteria["agreement"], thresholds.AGREED, (0, max(1 - weight, 0)))
        reward = np.interp(agreed, (0, 1), thresholds.REWARD)
        finer = reward * np.log(criteria.index.to_numpy())
        cohesion = criteria["silhouette"] * criteria["stability"]
        return cohesion + weight * criteria["modularity"] + finer

    def _criteria_table(self) -> pd.DataFrame:
        table = pd.DataFrame.from_dict(self._criteria, "index").sort_index()
        table.insert(0, "eigengap", self._eigengaps[table.index - 1])
        return table

    def _measured(self, consensus: Consensus, matrix: Floats) -> dict[str, float]:
        labels = consensus.labels
        shares = np.bincount(labels[: self._n]) / self._n
        together = np.mean(labels[self._neighbours] == labels[: self._n, None])
        return {
            "stability": consensus.stability.mean(),
            "agreement": silhouettes(1 - matrix, labels[: len(matrix)]).mean(),
            "smallest_group": np.bincount(labels).min(),
            "silhouette": silhouettes(self._distances, labels[: len(self._distances)]).mean(),
            "modularity": together - thresholds.RESOLUTION * shares @ shares,
        }

    def measures(self) -> pd.DataFrame:
        """By k, those of the consensus matrix, and Dunn's index."""
        rows = {
            k: {
                "cophenetic": cophenetic(self._matrices[k]),
                "dispersion": dispersion(self._matrices[k]),
                "pac": pac(self._matrices[k]),
                "dunn": dunn_index(self._distances, found.labels[: len(self._distances)]),
            }
            for k, found in self.partitions.items()
        }
        return pd.DataFrame.from_dict(rows, "index").sort_index()

    @memoised
    def _eigengaps(self) -> Floats:
        few_features = not self.subset.wide.many_features
        return eigengaps(
            self.points[: self._n_paired], relative=few_features, n_jobs=self._settings.n_jobs
        )

    @memoised
    def _built_in(self) -> BuiltInRuns:
        views = self.subset.focused, self.subset.wide
        return BuiltInRuns(
            views, self.points[: self._n], self._neighbours, self._settings, self.subset.seed
        )

    def _runs_at(self, ks: Sequence[int]) -> Iterator[Runs]:
        settings = self._settings
        subset = self.subset
        if settings.clusterer is None:
            return self._built_in.at_each(ks)
        from unshuffle.search import method_runs  # it imports scikit-learn, which is slow

        if settings.factorises:
            values = subset.values[: self._n]
            least_squares = settings.clusterer.least_squares
            matrix, _ = non_negative(values, subset.space.scale, least_squares=least_squares)
            return (method_runs.restarted_runs(matrix, k, settings, subset.seed) for k in ks)
        points = subset.focused.clustered(max(ks))
        fit = method_runs.shared_runs if settings.spectral else method_runs.resampled_runs
        return iter(fit(points, ks, settings, subset.seed))

    @memoised
    def _followed(self) -> Ints:
        points = self.points.astype(np.float32)
        count = thresholds.NEIGHBOURS // 2
        return nearest_among(points[self._n :], points[: self._n], count, self._settings.n_jobs)

    def _extended(self, runs: Ints) -> Ints:
        if len(self.points) == self._n:
            return runs
        turns = self._followed.T[np.arange(len(runs)) % self._followed.shape[1]]
        return np.hstack([runs, np.take_along_axis(runs, turns, axis=1)])


def eigengaps(points: Floats, *, relative: bool = False, n_jobs: int | None = 1) -> Floats:
    """The fall after each eigenvalue of the neighbour graph, averaged over three graphs.

    A graph that nearly falls into k pieces has k eigenvalues near 1 (von Luxburg 2007). In few
    dimensions the next ones are near 1 too, so there the fall is taken `relative` to that distance.
    """
    n = len(points)
    counts = np.minimum(((np.sqrt(n) + 1) * np.array([0.7, 1, 1.4])).astype(int), n // 2 - 1)
    near = nearest_neighbours(points, counts.max()).indices
    most = min(MAX_K, n - 1)

    def falls(count: int) -> Floats:
        links = np.zeros((n, n))
        np.put_along_axis(links, near[:, :count], 0.5, axis=1)
        weak = (0.01 if relative else 0.05) * count / n  # links everywhere calm outlying pieces
        links += links.T + weak
        scale = links.sum(axis=1) ** -0.5
        top = np.linalg.eigvalsh(links * np.outer(scale, scale))[-most - 1 :]
        return (np.diff(top) / (1 - top[:-1] if relative else 1))[::-1]

    return np.mean(list(parallel_map(falls, counts.tolist(), n_jobs)), axis=0)
