import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.stats import mannwhitneyu
from sklearn.cluster import BisectingKMeans
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score

import unshuffle
from unshuffle import InputError
from unshuffle.catalog import CATALOG
from unshuffle.metrics import misplaced

TRUTH = [1] * 18 + [2] * 12


def test_golub_has_three_leukemias(golub, golub_found):
    assert golub_found.k == 3
    assert misplaced(golub[1], golub_found.labels) <= 2
    assert golub_found.sizes.is_monotonic_decreasing
    assert golub_found.confidence.between(0, 1).all()
    assert len(golub_found.disagreements) <= 3


def test_golub_markers_are_the_known_ones(golub_found):
    leading = golub_found.markers.query("rank <= 5").groupby("group")["feature"].agg(set)
    assert {"X82240_rna1_at", "M89957_at"} <= leading[1]  # TCL1 and IGB mark B cells
    assert {"M27891_at", "M84526_at"} <= leading[2]  # CST3 and adipsin mark AML
    assert {"X04145_at", "X76223_s_at"} <= leading[3]  # CD3G and MAL mark T cells


def test_brunets_procedure_on_golub(golub):
    found = unshuffle.discover(golub[0], k=range(2, 6), method="nmf")
    assert (found.k, found.chosen_by) == (3, "cophenetic")
    assert misplaced(golub[1], found.labels) <= 2
    assert (found.survey["cophenetic"][:2] > 0.99).all()


@pytest.mark.parametrize(
    "method", [None, *(n for n in CATALOG if CATALOG[n].discovers), BisectingKMeans()]
)
def test_any_method_finds_groups_and_none_in_noise(cohort, method):
    found = unshuffle.discover(cohort, k=range(2, 5), method=method, runs=10)
    assert found.labels.tolist() == TRUTH
    assert unshuffle.discover(cohort.iloc[:, 30:], k=range(2, 5), method=method, runs=10).k == 1


def test_effect_sizes_match_their_definitions(cohort):
    found = unshuffle.discover(cohort)
    top = found.markers.query("group == 2").iloc[0]
    values = found.marker_values[top["feature"]]
    inside, outside = values[18:], values[:18]
    pooled = np.sqrt((11 * inside.var() + 17 * outside.var()) / 28)
    assert top["effect_size"] == pytest.approx((inside.mean() - outside.mean()) / pooled, rel=1e-4)
    assert top["auc"] == pytest.approx(mannwhitneyu(inside, outside).statistic / (12 * 18))
    assert set(found.markers.query("group == 2")["feature"][:30]) == set(cohort.columns[:30])


def test_markers_come_from_features_too_quiet_for_the_search():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 6001))
    X[:12, :300] += 3
    X[:, -1] = rng.normal(0, 0.05, 30) + (np.arange(30) >= 12)
    assert 6000 in unshuffle.discover(X).markers["feature"].to_numpy()


def test_a_group_can_be_marked_by_what_it_lacks():
    X = np.random.default_rng(0).normal(8, 1, (45, 600))
    X[:20, :40] += 4
    X[20:35, 40:80] += 4
    X[35:, 80:120] -= 6
    top = unshuffle.discover(X).markers.query("group == 3 and rank <= 40")
    assert set(top["feature"]) == set(range(80, 120))
    assert (top["effect_size"] < -3).all()


def test_fixed_k_still_reports_the_evidence(cohort):
    found = unshuffle.discover(cohort.iloc[:, 30:], k=3)
    assert (found.k, found.structure, found.survey["k"].tolist()) == (3, "none", [3])
    assert "arbitrary" in found.verdict


def test_a_gradient_is_called_a_continuum():
    rng = np.random.default_rng(0)
    found = unshuffle.discover(
        rng.normal(size=(80, 500)) + np.outer(rng.random(80), rng.normal(0, 3, 500))
    )
    assert (found.k, found.structure) == (1, "continuum")
    assert found.markers.empty


def test_a_group_that_splits_again_is_nested():
    rng = np.random.default_rng(0)
    part = np.repeat([0, 1, 2], [28, 22, 30])
    X = rng.normal(size=(80, 600))
    X[part == 2, :150] += 4
    X[part == 1, 150:220] += 2
    found = unshuffle.discover(X, k=2)
    assert found.splits["parent"].tolist() == ["1"]
    assert found.samples["subgroup"].tolist() == np.array(["1a", "1b", "2"])[part].tolist()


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


@pytest.mark.parametrize(
    ("sizes", "noise"), [((3, 3, 3), 1), ((4, 4, 4, 4), 1), ((27, 3), 1), ((10,) * 6, 0)]
)
def test_plain_groups_in_small_designs(sizes, noise):
    rng, truth = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    X = rng.normal(0, 2, (len(sizes), 500))[truth] + rng.normal(0, noise, (len(truth), 500))
    assert unshuffle.discover(X).labels.tolist() == list(truth + 1)


def test_three_groups_along_one_feature():
    X = np.repeat([0, 20, 40], 30) + np.random.default_rng(0).normal(size=90)
    assert unshuffle.discover(X[:, None]).labels.tolist() == [1] * 30 + [2] * 30 + [3] * 30


def test_steps_between_codes_are_no_groups_and_equal_answers_no_repeats():
    rng = np.random.default_rng(0)
    for X in (rng.integers(1, 6, (100, 2)), rng.integers(0, 2, (100, 5))):
        found = unshuffle.discover(X)
        assert found.k == 1
        assert (found.samples["flag"] == "").all()


def test_repeats_share_the_group_of_their_original(cohort):
    again = cohort[-8:].add_suffix("b", axis=0) + np.random.default_rng(1).normal(0, 0.2, (8, 200))
    found = unshuffle.discover(pd.concat([cohort, again]))
    assert found.samples.loc["s29b", "flag"] == "repeat of s29"
    assert found.labels.tolist() == [2] * 18 + [1] * 20  # numbered by size with the repeats


def test_paired_samples_keep_their_own_groups():
    rng, tissue = np.random.default_rng(0), np.arange(60) % 2
    X = np.repeat(rng.normal(size=(30, 1000)), 2, axis=0) + rng.normal(size=(60, 1000))
    found = unshuffle.discover(X + np.outer(tissue, rng.normal(0, 0.7, 1000)))
    assert "30 close relatives" in " ".join(found.steps)
    assert found.labels.tolist() == list(tissue + 1)


def test_an_empty_sample_stays_in_the_output(cohort):
    cohort.loc["s2"] = np.nan
    found = unshuffle.discover(cohort)
    assert found.samples.index.tolist() == cohort.index.tolist()
    assert found.samples.loc["s2", "flag"] == "empty"
    assert found.k == 2


def test_units_of_a_table_do_not_matter():
    X, cultivar = load_wine(return_X_y=True)
    found, rescaled = (unshuffle.discover(X * unit) for unit in (1, 10.0 ** np.arange(-6, 7)))
    assert adjusted_rand_score(cultivar, found.labels.fillna(0)) > 0.8
    assert found.labels.equals(rescaled.labels)


def test_same_answer_whatever_the_threads(golub):
    one, three = (unshuffle.discover(golub[0], random_state=5, n_jobs=jobs) for jobs in (1, 3))
    for table in ("samples", "survey", "markers", "evidence", "metagenes"):
        pd.testing.assert_frame_equal(getattr(one, table), getattr(three, table), check_exact=True)


def test_containers_agree_and_are_left_unchanged():
    rng = np.random.default_rng(0)
    X = rng.binomial(2, rng.beta(1, 1, (2, 300))[np.arange(24) % 2])
    floats = X.astype(float)
    floats.flags.writeable = False
    found = [unshuffle.discover(data) for data in (X, floats, sparse.csr_array(X), pd.DataFrame(X))]
    assert found[0].k == 2
    assert all(other.samples.equals(found[0].samples) for other in found)


def test_a_cohort_larger_than_what_is_tested_and_stored():
    rng = np.random.default_rng(0)
    truth = (rng.random(1300) < 0.12).astype(int)
    found = unshuffle.discover(rng.normal(size=(1300, 100)) + np.outer(truth, rng.normal(size=100)))
    assert misplaced(truth, found.labels.fillna(0)) == 0
    assert found.consensus[2].shape == (1000, 1000)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"k": 31}, "too many groups for 30"),
        ({"k": range(2, 30)}, "too many groups for 30"),
        ({"k": 1}, "2 or more"),
        ({"k": 2.5}, "whole number"),
        ({"runs": 1}, "comparing runs"),
        ({"method": "kmaens"}, "Did you mean 'kmeans'"),
        ({"method": 3}, "no clusterer"),
        ({"n_jobs": 0}, "threads"),
        ({"random_state": -1}, "seed"),
    ],
)
def test_bad_settings_are_refused_before_any_work(cohort, options, cause):
    with pytest.raises(InputError, match=cause):
        unshuffle.discover(cohort, progress=lambda *_: pytest.fail("work began"), **options)


def test_bad_matrices_are_refused_with_the_place(cohort):
    for data, cause in [
        (cohort.assign(g5="high"), "'g5' holds 'high' in sample 's0'"),
        (cohort.assign(g5=-np.inf), "'g5' in sample 's0' is infinite"),
        (cohort.rename(index={"s1": "s0"}), "repeat: s0"),
        (cohort[:1], "1 sample"),
        (np.outer(np.arange(1, 11), np.geomspace(1, 999, 60)), "only in their overall level"),
        (np.ones((10, 10)), "nothing to group by"),
        (sparse.csr_array((6_000_000, 50)), "limit"),
        (sparse.csr_array((30_000, 50)), "nothing to group by"),
        ("cohort.csv", "unshuffle.read"),
    ]:
        with pytest.raises(InputError, match=cause):
            unshuffle.discover(data)


@settings(max_examples=120)
@given(
    arrays(
        float,
        st.tuples(st.integers(6, 16), st.sampled_from([1, 2, 3, 9, 60])),
        elements=st.sampled_from([0, 1, 2, 7, 0.5, -3, 1e6, 1e-9, np.nan]),
    ),
    st.sampled_from([None, 2]),
)
def test_any_small_matrix_gives_a_sound_result_or_a_refusal(X, k):
    try:
        found = unshuffle.discover(X, k, runs=5, n_jobs=1)
    except InputError:
        return
    assert sorted(found.labels.dropna().unique()) == list(range(1, found.k + 1))
    assert not found.failures
    assert found.confidence.between(0, 1).all()
    assert np.isfinite(found.markers.drop(columns="feature").to_numpy(float)).all()
