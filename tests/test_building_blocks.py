from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score, silhouette_samples

import unshuffle
from unshuffle._core.eigen import highest_pairs
from unshuffle._runtime.parallel import parallel_map
from unshuffle.catalog import CATALOG
from unshuffle.centroid import hartigan_kmeans
from unshuffle.metrics import cophenetic, dispersion, misplaced, pac, silhouettes
from unshuffle.search.consensus import consensus_matrix, consensus_of
from unshuffle.search.embedding import auc_against_rest
from unshuffle.search.gaps import widest_gaps
from unshuffle.search.survey import eigengaps
from unshuffle.similarity import nearest_neighbours

rngs = st.integers(0, 10_000).map(np.random.default_rng)


def within(points, labels):
    return sum(points[labels == g].var(axis=0).sum() * np.sum(labels == g) for g in set(labels))


@given(rngs)
def test_kmeans_finds_the_brute_force_optimum(rng):
    points = rng.normal(size=(8, 2))
    best = min(within(points, np.array(labels)) for labels in product(range(2), repeat=8))
    assert hartigan_kmeans(points[None], 2, n_init=40, rng=rng).within[0] == pytest.approx(
        best, rel=1e-5
    )


@given(rngs, st.integers(2, 5))
def test_no_single_move_improves_kmeans(rng, k):
    points = rng.normal(size=(20, 3))
    (labels,), (reported,) = hartigan_kmeans(points[None], k, n_init=1, rng=rng)
    assert reported == pytest.approx(within(points, labels), rel=1e-5)
    for i, group in product(range(20), range(k)):
        assert within(points, np.where(np.arange(20) == i, group, labels)) > reported - 1e-3


@given(rngs)
def test_consensus_matches_its_definition(rng):
    runs = rng.integers(-1, 3, (30, 9))
    matrix = consensus_matrix(runs)
    for i, j in permutations(range(9), 2):
        both = (runs[:, i] >= 0) & (runs[:, j] >= 0)
        assert matrix[i, j] == pytest.approx(np.mean(runs[both, i] == runs[both, j]))
    assert (np.diag(matrix) == 1).all()


def test_samples_beyond_the_anchors_join_their_group():
    truth = np.arange(90) % 3
    runs = np.array([(truth + shift) % 3 for shift in range(10)])
    found = consensus_of(runs, 3, anchors=np.arange(12))
    assert misplaced(truth, found.labels) == 0
    assert (found.confidence == 1).all()


def test_a_group_of_one_has_no_confidence():
    found = consensus_of(np.tile([0, 0, 0, 1, 1, 2], (5, 1)), 3, np.arange(6))
    assert found.confidence.tolist() == [1, 1, 1, 1, 1, 0]


def test_consensus_measures_on_known_matrices():
    blocks = np.kron(np.eye(2), np.ones((3, 3)))
    assert (cophenetic(blocks), dispersion(blocks), pac(blocks)) == pytest.approx((1, 1, 0))
    undecided = np.full((4, 4), 0.5) + np.eye(4) / 2
    assert np.isnan(cophenetic(undecided))
    assert (dispersion(undecided), pac(undecided)) == (0.25, 1)
    chain = np.array([[1, 0.9, 0.2], [0.9, 1, 0.6], [0.2, 0.6, 1]])
    assert cophenetic(chain) == pytest.approx(np.corrcoef([0.1, 0.8, 0.4], [0.1, 0.6, 0.6])[0, 1])


@given(rngs)
def test_silhouettes_match_scikit_learn(rng):
    points, labels = rng.normal(size=(15, 2)), np.r_[0, 1, rng.integers(0, 5, 13)]
    expected = silhouette_samples(points, labels)
    np.testing.assert_allclose(silhouettes(cdist(points, points), labels), expected, atol=1e-7)


@given(rngs)
def test_misplaced_matches_brute_force(rng):
    truth, labels = rng.integers(0, 4, 12), rng.integers(0, 3, 12)
    best = min(np.sum(np.array(names)[labels] != truth) for names in permutations(range(4)))
    assert misplaced(truth, labels) == best


def test_neighbours_are_exact_across_blocks():
    points = np.random.default_rng(0).normal(size=(1100, 4))
    expected = cdist(points, points).argsort(axis=1)[:, 1:4]
    np.testing.assert_array_equal(nearest_neighbours(points, 3, n_jobs=2).indices, expected)


def test_a_uniform_gradient_has_a_gap_of_root_three():
    line = np.linspace(-1, 1, 2000)
    basis = (line / np.linalg.norm(line))[None, :, None]
    assert widest_gaps(basis, np.array([1]), 10).widths[0, 0] == pytest.approx(3**0.5, rel=0.01)


@pytest.mark.parametrize("k", [2, 4, 7])
def test_eigengap_counts_separate_clouds(k):
    points = np.random.default_rng(0).normal(size=(140, 10)) + 12 * np.eye(10)[np.arange(140) % k]
    assert eigengaps(points, range(2, 10)).argmax() + 2 == k


@pytest.mark.parametrize("name", [name for name in CATALOG if not CATALOG[name].binary])
def test_every_method_takes_the_same_words(name):
    truth = [0] * 18 + [1] * 12
    counts = np.random.default_rng(0).poisson(np.repeat([[90, 20], [20, 90]], 40, axis=1)[truth])
    told = [truth] if CATALOG[name].needs == "classes" else []
    labels = unshuffle.method(name, n_clusters=2, random_state=0).fit_predict(counts, *told)
    assert misplaced(truth, labels) <= (name == "ssc-omp")  # four of its five atoms fit noise here


@given(st.integers(0, 20), st.integers(1, 4))
def test_parallel_map_keeps_the_order_and_runs_each_task_once(count, jobs):
    ran = []
    assert list(parallel_map(lambda i: ran.append(i) or -i, range(count), jobs)) == [
        -i for i in range(count)
    ]
    assert sorted(ran) == list(range(count))


def test_parallel_map_passes_errors_on():
    with pytest.raises(ZeroDivisionError):
        list(parallel_map(lambda i: 1 / (i - 5), range(10), 3))


@pytest.mark.parametrize("count", [1, 2, 3])
def test_equal_eigenvalues_all_come_back(count):
    for n in range(5, 80):
        centring = np.eye(n) - 1 / n
        values, vectors = highest_pairs(centring, count)
        assert values.tolist() == pytest.approx([1] * count)
        assert np.allclose(centring @ vectors, vectors)


def test_auc_counts_ties_and_weights_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    values = rng.poisson(2, (60, 5)).astype(float)
    inside = np.arange(60) < 20
    weights = rng.uniform(1, 5, 60)
    expected = [roc_auc_score(inside, column, sample_weight=weights) for column in values.T]
    np.testing.assert_allclose(auc_against_rest(values, inside, weights), expected)
