"""Points with a feature that takes only a few values."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import unshuffle


@pytest.mark.parametrize("k", [3, None])
def test_spectral_clusters_lie_across_the_sheets_of_a_rating(rng, k):
    X, groups = make_blobs(2000, centers=[[0, 0], [5, 0], [0, 5]], random_state=0)
    X = np.column_stack([X, rng.integers(5, size=2000)])
    model = unshuffle.method("spectral", n_clusters=k).fit(X)
    assert adjusted_rand_score(groups, model.labels_) > 0.9
    assert np.mean(model.predict(X + 0.01) == model.labels_) > 0.98


@pytest.mark.parametrize("k", [3, None])
def test_parallel_lines_stay_clusters(rng, k):
    lines = np.arange(900) % 3
    X = np.column_stack([np.linspace(0, 10, 900), lines])
    assert (
        adjusted_rand_score(lines, unshuffle.method("spectral", n_clusters=k).fit_predict(X)) == 1
    )


def test_a_wide_step_is_a_gap(rng):
    sides = np.arange(600) % 2
    X = np.column_stack([rng.normal(size=600) + 8 * (np.arange(600) < 300), 100 * sides])
    labels = unshuffle.method("spectral").fit_predict(X)
    assert not set(labels[sides == 0]) & set(labels[sides == 1])
