"""The features that mark each group."""

import numpy as np
import pytest
from scipy.stats import mannwhitneyu
from sklearn.metrics import roc_auc_score

import unshuffle
from unshuffle.analyses.markers import rank_markers
from unshuffle.search.statistics import GroupStatistics, auc_against_rest


def test_golub_markers_are_the_known_ones(golub_found):
    leading = golub_found.markers.query("rank <= 5").groupby("group")["feature"].agg(set)
    assert {"X82240_rna1_at", "M89957_at"} <= leading[1]  # TCL1 and IGB mark B cells
    assert {"M27891_at", "M84526_at"} <= leading[2]  # CST3 and adipsin mark AML
    assert {"X04145_at", "X76223_s_at"} <= leading[3]  # CD3G and MAL mark T cells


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


@pytest.mark.slow
def test_groups_without_a_strong_marker_get_a_ranked_table_and_a_remark(tmp_path):
    X = np.random.default_rng(0).normal(size=(120, 1000))
    X[:60, :500] += 0.6
    found = unshuffle.discover(X)
    assert (found.markers.query("group == 1 and rank <= 50")["feature"] < 500).all()
    assert (found.markers["effect_size"] > 0).all()
    unshuffle.save(found, tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "No single feature tells groups 1 and 2 from the rest" in page


def test_auc_counts_ties_and_weights_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    values = rng.poisson(2, (60, 5)).astype(float)
    inside = np.arange(60) < 20
    weights = rng.uniform(1, 5, 60)
    expected = [roc_auc_score(inside, column, sample_weight=weights) for column in values.T]
    np.testing.assert_allclose(auc_against_rest(values, inside, weights), expected)


def markers_of(X, labels):
    return rank_markers(GroupStatistics(X, labels), one_unit=X.shape[1] > 40)


@pytest.mark.parametrize(("k", "size"), [(2, 3), (2, 40), (6, 2), (50, 2), (50, 3), (3, 500)])
def test_markers_are_the_features_that_differ_and_few_others(rng, k, size):
    labels = np.repeat(np.arange(k), size)
    X = rng.normal(size=(len(labels), 2000)) * rng.lognormal(0, 0.2, 2000)
    X += 6 * (np.arange(2000) // 20 == labels[:, None])
    markers = markers_of(X, labels)
    planted = markers["feature"] // 20 == markers["group"] - 1
    assert planted.mean() > 0.95
    assert planted.sum() > 0.9 * 20 * k
    assert (markers["rank"] == markers.groupby("group").cumcount() + 1).all()


def test_neither_noise_nor_a_significant_trifle_is_a_marker(rng):
    labels = np.arange(40_000) % 2
    X = rng.normal(size=(40_000, 3)) + np.outer(labels, [3, 0.1, 0])
    assert markers_of(X, labels)["feature"].tolist() == [0]


def test_one_wild_value_does_not_mark_a_pair(rng):
    labels = np.repeat(np.arange(20), 2)
    X = rng.normal(size=(40, 500))
    X[:, 0] = 0
    X[0, 0] = 50
    assert markers_of(X, labels).empty


def test_groups_without_markers_still_get_their_report(rng, tmp_path):
    found = unshuffle.discover(rng.normal(size=(12, 3000)), k=2, runs=10, n_jobs=1)
    assert found.markers.empty
    assert not unshuffle.save(found, tmp_path / "out")
