"""Single clusters, additive clusters, block models and boxes."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from helpers import seeds
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import nnls
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import unshuffle
from unshuffle._core.errors import InputError
from unshuffle.additive import Adclus, BlockModel, BoxBiclusters, SingleCluster, _adclus
from unshuffle.preprocessing import Quetelet
from unshuffle.similarity import gaussian_kernel, threshold_shift

ON_PAIRS = [SingleCluster, Adclus, BlockModel]


@pytest.mark.slow
@parametrize_with_checks(
    [
        SingleCluster(),
        Adclus(),
        BlockModel(n_init=3),
        BoxBiclusters(2),
        BoxBiclusters(2, table="counts"),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.fixture
def consonants(shared_data):
    return pd.read_csv(shared_data / "structures/consonants.csv", index_col=0)


def named(table, members):
    return [" ".join(table.index[inside]) for inside in members]


def fit(estimator, table, *args, **settings):
    return estimator(*args, affinity="precomputed", **settings).fit(table)


def noise(seed, n):
    table = np.random.default_rng(seed).normal(size=(n, n))
    return table + table.T


def subsets(n):
    return np.array(list(product([False, True], repeat=n)))[1:]


def flips(inside):
    return inside ^ np.eye(len(inside), dtype=bool)


def cluster_shares(shifted, members):
    sizes = members.sum(axis=1)
    totals = np.einsum("ki,ij,kj->k", members, shifted, members).clip(min=0)
    return totals**2 / (sizes * (sizes - 1)).clip(min=1) / (shifted**2).sum()


def test_single_cluster_of_consonants(consonants):
    model = fit(SingleCluster, consonants)
    assert named(consonants, model.members_) == ["pa ta ka"]
    assert model.threshold_ == pytest.approx(0.0581583, abs=1e-7)
    assert_allclose(model.intensities_, [0.242508], atol=1e-6)
    assert_allclose(
        model.explained_, cluster_shares(threshold_shift(consonants), subsets(16)).max()
    )
    assert named(consonants, model.optima_[:3]) == ["pa ta ka", "fa theta", "ba va that"]
    assert_allclose(model.optima_explained_[:3], [0.25429, 0.19185, 0.12917], atol=1e-5)


@given(seeds, st.sampled_from([None, -0.5, 0.5]))
def test_no_flip_betters_a_single_cluster(seed, threshold):
    table = np.random.default_rng(seed).normal(size=(10, 10))
    shifted = threshold_shift(table, threshold)
    model = fit(SingleCluster, table, threshold=threshold)
    assert_allclose(model.optima_explained_, cluster_shares(shifted, model.optima_))
    assert len(np.unique(model.optima_, axis=0)) == len(model.optima_)
    for inside, share in zip(model.optima_, model.optima_explained_, strict=True):
        assert cluster_shares(shifted, flips(inside)).max() <= share + 1e-12


def test_single_cluster_is_nearly_always_the_best_subset():
    hits = 0
    for seed in range(40):
        table = noise(seed, 9)
        best = cluster_shares(threshold_shift(table), subsets(9)).max()
        hits += np.isclose(fit(SingleCluster, table).explained_[0], best)
    assert hits >= 36


def test_disjoint_clusters_stop_when_no_pair_is_left():
    table = sparse.block_diag([np.ones((5, 5)), 3 * np.ones((4, 4)), np.zeros((3, 3))])
    model = fit(SingleCluster, table, 5, threshold=0.5)
    assert_array_equal(model.labels_, [1] * 5 + [0] * 4 + [-1] * 3)
    assert_allclose(model.intensities_, [2.5, 0.5])


def test_sampled_starts_find_a_small_strong_cluster():
    table = noise(0, 1200)
    table[:600, :600] += 1
    table[-3:, -3:] += 400
    assert_array_equal(np.flatnonzero(fit(SingleCluster, table).members_[0]), [1197, 1198, 1199])


@pytest.mark.slow
def test_additive_clusters_of_consonants(consonants):
    model = fit(Adclus, consonants, 8)
    assert model.explained_ == pytest.approx(0.91831, abs=1e-5)
    assert model.constant_ == pytest.approx(0.024, abs=5e-4)
    expected = {
        "fa theta": 0.350,
        "da ga": 0.243,
        "pa ka": 0.197,
        "ba va that": 0.182,
        "pa ta ka": 0.162,
        "ma na": 0.127,
        "da ga va that za zha": 0.075,
        "pa ta ka fa theta sa sha": 0.049,
    }
    found = dict(zip(named(consonants, model.members_), model.intensities_, strict=True))
    assert found == pytest.approx(expected, abs=5e-4)


def test_growing_past_k_is_what_gains(consonants, monkeypatch):
    monkeypatch.setattr(_adclus, "_SPARE_CLUSTERS", 0)
    assert 0.88 <= fit(Adclus, consonants, 8).explained_ < 0.918


def additive_fit(table, members):
    i, j = np.triu_indices(len(table), 1)
    design = (members[:, i] & members[:, j]).T.astype(float)
    target = table[i, j] - table[i, j].mean()
    weights, error = nnls(design - design.mean(axis=0), target)
    return weights, (table[i, j] - design @ weights).mean(), 1 - error**2 / (target @ target)


@given(seeds, st.integers(1, 5))
def test_adclus_is_a_least_squares_fit_that_no_flip_betters(seed, k):
    table = noise(seed, 8)
    model = fit(Adclus, table, k)
    weights, constant, explained = additive_fit(table, model.members_)
    assert_allclose(model.intensities_, weights, atol=1e-7)
    assert_allclose([model.constant_, model.explained_], [constant, explained], atol=1e-7)
    for cluster, i in np.ndindex(model.members_.shape):
        members = model.members_.copy()
        members[cluster, i] ^= True
        assert additive_fit(table, members)[2] <= explained + 1e-7
    levels = (model.members_.T * model.intensities_).max(axis=1)
    assert_array_equal(np.append(model.intensities_, 0)[model.labels_], levels)
    assert set(model.labels_) - {-1} == set(range(model.labels_.max() + 1))


def test_adclus_mostly_finds_the_best_two_clusters():
    options = [inside for inside in subsets(5) if 1 < inside.sum() < 5]
    hits = 0
    for seed in range(20):
        table = noise(seed, 5)
        best = max(additive_fit(table, np.array(two))[2] for two in combinations(options, 2))
        hits += np.isclose(fit(Adclus, table).explained_, best)
    assert hits >= 17


@pytest.mark.parametrize("asked", [4, 7])
def test_adclus_recovers_planted_overlaps_and_no_more(asked):
    members = np.random.default_rng(0).random((4, 120)) < 0.3
    model = fit(Adclus, (members.T * [4.0, 3, 2, 1]) @ members - 7, asked)
    assert_array_equal(model.members_, members)
    assert_allclose([*model.intensities_, model.constant_, model.explained_], [4, 3, 2, 1, -7, 1])


def test_blocks_of_consonants(consonants):
    model = fit(BlockModel, consonants, 4)
    assert model.explained_ == pytest.approx(0.67659, abs=1e-5)
    assert named(consonants, model.labels_ == np.arange(4)[:, None]) == [
        "ba da ga va that za",
        "sa sha zha ma na",
        "pa ta ka",
        "fa theta",
    ]


def block_fit(table, labels, threshold):
    pairs = ~np.eye(len(table), dtype=bool)
    k = labels.max() + 1
    cells = table[pairs] - (table[pairs].mean() if threshold is None else threshold)
    blocks = (k * labels[:, None] + labels)[pairs]
    means = np.bincount(blocks, cells, k * k) / np.bincount(blocks, minlength=k * k).clip(min=1)
    return means.reshape(k, k), 1 - ((cells - means[blocks]) ** 2).sum() / (cells @ cells)


@given(seeds, st.sampled_from([None, 0.4]))
def test_block_model_finds_the_best_partition_of_a_directed_table(seed, threshold):
    table = np.random.default_rng(seed).normal(size=(6, 6))
    model = fit(BlockModel, table, 3, threshold=threshold, n_jobs=1)
    means, explained = block_fit(table, model.labels_, threshold)
    assert_allclose(model.block_means_, means, atol=1e-12)
    assert model.explained_ == pytest.approx(explained)
    partitions = (np.array([0, *rest]) for rest in product(range(3), repeat=5))
    assert explained >= max(block_fit(table, p, threshold)[1] for p in partitions) - 1e-12


@given(seeds, st.booleans())
def test_no_move_betters_the_blocks_of_a_sparse_graph(seed, directed):
    rng = np.random.default_rng(seed)
    table = rng.normal(1, 1, (25, 25)) * (rng.random((25, 25)) < 0.06)
    table = table if directed else table + table.T
    model = fit(BlockModel, sparse.csr_array(table), 3, n_init=0)
    assert model.explained_ == pytest.approx(block_fit(table, model.labels_, None)[1])
    for i, cluster in np.ndindex(25, 3):
        moved = np.where(np.arange(25) == i, cluster, model.labels_)
        assert block_fit(table, moved, None)[1] <= model.explained_ + 1e-9


@pytest.mark.parametrize(
    "linked",
    [[0, 1, 2], [1, 0], [1, 0, 2, 3], [1, 2, 0]],
    ids=["within", "bipartite", "both", "directed"],
)
def test_planted_blocks_in_a_large_sparse_graph(linked):
    n, k = 12_000, len(linked)
    rng = np.random.default_rng(0)
    groups = np.arange(n) % k
    heads = rng.integers(n, size=6 * n)
    aims = np.where(
        rng.random(6 * n) < 0.75, np.take(linked, heads % k), rng.integers(k, size=6 * n)
    )
    graph = sparse.csr_array((np.ones(6 * n), (heads, k * rng.integers(n // k, size=6 * n) + aims)))
    graph.resize(n, n)
    model = fit(BlockModel, graph if linked == [1, 2, 0] else graph + graph.T, k, n_init=0)
    assert adjusted_rand_score(groups, model.labels_) > 0.9
    own = [np.bincount(model.labels_[groups == group]).argmax() for group in range(k)]
    assert_array_equal(model.links_[np.ix_(own, own)], np.eye(k)[linked])


def test_threads_do_not_change_the_blocks():
    one, two = (fit(BlockModel, noise(0, 40), 5, n_jobs=jobs).labels_ for jobs in (1, 2))
    assert_array_equal(one, two)


@pytest.mark.parametrize(("k", "explained"), [(1, 0), (6, 1)])
def test_one_block_and_a_block_each(k, explained):
    model = fit(BlockModel, noise(0, 6), k)
    assert len(set(model.labels_)) == k
    assert model.explained_ == pytest.approx(explained)
    assert model.links_.any() == (k > 1)


@pytest.mark.parametrize("estimator", ON_PAIRS)
def test_forms_of_one_table_give_one_answer(estimator):
    X, _ = make_blobs(40, centers=3, random_state=1)
    X[:25] = X[0]
    table = gaussian_kernel(cdist(X, X))
    expected = fit(estimator, table)
    holed = np.where(np.eye(40), np.nan, table)
    for model in [
        estimator().fit(X * 1e200),
        estimator().fit(sparse.csr_array(X)),
        fit(estimator, holed * 1e-200),
        fit(estimator, sparse.csr_matrix(holed - 5)),
    ]:
        assert_array_equal(model.labels_, expected.labels_)
        assert_allclose(model.explained_, expected.explained_)


@pytest.mark.parametrize("value", [0, 0.1])
@pytest.mark.parametrize("n", [2, 7])
def test_a_constant_table_has_no_clusters(value, n):
    table = np.full((n, n), value)
    for model in [fit(SingleCluster, table), fit(Adclus, table), BoxBiclusters().fit(table)]:
        assert model.n_clusters_ == 0
        assert_array_equal(model.labels_, -1)
    blocks = fit(BlockModel, table)
    assert len(set(blocks.labels_)) == 2
    assert blocks.explained_ == 0
    assert not blocks.links_.any()


@pytest.mark.parametrize(
    ("model", "table", "cause"),
    [
        (Adclus(affinity="precomputed"), np.ones((3, 4)), "must be square"),
        (Adclus(affinity="cosine"), np.eye(3), "gaussian, precomputed"),
        (Adclus(), np.ones((5001, 1)), "up to 5,000"),
        (Adclus(51), np.eye(3), "from 1 to 50"),
        (SingleCluster(affinity="precomputed"), sparse.eye_array(10_001), "up to 10,000"),
        (SingleCluster(threshold="high"), np.eye(3), "threshold"),
        (BlockModel(affinity="precomputed"), np.full((3, 3), np.nan), "off its diagonal"),
        (BlockModel(4), np.eye(3), "more than n_samples=3"),
        (BlockModel(n_init=-1), np.eye(3), "n_init"),
        (BoxBiclusters(table="counts"), -np.eye(3), "cannot be counts"),
        (BoxBiclusters(), sparse.eye_array(10_001), "cells"),
    ],
)
def test_refusals(model, table, cause):
    with pytest.raises(InputError, match=cause):
        model.fit(table)


def box_shares(values, weights, rows, columns):
    """Of every set of rows with every set of columns."""
    sums = rows @ (weights * values) @ columns.T
    return sums**2 / (rows @ weights @ columns.T).clip(min=1e-300) / (weights * values**2).sum()


def as_indices(counts):
    model = Quetelet().fit(counts)
    return model.transform(counts), np.outer(model.row_shares_, model.column_shares_)


def test_boxes_of_smoking(shared_data):
    smoke = pd.read_csv(shared_data / "structures/smoke.csv", index_col=0)
    model = BoxBiclusters(table="counts").fit(smoke)
    assert named(smoke, model.rows_[:2]) == ["SE SC", "JM JE SC"]
    assert named(smoke.T, model.columns_[:2]) == ["none", "none"]
    assert_allclose(model.intensities_[:2], [0.457075, -0.314359], atol=1e-6)
    assert_allclose(model.explained_[:2], [0.30522, 0.24886], atol=1e-5)
    assert model.explained_.min() >= 0.01
    best = box_shares(*as_indices(smoke), subsets(5), subsets(4)).max()
    assert model.explained_[0] == pytest.approx(best)


@given(seeds, st.booleans(), st.booleans(), st.sampled_from([(6, 5), (700, 9), (9, 700)]))
def test_no_flip_betters_a_box_and_shares_add_up(seed, counts, positive, shape):
    X = np.random.default_rng(seed).poisson(4, shape).astype(float)
    X[0] = X[:, 1] = 0
    values, weights = as_indices(X) if counts else (X - X.mean(), np.ones(shape))
    model = BoxBiclusters(2, table="counts" if counts else "one-unit", positive=positive).fit(X)
    rows, columns = model.rows_[:1], model.columns_[:1]
    signed = np.sign(model.intensities_[0]) * values
    for near in [(flips(rows[0]), columns), (rows, flips(columns[0]))]:
        same_sign = near[0] @ (weights * signed) @ near[1].T > 0
        assert (box_shares(values, weights, *near) * same_sign).max() <= model.explained_[0] + 1e-9
    residual = values - (model.rows_.T * model.intensities_) @ model.columns_
    left = (weights * residual**2).sum() / (weights * values**2).sum()
    assert model.explained_.sum() == pytest.approx(1 - left)
    assert not positive or (model.intensities_ > 0).all()


def test_the_first_box_is_nearly_always_the_best():
    hits = 0
    for seed in range(40):
        X = np.random.default_rng(seed).normal(size=(6, 5))
        best = box_shares(X - X.mean(), np.ones((6, 5)), subsets(6), subsets(5)).max()
        hits += np.isclose(BoxBiclusters(1).fit(X).explained_[0], best)
    assert hits >= 38


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_planted_boxes_in_a_large_table(unit):
    X = np.random.default_rng(0).normal(size=(1500, 400))
    X[:300, :100] += 2
    X[200:600, 150:250] -= 1.5
    model = BoxBiclusters().fit(X * unit)
    assert [model.get_shape(box) for box in range(model.n_clusters_)] == [(300, 100), (400, 100)]
    assert_allclose(model.intensities_ / unit, [2, -1.5], atol=0.05)
    assert_array_equal(model.labels_, [0] * 300 + [1] * 300 + [-1] * 900)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(30, 8), (200, 4)])
def test_boxes_of_noise_are_not_added(rng, shape):
    X, model = rng.normal(size=shape), unshuffle.method("box-biclusters")
    assert model.fit(X).n_clusters_ == 1
    X[:10, :2] += 6
    X[15:25, 2:4] -= 6
    assert model.fit(X).n_clusters_ == 2
