"""Outliers, repeats, replicates and shallow libraries among the samples."""

import numpy as np
import pandas as pd
import pytest
from helpers import TRUTH, discovered
from sklearn.metrics import adjusted_rand_score

import unshuffle


def replicates(rng, sizes, strength):
    conditions = np.repeat(np.arange(len(sizes)), sizes)
    shifts = rng.normal(0, strength, (len(sizes), 500))
    return 7 + shifts[conditions] + rng.normal(size=(len(conditions), 500)), conditions


@pytest.mark.slow
@pytest.mark.parametrize(("sizes", "strength"), [([3] * 8, 1), ([3, 4, 2, 5, 3, 3, 4], 3)])
def test_a_few_conditions_with_replicates_are_the_groups(rng, sizes, strength):
    X, conditions = replicates(rng, sizes, strength)
    assert adjusted_rand_score(conditions, discovered(X).labels) == 1


def test_subtypes_among_replicated_patients_are_the_level_above(rng):
    X, patients = replicates(rng, [3] * 10, 3)
    X[patients % 2 == 1, :150] += 9
    found = discovered(X)
    assert adjusted_rand_score(patients, found.labels) == 1
    assert adjusted_rand_score(patients % 2, found.samples["supergroup"]) == 1
    assert "look like sets of replicates" in found.verdict


@pytest.mark.slow
def test_more_sets_than_there_can_be_groups_count_once_each(rng):
    found = discovered(replicates(rng, [2] * 60, 4)[0])
    assert found.k == 1
    assert "leaves 60 to be compared" in found.verdict


def test_a_kind_with_shallow_libraries_is_a_group(rng):
    shallow = np.arange(40) < 8
    shares = rng.lognormal(0, 1.5, 400) * rng.gamma(10, 0.1, (40, 400))
    shares[shallow, :100] *= 4
    depths = np.where(shallow, 2e4, 2e5)[:, None]
    found = discovered(rng.poisson(depths * shares / shares.sum(axis=1, keepdims=True)))
    assert adjusted_rand_score(shallow, found.labels) == 1


def test_poor_libraries_cost_neither_the_groups_nor_their_own_labels(rng):
    groups = np.arange(60) % 3
    folds = 2 ** (rng.normal(0, 0.8, (3, 2000)) * (rng.random((3, 2000)) < 0.1))
    shares = rng.lognormal(0, 1.8, 2000) * folds[groups] * rng.gamma(6, 1 / 6, (60, 2000))
    depths = np.where(np.arange(60) < 6, 700, 50_000)[:, None]
    found = discovered(rng.poisson(depths * shares / shares.sum(axis=1, keepdims=True)))
    assert found.labels.notna().all()
    assert adjusted_rand_score(groups[6:], found.labels[6:]) == 1


def test_an_outlier_is_flagged_and_makes_no_group(cohort):
    cohort.iloc[4] += np.random.default_rng(1).normal(0, 5, 200)
    found = unshuffle.discover(cohort)
    assert found.samples.loc["s4", ["flag", "confidence"]].tolist() == ["outlier", 0]
    assert found.labels.isna().tolist() == [i == 4 for i in range(30)]
    assert found.labels.dropna().tolist() == TRUTH[1:]


def test_two_tight_groups_of_four_beside_an_outlier():
    rng = np.random.default_rng(0)
    X = (
        rng.normal(0, 0.3, (9, 100))
        + rng.normal(0, [[1], [1], [6]], (3, 100))[[0] * 4 + [1] * 4 + [2]]
    )
    found = unshuffle.discover(X)
    assert found.labels.fillna(0).tolist() == [1] * 4 + [2] * 4 + [0]


def test_repeats_share_the_group_of_their_original(cohort):
    again = cohort[-8:].add_suffix("b", axis=0) + np.random.default_rng(1).normal(0, 0.2, (8, 200))
    found = unshuffle.discover(pd.concat([cohort, again]))
    assert found.samples.loc["s29b", "flag"] == "repeat of s29"
    assert found.labels.tolist() == [2] * 18 + [1] * 20  # numbered by size with the repeats


def test_paired_samples_keep_their_own_groups():
    rng, tissue = np.random.default_rng(0), np.arange(60) % 2
    X = np.repeat(rng.normal(size=(30, 1000)), 2, axis=0) + rng.normal(size=(60, 1000))
    found = unshuffle.discover(X + np.outer(tissue, rng.normal(0, 0.7, 1000)))
    assert found.labels.tolist() == list(tissue + 1)
