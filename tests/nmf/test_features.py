"""Choosing features by metagene."""

import numpy as np
from scipy.stats import entropy

from unshuffle.nmf import metagene_features


def test_features_of_one_metagene_are_selected_and_those_of_two_are_shared():
    components = np.random.default_rng(0).uniform(1, 2, (3, 200))
    components[:, :3], components[:, 3] = 50 * np.eye(3), [40, 0, 30]
    found = metagene_features(components)
    np.testing.assert_allclose(
        found.score, 1 - entropy(components, base=2) / np.log2(3), atol=1e-12
    )
    assert (found.selected[:3].all(), found.metagene[:3].tolist()) == (True, [0, 1, 2])
    assert (found.shared[:4].tolist(), found.loads_on[:, 3].tolist()) == ([0, 0, 0, 1], [1, 0, 1])
