"""The kernels of least-squares NMF, beside NumPy in float64."""

import numpy as np
import pytest

from unshuffle.nmf._squares import HALS_FLOOR, Squares, _sweep
from unshuffle.nmf._thin_products import ThinSquares


@pytest.mark.parametrize(("n", "p", "k"), [(1, 1, 1), (8, 64, 4), (13, 257, 5), (70, 1000, 11)])
def test_thin_products_are_those_of_numpy(rng, n, p, k):
    X = rng.random((n, p))
    weights = rng.random((n, k), np.float32)
    components = rng.random((k, p), np.float32)
    squares = ThinSquares(X, 2)
    np.testing.assert_allclose(squares.with_components(components), X @ components.T / 2, 1e-5)
    np.testing.assert_allclose(squares.with_weights(weights), weights.T @ X / 2, 1e-5)
    expected = Squares(X, 2).error(weights, components)
    assert squares.error(weights, components) == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize("length", [1, 128, 300])
def test_a_sweep_sets_each_row_to_its_best(rng, length):
    other = rng.random((5, 40), np.float32)
    gram = other @ other.T
    products = other @ rng.random((40, length), np.float32)
    factor = rng.random((5, length), np.float32)
    expected = factor.astype(float)
    for row in [*range(5)] * 3:
        step = (products[row] - gram[row] @ expected) / gram[row, row]
        expected[row] = np.maximum(expected[row] + step, HALS_FLOOR)
    _sweep(factor, gram, products, 3)
    np.testing.assert_allclose(factor, expected, atol=1e-5)
