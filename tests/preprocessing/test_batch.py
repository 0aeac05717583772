"""Removing the effects of batches and covariates."""

import helpers
import numpy as np
import pandas as pd
import pytest

import unshuffle
from unshuffle import InputError
from unshuffle.metrics import misplaced
from unshuffle.preprocessing import remove_effects

TRUTH = np.array(helpers.TRUTH)


def test_numbered_batches_of_any_name_are_removed_as_batches(cohort):
    data, sheet = with_batches(cohort, np.arange(30) % 8)
    found = unshuffle.discover(data, annotations=sheet.rename("Charge"), adjust="Charge")
    assert found.labels.tolist() == list(TRUTH)


def test_removing_a_batch_that_is_the_groups_is_explained(cohort):
    found = unshuffle.discover(
        cohort, annotations=pd.Series(TRUTH, cohort.index, name="b"), adjust="b"
    )
    assert "coincide with 'b' were removed" in found.verdict


def with_batches(cohort, batch):
    shifts = np.random.default_rng(1).normal(0, 2, (batch.max() + 1, cohort.shape[1]))
    return cohort + shifts[batch], pd.Series(batch, cohort.index, name="batch")


@pytest.mark.slow
@pytest.mark.parametrize(
    "batch",
    [np.arange(30) % 2, np.arange(30) % 5, np.array([0] * 15 + [1] * 3 + [0] * 2 + [1] * 10)],
    ids=["two", "five", "uneven make-up"],
)
def test_adjusting_uncovers_the_groups_and_invents_none(cohort, batch):
    data, sheet = with_batches(cohort, batch)
    assert unshuffle.discover(data, annotations=sheet).confounders == ["batch"]
    data.iloc[::4, ::7] = np.nan
    found = unshuffle.discover(data, annotations=sheet, adjust="batch")
    assert found.labels.tolist() == list(TRUTH)
    assert unshuffle.discover(data.iloc[:, 30:], annotations=sheet, adjust="batch").k == 1


def test_new_samples_of_known_batches_are_placed(cohort):
    data, sheet = with_batches(cohort, np.arange(30) % 2)
    new = np.arange(30) % 5 == 0
    found = unshuffle.discover(data[~new], annotations=sheet, adjust="batch")
    assert misplaced(TRUTH[new], found.predict(data[new])["group"].fillna(0)) == 0


def test_the_adjustment_is_the_least_squares_one():
    rng = np.random.default_rng(0)
    X, design = (
        rng.normal(size=(40, 300)),
        np.column_stack([np.arange(40) % 2, rng.normal(size=40)]),
    )
    adjusted = remove_effects(X, design, np.zeros(X.shape, bool), np.arange(40) % 2)
    full = np.column_stack([np.ones(40), design])
    np.testing.assert_allclose(
        adjusted.values, X - full @ np.linalg.lstsq(full, X)[0] + X.mean(axis=0), atol=1e-12
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"adjust": "bacth"}, "no column 'bacth'. Did you mean 'batch'"),
        ({"adjust": "gappy"}, "empty or unreadable for s0"),
        ({"adjust": "same"}, "the same in every sample"),
        ({"adjust": "name"}, "different in nearly every sample"),
        ({"adjust": "batch", "annotations": None}, "no annotations were given"),
        ({"annotations": "sheet.csv"}, "sheet.csv: cannot be read"),
        ({"annotations": {"batch": TRUTH}}, "a DataFrame or Series"),
    ],
)
def test_bad_annotations_are_refused_before_any_work(cohort, options, cause):
    columns = {"batch": TRUTH, "gappy": [None, *TRUTH[1:]], "same": 1, "name": cohort.index}
    options = {"annotations": pd.DataFrame(columns, cohort.index)} | options
    with pytest.raises(InputError, match=cause):
        unshuffle.discover(cohort, progress=lambda *_: pytest.fail("work began"), **options)


@pytest.mark.slow
def test_the_annotations_show_which_way_round_and_a_batch_may_be_in_the_matrix(cohort, run):
    data, batch = with_batches(cohort, np.arange(30) % 2)
    data.assign(freezer=batch).to_csv("cohort.csv")
    pd.Series(TRUTH, cohort.index, name="kind").to_csv("sheet.csv")
    result = run("discover", "cohort.csv", "--annotations", "sheet.csv", "--adjust", "freezer")
    assert result.stderr.startswith("Samples are in rows (the annotations name them)")
    assert "of 18 and 12" in result.stdout
    assert "go with kind." in result.stdout
