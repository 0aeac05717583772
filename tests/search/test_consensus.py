"""The consensus of many runs, and runs that fail."""

from itertools import permutations

import numpy as np
import pytest
from helpers import TRUTH, rngs
from hypothesis import given
from sklearn.cluster import KMeans

import unshuffle
from unshuffle import InputError
from unshuffle.metrics import misplaced
from unshuffle.search.consensus import consensus_matrix, consensus_of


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
