"""Dynamic time warping."""

import numpy as np
import pandas as pd
from helpers import seeds
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose

from unshuffle.similarity import (
    warping_distances,
)


def test_warping_of_two_short_series():
    series = [[0, 1, 2, 1, 0], [0, 0, 1, 3, 1]]
    distances = warping_distances(series, window=None, standardise=False)
    assert_allclose(distances, [[0, 1.41421], [1.41421, 0]], atol=1e-5)


def warped(a, b, reach):
    cost = np.full((len(a) + 1, len(b) + 1), np.inf)
    cost[0, 0] = 0
    for i, j in np.ndindex(len(a), len(b)):
        if -max(len(a) - len(b), 0) - reach <= j - i <= max(len(b) - len(a), 0) + reach:
            cost[i + 1, j + 1] = (a[i] - b[j]) ** 2 + min(cost[i, j : j + 2].min(), cost[i + 1, j])
    return np.sqrt(cost[-1, -1])


@given(seeds, st.sampled_from([0, 0.1, 0.3, 1]), st.sampled_from([1, 2]))
def test_warping_agrees_with_the_recurrence(seed, window, n_jobs):
    rng = np.random.default_rng(seed)
    series = [rng.normal(size=length) for length in rng.integers(1, 20, 3)]
    reach = 99 if window == 1 else int(window * np.median([len(row) for row in series]))
    expected = [[warped(a, b, reach) for b in series] for a in series]
    assert_allclose(warping_distances(series, window, False, n_jobs), expected)


def test_warping_with_padding_gaps_and_constants():
    nan = np.nan
    table = [[1, 2, 3, 4, 2], [1e200, nan, 3e200, 4e200, 2e200], [0.1] * 3 + [nan] * 2, [7] * 5]
    distances = warping_distances(pd.DataFrame(table))
    assert_allclose(distances[[0, 2, 0], [1, 3, 3]], [0, 0, np.sqrt(5)], atol=1e-12)
