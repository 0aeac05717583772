"""Groups within a group."""

import numpy as np

import unshuffle


def test_a_group_that_splits_again_is_nested():
    rng = np.random.default_rng(0)
    part = np.repeat([0, 1, 2], [28, 22, 30])
    X = rng.normal(size=(80, 600))
    X[part == 2, :150] += 4
    X[part == 1, 150:220] += 2
    found = unshuffle.discover(X, k=2)
    assert found.splits["parent"].tolist() == ["1"]
    assert found.samples["subgroup"].tolist() == np.array(["1a", "1b", "2"])[part].tolist()
