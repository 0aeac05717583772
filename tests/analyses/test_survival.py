"""The log-rank test and the survival curves."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy import stats

import unshuffle
from unshuffle.analyses.survival import log_rank


@given(st.integers(0, 10_000))
def test_for_two_groups_the_log_rank_test_is_scipys(seed):
    rng = np.random.default_rng(seed)
    time, happened, groups = rng.integers(1, 12, 30), rng.random(30) < 0.7, np.arange(30) % 2
    sides = (
        stats.CensoredData.right_censored(time[groups == g], ~happened[groups == g]) for g in (0, 1)
    )
    assert log_rank(time, happened, groups)[1] == pytest.approx(stats.logrank(*sides).pvalue)


def test_for_three_groups_it_is_that_of_r():
    # survdiff(Surv(time, happened) ~ groups) of R's package survival, on the same numbers.
    index = np.arange(24)
    time, happened, groups = (index * 7) % 11 + 3 * (index % 3) + 1, index % 4 > 0, index % 3
    assert log_rank(time, happened, groups) == pytest.approx((5.54476157, 0.06251300), rel=1e-6)


@pytest.mark.slow
def test_curves_and_test_from_end_to_end(cohort, run, tmp_path):
    cohort.T.to_csv("cohort.csv")
    sheet = {
        "t": [*range(20, 38), 1, 2, 2, 3, *range(4, 12)],
        "e": [0, 1] * 9 + [1, 1, 0] + [1] * 9,
    }
    pd.DataFrame(sheet, cohort.index).to_csv("sheet.csv")
    options = ["discover", "cohort.csv", "--annotations", "sheet.csv", "-o", "out", "--time", "t"]
    assert run(*options).exit_code == 2
    assert "Survival (t): log-rank p = " in run(*options, "--event", "e").stdout
    curve = pd.read_csv("out/survival.csv").query("group == 2")[:3]
    assert curve["at_risk"].tolist() == [12, 11, 9]
    np.testing.assert_allclose(curve["survival"], np.cumprod([11 / 12, 10 / 11, 8 / 9]), 1e-5)
    assert unshuffle.load("out").associations["p_value"][0] < 1e-5
    assert (tmp_path / "out/figures/survival.svg").exists()
