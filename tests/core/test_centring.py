"""The principal axes of centred data."""

import numpy as np
import pytest
from helpers import noise
from numpy.testing import assert_allclose

from unshuffle._core.centring import principal_axes


@pytest.mark.parametrize("shape", [(30, 5), (5, 30), (450, 420)])
def test_principal_axes_are_those_of_the_svd(shape):
    Y = noise(0, *shape) * np.r_[9, 5, np.ones(shape[1] - 2)]
    squares, axes = principal_axes(Y, 2)
    _, roots, vectors = np.linalg.svd(Y)
    assert_allclose(squares, roots[:2] ** 2, rtol=1e-5)
    assert_allclose(np.abs(axes @ vectors[:2].T), np.eye(2), atol=1e-3)
