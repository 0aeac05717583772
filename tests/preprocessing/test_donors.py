"""Aligning single cells from several donors."""

import numpy as np
import pandas as pd
import pytest
from single_cells import donor_cells
from sklearn.metrics import adjusted_rand_score

import unshuffle
from unshuffle.preprocessing import offsets_by_state, remove_effects, shared_states
from unshuffle.search import thresholds


def discovered(X, donors):
    sheet = pd.Series(donors, name="donor")
    return unshuffle.discover(X, annotations=sheet, adjust="donor", runs=10, n_jobs=1)


def test_offsets_go_and_a_kind_that_one_donor_alone_has_stays(rng):
    donors, kinds = rng.permutation(np.repeat([[0, 0], [0, 1], [0, 2], [1, 0], [1, 1]], 200, 0)).T
    centres = rng.normal(0, 1, (3, 100))
    X = (
        centres[kinds]
        + rng.normal(0, 0.4, (2, 3, 100))[donors, kinds]
        + rng.normal(size=(1000, 100))
    )
    states = shared_states(X, donors, np.arange(1000), "log")
    design = np.eye(2)[donors]
    X = remove_effects(X, design, None, donors, states=states).values
    X -= offsets_by_state(X, donors, states, design, np.empty((1000, 0)))
    means = pd.DataFrame(X).groupby([kinds, donors]).mean()
    for kind in (0, 1):
        assert np.std(means.loc[kind, 0] - means.loc[kind, 1]) < 0.15  # 0.57 before
    assert np.corrcoef(means.loc[2, 0] - means.loc[0, 0], centres[2] - centres[0])[0, 1] > 0.9


def test_small_cohorts_and_small_batches_get_one_shift_each(rng):
    X = rng.normal(size=(600, 60))
    assert shared_states(X[:400], np.arange(400) % 2, np.arange(400), "log") is None
    assert shared_states(X, np.arange(600) % 20, np.arange(600), "log") is None


@pytest.mark.slow
@pytest.mark.parametrize("n", [1200, 6000], ids=["in memory", "in blocks, and not all searched"])
def test_donors_that_differ_in_make_up_and_by_kind(n, monkeypatch):
    monkeypatch.setattr(thresholds, "MOST_SEARCHED", 2000)
    X, kinds, donors = donor_cells(n + 300, 600, [4, 3, 2, 2], evenness=1)
    found = discovered(X[:n], donors[:n])
    assert (found.k, found.failures) == (4, [])
    assert adjusted_rand_score(kinds[:n], found.labels.fillna(0)) > 0.95
    assert adjusted_rand_score(kinds[n:], found.predict(X[n:])["group"].fillna(0)) > 0.9


@pytest.mark.slow
def test_aligning_invents_no_groups():
    X, _, donors = donor_cells(800, 600, [1])
    assert discovered(X, donors).k == 1
