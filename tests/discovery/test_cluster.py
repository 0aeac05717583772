"""What `unshuffle.cluster` prepares and chooses by default, and what it then says."""

import numpy as np
import pandas as pd
import pytest
from helpers import TRUTH, agree
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import unshuffle


def test_a_fit_by_anomalous_patterns_is_given_a_k():
    X, groups = make_blobs(600, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    found = unshuffle.cluster(X, method="ikmeans", kind="points")
    assert adjusted_rand_score(groups, found.labels) == 1


def test_b_and_t_cells_are_told_apart_by_default(shared_data):
    stored = np.load(shared_data / "biology" / "all.npz")
    assert agree(unshuffle.cluster(stored["X"], 2, n_jobs=1).labels, stored["y"])


@pytest.mark.parametrize("method", ["nmf", "kmeans", "coclustering"])
def test_a_table_is_prepared_unless_that_is_turned_off(counts, method):
    for prepare in (None, True, False):
        found = unshuffle.cluster(counts, 2, method=method, prepare=prepare, n_jobs=1)
        assert any("look like counts" in step for step in found.steps) == (prepare is not False)


def test_compare_can_leave_the_values_as_they_are(counts):
    deep = counts.mul(np.where(np.arange(30) % 2, 10, 1), axis=0)
    options = {"methods": ["ward"], "n_jobs": 1}
    assert agree(unshuffle.compare(deep, 2, **options).labels, TRUTH)
    assert not agree(unshuffle.compare(deep, 2, prepare=False, **options).labels, TRUTH)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (5, {}),
        (5, {"method": "ward"}),
        (30, {"kind": "points"}),
        (30, {"method": "nmf", "kind": "points"}),
        (30, {"method": "nmf", "kind": "one-unit"}),
        (30, {"method": "ls-nmf"}),
        (30, {"image_shape": (10, 20)}),
    ],
)
def test_what_is_no_table_to_prepare_is_taken_as_it_is(cohort, rows, options):
    found = unshuffle.cluster(cohort[-rows:], 2, n_jobs=1, **options)
    assert any("as they are" in step for step in found.steps)
    assert not found.failures


def test_a_metagene_without_samples_is_no_group(tmp_path):
    X = np.repeat([[9.0, 1, 1, 1], [1, 9, 1, 1]], [20, 10], axis=0)
    found = unshuffle.cluster(X, 3, method="snmf-kim-park", prepare=False, n_jobs=1)
    assert (found.k, list(found.sizes), found.weights.shape[1]) == (2, [20, 10], 3)
    assert "2 groups, of 20 and 10. 1 further metagene gave no group." in found.verdict
    assert not [each for each in unshuffle.save(found, tmp_path / "out") if "figure" in each]


@pytest.mark.parametrize("scale", ["log", "counts"])
def test_a_bicluster_has_all_its_planted_features(rng, scale):
    planted = np.zeros((45, 4000), bool)
    for number in range(3):
        planted[12 * number : 12 * (number + 1), 1000 * number : 1000 * (number + 1)] = True
    logs = rng.normal(7, 1.5, 4000) + 2 * planted + rng.normal(0, 0.6, planted.shape)
    X = logs if scale == "log" else rng.poisson(2**logs)
    found = unshuffle.bicluster(X, 3, n_init=2, n_jobs=1)
    assert found.k == 3
    for number in (1, 2, 3):
        samples = found.members(number).to_numpy(int)
        wanted = set(np.flatnonzero(planted[samples[0]]))
        features = set(found.members(number, "feature"))
        assert len(features & wanted) > 0.95 * len(features | wanted)
        assert set(np.flatnonzero(planted[:, min(wanted)])) == set(samples)


def segments(rng, n=300):
    groups = rng.integers(3, size=n)
    numbers = np.array([[0, 0, 8], [8, 0, 0], [0, 8, 0]])[groups] + rng.normal(size=(n, 3))
    coins = {"a": rng.choice(["yes", "no"], n), "b": rng.choice([*"xyz"], n)}
    return pd.DataFrame(numbers).add_prefix("q").assign(**coins, c=rng.integers(2, size=n)), groups


def test_random_categories_do_not_cut_up_the_groups_of_a_mixed_table(rng):
    table, groups = segments(rng)
    assert agree(unshuffle.cluster(table, n_jobs=1).labels, groups)
    assert unshuffle.cluster(table, residual=1, n_jobs=1).k > 3


def test_categories_that_bear_each_other_out_give_the_groups(rng):
    groups = rng.integers(3, size=300)
    cells = np.where(rng.random((300, 8)) < 0.1, rng.integers(3, size=(300, 8)), groups[:, None])
    table = pd.DataFrame(np.column_stack([cells, rng.integers(2, size=(300, 3))])).map("v{}".format)
    assert adjusted_rand_score(unshuffle.cluster(table, n_jobs=1).labels, groups) > 0.95


def test_a_single_category_is_its_own_groups():
    table = pd.DataFrame({"colour": ["red", "blue", "green"] * 20})
    assert agree(unshuffle.cluster(table, n_jobs=1).labels, table["colour"])


def test_customers_and_penguins_fall_into_their_three_kinds(shared_data):
    folder = shared_data / "reported"
    customers = unshuffle.cluster(folder / "cust.csv", kind="mixed", n_jobs=1)
    assert agree(customers.labels, pd.read_csv(folder / "cust_truth.csv")["truth"])
    penguins = unshuffle.cluster(folder / "peng.csv", kind="mixed", n_jobs=1)
    assert agree(penguins.labels, pd.read_csv(folder / "peng.csv")["species"])


def test_a_group_is_described_by_the_categories_that_it_has():
    table = pd.DataFrame({"sex": ["female"] * 30 + ["male"] * 20, "town": [*"a" * 30, *"bc" * 10]})
    said = unshuffle.cluster(table, 2, n_jobs=1).descriptions["description"]
    assert "sex=female in 100% (60% overall)" in said[1]
    assert " in 0%" not in " ".join(said)
