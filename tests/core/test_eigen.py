"""Eigenvectors of symmetric matrices."""

import numpy as np
import pytest

from unshuffle._core.eigen import highest_pairs


@pytest.mark.parametrize("count", [1, 2, 3])
def test_equal_eigenvalues_all_come_back(count):
    for n in range(5, 80):
        centring = np.eye(n) - 1 / n
        values, vectors = highest_pairs(centring, count)
        assert values.tolist() == pytest.approx([1] * count)
        assert np.allclose(centring @ vectors, vectors)
