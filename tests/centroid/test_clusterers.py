"""The centroid clusterers: what holds for all of them, then each on its own."""

import subprocess
import sys
import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from helpers import IRIS, SCALED, SPECIES, agree, noise
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import linear_sum_assignment, minimize_scalar
from scipy.signal import lfilter
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, confusion_matrix
from sklearn.utils.estimator_checks import parametrize_with_checks

import unshuffle
from unshuffle import InputError
from unshuffle.centroid import (
    FuzzyCMeans,
    IKMeans,
    KMedoids,
    MinkowskiKMeans,
    Phases,
    SelfOrganisingMap,
    StreamKMeans,
)
from unshuffle.centroid._merging import ward_groups
from unshuffle.centroid._pam import build

CLUSTERERS = [IKMeans, MinkowskiKMeans, KMedoids, FuzzyCMeans, SelfOrganisingMap, StreamKMeans]
seeds = st.integers(0, 10_000)


def errors(labels):
    table = confusion_matrix(SPECIES, labels)
    return len(labels) - table[linear_sum_assignment(-table)].sum()


def wide(n=120, width=1000, k=4):
    """Groups that differ in a tenth of the features, by no more than the noise."""
    groups = np.arange(n) % k
    return noise(0, n, width) + (noise(1, k, width) * (noise(2, k, width) > 1.2))[groups], groups


def expected_failures(model):
    if isinstance(model, Phases):
        return {"check_clustering": "its blobs are shuffled, and a phase is a run of rows"}
    if getattr(model, "metric", None) == "precomputed":
        return {"check_clustering": "it sends features, whatever the tags say"}
    return {}


@pytest.mark.slow
@parametrize_with_checks(
    [*(kind() for kind in CLUSTERERS), KMedoids(metric="precomputed"), Phases()],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [*CLUSTERERS, Phases])
def test_only_the_number_of_clusters_is_positional(kind):
    assert kind(3).n_clusters == 3
    with pytest.raises(TypeError, match="positional"):
        kind(3, 3)


def test_importing_the_family_loads_no_estimator():
    code = "import sys, unshuffle.centroid; sys.exit('sklearn.cluster' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("kind", CLUSTERERS)
class TestEveryClusterer:
    def test_labels_are_predicted_and_largest_first(self, kind):
        model = kind(n_clusters=3).fit(SCALED)
        assert_array_equal(model.predict(SCALED), model.labels_)
        assert (np.diff(np.bincount(model.labels_)) <= 0).all()

    @pytest.mark.parametrize(("unit", "shift"), [(1e-200, 0), (1e200, 0), (1, 1e8)])
    def test_units_and_constant_columns_change_nothing(self, kind, unit, shift):
        X, groups = make_blobs(90, centers=[[0, 0], [12, 0], [0, 12]], random_state=0)
        X = np.column_stack([X, np.full(len(X), 0.1)])
        assert agree(kind(n_clusters=3).fit_predict(X * unit + shift), groups)

    def test_one_cluster_and_one_for_each_row(self, kind):
        X = noise(0, 12, 3)
        assert not kind(n_clusters=1).fit_predict(X).any()
        assert not kind(n_clusters=1).fit_predict(np.ones((5, 2))).any()
        assert kind(n_clusters=1).fit_predict(X[:1]).tolist() == [0]
        assert sorted(kind(n_clusters=12).fit_predict(X)) == list(range(12))

    def test_duplicates_stay_together(self, kind):
        groups = np.repeat([0, 1, 2], [900, 5, 1])
        X = noise(0, 3, 20)[groups]
        assert_array_equal(kind(n_clusters=3).fit_predict(X), groups)
        with pytest.raises(InputError, match="3 distinct rows"):
            kind(n_clusters=4).fit(X)

    def test_many_features(self, kind):
        X, groups = wide()
        assert adjusted_rand_score(kind(n_clusters=4).fit_predict(X), groups) > 0.8

    @pytest.mark.parametrize("k", [0, 2.5, 151, "3"])
    def test_bad_k(self, kind, k):
        with pytest.raises(InputError, match="n_clusters"):
            kind(n_clusters=k).fit(IRIS)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (IKMeans(min_size=0), "min_size"),
        (MinkowskiKMeans(p=1), "p must"),
        (KMedoids(metric="near"), "metric"),
        (KMedoids(metric="precomputed"), "square"),
        (FuzzyCMeans(m=1), "m must"),
        (FuzzyCMeans(tol=-1), "tol"),
        (SelfOrganisingMap(shape=5), "rows and columns"),
        (SelfOrganisingMap(shape=(1, 1)), "1 × 1"),
        (SelfOrganisingMap(radius=0), "radius"),
        (StreamKMeans(batch_size=0), "batch_size"),
        (Phases(penalty=0), "penalty"),
    ],
)
def test_bad_settings(model, cause):
    with pytest.raises(InputError, match=cause):
        model.fit(IRIS)


@given(seeds, st.integers(1, 12))
def test_weighted_ward_is_ward_on_repeated_points(seed, k):
    points, weights = noise(seed, 25, 3), np.random.default_rng(seed).integers(1, 5, 25)
    expected = fcluster(linkage(points.repeat(weights, axis=0), "ward"), k, "maxclust")
    assert agree(ward_groups(points, weights, k).repeat(weights), expected)


class TestIKMeans:
    def test_iris(self):
        model = IKMeans().fit(SCALED)
        assert np.bincount(model.patterns_).tolist() == [59, 50, 20, 15, 1, 5]
        shares = [32.313, 47.026, 3.480, 1.073, 0.115, 0.113]
        assert_allclose(100 * model.pattern_shares_, shares, atol=5e-4)
        assert model.n_clusters_ == 5
        assert model.inertia_ == pytest.approx(5.12303, abs=5e-6)

    def test_three_clusters_of_iris_fall_short_of_the_best(self):
        model = IKMeans(n_clusters=3).fit(SCALED)
        best = KMeans(3, n_init=20, random_state=0).fit(SCALED)
        assert np.bincount(model.labels_).tolist() == [52, 50, 48]
        assert_allclose([model.inertia_, best.inertia_], [7.12275, 6.98222], atol=5e-6)
        assert sorted(np.bincount(best.labels_)) == [39, 50, 61]
        assert errors(best.labels_) == 17

    @given(seeds, st.sampled_from([1, 3, 30]))
    def test_patterns_follow_the_definition(self, seed, width):
        X = noise(seed, 60, width)
        Y, expected = X - X.mean(axis=0), np.full(60, -1)
        norms = np.sum(Y**2, axis=1)
        while (free := expected < 0).any():
            centre = Y[np.where(free, norms, -1).argmax()]
            for _ in range(30):
                inside = free & (np.sum((Y - centre) ** 2, axis=1) < norms)
                centre = Y[inside].mean(axis=0)
            expected[inside] = expected.max() + 1
        assert_array_equal(IKMeans().fit(X).patterns_, expected)

    def test_rows_at_the_mean_are_the_last_pattern(self):
        model = IKMeans(n_clusters=3).fit([[-1.0], [0], [0], [1]])
        assert model.patterns_.tolist() == [0, 2, 2, 1]

    @pytest.mark.parametrize("X", [IRIS, wide()[0].clip(min=0)])
    def test_sparse_is_as_dense(self, X):
        plain = IKMeans(n_clusters=4).fit(X)
        thin = IKMeans(n_clusters=4).fit(sparse.csr_array(X))
        assert_array_equal(thin.patterns_, plain.patterns_)
        assert_allclose(thin.cluster_centers_, plain.cluster_centers_, atol=1e-9)
        assert_array_equal(plain.predict(sparse.csr_array(X)), thin.predict(X))

    def test_sparse_stays_sparse(self):
        X = sparse.random_array((1000, 20_000), density=5e-4, format="csr", random_state=0)
        tracemalloc.start()
        IKMeans(n_clusters=3).fit(X)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 8 * 1000 * 20_000 / 3


class TestMinkowskiKMeans:
    @pytest.mark.parametrize(("p", "centre"), [(1.5, 1.45644), (3, 2.32456)])
    def test_centre(self, p, centre):
        model = MinkowskiKMeans(n_clusters=1, p=p).fit([[0], [1], [5]])
        assert model.cluster_centers_.item() == pytest.approx(centre, abs=5e-6)

    @given(seeds, st.floats(1.01, 8))
    def test_no_centre_is_better(self, seed, p):
        X = np.exp(noise(seed, 15, 1)).round(1)
        best = minimize_scalar(lambda c: np.sum(np.abs(X - c) ** p), bounds=(X.min(), X.max()))
        assert MinkowskiKMeans(n_clusters=1, p=p).fit(X).objective_ <= best.fun * (1 + 1e-8)

    @pytest.mark.parametrize(("p", "count"), [(1.1, 7), (1.2, 6), (1.5, 6), (2, 6), (3, 6)])
    def test_iris(self, p, count):
        model = MinkowskiKMeans(n_clusters=3, p=p).fit(SCALED)
        assert errors(model.labels_) == count
        assert_allclose(model.feature_weights_.sum(axis=1), 1)
        misses = np.abs(SCALED - model.cluster_centers_[model.labels_])
        weights = model.feature_weights_[model.labels_]
        assert model.objective_ == pytest.approx(np.sum((weights * misses) ** p))

    def test_noisy_features_get_low_weights(self):
        groups = np.arange(200) % 2
        X = noise(0, 200, 4) * [0.1, 0.1, 1, 1] + np.outer(groups, [4, 4, 0, 0])
        model = MinkowskiKMeans(n_clusters=2).fit(X)
        assert agree(model.labels_, groups)
        assert model.feature_weights_[:, :2].min() > 4 * model.feature_weights_[:, 2:].max()


class TestKMedoids:
    def test_iris(self):
        D = cdist(IRIS, IRIS)
        assert D[:, build(D, 3)[0]].min(axis=1).sum() == pytest.approx(100.64086, abs=5e-6)
        model = KMedoids(n_clusters=3).fit(IRIS)
        assert model.objective_ == pytest.approx(98.13115, abs=5e-6)
        assert model.medoid_indices_.tolist() == [78, 7, 112]
        assert np.bincount(model.labels_).tolist() == [62, 50, 38]

    @given(seeds, st.integers(1, 6))
    def test_every_step_is_that_of_plain_pam(self, seed, k):
        D = np.random.default_rng(seed).random((30, 30)) * (1 - np.eye(30))  # no ties

        def loss(medoids):
            return D[:, list(medoids)].min(axis=1).sum()

        best = set()
        for _ in range(k):
            best = min((best | {c} for c in range(30)), key=loss)
        while True:
            trial = min((best - {j} | {c} for j in best for c in range(30)), key=loss)
            if loss(trial) >= loss(best):
                break
            best = trial
        model = KMedoids(n_clusters=k, metric="precomputed").fit(D)
        assert set(model.medoid_indices_) == best
        assert model.objective_ == pytest.approx(loss(best))

    @pytest.mark.parametrize("metric", ["cityblock", "cosine", "seuclidean", "mahalanobis"])
    def test_metrics(self, metric):
        X = noise(0, 80, 4) * [1, 2, 3, 4]
        model = KMedoids(n_clusters=3, metric=metric).fit(X)
        given = KMedoids(n_clusters=3, metric="precomputed").fit(cdist(X, X, metric))
        assert_array_equal(model.labels_, given.labels_)
        assert_array_equal(model.predict(X[:9]), given.predict(cdist(X, X, metric)[:9]))

    @pytest.mark.parametrize(
        ("D", "cause"),
        [
            ([[1, 0.2], [0.2, 1]], "similarities"),
            ([[0, -1], [-1, 0]], "is -1"),
            ([[0, np.nan], [1, 0]], "is NaN"),
            ([[0, 0], [0, 0]], "1 distinct row"),
        ],
    )
    def test_bad_distances(self, D, cause):
        with pytest.raises(InputError, match=cause):
            KMedoids(metric="precomputed").fit(D)

    def test_too_many_samples(self):
        with pytest.raises(InputError, match="20,000"):
            KMedoids().fit(noise(0, 20_001, 1))


class TestFuzzyCMeans:
    def test_iris(self):
        model = FuzzyCMeans(n_clusters=3).fit(IRIS)
        assert model.m_ == 2
        assert model.objective_ == pytest.approx(60.50571, abs=5e-6)
        assert model.partition_coefficient_ == pytest.approx(0.783397, abs=1e-6)
        assert errors(model.labels_) == 16
        setosa = model.cluster_centers_[model.labels_[0]]
        assert_allclose(setosa, [5.00397, 3.41409, 1.48282, 0.25355], atol=1e-5)

    @pytest.mark.parametrize("m", [1.1, 2, 3])
    def test_both_conditions_hold(self, m):
        X = make_blobs(12_000, random_state=0)[0]
        model = FuzzyCMeans(n_clusters=3, m=m).fit(X)
        squares = cdist(X, model.cluster_centers_, "sqeuclidean")
        odds, weights = squares ** (-1 / (m - 1)), model.memberships_**m
        assert_allclose(model.memberships_, odds / odds.sum(axis=1, keepdims=True), atol=1e-9)
        assert_allclose(model.cluster_centers_.T, X.T @ weights / weights.sum(axis=0), atol=1e-4)
        assert model.objective_ == pytest.approx(np.sum(weights * squares))
        assert_allclose(model.predict_proba(model.cluster_centers_), np.eye(3), atol=1e-6)

    def test_m_is_lowered_where_two_collapses(self):
        X, groups = wide()
        assert FuzzyCMeans(n_clusters=4, m=2).fit(X).partition_coefficient_ < 0.251
        model = FuzzyCMeans(n_clusters=4).fit(X)
        assert model.m_ < 2
        assert model.partition_coefficient_ > 0.5
        assert agree(model.labels_, groups)


class TestSelfOrganisingMap:
    @pytest.mark.parametrize("shape", [(6, 4), (4, 6)])
    def test_iris(self, shape):
        model = SelfOrganisingMap(shape=shape, radius=0.5).fit(SCALED)
        assert model.quantisation_error_ == pytest.approx(0.09988, abs=5e-6)
        assert model.topographic_error_ == 0

    def test_attributes_agree(self):
        X = noise(0, 3000, 3) + 5
        model = SelfOrganisingMap(n_clusters=4).fit(X)
        columns = model.unit_labels_.shape[1]
        distances = cdist(X, model.prototypes_.reshape(-1, 3))
        first, second = distances.argsort(axis=1)[:, :2].T
        apart = np.abs(np.subtract(divmod(first, columns), divmod(second, columns))).max(axis=0) > 1
        assert model.unit_labels_.size == pytest.approx(5 * np.sqrt(3000), rel=0.05)
        assert_allclose(model.transform(X), distances, atol=1e-6)
        assert_array_equal(model.units_, first)
        assert_array_equal(model.unit_labels_.ravel()[first], model.labels_)
        assert model.quantisation_error_ == pytest.approx(distances.min(axis=1).mean())
        assert model.topographic_error_ == pytest.approx(apart.mean())

    def test_a_chain_follows_a_line_in_order(self):
        model = SelfOrganisingMap(shape=(10, 1)).fit(np.linspace(0, 1, 500)[:, None])
        assert_allclose(model.prototypes_.ravel(), np.linspace(0.05, 0.95, 10), atol=0.04)


class TestStreamKMeans:
    X, groups = make_blobs(6000, 5, centers=6, cluster_std=0.7, random_state=1)

    @pytest.mark.parametrize("standardise", [True, False])
    @pytest.mark.parametrize("batch_size", [20, 700])
    def test_sorted_stream(self, batch_size, standardise):
        order = np.argsort(self.groups)
        model = StreamKMeans(n_clusters=6, batch_size=batch_size, standardise=standardise)
        assert agree(model.fit_predict(self.X[order]), self.groups[order])
        means = [self.X[order][model.labels_ == j].mean(axis=0) for j in range(6)]
        assert_allclose(model.cluster_centers_, means)

    def test_how_the_rows_arrive_changes_nothing(self):
        model = StreamKMeans(n_clusters=6, batch_size=1000)
        for rows in np.split(self.X, [1, 2, 5, 900, 2500]):
            assert model.partial_fit(rows).predict(rows).max() < len(model.cluster_centers_)
        assert_array_equal(model.cluster_centers_, clone(model).fit(self.X).cluster_centers_)

    def test_explained_is_in_the_units_of_the_warm_up(self):
        X = self.X * [1, 10, 100, 1000, 1e-3]
        model = StreamKMeans(n_clusters=6, batch_size=1000).fit(X)
        Y = (X - X.mean(axis=0)) / np.ptp(X[:1000], axis=0)
        between = sum(1000 * np.sum(Y[self.groups == j].mean(axis=0) ** 2) for j in range(6))
        assert model.explained_ == pytest.approx(between / np.sum(Y**2))
        assert model.counts_.tolist() == [1000] * 6

    def test_a_small_late_group_in_a_feature_that_was_constant(self):
        late = np.arange(3000) >= 2980
        X = np.column_stack([noise(0, 3000) * 0.1 + 9 * late, 1e-6 * late])
        assert agree(StreamKMeans(batch_size=600).fit_predict(X), late)

    def test_memory_is_constant(self):
        model, held = StreamKMeans(n_clusters=6, batch_size=1000), []
        model.partial_fit(self.X)
        tracemalloc.start()
        for _ in range(3):
            model.partial_fit(self.X)
            held.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
        assert held[2] - held[0] < self.X.nbytes / 2


class TestPhases:
    @pytest.fixture
    def ruptures(self):
        return pytest.importorskip("ruptures")

    @pytest.mark.parametrize("settings", [{"penalty": 1}, {}, {"n_clusters": 3}])
    @pytest.mark.parametrize("lengths", [[30, 40, 30], [32, 39, 29]])
    def test_levels(self, settings, lengths):
        model = Phases(**settings).fit(np.repeat([0, 4, 1], lengths)[:, None])
        assert_array_equal(model.breaks_, np.cumsum(lengths))
        assert_array_equal(model.labels_, np.repeat([0, 1, 2], lengths))
        assert_allclose(model.cluster_centers_.ravel(), [0, 4, 1], atol=1e-12)

    @pytest.mark.parametrize("seed", range(4))
    def test_is_pelt(self, ruptures, seed):
        X = noise(seed, 80, 2) + noise(seed, 8, 2).repeat(10, axis=0)
        expected = ruptures.Pelt(model="l2", jump=1).fit_predict(X, pen=8)
        assert Phases(penalty=8).fit(X).breaks_.tolist() == expected

    @given(seeds, st.integers(1, 4))
    def test_no_other_cuts_are_better(self, seed, k):
        X = noise(seed, 11, 2)

        def loss(cuts):
            return sum(np.sum((part - part.mean(axis=0)) ** 2) for part in np.split(X, cuts))

        found = Phases(n_clusters=k, min_size=1).fit(X).breaks_[:-1]
        assert loss(found) == pytest.approx(min(map(loss, combinations(range(1, 11), k - 1))))

    @pytest.mark.parametrize("shape", [(1, 1), (50, 1), (500, 1), (500, 4), (60, 200), (4000, 1)])
    def test_noise_is_one_phase(self, shape):
        for seed in range(10):
            X = noise(seed, *shape).cumsum(axis=1)  # unequal, correlated channels
            assert Phases().fit(X).n_clusters_ == 1
        assert Phases().fit(np.ones(shape)).n_clusters_ == 1

    def test_a_wild_value_is_no_phase(self):
        X = noise(0, 200, 1)
        X[[0, 70]] = 50
        assert Phases().fit(X).n_clusters_ == 1

    @pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
    def test_units(self, unit):
        X = noise(0, 100, 1) + 1e6 + 8 * (np.arange(100) >= 37)[:, None]
        assert Phases().fit(X * unit).breaks_.tolist() == [37, 100]

    def test_a_phase_for_each_step(self):
        assert Phases(n_clusters=7).fit_predict(noise(0, 7, 1)).tolist() == list(range(7))

    @pytest.mark.parametrize("seed", range(3))
    def test_windows_find_the_exact_cuts(self, ruptures, seed):
        X = noise(seed, 5000, 1) + np.repeat([0, 0.4, 5, 0, 1], [1501, 1777, 6, 903, 813])[:, None]
        exact = ruptures.KernelCPD(kernel="linear").fit(X)
        assert Phases(penalty=25).fit(X).breaks_.tolist() == exact.predict(pen=25)
        assert Phases(n_clusters=5).fit(X).breaks_.tolist() == exact.predict(4)

    def test_a_long_series(self):
        X = noise(0, 100_000, 1) + np.repeat([0, 9, 0, 9], [40_001, 5, 30_000, 29_994])[:, None]
        assert Phases().fit(X).breaks_.tolist() == [40_001, 40_006, 70_006, 100_000]


def test_a_staircase_and_short_bursts_are_phases(rng):
    stairs, bursts = rng.normal(size=(2, 300, 1))
    stairs += 3 * (np.arange(300) // 20)[:, None]
    bursts[(np.arange(300) - 20) % 40 < 3] += 15
    bursts[[10, 50, 90]] += 15
    assert [unshuffle.method("phases").fit(Y).n_clusters_ for Y in (stairs, bursts)] == [15, 15]


DRIFTS = {
    "trend": lambda rng: rng.normal(size=900) + np.linspace(0, 30, 900),
    "lingering": lambda rng: lfilter([0.6], [1, -0.8], rng.normal(size=900)),
    "skewed": lambda rng: rng.lognormal(size=900),
}


@pytest.mark.parametrize("drift", DRIFTS)
def test_phases_are_cut_at_jumps_alone(rng, drift):
    series, model = DRIFTS[drift](rng)[:, None], unshuffle.method("phases")
    assert model.fit(series).n_clusters_ == 1
    series[400:] += 12
    assert model.fit(series).breaks_.tolist() == pytest.approx([400, 900], abs=2)
