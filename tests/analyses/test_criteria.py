"""The criteria for k."""

import numpy as np
import pytest

import unshuffle
from unshuffle.analyses.criteria import gap_statistic, residuals
from unshuffle.search.settings import check_settings


@pytest.mark.parametrize("k", [1, 2, 4])
def test_the_gap_statistic_finds_k_and_one_in_a_box(k):
    rng = np.random.default_rng(0)
    points = rng.random((120, 4)) + 5 * np.eye(4)[np.arange(120) % k]
    assert gap_statistic(points, range(2, 7), 0)["gap_pick"].idxmax() == k


def test_residuals_vanish_and_bend_at_the_true_rank():
    rng = np.random.default_rng(0)
    values = np.eye(4)[np.arange(40) % 4] @ rng.gamma(0.5, 1, (4, 100))
    table = residuals(values, "log", range(2, 7), check_settings())
    assert (table["rss_bend"].idxmax(), table["rss"][4] < 1e-4 * table["rss"][3]) == (4, True)
    assert table["rmse"][2] == pytest.approx(np.sqrt(table["rss"][2] / 4000))


@pytest.mark.slow
@pytest.mark.parametrize("method", [None, "nsnmf"])
def test_every_criterion_is_in_the_survey(cohort, method):
    survey = unshuffle.discover(cohort, k=range(2, 5), method=method, runs=5).survey
    names = "cophenetic dispersion pac rmse rss rss_bend gap silhouette dunn weight_sparseness"
    assert np.isfinite(survey[names.split()]).all(axis=None)
    assert survey["rss"].is_monotonic_decreasing
