"""Hartigan's k-means against brute force."""

from itertools import product

import numpy as np
import pytest
from helpers import rngs, within
from hypothesis import given, strategies as st

from unshuffle.centroid import hartigan_kmeans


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
