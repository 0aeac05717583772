import numpy as np
import pytest
from scipy.cluster.hierarchy import cut_tree, linkage

from unshuffle.metrics import adjusted_rand
from unshuffle.search.ward import ward_merges


@pytest.mark.parametrize(("n", "d"), [(2, 1), (3, 2), (40, 1), (200, 3), (150, 50)])
def test_every_cut_is_that_of_scipy(rng, n, d):
    points = rng.normal(size=(n, d))
    merges = ward_merges(points)
    for expected in cut_tree(linkage(points, "ward")).T:
        assert adjusted_rand(merges.cut(expected.max() + 1), expected) == 1


@pytest.mark.parametrize("noise", [0, 3e-16, 1e-14])
def test_points_that_are_equal_but_for_rounding_are_joined_first(rng, noise):
    for _ in range(50):
        kinds = rng.permutation(np.arange(120) % 6)
        points = rng.normal(size=(6, 2))[kinds] + rng.normal(0, noise, (120, 2))
        merges = ward_merges(points)
        assert adjusted_rand(merges.cut(6), kinds) == 1
        assert [merges.cut(k).max() + 1 for k in (1, 30, 120)] == [1, 30, 120]
