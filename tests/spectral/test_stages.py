"""Graphs, eigenvectors, rounding and cuts, each against an independent answer."""

import numpy as np
import pytest
import shapes
from helpers import bisections, random_graph, seeds
from hypothesis import given, strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.linalg import eigh, qr, subspace_angles
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from unshuffle import metrics
from unshuffle.similarity import neighbour_index
from unshuffle.spectral import Embedding, build_graph, embed_graph, round_embedding, suggest_k
from unshuffle.spectral._cuts import exact_minimum_cut, sweep
from unshuffle.spectral._graph.distinct import distinct_rows
from unshuffle.spectral._graph.edges import neighbour_edges
from unshuffle.spectral._graph.spanning import spanning_tree
from unshuffle.spectral._rounding import pivots


@given(
    arrays(
        float,
        st.tuples(st.integers(1, 30), st.integers(1, 4)),
        elements=st.sampled_from([-2.5, -1, -0.0, 0, 1e-300, 1, 256]),
    )
)
def test_distinct_rows_are_numpys(X):
    firsts, inverse = distinct_rows(X)
    rows, places = np.unique(X, axis=0, return_inverse=True)
    np.testing.assert_array_equal(X[firsts], rows)
    np.testing.assert_array_equal(inverse, places)


@given(seeds, st.integers(1, 12))
def test_the_spanning_tree_is_the_least(seed, parts):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(25 * parts, 2)) + np.repeat(rng.uniform(0, 300, (parts, 2)), 25, axis=0)
    index = neighbour_index(X)
    edges, _ = neighbour_edges(index.neighbours(20), 1)
    chosen, bridges = spanning_tree(X, index.order, edges)
    assert chosen.sum() + len(bridges.heads) == len(X) - 1
    length = edges.lengths[chosen].sum() + bridges.lengths.sum()
    assert length == pytest.approx(minimum_spanning_tree(cdist(X, X)).sum(), 1e-3)


@pytest.mark.parametrize("parts", [30, 1500])
def test_any_number_of_tight_components_is_joined(parts):
    rng = np.random.default_rng(0)
    X = np.repeat(rng.random((parts, 2)), 40, axis=0) + rng.normal(0, 1e-7, (40 * parts, 2))
    assert connected_components(build_graph(X))[0] == 1


def test_graphs_follow_their_formulas():
    X = np.random.default_rng(0).normal(size=(60, 3))
    lengths, apart = cdist(X, X), ~np.eye(60, dtype=bool)
    seventh = np.sort(lengths)[:, 7]
    for affinity, bandwidth, expected in [
        ("gaussian", 0.8, np.exp(-(lengths**2) / (2 * 0.8**2))),
        ("radius", 1.1, lengths <= 1.1),
        ("self-tuning", None, np.exp(-(lengths**2) / np.outer(seventh, seventh))),
    ]:
        graph = build_graph(X, affinity, bandwidth=bandwidth).toarray()
        np.testing.assert_allclose(graph, expected * apart, atol=1e-3)
    near = (lengths <= np.sort(lengths)[:, [10]]) & apart
    assert np.mean((build_graph(X).toarray() > 0) != (near | near.T)) < 0.002
    given = np.arange(9.0).reshape(3, 3)
    np.testing.assert_array_equal(
        build_graph(given, "precomputed").toarray(), [[0, 2, 4], [2, 0, 6], [4, 6, 0]]
    )


def eigenproblem(graph, laplacian):
    degrees = graph.sum(axis=1)
    diagonal, masses = {
        "normalised": (degrees, degrees),
        "plain": (degrees, degrees**0),
        "regularised": (degrees + degrees.mean(),) * 2,
        "adjacency": (degrees.max() + 0 * degrees, degrees**0),
    }[laplacian]
    return np.diag(diagonal) - graph, np.diag(masses)


@pytest.mark.parametrize("laplacian", ["normalised", "plain", "regularised", "adjacency"])
@pytest.mark.parametrize("kind", ["small", "planar", "dense", "in pieces", "symmetric"])
def test_eigenvectors_are_those_of_a_dense_solver(kind, laplacian):
    cycle = np.roll(np.eye(21), 1, axis=0) + np.roll(np.eye(21), -1, axis=0)
    graph = {
        "small": lambda: random_graph(0, 40),
        "planar": lambda: build_graph(shapes.moons_and_rings(500, 0.06)[0]).toarray(),
        "dense": lambda: random_graph(0, 400),
        "in pieces": lambda: np.kron(np.eye(4), random_graph(0, 100, 0.03)),
        "symmetric": lambda: np.kron(cycle, np.eye(21)) + np.kron(np.eye(21), cycle),
    }[kind]()
    matrix, masses = eigenproblem(graph, laplacian)
    values, vectors, _ = embed_graph(graph, 13, laplacian=laplacian)
    np.testing.assert_allclose(values, eigh(matrix, masses, eigvals_only=True)[:13], atol=1e-7)
    np.testing.assert_allclose(matrix @ vectors, masses @ vectors * values, atol=1e-5)
    np.testing.assert_allclose(vectors.T @ masses @ vectors, np.eye(13), atol=1e-6)


@pytest.mark.parametrize(
    "points", [shapes.moons_and_rings(8000, 0.05)[0], shapes.blobs(2500, 5)[0]]
)
def test_the_multilevel_solver_finds_the_same_subspace(points):
    graph = build_graph(points)
    exact, rough = (embed_graph(graph, 10, solver=solver) for solver in ("exact", "multilevel"))
    roots = np.sqrt(exact.masses)[:, None]
    assert subspace_angles(exact.vectors * roots, rough.vectors * roots).max() < 0.1
    np.testing.assert_allclose(
        rough.vectors.T * rough.masses @ rough.vectors, np.eye(10), atol=1e-3
    )


def test_a_star_coarsens_to_one_vertex_and_is_still_solved():
    star = sparse.coo_array((np.ones(2999), (np.zeros(2999, int), np.arange(1, 3000))), (3000,) * 2)
    np.testing.assert_allclose(
        embed_graph(star, 3, solver="multilevel").values, [0, 1, 1], atol=1e-3
    )


@given(seeds)
def test_pivots_are_lapacks(seed):
    rows = np.random.default_rng(seed).normal(size=(30, 5))
    np.testing.assert_array_equal(pivots(rows), qr(rows.T, pivoting=True)[2][:5])


@pytest.mark.parametrize("method", ["directions", "qr", "kmeans", "margin"])
def test_the_three_stages_in_a_row(method):
    X, y = shapes.moons_and_rings(2500, 0.04)
    embedding = embed_graph(build_graph(X), 20)
    assert suggest_k(embedding.values) == 10
    assert adjusted_rand_score(y, round_embedding(embedding.first(10), method)) == 1


@given(seeds, st.integers(1, 8), st.sampled_from(["directions", "qr", "kmeans", "margin"]))
def test_rounding_leaves_no_cluster_empty(seed, k, method):
    rows = np.random.default_rng(seed).integers(0, 2, (8, k)).astype(float)
    labels = round_embedding(Embedding(np.zeros(k), rows, np.ones(8)), method)
    assert set(labels) == set(range(k))


@given(seeds, st.integers(2, 12))
def test_a_sweep_has_each_criterion_and_meets_cheegers_bounds(seed, n):
    graph = random_graph(seed, n)
    values, vectors, degrees = embed_graph(graph, 2)
    swept = sweep(sparse.csr_array(graph), vectors[:, 1], degrees)
    for criterion, score in [
        ("normalised", metrics.normalised_cut),
        ("ratio", metrics.ratio_cut),
        ("min-max", metrics.min_max_cut),
    ]:
        expected = np.array([score(graph, swept.side(place)) for place in range(n - 1)])
        np.testing.assert_allclose(1 / swept.costs(criterion), 1 / expected, atol=1e-9)
    assert values[1] / 2 - 1e-9 <= swept.costs("conductance").min() <= np.sqrt(2 * values[1])


@given(seeds, st.integers(2, 8))
def test_the_minimum_cut_is_that_of_brute_force(seed, n):
    graph = random_graph(seed, n)
    side, weight = exact_minimum_cut(sparse.csr_array(graph))
    assert weight == pytest.approx(min(graph[s == 0][:, s == 1].sum() for s in bisections(n)))
    assert weight == pytest.approx(graph[side][:, ~side].sum())
