"""Groups in logs, which lie on a high baseline."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import unshuffle


def logs_on_a_high_level(rng):
    groups = np.arange(60) % 3
    shifts = rng.normal(0, 0.6, (3, 300)) * (rng.random((3, 300)) < 0.2)
    return 25 + shifts[groups] + rng.normal(0, 0.3, (60, 300)), groups


@pytest.mark.parametrize("name", ["snmf-kim-park", "snmf-gao-church", "snmf-hoyer"])
def test_sparse_nmf_finds_groups_in_logs(rng, name):
    X, groups = logs_on_a_high_level(rng)
    model = unshuffle.method(name, n_clusters=3, n_init=1, random_state=0).fit(X)
    assert adjusted_rand_score(groups, model.labels_) == 1
    assert (model.predict(X) == model.labels_).all()
    assert np.std(model.inverse_transform(model.weights_) - X) < 0.33


@pytest.mark.parametrize("prepare", [None, False])
def test_the_default_fit_finds_groups_in_logs(rng, prepare):
    X, groups = logs_on_a_high_level(rng)
    found = unshuffle.cluster(X, 3, prepare=prepare)
    assert adjusted_rand_score(groups, found.labels) == 1
