"""The criteria of a graph's cut."""

import numpy as np
import pytest
from helpers import random_graph, seeds
from hypothesis import given, strategies as st

from unshuffle import InputError, metrics
from unshuffle.spectral import embed_graph


def test_cut_criteria_by_hand():
    graph = np.array(
        [[0, 3, 1, 0, 0], [3, 0, 0, 0, 0], [1, 0, 0, 2, 2], [0, 0, 2, 0, 0], [0, 0, 2, 0, 9]]
    )
    labels = ["a", "a", "b", "b", "b"]
    assert metrics.minimum_cut(graph, labels) == 1
    assert metrics.ratio_cut(graph, labels) == metrics.average_cut(graph, labels) == 1 / 2 + 1 / 3
    assert metrics.normalised_cut(graph, labels) == 1 / 7 + 1 / 9
    assert metrics.normalised_association(graph, labels) == 6 / 7 + 8 / 9
    assert metrics.min_max_cut(graph, labels) == 1 / 6 + 1 / 8
    assert metrics.min_max_cut(graph, [0, 0, 0, 0, 1]) == np.inf
    assert metrics.normalised_cut(graph, [0, 0, 1, 1, -1]) == 1 / 7 + 1 / 5
    with pytest.raises(InputError, match="2 labels for 5"):
        metrics.ratio_cut(graph, [0, 1])


@given(seeds, st.integers(2, 4))
def test_eigenvalues_bound_the_cuts(seed, k):
    graph, labels = random_graph(seed, 12), np.random.default_rng(seed).permutation(12) % k
    scores = metrics.cut_scores(graph, labels)
    assert scores["normalised_cut"] + scores["normalised_association"] == pytest.approx(k)
    assert scores["normalised_cut"] >= embed_graph(graph, k).values.sum()
    assert scores["ratio_cut"] >= embed_graph(graph, k, laplacian="plain").values.sum()
