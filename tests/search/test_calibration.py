"""A quick sample of what benchmarks/calibration.py and benchmarks/real_data.py measure in full."""

import batches
import numpy as np
import pytest
from labels_only import discovered_labels
from real_sets import agreement, real_sets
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
    scores = [adjusted_rand_score(truth, discovered_labels(X, runs=20)) for X, truth in draws]
    assert sum(score > 0.7 for score in scores) >= len(SEEDS) - 1


@pytest.mark.parametrize("count", [200, 300, 400, 500])
def test_a_curve_through_a_few_hundred_blood_cells_does_not_hide_their_types(shared_data, count):
    (blood,) = (each for each in real_sets("cells") if each.name == "pbmc3k")
    X, classes = blood.read()
    assert agreement(classes[:count], discovered_labels(X[:count])) > 0.45


@pytest.mark.parametrize(("collection", "least"), [("cohorts", 0.42), ("bulk", 0.41)])
def test_published_classes(shared_data, collection, least):
    """A guard against regressions, a little under the published figures."""
    scores = []
    for each in real_sets(collection):
        X, classes = each.read()
        scores.append(agreement(classes, discovered_labels(X, runs=40, n_jobs=1)))
    assert np.mean(scores) >= least


@pytest.mark.parametrize("name", ["neg_293t", "neg_zheng_b"])
def test_one_kind_of_cell_has_no_groups(shared_data, name):
    (cells,) = (each for each in real_sets("cells without groups") if each.name == name)
    assert not has_groups(cells.read()[0], n_jobs=1)


@pytest.mark.parametrize("strength", [0, 2])
def test_removing_a_hundred_patients_makes_no_groups_and_hides_none(strength):
    X, groups, patients = batches.simulate("pairs", "logs", strength, seed=0)
    labels = discovered_labels(X, annotations=patients, adjust="batch", runs=15)
    assert adjusted_rand_score(groups * strength, labels) == 1


def test_tumours_that_share_no_mutation_are_no_group(shared_data):
    """In these leukemias, the richest samples have little in common but their many mutations."""
    assert not has_groups(unshuffle.read(shared_data / "more_files" / "tcga_laml.maf.gz"))


def test_samples_with_only_mutations_of_their_own_have_no_groups():
    owners = np.random.default_rng(0).integers(40, size=300)
    found = unshuffle.discover((np.arange(40)[:, None] == owners).astype(int), runs=10)
    assert (found.k, found.failures) == (1, [])
