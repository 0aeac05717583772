"""A quick sample of what benchmarks/calibration.py and benchmarks/cohorts.py measure in full."""

import numpy as np
import pytest
from simulate import WITH_GROUPS, WITHOUT_GROUPS, with_groups, without_groups
from sklearn.metrics import adjusted_rand_score

import unshuffle
from unshuffle.discovery import has_groups

pytestmark = pytest.mark.slow

SEEDS = range(500, 506)


@pytest.mark.parametrize("kind", WITHOUT_GROUPS)
def test_data_without_groups_is_rarely_called_grouped(kind):
    def alarms(seeds):
        draws = (without_groups(kind, seed, 60, 1000) for seed in seeds)
        return sum(map(has_groups, draws))

    # Two alarms in six can be chance, and rounding decides the close ones. More draws then decide,
    # at the same share.
    first = alarms(SEEDS)
    assert first <= 1 or first + alarms(range(506, 530)) <= 5


@pytest.mark.parametrize("kind", WITH_GROUPS)
def test_planted_groups_are_recovered(kind):
    draws = (with_groups(kind, seed, 80, 2000) for seed in SEEDS)
    scores = [
        adjusted_rand_score(truth, unshuffle.discover(X, runs=20).labels.fillna(0))
        for X, truth in draws
    ]
    assert sum(score > 0.7 for score in scores) >= len(SEEDS) - 1


def test_published_cohorts(shared_data):
    scores = []
    for path in sorted(shared_data.glob("expression/*.npz")):
        with np.load(path) as cohort:
            X, classes = cohort["X"], cohort["y"]
        found = unshuffle.discover(X)
        cuts = found.labels, found.samples[f"k{len(set(classes))}"]
        scores.append([adjusted_rand_score(classes, cut.fillna(0)) for cut in cuts])
    at_chosen_k, at_true_k = np.mean(scores, axis=0)
    assert at_chosen_k >= 0.42
    assert at_true_k >= 0.46
