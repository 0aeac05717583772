"""`unshuffle.cluster` without a k."""

from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import unshuffle


def test_a_fit_by_anomalous_patterns_is_given_a_k():
    X, groups = make_blobs(600, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    found = unshuffle.cluster(X, method="ikmeans", kind="points")
    assert adjusted_rand_score(groups, found.labels) == 1
