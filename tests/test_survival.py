import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy import stats

import unshuffle
from unshuffle import InputError
from unshuffle.analyses.survival import log_rank
from unshuffle.data.annotations.checked import checked_annotations

TIMES = [5, 8, 12, 20, 33, 41]
HAPPENED = [True, False, True, True, False, True]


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


def endpoints(columns, **options):
    sheet = pd.DataFrame(columns, [f"s{i}" for i in range(6)])
    return checked_annotations([sheet], sheet.index, **options)


@pytest.mark.parametrize(
    ("time", "event", "no", "yes"),
    [
        ("time", "event", 0, 1),
        ("Survival (months)", "Vital status", "Alive", "DEAD"),
        ("OS_MONTHS", "OS_STATUS", "0:LIVING", "1:DECEASED"),
        ("PFI.time", "PFI", 0.0, 1.0),
        ("futime", "fustat", False, True),
        ("os_days", "death", "no", "yes"),
    ],
)
def test_usual_names_and_codes_are_recognised(time, event, no, yes):
    others = {"age": TIMES[::-1], "ER status": ["0", "1"] * 3}
    (found,) = endpoints(
        others | {time: TIMES, event: [yes if h else no for h in HAPPENED]}
    ).endpoints
    assert (found.time.tolist(), found.happened.tolist()) == (TIMES, HAPPENED)


@pytest.mark.parametrize(
    ("event", "no", "yes"), [("status", 1, 2), ("censored", 1, 0), ("Survival status", "yes", "no")]
)
def test_codes_that_go_either_way_are_never_guessed(event, no, yes):
    columns = {"time": TIMES, event: [yes if h else no for h in HAPPENED]}
    known = endpoints(columns)
    assert not known.endpoints
    assert f"'{event}=VALUE'" in known.notes[0]
    with pytest.raises(InputError, match="not plain which"):
        endpoints(columns, survival=("time", event))
    (found,) = endpoints(columns, survival=("time", f"{event}={yes}")).endpoints
    assert found.happened.tolist() == HAPPENED


@pytest.mark.parametrize("event", ["survived", "CNSR", "Disease free"])
def test_nor_are_names_that_say_the_opposite(event):
    with pytest.raises(InputError, match="not plain which"):
        endpoints({"t": TIMES, event: HAPPENED}, survival=("t", event))


def test_several_values_can_be_events():
    columns = {"t": TIMES, "state": ["DOD", "well", "DOC", "DOD", "well", "DOC"]}
    assert (
        endpoints(columns, survival=("t", "state=DOD,DOC")).endpoints[0].happened.tolist()
        == HAPPENED
    )


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        ([-time for time in TIMES], "impossible for most samples, such as -5 for 's0'"),
        (["> 60", *TIMES[1:]], "'> 60' for 's0'"),
        ([t if h else None for t, h in zip(TIMES, HAPPENED, strict=True)], "follow-up too"),
    ],
)
def test_unusable_times_are_refused(times, cause):
    with pytest.raises(InputError, match=cause):
        endpoints({"t": times, "e": HAPPENED}, survival=("t", "e"))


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
