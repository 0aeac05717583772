"""The approximate singular value decomposition, and the memoised attribute."""

import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest
from scipy import sparse

from unshuffle._core.centring import leading_svd
from unshuffle._core.memo import memoised


@pytest.mark.parametrize("form", [np.float32, np.float64, sparse.csr_array])
def test_components_above_noise_are_those_of_the_exact_decomposition(rng, form):
    X = rng.normal(size=(300, 8)) @ rng.normal(size=(8, 200)) + rng.normal(size=(300, 200))
    left, roots, right = leading_svd(form(X), 8)
    exact = np.linalg.svd(X, full_matrices=False)
    assert roots == pytest.approx(exact.S[:8], rel=1e-4)
    best = exact.U[:, :8] * exact.S[:8] @ exact.Vh[:8]
    np.testing.assert_allclose(left * roots @ right, best, atol=0.02)


@pytest.mark.parametrize("rank", [0, 2])
def test_components_past_the_rank_are_empty(rng, rank):
    X = np.float32(rng.normal(size=(60, rank)) @ rng.normal(size=(rank, 50)))
    left, roots, right = leading_svd(X, 5)
    assert roots[rank:] == pytest.approx(0, abs=0.05)
    np.testing.assert_allclose(left * roots @ right, X, atol=1e-3)


def test_an_attribute_is_worked_out_once_and_for_several_objects_at_a_time():
    together = Barrier(2, timeout=10)

    class Slow:
        calls = 0

        @memoised
        def value(self):
            self.calls += 1
            together.wait()
            time.sleep(0.01)
            return id(self)

    objects = [Slow(), Slow()] * 2
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda each: each.value, objects)) == list(map(id, objects))
    assert [each.calls for each in objects] == [1] * 4
