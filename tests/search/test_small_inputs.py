"""Experiments with few samples, and tables with few values."""

import numpy as np
import pandas as pd
import pytest
from helpers import agree

import unshuffle
from unshuffle.discovery import has_groups


def experiment(rng, sizes, effect=1.5, features=2000):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    shape = len(sizes), features
    shifts = effect * rng.normal(size=shape) * (rng.random(shape) < 0.3)
    return 8 + shifts[labels] + rng.normal(size=(len(labels), features)), labels


def test_three_against_three_with_one_poor_sample(rng):
    X, truth = experiment(rng, [3, 3])
    X[0] += 3 * rng.normal(size=X.shape[1])
    assert agree(unshuffle.discover(X, runs=5).labels, truth)


@pytest.mark.parametrize("effect", [1.5, 3])
def test_three_conditions_in_duplicate(rng, effect):
    X, truth = experiment(rng, [2, 2, 2], effect)
    assert agree(unshuffle.discover(X, runs=5).labels, truth)


@pytest.mark.slow
@pytest.mark.parametrize(("patients", "conditions"), [(4, 2), (5, 2), (4, 3)])
def test_adjusting_for_a_few_patients_invents_no_groups(rng, patients, conditions):
    def search(effect):
        X, truth = experiment(rng, [patients] * conditions, effect, features=500)
        sheet = pd.DataFrame({"patient": list("abcde"[:patients]) * conditions})
        found = unshuffle.discover(pd.DataFrame(X), annotations=sheet, adjust="patient", runs=5)
        return found, truth

    assert sum(search(0)[0].k > 1 for _ in range(6)) <= 1
    found, truth = search(2)
    assert agree(found.labels, truth)


def test_rounding_neither_hides_groups_nor_makes_any(rng):
    ages = np.r_[rng.normal(30, 4, 300), rng.normal(70, 4, 350)].round()[:, None]
    found = unshuffle.discover(ages, runs=5)
    assert found.sizes.tolist() == [350, 300]
    assert not found.repeats.any()
    assert unshuffle.discover(ages[:300], runs=5).k == 1


def test_the_steps_of_one_scale_are_no_groups(rng):
    assert sum(has_groups(rng.binomial(4, 0.5, (100, 1))) for _ in range(30)) <= 3


@pytest.mark.parametrize("blanks", [0, 1, 15, 45])
def test_blanks_in_a_column_of_yes_or_no_make_no_groups(rng, blanks):
    def table():
        values = np.column_stack([rng.normal(25, 4, (150, 4)), rng.random(150) < 0.5])
        values[:blanks, -1] = np.nan
        return values

    assert sum(has_groups(table()) for _ in range(8)) <= 1


@pytest.mark.parametrize(("seed", "factor"), [(12, 2.2), (15, 2.08)])
def test_a_repeat_of_an_outlier_shares_its_fate(seed, factor):
    X, _ = experiment(np.random.default_rng(0), [15, 15], 3, features=200)
    rng = np.random.default_rng(seed)
    far = X[0] + factor * rng.normal(size=200)
    X = np.vstack([X, far, far + 0.5 * rng.normal(size=200)])
    labels = unshuffle.discover(X, k=2, runs=5).labels
    assert labels.iloc[30:].isna().all() or labels.iloc[30:].eq(labels.iloc[0]).all()


def test_the_methods_name_only_the_k_that_were_run(rng):
    found = unshuffle.discover(experiment(rng, [2] * 12, 3, features=200)[0], runs=5)
    assert (found.k, found.settings["parted"]) == (12, True)
    assert max(found.settings["k"]) == 8
