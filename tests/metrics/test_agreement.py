"""The agreement of two partitions."""

from itertools import permutations

import numpy as np
import pytest
from helpers import rngs
from hypothesis import given, strategies as st
from sklearn.metrics import homogeneity_score

from unshuffle.metrics import (
    agreement_scores,
    cluster_entropy,
    clustering_error,
    misplaced,
)


@given(rngs)
def test_misplaced_matches_brute_force(rng):
    truth, labels = rng.integers(0, 4, 12), rng.integers(0, 3, 12)
    best = min(np.sum(np.array(names)[labels] != truth) for names in permutations(range(4)))
    assert misplaced(truth, labels) == best


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-1, 3)), min_size=1, max_size=20))
def test_error_and_entropy_against_brute_force(pairs):
    truth, labels = np.array(pairs).T
    right = max(
        np.mean((np.array(names)[labels] == truth) & (labels >= 0))
        for names in permutations(range(4))
    )
    assert clustering_error(truth, labels) == pytest.approx(1 - right)
    whole = cluster_entropy(truth, 0 * labels)
    assert cluster_entropy(truth, labels) == pytest.approx(
        whole * (1 - homogeneity_score(truth, labels)), abs=1e-9
    )


def test_the_four_measures_by_hand():
    scores = agreement_scores(list("aabb"), [0, 0, 0, 0])
    assert scores == pytest.approx({"error": 0.5, "entropy": 1, "nmi": 0, "rand": 1 / 3})
