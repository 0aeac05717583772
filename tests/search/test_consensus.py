"""The consensus of many runs, and runs that fail."""

from itertools import permutations, product

import numpy as np
import pytest
from helpers import TRUTH, rngs
from hypothesis import given
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform
from sklearn.cluster import KMeans

import unshuffle
from unshuffle import InputError
from unshuffle.metrics import misplaced
from unshuffle.search.consensus import affinities_of, consensus_matrix, consensus_of
from unshuffle.search.pieces import join_pieces


@given(rngs)
def test_consensus_matches_its_definition(rng):
    runs = rng.integers(-1, 3, (30, 9))
    matrix = consensus_matrix(runs)
    for i, j in permutations(range(9), 2):
        both = (runs[:, i] >= 0) & (runs[:, j] >= 0)
        assert matrix[i, j] == pytest.approx(np.mean(runs[both, i] == runs[both, j]))
    assert (np.diag(matrix) == 1).all()


def test_samples_beyond_the_stored_ones_join_their_group():
    truth = np.arange(1200) % 3
    runs = np.array([(truth + shift) % 3 for shift in range(10)])
    found = consensus_of(runs, 3)
    assert misplaced(truth, found.labels) == 0
    assert (found.confidence == 1).all()


@given(rngs)
def test_affinities_match_their_definition(rng):
    runs = rng.integers(-1, 3, (30, 9))
    labels = np.arange(9) % 2
    affinities = affinities_of(runs, labels)
    for i, group in product(range(9), range(2)):
        others = runs[:, (labels == group) & (np.arange(9) != i)]
        both = (others >= 0) & (runs[:, [i]] >= 0)
        assert affinities[i, group] == pytest.approx(np.mean((others == runs[:, [i]])[both]))


@given(rngs)
def test_pieces_join_as_weighted_average_linkage_would(rng):
    """With equal totals, the rule is SciPy's average linkage on the links."""
    upper = np.triu(rng.random((8, 8)), 1)
    links = upper + upper.T
    tree = linkage(squareform(1 - links, checks=False), "average")
    np.fill_diagonal(links, 1e6 - links.sum(axis=1))
    groups = join_pieces(links[None])
    for k in range(2, 8):
        assert misplaced(cut_tree(tree, k)[:, 0], groups[k, 0]) == 0


def test_a_group_of_one_has_no_confidence():
    found = consensus_of(np.tile([0, 0, 0, 1, 1, 2], (5, 1)), 3)
    assert found.confidence.tolist() == [1, 1, 1, 1, 1, 0]


class Fragile(KMeans):
    """Fails always at k = 4, and now and then at k = 2."""

    def fit_predict(self, X):
        if self.n_clusters == 4 or (self.n_clusters == 2 and self.random_state % 5 == 0):
            raise ArithmeticError("diverged")
        return super().fit_predict(X)


def test_failed_fits_are_named_and_left_out_of_the_scores(cohort):
    found = unshuffle.discover(cohort, k=range(2, 5), method=Fragile(), runs=30)
    assert (found.labels.tolist(), found.survey["k"].tolist()) == (TRUTH, [2, 3])
    assert found.survey["stability"][0] == 1
    assert "diverged), so they were left out" in found.failures[0]
    assert "k = 4, 30 of 30 fits failed" in found.failures[1]
    with pytest.raises(InputError, match="diverged"):
        unshuffle.discover(cohort, k=4, method=Fragile(), runs=5)


def test_stability_from_one_run_is_refused(cohort):
    with pytest.raises(InputError, match="comparing runs"):
        unshuffle.discover(cohort.iloc[:, 30:], method="nmf", runs=1)
