"""Mixed tables, counts, similarities, series and maps, and the scatter that groups explain."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist, pdist
from scipy.stats import chi2_contingency
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import load_iris
from sklearn.feature_extraction.image import grid_to_graph
from sklearn.metrics.pairwise import haversine_distances, rbf_kernel
from sklearn.utils.estimator_checks import parametrize_with_checks

from unshuffle._core.errors import InputError
from unshuffle.metrics import explain_scatter
from unshuffle.preprocessing import Quetelet, TableScaler, chi2_profiles
from unshuffle.similarity import (
    gaussian_kernel,
    lapin,
    spatial_graph,
    threshold_shift,
    warping_distances,
)

IRIS, SPECIES = load_iris(return_X_y=True)
seeds = st.integers(0, 10**6)


@parametrize_with_checks([TableScaler(), TableScaler(one_unit=True), Quetelet()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.fixture
def mixed():
    return pd.DataFrame(
        {
            "length": [1.0, 2.0, np.nan, 5.0],
            "colour": ["red", "blue", None, "green"],
            "ripe": [True, False, True, True],
            "size": pd.Categorical(["S", "L", "L", "S"], ["S", "M", "L"]),
            "seeds": pd.array([0, None, 2, 4], dtype="Int64"),
            "farm": pd.array(["a", "a", None, "a"], dtype="string"),
        }
    )


def test_scatter_of_scaled_iris():
    by_feature = (TableScaler().fit_transform(IRIS) ** 2).sum(axis=0)
    assert_allclose(by_feature, [7.88336, 4.91440, 13.33885, 15.02950], atol=1e-5)
    assert by_feature.sum() == pytest.approx(41.16611)
    assert (TableScaler(shift="midrange").fit_transform(IRIS) ** 2).sum() == pytest.approx(42.88138)
    robust = TableScaler(scale="quantile").fit(IRIS)
    assert_allclose(robust.scale_, [3.3, 1.951, 5.551, 2.4])
    assert (robust.transform(IRIS) ** 2).sum() == pytest.approx(46.91686)
    assert_allclose(TableScaler(scale="sd").fit(IRIS).scale_, IRIS.std(axis=0))
    dummies = TableScaler().fit_transform(pd.DataFrame({"species": SPECIES.astype(str)}))
    assert (dummies**2).sum() == pytest.approx(33.33333)


def test_a_mixed_table(mixed):
    scaler = TableScaler().fit(mixed)
    names = "length colour=blue colour=green colour=red ripe=True size=L seeds farm=a"
    assert list(scaler.get_feature_names_out()) == names.split()
    assert list(scaler.sources_) == [0, 1, 1, 1, 2, 3, 4, 5]
    Y = scaler.transform(mixed)
    assert_allclose(Y.sum(axis=0), 0, atol=1e-12)
    assert not Y[2, :4].any()
    back = scaler.inverse_transform(Y)
    assert back.iloc[3].tolist() == [pytest.approx(5), "green", True, "S", pytest.approx(4), "a"]
    unseen = scaler.transform(mixed.assign(colour="pink"))
    assert_allclose(unseen[:, 1:4], -1 / 3 / np.sqrt(3))


@pytest.mark.parametrize("levels", [2, 4])
def test_chi2_scaling_explains_pearsons_statistic(levels):
    rng = np.random.default_rng(0)
    kinds, groups = rng.integers(levels, size=90), rng.integers(3, size=90)
    Y = TableScaler(categories="chi2").fit_transform(pd.DataFrame({"kind": kinds.astype(str)}))
    expected = chi2_contingency(pd.crosstab(groups, kinds)).statistic
    assert explain_scatter(Y, groups).explained.sum() == pytest.approx(expected)


@pytest.mark.parametrize("scale", ["range", "quantile", "sd"])
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_and_degenerate_columns(scale, unit):
    X = np.column_stack([IRIS, np.full(150, 0.1), np.full(150, np.nan), np.arange(150) == 0])
    Y = TableScaler(scale=scale).fit_transform(X * unit)
    assert_allclose(Y, TableScaler(scale=scale).fit_transform(X), atol=1e-12)
    assert not Y[:, 4:6].any()


def test_one_unit_subtracts_the_grand_mean():
    assert_allclose(TableScaler(one_unit=True).fit_transform(IRIS), IRIS - IRIS.mean())


def test_tables_that_are_refused(mixed):
    for table, cause in [
        (pd.DataFrame({"id": np.arange(5000).astype(str)}), "'id' has 5,000 categories"),
        (mixed.assign(day=pd.Timestamp("2020-01-01")), "'day' holds datetime"),
        (mixed.assign(length=np.inf), "'length' holds infinity"),
    ]:
        with pytest.raises(InputError, match=cause):
            TableScaler().fit(table)
    with pytest.raises(InputError, match="'colour' has categories"):
        TableScaler(one_unit=True).fit(mixed)
    with pytest.raises(InputError, match="held numbers"):
        TableScaler().fit(mixed).transform(mixed.assign(length="long"))


def test_quetelet_indices_of_smoking(shared_data):
    smoke = pd.read_csv(shared_data / "structures/smoke.csv", index_col=0)
    model = Quetelet().set_output(transform="pandas").fit(smoke)
    assert model.inertia_ == pytest.approx(0.0851899, abs=1e-7)
    assert model.chi2_ == pytest.approx(16.44164)
    assert_allclose(model.principal_inertias_, [0.07476, 0.01002, 0.00041], atol=1e-5)
    indices = model.transform(smoke)
    assert indices.loc["SE", "none"] == pytest.approx(0.55095, abs=1e-5)
    assert indices.loc["JM", "heavy"] == pytest.approx(0.71556, abs=1e-5)


@given(seeds)
def test_profiles_have_the_chi2_distance_and_ignore_empty_lines(seed):
    counts = np.random.default_rng(seed).integers(1, 30, (6, 4))
    padded = np.pad(counts, (0, 1))
    points, masses = chi2_profiles(sparse.csr_array(padded))
    profiles = counts / counts.sum(axis=1, keepdims=True)
    expected = pdist(profiles, "seuclidean", V=counts.sum(axis=0) / counts.sum())
    assert_allclose(pdist(points[:-1]), expected, atol=1e-12)
    assert_allclose(masses @ points, 0, atol=1e-12)
    model = Quetelet().fit(padded)
    assert model.chi2_ == pytest.approx(chi2_contingency(counts).statistic)
    assert model.principal_inertias_.sum() == pytest.approx(model.inertia_)
    assert_allclose(model.transform(padded), np.pad(Quetelet().fit_transform(counts), (0, 1)))


def test_counts_that_are_refused():
    with pytest.raises(InputError, match=r"entry \(1, 0\) is -2"):
        chi2_profiles([[1, 1], [-2, 1]])
    with pytest.raises(InputError, match="Every count is 0"):
        Quetelet().fit(np.zeros((2, 2)))


def test_mean_similarity_of_consonants(shared_data):
    A = pd.read_csv(shared_data / "structures/consonants.csv", index_col=0).to_numpy()
    assert_allclose((A - threshold_shift(A))[~np.eye(16, dtype=bool)], 0.0581583, atol=1e-7)


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_shift_symmetrises_and_ignores_the_diagonal(container):
    A = container(np.array([[np.nan, 4, 0], [2, 9, 0], [0, 0, np.inf]]))
    assert_array_equal(threshold_shift(A), [[0, 2, -1], [2, 0, -1], [-1, -1, 0]])
    assert threshold_shift(A, 0.5)[0, 1] == 2.5


def test_gaussian_kernel():
    sigma = np.median(pdist(IRIS)[pdist(IRIS) > 0])
    expected = rbf_kernel(IRIS, gamma=0.5 / sigma**2)
    assert_allclose(gaussian_kernel(cdist(IRIS, IRIS) * 1e200), expected)
    assert_allclose(gaussian_kernel(cdist(IRIS, IRIS), 1), rbf_kernel(IRIS, gamma=0.5))
    assert_array_equal(gaussian_kernel(np.zeros((3, 3))), 1)


def test_lapin_of_a_path_and_of_components():
    path = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0.0]])
    inverse = lapin(path)
    assert_allclose(inverse[[0, 1, 0, 0], [0, 1, 1, 2]], [0.625, 0.25, -0.17678, -0.375], atol=1e-5)
    apart = lapin(sparse.block_diag([path, np.zeros((1, 1)), path * 1e-30]))
    assert_allclose(apart, sparse.block_diag([inverse, np.zeros((1, 1)), inverse]).toarray())


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: threshold_shift(np.ones((2, 3))), "must be square"),
        (lambda: threshold_shift([[0, np.nan], [1, 0]]), "off its diagonal"),
        (lambda: threshold_shift(np.eye(2), np.nan), "threshold"),
        (lambda: lapin(sparse.eye_array(50_000)), "limit is 10,000"),
        (lambda: lapin(-np.ones((2, 2))), "Negative"),
        (lambda: gaussian_kernel(np.ones((2, 2)), 0), "sigma"),
        (lambda: warping_distances(np.ones((2, 5)), window=10), "share of the length"),
        (lambda: warping_distances([[1, 2], [np.nan]]), "number 2 has no values"),
        (lambda: warping_distances([1, 2, 3]), "one series in each row"),
        (lambda: warping_distances(np.ones((30, 200_000))), "Narrow the window"),
        (lambda: spatial_graph([[0, 100]], geographic=True), "first the longitude"),
        (lambda: spatial_graph([[0, 1], [np.nan, 1]]), "number 2 lacks"),
        (lambda: explain_scatter(IRIS, SPECIES[1:]), "label for each"),
        (lambda: explain_scatter(IRIS, SPECIES, -np.ones(150)), "weight for each"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_warping_of_two_short_series():
    series = [[0, 1, 2, 1, 0], [0, 0, 1, 3, 1]]
    distances = warping_distances(series, window=None, standardise=False)
    assert_allclose(distances, [[0, 1.41421], [1.41421, 0]], atol=1e-5)


def warped(a, b, reach):
    cost = np.full((len(a) + 1, len(b) + 1), np.inf)
    cost[0, 0] = 0
    for i, j in np.ndindex(len(a), len(b)):
        if -max(len(a) - len(b), 0) - reach <= j - i <= max(len(b) - len(a), 0) + reach:
            cost[i + 1, j + 1] = (a[i] - b[j]) ** 2 + min(cost[i, j : j + 2].min(), cost[i + 1, j])
    return np.sqrt(cost[-1, -1])


@given(seeds, st.sampled_from([0, 0.1, 0.3, 1]), st.sampled_from([1, 2]))
def test_warping_agrees_with_the_recurrence(seed, window, n_jobs):
    rng = np.random.default_rng(seed)
    series = [rng.normal(size=length) for length in rng.integers(1, 20, 3)]
    reach = 99 if window == 1 else int(window * np.median([len(row) for row in series]))
    expected = [[warped(a, b, reach) for b in series] for a in series]
    assert_allclose(warping_distances(series, window, False, n_jobs), expected)


def test_warping_with_padding_gaps_and_constants():
    nan = np.nan
    table = [[1, 2, 3, 4, 2], [1e200, nan, 3e200, 4e200, 2e200], [0.1] * 3 + [nan] * 2, [7] * 5]
    distances = warping_distances(pd.DataFrame(table))
    assert_allclose(distances[[0, 2, 0], [1, 3, 3]], [0, 0, np.sqrt(5)], atol=1e-12)


def cells(*shape):
    return np.argwhere(np.ones(shape)).astype(float)


@pytest.mark.parametrize(
    "placed",
    [
        lambda grid: grid * [0.1, 25] + 1000,
        lambda grid: (grid / 3).round(3),
        lambda grid: grid @ [[0.8, 0.6], [-0.6, 0.8]],
    ],
)
def test_a_grid_links_adjacent_cells(placed):
    mask = np.ones((7, 9), dtype=bool)
    mask[2:4, 3:6] = False
    expected = grid_to_graph(7, 9, mask=mask).toarray() - np.eye(mask.sum())
    order = np.random.default_rng(0).permutation(mask.sum())
    graph = spatial_graph(placed(np.argwhere(mask)[order]))
    assert_array_equal(graph.toarray(), expected[order][:, order])


def test_a_hexagonal_grid_links_adjacent_cells():
    grid = cells(6, 6) @ [[1, 0], [0.5, np.sqrt(0.75)]]
    assert_array_equal(spatial_graph(grid).toarray(), np.isclose(cdist(grid, grid), 1))


def test_the_globe_has_no_seam():
    world = cells(36, 5) * [10, 20] - [180, 10]
    graph = spatial_graph(world, geographic=True)
    assert graph[0, 35 * 5] == 1
    assert graph.nnz == 2 * (36 * 5 + 36 * 4)
    places = np.random.default_rng(0).uniform([170, 60], [190, 89], (80, 2))
    places[places[:, 0] > 180, 0] -= 360
    nearest = haversine_distances(np.radians(places[:, ::-1])).argsort(axis=1)[:, 1:7]
    assert np.take_along_axis(spatial_graph(places, geographic=True).toarray(), nearest, 1).all()


@given(seeds)
def test_islands_are_joined_by_their_shortest_links(seed):
    points = np.random.default_rng(seed).normal(size=(60, 2))
    tree = minimum_spanning_tree(cdist(points, points)).toarray() > 0
    assert_array_equal(spatial_graph(points, n_neighbours=1).toarray(), tree | tree.T)


@given(seeds, st.integers(0, 3), st.integers(1, 8))
def test_every_ward_cluster_is_connected(seed, decimals, k):
    rng = np.random.default_rng(seed)
    places = (rng.normal(size=(70, 2)) + 20 * rng.integers(3, size=(70, 1))).round(decimals)
    graph = spatial_graph(places)
    assert (graph != graph.T).nnz == 0
    assert not graph.diagonal().any()
    assert connected_components(graph)[0] == 1
    labels = AgglomerativeClustering(k, connectivity=graph).fit_predict(rng.normal(size=(70, 3)))
    for group in range(k):
        assert connected_components(graph[labels == group][:, labels == group])[0] == 1


@pytest.mark.parametrize("n", [1, 2, 5000])
def test_rows_at_one_place_stay_sparse(n):
    graph = spatial_graph(np.ones((n, 2)))
    assert connected_components(graph)[0] == 1
    assert graph.nnz <= 12 * n


def test_scatter_that_the_species_explain():
    scaler = TableScaler().fit(IRIS)
    total, by_feature, explained, centres = explain_scatter(scaler.transform(IRIS), SPECIES)
    assert 100 * explained.sum() / total == pytest.approx(81.049, abs=1e-3)
    assert_allclose(100 * explained.sum(axis=1) / total, [47.026, 3.039, 30.983], atol=1e-3)
    shares = explained.sum(axis=0) / by_feature
    assert_allclose(shares, [0.61871, 0.40078, 0.94137, 0.92888], atol=1e-5)
    assert_allclose(100 * explained[0] / total, [6.571, 2.897, 18.394, 19.164], atol=1e-3)
    petal_width = scaler.inverse_transform(centres)[0, 3]
    assert 1 - petal_width / IRIS[:, 3].mean() == pytest.approx(0.795, abs=1e-3)


@given(seeds)
def test_explained_and_unexplained_scatter_add_up(seed):
    rng = np.random.default_rng(seed)
    X = rng.poisson(0.7, (25, 4))
    labels, weights = rng.choice([-1, 0, 2, 3], 25), rng.random(25)
    Y = X - np.average(X, axis=0, weights=weights)
    dense = explain_scatter(Y, labels, weights)
    residuals = Y - np.where(labels[:, None] >= 0, dense.centres[labels], 0)
    assert_allclose(dense.explained.sum(axis=0) + weights @ residuals**2, dense.by_feature)
    assert not dense.centres[1].any()
    for a, b in zip(dense, explain_scatter(sparse.csr_matrix(X), labels, weights), strict=True):
        assert_allclose(a, b, atol=1e-12)


def test_no_group_explains_nothing():
    assert explain_scatter(IRIS, np.full(150, -1)).explained.shape == (0, 4)
