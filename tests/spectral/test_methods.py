"""Each published method against a property, a peer or brute force."""

import numpy as np
import pytest
from helpers import agree, bisections, cliques, random_graph, seeds
from hypothesis import given, settings
from scipy import sparse
from scipy.linalg import subspace_angles
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from sklearn import datasets
from sklearn.cluster import KMeans, SpectralCoclustering
from sklearn.metrics import adjusted_rand_score, consensus_score

import unshuffle
from unshuffle import InputError, metrics
from unshuffle.spectral import Coclustering, _coclustering, embed_graph, segment_image
from unshuffle.spectral._bach_jordan import Example, cost
from unshuffle.spectral._ensemble import bagged_ranks, consensus
from unshuffle.spectral._kernel_spectral import sparsify, train
from unshuffle.spectral._multiway import independent_components
from unshuffle.spectral._rounding import unit_rows
from unshuffle.spectral._symmetric_nmf import symmetric_factor

RINGS = datasets.make_circles(400, noise=0.04, factor=0.4, random_state=0)


def fit(name, graph, k, **parameters):
    return unshuffle.method(name, n_clusters=k, affinity="precomputed", **parameters).fit(graph)


def chained(*sizes):
    graph, y = cliques(*sizes)
    ends = np.cumsum(sizes)[:-1]
    graph[ends, ends - 1] = graph[ends - 1, ends] = 1
    return graph * (1 - np.eye(len(y))), y


@pytest.mark.parametrize("split", ["sweep", "sign", "median"])
def test_fiedler_halves_a_path(split):
    path = np.eye(20, k=1) + np.eye(20, k=-1)
    assert agree(fit("fiedler", path, 4, split=split).labels_, np.arange(20) // 5)


@given(seeds)
def test_fiedler_cuts_the_plain_laplacian_s_vector(seed):
    graph = random_graph(seed, 14)
    vector = np.linalg.eigh(np.diag(graph.sum(axis=1)) - graph)[1][:, 1]
    assert agree(fit("fiedler", graph, 2, split="sign").labels_, vector > 0)
    assert agree(fit("fiedler", graph, 2, split="median").labels_, vector > np.median(vector))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("criterion", "score"),
    [
        ("minimum", metrics.minimum_cut),
        ("ratio", metrics.ratio_cut),
        ("average", metrics.average_cut),
        ("normalised", metrics.normalised_cut),
        ("association", lambda *cut: 2 - metrics.normalised_association(*cut)),
        ("min-max", metrics.min_max_cut),
    ],
)
def test_each_criterion_finds_its_own_best_cut(criterion, score):
    graph = 3 * chained(6, 3)[0]
    graph = np.pad(graph, (0, 1))
    graph[0, 9] = graph[9, 0] = 1.5  # a leaf, which only some criteria prefer
    fitted = fit("shi-malik", graph, 2, criterion=criterion)
    least = min(score(graph, side) for side in bisections(10))
    assert score(graph, fitted.labels_) == pytest.approx(least) == fitted.costs_[0]


def test_shi_malik_cuts_the_cheapest_part_and_stops_by_itself():
    graph, y = chained(12, 10, 9, 8)
    assert agree(fit("shi-malik", graph, 4).labels_, y)
    assert agree(fit("shi-malik", graph, None, threshold=0.04).labels_, y)
    path = np.eye(200, k=1)
    assert fit("shi-malik", path, None, threshold=0.04).n_clusters_ > 1
    assert fit("shi-malik", path, None, threshold=0.04, smoothness=0.06).n_clusters_ == 1


def test_kannan_vempala_vetta_keeps_the_volumes_of_the_whole_graph():
    graph, y = chained(4, 4, 4, 4)
    fitted = fit("kannan-vempala-vetta", graph, 4)
    assert agree(fitted.labels_, y)
    np.testing.assert_allclose(fitted.costs_, [1 / 27, 1 / 13, 1 / 13])
    assert fitted.epsilon_ == pytest.approx(3 / 27)
    assert 4 / 7 - 1e-9 <= fitted.alpha_ <= 1


def test_perona_freeman_peels_the_larger_clique_first():
    graph, y = cliques(5, 9, 7)
    assert agree(fit("perona-freeman", graph, 2).labels_, y == 1)
    assert agree(fit("perona-freeman", graph + 0.01, 3).labels_, y)


@pytest.mark.parametrize("name", ["scott-longuet-higgins", "ng-jordan-weiss"])
def test_blocks_become_orthogonal_unit_points(name):
    graph, y = cliques(5, 9, 7)
    fitted = fit(name, graph, 3)
    rows = unit_rows(fitted.embedding_)
    np.testing.assert_allclose(rows @ rows.T, graph, atol=1e-9)
    assert agree(fitted.labels_, y)


def test_ng_jordan_weiss_is_the_textbook_s_and_finds_its_bandwidth():
    X, y = datasets.make_blobs(150, centers=[[0, 0], [4, 0], [2, 4]], random_state=1)
    affinity = np.exp(-cdist(X, X, "sqeuclidean") / 2) - np.eye(150)
    roots = affinity.sum(axis=1) ** -0.5
    rows = unit_rows(np.linalg.eigh(affinity * np.outer(roots, roots))[1][:, -3:])
    ours = unshuffle.method("ng-jordan-weiss", n_clusters=3, bandwidth=1).fit_predict(X)
    assert agree(ours, KMeans(3, n_init=10, random_state=0).fit_predict(rows))
    X, y = RINGS
    assert agree(unshuffle.method("ng-jordan-weiss", n_clusters=2).fit_predict(X), y)


def test_meila_shi_s_vectors_are_constant_on_the_blocks_of_a_lumpable_walk():
    y, sizes = np.repeat(range(3), 8), np.tile(np.arange(1, 5), 6)
    between = np.array([[5, 1, 0.5], [1, 4, 0.2], [0.5, 0.2, 6]])[y][:, y]
    sides = np.arange(24) // 4 % 2  # no vertex is tied to its own half of a block, itself included
    graph = (
        between
        * np.outer(sizes, sizes)
        * np.where(y[:, None] == y, 2 * (sides[:, None] != sides), 1)
    )
    fitted = fit("meila-shi", graph, 3)
    assert np.ptp(fitted.embedding_.reshape(3, 8, 3), axis=1).max() < 1e-9
    assert agree(fitted.labels_, y)


@given(seeds)
def test_the_margin_of_two_clusters_is_the_sign_of_the_second_vector(seed):
    graph = random_graph(seed, 15)
    assert agree(fit("spectral-margin", graph, 2).labels_, embed_graph(graph, 2).vectors[:, 1] > 0)


def test_independent_components_unmix_skewed_sources():
    rng = np.random.default_rng(0)
    sources = rng.exponential(size=(3000, 3))
    found = independent_components(sources @ rng.normal(size=(3, 3)))
    assert subspace_angles(found, sources - sources.mean(axis=0)).max() < 1e-8
    assert np.corrcoef(found.T, sources.T)[:3, 3:].max(axis=1).min() > 0.99
    graph, y = chained(12, 10, 9, 8)
    assert agree(fit("spectral-ica", graph, 4).labels_, y)


def test_symmetric_nmf_descends_to_a_planted_factor():
    rng = np.random.default_rng(0)
    planted = rng.random((30, 3)) * (rng.random((30, 3)) < 0.5)
    matrix, start = planted @ planted.T, planted + 0.3 * rng.random((30, 3))
    factors = [symmetric_factor(matrix, start, steps, 0)[0] for steps in (1, 2, 5, 20, 2000)]
    errors = [np.linalg.norm(matrix - factor @ factor.T) for factor in factors]
    assert errors == sorted(errors, reverse=True)
    np.testing.assert_allclose(factors[-1], planted, atol=0.02)
    graph, y = cliques(5, 9, 7)
    fitted = fit("spectral-nmf", graph, 3)
    assert agree(fitted.labels_, y)
    np.testing.assert_allclose(fitted.memberships_, np.eye(3)[fitted.labels_], atol=0.01)


@pytest.mark.parametrize("criterion", ["normalised", "ratio", "kernel"])
@settings(max_examples=10)
@given(seeds)
def test_kernel_kmeans_ends_where_no_move_lowers_its_sum_of_squares(criterion, seed):
    graph, n, k = 3 * random_graph(seed, 12), 12, 3
    degrees = graph.sum(axis=1)
    weights, kernel, offset = {
        "normalised": (
            degrees,
            np.diag(1 / degrees) + graph / np.outer(degrees, degrees),
            n - 2 * k,
        ),
        "ratio": (np.ones(n), np.diag(50 - degrees) + graph, 50 * (n - k) - degrees.sum()),
        "kernel": (np.ones(n), np.eye(n) + graph, n - k),
    }[criterion]

    def squares(labels):
        members = np.eye(k)[labels] * weights[:, None]
        return weights @ np.diag(kernel) - np.sum(
            np.diag(members.T @ kernel @ members) / members.sum(axis=0)
        )

    fitted = fit("kernel-kmeans", graph, k, criterion=criterion, init="random")
    assert squares(fitted.labels_) == pytest.approx(fitted.objective_ + offset)
    for vertex, label in np.ndindex(n, k):
        moved = np.where(np.arange(n) == vertex, label, fitted.labels_)
        assert len(set(moved)) < k or squares(moved) >= squares(fitted.labels_) - 1e-9


def test_kernel_spectral_solves_its_eigenproblem_and_needs_few_points():
    X, y = RINGS
    model = train(X, 0.4, 2)
    kernel = model.kernel(X)
    scores, weighted = (
        kernel @ model.coefficients + model.biases,
        kernel.sum(axis=1)[:, None] * model.coefficients,
    )
    np.testing.assert_allclose(scores, weighted * (scores[0] / weighted[0]), atol=1e-9)
    np.testing.assert_allclose(model.coefficients.sum(axis=0), 0, atol=1e-9)
    thin = sparsify(model)
    assert len(thin.points) < 120
    np.testing.assert_allclose(thin.kernel(X) @ thin.coefficients + thin.biases, scores, atol=1e-4)
    fitted = unshuffle.method("kernel-spectral", n_train=250).fit(X)
    assert agree(fitted.labels_, y)
    assert fitted.predict([[50, 50]]) == -1


def test_the_ensemble_combines_renamed_copies_and_ranks_noise_last():
    rng, y = np.random.default_rng(0), np.arange(90) % 3
    copies = np.array([rng.permutation(3)[y] for _ in range(8)])
    assert agree(consensus(copies, 3), y)
    ranks = bagged_ranks(np.vstack([rng.integers(3, size=(3, 90)), copies]), 3, 10, rng)
    assert ranks[:3].min() > ranks[3:].max()
    assert agree(
        unshuffle.method("spectral-ensemble", n_clusters=2).fit_predict(RINGS[0]), RINGS[1]
    )


@pytest.mark.parametrize("iterations", [1, 4, 32])
def test_bach_jordan_s_gradient_is_that_of_its_cost(iterations):
    rng, members = np.random.default_rng(0), np.eye(3)[np.arange(24) % 3]
    example = Example(
        rng.normal(size=(24, 4)) + members @ rng.normal(size=(3, 4)),
        members,
        members * (np.arange(24) < 6)[:, None],
    )
    logs = rng.normal(size=4)
    numeric = approx_fprime(logs, lambda at: cost(at, example, iterations)[0], 1e-7)
    np.testing.assert_allclose(cost(logs, example, iterations)[1], numeric, rtol=1e-3, atol=1e-5)


def test_bach_jordan_learns_to_ignore_noise_and_carries_that_over():
    def noisy(seed):
        X, y = datasets.make_circles(300, noise=0.04, factor=0.4, random_state=seed)
        return np.hstack([X, np.random.default_rng(seed).normal(size=(300, 4))]), y

    (X, y), (other, truth) = noisy(0), noisy(1)
    assert (
        adjusted_rand_score(y, unshuffle.method("bach-jordan", n_clusters=2).fit_predict(X)) < 0.1
    )
    learnt = unshuffle.method("bach-jordan", n_clusters=2).fit(
        X, np.where(np.arange(300) < 200, y, -1)
    )
    assert agree(learnt.labels_, y)
    assert learnt.feature_weights_[2:].max() < 0.01 * learnt.feature_weights_[:2].min()
    again = unshuffle.method("bach-jordan", n_clusters=2, feature_weights=learnt.feature_weights_)
    assert agree(again.fit_predict(other), truth)


@pytest.mark.parametrize("shape", [(60, 90), (90, 60)])
@pytest.mark.parametrize("n_vectors", ["all", "log"])
def test_coclustering_recovers_shuffled_blocks_as_scikit_learn_does(shape, n_vectors):
    X, rows, columns = datasets.make_biclusters(shape, 3, noise=8, random_state=0)
    X = np.abs(X)
    fitted = Coclustering(3, n_vectors=n_vectors).fit(X)
    assert consensus_score(fitted.biclusters_, (rows, columns)) == 1
    assert (
        consensus_score(
            fitted.biclusters_, SpectralCoclustering(3, random_state=0).fit(X).biclusters_
        )
        == 1
    )
    assert Coclustering().fit(X).n_clusters_ == 3


@pytest.mark.parametrize("most_dense", [10, 2000])
def test_coclustering_has_the_singular_values_of_a_disconnected_table(most_dense, monkeypatch):
    monkeypatch.setattr(_coclustering, "_MAX_DENSE", most_dense)
    rng = np.random.default_rng(0)
    table = sparse.csr_array(sparse.block_diag([rng.random((9 + i, 5)) for i in range(5)]))
    normalised = table.toarray() / np.sqrt(np.outer(table.sum(axis=1), table.sum(axis=0)))
    values = _coclustering.embed_table(table, 8).values
    np.testing.assert_allclose(1 - values, np.linalg.svd(normalised)[1][:8], atol=1e-7)
    assert agree(Coclustering(5).fit(table).column_labels_, np.arange(25) // 5)


@pytest.mark.parametrize("size", [40, 300])
def test_a_noisy_disc_is_segmented_whichever_way_it_lies(size):
    rows, columns = np.indices((size, size * 5 // 4)) / size
    disc = np.hypot(rows - 0.45, columns - 0.7) < 0.3
    image = np.random.default_rng(0).normal(70 + 110 * disc, 20).clip(0, 255).astype(np.uint8)
    labels = segment_image(image)
    assert np.mean(labels == disc) > 0.99
    assert np.mean(labels == segment_image(image.T / 7 - 3, 2).T) > 0.999


def test_colours_of_one_lightness_differ_and_odd_images_are_handled():
    image = np.zeros((30, 50, 4), np.uint8)
    image[:, :30, 0], image[:, 30:, 1] = 255, 148
    np.testing.assert_array_equal(segment_image(image, 2), image[..., 1] > 0)
    assert not segment_image(np.ones((20, 20))).any()
    assert segment_image([[0, 0, 0, 9, 9]], 2).tolist() == [[0, 0, 0, 1, 1]]
    assert len(np.unique(segment_image(np.ones((2, 9000)), 3))) == 3
    for image, cause in [
        ([[1.0]], "too few pixels"),
        ([[np.nan, 1]], "missing"),
        ([1, 2], "height"),
    ]:
        with pytest.raises(InputError, match=cause):
            segment_image(image, 2)
