"""Sparing an annotation when a batch is removed."""

import numpy as np
import pandas as pd
import pytest
from helpers import agree, rngs
from hypothesis import given
from sklearn.metrics import adjusted_rand_score

import unshuffle
from unshuffle import InputError
from unshuffle.data.annotations.checked import centred_columns, checked_annotations
from unshuffle.preprocessing import remove_effects
from unshuffle.preprocessing._protection import protected_effects

BATCH = np.repeat([0, 1], 20)
KIND = np.repeat([0, 1, 0, 1], [18, 2, 2, 18])
SHEET = pd.DataFrame({"batch": BATCH, "kind": KIND})
QUICK = {"annotations": SHEET, "adjust": "batch", "runs": 10, "n_jobs": 1}


def design(labels):
    return centred_columns(pd.DataFrame({"labels": labels}).astype(str))


def batched(rng, p=600):
    return rng.normal(8, 1, (40, p)) + np.outer(BATCH, rng.normal(0, 2, p))


def test_clear_effects_are_kept_as_by_joint_least_squares(rng):
    X = batched(rng) + np.outer(KIND, rng.choice([-9, 9], 600))
    of_batch = np.linalg.lstsq(np.column_stack([BATCH, KIND, np.ones(40)]), X)[0][0]
    adjusted = remove_effects(X, design(BATCH), None, BATCH, design(KIND))
    np.testing.assert_allclose(adjusted.values, X - np.outer(BATCH - 0.5, of_batch), atol=1e-9)


def test_noise_is_seldom_taken_for_an_effect_even_if_features_are_correlated(rng):
    def noise():
        return batched(rng, 200) + rng.normal(size=(40, 2)) @ rng.normal(size=(2, 200))

    found = [protected_effects(noise(), design(BATCH), design(KIND)).any() for _ in range(200)]
    assert np.mean(found) <= 0.03


@given(rngs)
def test_a_category_that_differs_sets_no_others_apart(rng):
    kinds = np.where(np.arange(40) % 4 == 2, 2, KIND)
    X = batched(rng)
    X[kinds == 2, :200] += 4
    effects = protected_effects(X, design(BATCH), design(kinds))
    assert np.mean(effects[2, :200] - effects[0, :200]) == pytest.approx(4, abs=0.3)
    assert np.mean((effects[1] - effects[0]) ** 2) < 0.1  # least squares gives 0.55


@pytest.mark.slow
def test_groups_that_go_with_the_batch_are_saved_and_none_is_invented(rng, tmp_path):
    X = batched(rng)
    found = unshuffle.discover(X, protect="kind", **QUICK)
    assert found.k == 1
    assert "this result says nothing about that" in found.verdict
    assert "there was none to protect" in found.steps[-1]

    X[:, :100] += 3 * KIND[:, None]
    found = unshuffle.discover(X, protect="Kind", **QUICK)
    assert agree(found.labels, KIND)
    assert "protected 'kind', so the groups' agreement with it is no independent" in found.verdict
    assert agree(found.predict(X, details=True)["nearest"], KIND)
    unshuffle.save(found, tmp_path / "out")
    assert unshuffle.load(tmp_path / "out").verdict == found.verdict


@pytest.mark.slow
def test_bladder_cancer_is_told_from_normal_tissue(shared_data, run):
    stored = np.load(shared_data / "biology" / "bladder.npz")
    ids = stored["sample_names"]
    pd.DataFrame({"cancer": stored["y"], "batch": stored["y_batch"]}, ids).to_csv("sheet.csv")
    options = ["--annotations", "sheet.csv", "--adjust", "batch", "--protect", "cancer"]
    run("discover", shared_data / "biology" / "bladder.npz", *options, "--runs", 10, "-o", "out")
    assert adjusted_rand_score(stored["y"] == "Cancer", unshuffle.load("out").labels) > 0.9


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"protect": "knid"}, "Did you mean 'kind'"),
        ({"protect": "batch"}, "both removed and protected"),
        ({"protect": "kind", "adjust": None}, "takes adjust= too"),
        ({"protect": "site"}, "alike in 'batch' never differ in it"),
    ],
)
def test_what_cannot_be_protected_is_refused_before_any_work(rng, options, cause):
    sheet = SHEET.assign(site=[None, *BATCH[1:]])
    options = QUICK | {"annotations": sheet} | options
    with pytest.raises(InputError, match=cause):
        unshuffle.discover(batched(rng), progress=lambda *_: pytest.fail("work began"), **options)


def test_a_category_in_a_batch_of_its_own_is_pointed_out():
    sheet = pd.DataFrame({"batch": [*"aaaabbbbcccc"], "kind": [*"xxyyxxyyzzzz"]})
    known = checked_annotations([sheet], sheet.index, adjust=["batch"], protect=["kind"])
    assert "could not be protected" in known.notes[-1]
