"""What holds for every spectral estimator, and what the default promises."""

import numpy as np
import pytest
import shapes
from helpers import agree, cliques
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn import datasets
from sklearn.base import clone
from sklearn.cluster import SpectralClustering as Theirs
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import unshuffle
from unshuffle import InputError
from unshuffle.catalog import CATALOG
from unshuffle.spectral import Coclustering, SpectralClustering, embed_graph

QUICK = {"spectral-ensemble": {"n_members": 6, "n_draws": 2}}
MODELS = {
    name: unshuffle.method(name, **QUICK.get(name, {}))
    for name, entry in CATALOG.items()
    if entry.spectral
}
OF_POINTS = [name for name in MODELS if name != "coclustering"]
OF_GRAPHS = [name for name, model in MODELS.items() if hasattr(model, "affinity")]


def model(name, k, **parameters):
    return clone(MODELS[name]).set_params(n_clusters=k, **parameters)


def score(truth, labels):
    return adjusted_rand_score(truth[truth >= 0], labels[truth >= 0])


def expected_failures(estimator):
    graph = getattr(estimator, "affinity", "") == "precomputed"
    return {"check_clustering": "it sends points"} if graph else {}


@pytest.mark.slow
@parametrize_with_checks(
    [*MODELS.values(), SpectralClustering(2, affinity="precomputed")],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", OF_POINTS)
def test_units_row_order_and_threads_change_nothing(name):
    X, rng = datasets.load_iris().data.astype(np.float32), np.random.default_rng(0)  # many ties
    labels, order = model(name, 4, n_jobs=1).fit_predict(X), rng.permutation(len(X))
    np.testing.assert_array_equal(model(name, 4, n_jobs=3).fit_predict(X[order]), labels[order])
    for other in (X * 1000, X.astype(float) * 1e-120, X.astype(float) * 1.8 + 1e4):
        np.testing.assert_array_equal(model(name, 4).fit_predict(other), labels)


@pytest.mark.parametrize("name", OF_POINTS)
def test_k_is_suggested_and_new_points_are_placed(name):
    X, y = datasets.make_blobs(300, centers=[[0, 0], [14, 0], [7, 12]], random_state=0)
    fitted = model(name, None).fit(X[:200])
    assert fitted.n_clusters_ == 3
    assert adjusted_rand_score(y, np.append(fitted.labels_, fitted.predict(X[200:]))) > 0.97
    np.testing.assert_array_equal(fitted.predict(X[:200]), fitted.labels_)
    assert 0.9 < fitted.confidence_.mean() <= fitted.confidence_.max() <= 1


@pytest.mark.slow
@pytest.mark.parametrize("name", OF_POINTS)
@settings(max_examples=25)
@given(
    arrays(
        float,
        st.tuples(st.integers(1, 14), st.sampled_from([1, 2, 6])),
        elements=st.sampled_from([0, 1, 2, -3.5, 1e-9, 1e12]),
        fill=st.nothing(),
    ),
    st.sampled_from([None, 1, 2, 3, 6]),
)
def test_any_points_give_exactly_k_clusters_or_a_reason(name, X, k):
    try:
        fitted = model(name, k).fit(X)
    except InputError as error:
        assert "patterns" in str(error) or k > len(np.unique(X, axis=0))
        return
    assert set(fitted.labels_) - {-1} == set(range(k or fitted.n_clusters_))
    assert np.isfinite(fitted.confidence_).all()


@pytest.mark.slow
@pytest.mark.parametrize("name", OF_GRAPHS)
@settings(max_examples=25)
@given(
    st.integers(0, 10**6), st.integers(1, 12), st.sampled_from([0, 0.1, 0.5, 1]), st.integers(0, 4)
)
def test_any_graph_gives_exactly_k_clusters(name, seed, n, density, k):
    rng, k = np.random.default_rng(seed), min(k, n) or None
    graph = (rng.random((n, n)) < density) * rng.choice([1, 1, 1e-6], (n, n))
    fitted = model(name, k, affinity="precomputed").fit(graph)
    assert set(fitted.labels_) - {-1} == set(range(k or fitted.n_clusters_))
    assert np.isfinite(fitted.confidence_).all()


@pytest.mark.slow
def test_the_published_shapes(shared_data):
    scores, suggested = [], []
    for name, X, y in shapes.published(shared_data):
        k, order = y.max() + 1, np.random.default_rng(0).permutation(len(X))
        labels = SpectralClustering(k).fit_predict(X)
        assert agree(labels[order], SpectralClustering(k).fit_predict(X[order] * 1024)), name
        assert agree(labels, SpectralClustering(k).fit_predict(X.astype(float) / 1000)), name
        scores.append(score(y, labels))
        suggested.append(SpectralClustering().fit(X).n_clusters_ == k)
    assert np.mean(scores) >= 0.80
    assert np.sum(suggested) >= 43


@pytest.mark.filterwarnings("ignore:Graph is not fully")
def test_the_published_graphs(shared_data):
    scores = [
        [
            score(y, kind(y.max() + 1, affinity="precomputed", random_state=0).fit_predict(graph))
            for kind in (SpectralClustering, Theirs)
        ]
        for graph, y in (shapes.graph(shared_data, name) for name in shapes.GRAPHS)
    ]
    ours, theirs = np.mean(scores, axis=0)
    assert ours >= max(theirs, 0.68)


@pytest.mark.slow
@pytest.mark.parametrize("data", [shapes.moons_and_rings(40_000, 0.06), shapes.blobs(25_000, 5)])
def test_large_inputs_with_any_number_of_threads(data):
    X, y = data
    one, three = (SpectralClustering(10, n_jobs=n_jobs).fit(X[1000:]) for n_jobs in (1, 3))
    np.testing.assert_array_equal(one.embedding_, three.embedding_)
    assert adjusted_rand_score(y, np.append(one.predict(X[:1000]), one.labels_)) > 0.99
    assert SpectralClustering().fit(X).n_clusters_ == 10


def test_confidence_is_low_where_labels_are_wrong():
    X, y = datasets.make_blobs(2000, centers=[[0, 0], [3.5, 0]], random_state=0)
    fitted = SpectralClustering(2).fit(X)
    right = (fitted.labels_ == y) == (np.mean(fitted.labels_ == y) > 0.5)
    assert roc_auc_score(right, fitted.confidence_) > 0.85


def test_rounded_values_keep_their_density():
    X, y = datasets.make_blobs([16_000, 4000], centers=[[0, 0], [5, 0]], random_state=0)
    assert adjusted_rand_score(y, SpectralClustering(2).fit_predict(X.round())) > 0.9


def test_a_small_far_cluster_survives_the_coarse_graphs():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(size=(25_000, 2)), rng.normal([1000, 0], 0.3, (20, 2))])
    assert np.bincount(SpectralClustering(2).fit_predict(X)).tolist() == [25_000, 20]


@pytest.mark.parametrize("name", ["spectral", "shi-malik", "kernel-kmeans", "ng-jordan-weiss"])
def test_heavily_duplicated_rows_are_clusters(name):
    blob = np.random.default_rng(0).normal([1000, 0], 1, (250, 2))
    X = np.vstack([np.zeros((500, 2)), np.tile([20, 0], (400, 1)), blob])
    assert np.bincount(model(name, 3).fit_predict(X)).tolist() == [500, 400, 250]


def test_categories_and_components_suggest_their_number():
    assert SpectralClustering().fit(np.eye(3)[np.arange(90) % 3]).n_clusters_ == 3
    for sizes in ([4] * 8, [5] * 100, [500, 20, 20, 20]):
        graph, y = cliques(*sizes)
        assert agree(SpectralClustering(affinity="precomputed").fit_predict(graph), y)


def test_a_few_outliers_do_not_take_a_cluster():
    X, y = datasets.make_blobs(600, centers=[[0, 0], [6, 0]], random_state=0)
    outliers = np.random.default_rng(0).normal([-40, 0], 0.1, (4, 2))
    fitted = SpectralClustering(2).fit(np.vstack([X, outliers]))
    assert adjusted_rand_score(y, fitted.labels_[:600]) > 0.95
    assert (fitted.labels_[600:] == fitted.predict([[0, 0]])).all()
    assert not fitted.confidence_[600:].any()


def test_dangling_trees_and_tiny_components_do_not_take_a_cluster():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    graph = np.zeros((412, 412))
    graph[:400, :400] = rng.random((400, 400)) < np.where(y[:, None] == y, 0.05, 0.012)
    graph[range(399, 407), range(400, 408)] = graph[408, 409] = 1
    fitted = SpectralClustering(2, affinity="precomputed").fit(graph)
    assert adjusted_rand_score(y, fitted.labels_[:400]) > 0.9
    assert (fitted.labels_[408:] == -1).all()
    assert np.mean(fitted.predict(graph + graph.T) == fitted.labels_) > 0.98


@pytest.mark.parametrize("name", ["spectral", "scott-longuet-higgins"])
def test_a_vertex_s_own_edges_give_its_embedding(name):
    graph = cliques(8, 5, 6)[0] + np.random.default_rng(0).random((19, 19)) / 5
    graph = (graph + graph.T) * (1 - np.eye(19)) * 7
    fitted = model(name, 3, affinity="precomputed").fit(graph)
    nudged = graph * (1 + 1e-12)  # or the rows would be recognised
    np.testing.assert_allclose(fitted.transform(nudged), fitted.embedding_, atol=1e-9)
    np.testing.assert_allclose(fitted.affinity_matrix_.toarray(), graph)


# Ten failures that users reported against scikit-learn.


@pytest.mark.filterwarnings("error", "ignore::EncodingWarning")
def test_a_disconnected_graph():
    graph, y = cliques(9, 8, 7, 6)
    assert agree(SpectralClustering(4, affinity="precomputed").fit_predict(graph), y)
    joined = SpectralClustering(3, affinity="precomputed").fit_predict(graph)
    assert agree(joined, np.minimum(y, 2))  # the smallest components share the last cluster
    graph[0, 9] = 1
    assert agree(SpectralClustering(4, affinity="precomputed").fit_predict(graph), y)
    X, y = datasets.make_blobs(120, centers=[[0, 0], [30, 0], [3000, 0]], random_state=0)
    assert agree(SpectralClustering(3).fit_predict(X), y)
    assert agree(SpectralClustering(2).fit_predict(X), y == 2)


@pytest.mark.parametrize("unit", [1, 100, 1e-8, 1e200])
def test_no_fixed_bandwidth(unit):
    X, y = datasets.make_blobs(90, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    assert agree(SpectralClustering(3).fit_predict(X * unit), y)


def test_a_negative_affinity_is_named():
    X = np.array([[1.0, 0], [-2, 1]])
    with pytest.raises(InputError, match=r"Negative.*\(0, 1\) is -2"):
        SpectralClustering(2, affinity="precomputed").fit(X @ X.T)


def test_the_same_output_every_time():
    embeddings = [
        SpectralClustering(2, affinity="precomputed", random_state=None).fit_transform(np.eye(4))
        for _ in range(10)
    ]
    np.testing.assert_array_equal(embeddings, [np.eye(4, 2)] * 10)


@pytest.mark.parametrize("name", ["spectral", "spectral-margin", "spectral-ica", "spectral-nmf"])
def test_exactly_k_clusters(name):
    for seed in range(8):
        X = np.random.default_rng(seed).standard_cauchy((258, 3))
        assert set(model(name, 4, random_state=seed).fit_predict(X)) == {0, 1, 2, 3}
    with pytest.raises(InputError, match="more than the 3 distinct rows"):
        model(name, 4).fit(np.tile(np.eye(3), (86, 1)))


@pytest.mark.parametrize("solver", ["exact", "multilevel"])
def test_no_solver_breaks_down(solver):
    graph = sparse.random(1000, 1000, 0.1, random_state=0)
    graph = (graph + graph.T).toarray() * (1 - np.eye(1000))
    fitted = SpectralClustering(3, affinity="precomputed", solver=solver).fit(graph)
    assert set(fitted.labels_) == {0, 1, 2}
    roots = graph.sum(axis=1) ** -0.5
    expected = 1 - np.linalg.eigvalsh(graph * np.outer(roots, roots))[:-4:-1]
    np.testing.assert_allclose(embed_graph(graph, 3, solver=solver).values, expected, atol=1e-3)


@pytest.mark.slow
def test_an_image_s_pixels_fit_in_memory():
    rows, columns = np.indices((240, 240)).reshape(2, -1)
    inside = np.hypot(rows - 100, columns - 130) < 60
    X = np.column_stack([rows, columns, 40 * inside])
    fitted = SpectralClustering(2).fit(X)
    assert agree(fitted.labels_, inside)
    assert fitted.affinity_matrix_.nnz < 20 * len(X)
    with pytest.raises(InputError, match=r"39\.8 GB"):
        SpectralClustering(2, affinity="gaussian").fit(X)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csr_matrix])
def test_every_sparse_format_and_index(form, kind):
    dense, y = cliques(5, 4, 3)
    graph = kind(dense.astype(np.int8))
    graph.indices, graph.indptr = graph.indices.astype(np.int64), graph.indptr.astype(np.int64)
    for name in ("spectral", "kernel-kmeans"):
        assert agree(model(name, 3, affinity="precomputed").fit_predict(graph.asformat(form)), y)


def test_new_points_are_placed():
    X, y = datasets.make_circles(600, noise=0.04, factor=0.5, random_state=0)
    fitted = SpectralClustering(2).fit(X[:500])
    labels, placed = fitted.predict(X[500:]), fitted.transform(X[500:])
    assert agree(np.append(fitted.labels_, labels), y)
    centres = np.array([fitted.embedding_[fitted.labels_ == c].mean(axis=0) for c in (0, 1)])
    np.testing.assert_allclose(placed, centres[labels], rtol=0.05)
    assert fitted.predict([[1e300, 0]]) in (0, 1)


def test_empty_rows_and_columns_in_coclustering():
    with pytest.raises(InputError, match="1 sample and 1 feature remain: too few for 2"):
        Coclustering(2).fit([[1, 0], [0, 0]])
    fitted = Coclustering(2).fit(np.diag([3, 0, 1]))
    assert fitted.row_labels_.tolist() == fitted.column_labels_.tolist() == [0, -1, 1]
