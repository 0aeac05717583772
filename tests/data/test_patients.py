"""In survival each patient counts once, however many samples they gave."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import unshuffle
from unshuffle.data.annotations.checked import checked_annotations

PATIENTS = [f"TCGA-ZZ-A{number:03}" for number in range(20)]
OUTCOMES = pd.DataFrame({"time": np.arange(20) * 7 + 5, "event": [1, 0, 1, 1] * 5}, PATIENTS)
SAMPLES = pd.Index([f"s{number}" for number in range(30)])
OF_SAMPLES = OUTCOMES.iloc[[*range(20), *range(10)]].reset_index(names="who").set_axis(SAMPLES)


def counting(sheet, samples):
    (endpoint,) = checked_annotations([sheet], samples).endpoints
    return list(endpoint.times_among(samples).index)


def test_the_primary_tumour_stands_for_a_patient_unless_it_has_no_group():
    samples = pd.Index([f"{patient}-{part}" for part in ("11", "06", "01") for patient in PATIENTS])
    known = checked_annotations([OUTCOMES], samples)
    assert list(known.endpoints[0].times_among(samples).index) == list(samples[40:])
    assert list(known.endpoints[0].times_among(samples[:40]).index) == list(samples[20:40])
    assert "15 events among 20 patients" in known.notes[-2]
    assert "leaves out 40 further samples" in known.notes[-1]


@pytest.mark.parametrize("heading", ["PATIENT_ID", "patient", "Subject no", "cases.submitter_id"])
@pytest.mark.parametrize("delay", [0, 1])
def test_a_column_names_the_patients(heading, delay):
    sheet = OF_SAMPLES.rename(columns={"who": heading})
    sheet.loc[SAMPLES[20:], "time"] -= delay
    assert counting(sheet, SAMPLES) == list(SAMPLES[:20])


@pytest.mark.parametrize(
    "column",
    [
        {"case": OF_SAMPLES["event"]},
        {"donor": ["related", "unrelated", "twin"] * 10},
        {"mouse": [*range(15)] * 2},
        {"patient": [None] * 30},
    ],
)
def test_categories_and_numbers_that_start_again_do_not(column):
    sheet = OF_SAMPLES.drop(columns="who").assign(time=range(1, 31), **column)
    assert counting(sheet, SAMPLES) == list(SAMPLES)


@pytest.mark.slow
def test_the_curves_and_the_test_are_those_of_the_patients(cohort):
    sheet = OF_SAMPLES.rename(columns={"who": "patient"})
    order = [*range(10), *range(20, 28), *range(10, 20), 28, 29]
    found = unshuffle.discover(cohort.set_axis(SAMPLES[order]), 2, annotations=sheet, runs=10)
    sides = (
        stats.CensoredData.right_censored(half["time"], half["event"] == 0)
        for half in (OUTCOMES[:10], OUTCOMES[10:])
    )
    test = found.associations.set_index("annotation").loc["time"]
    assert (test["n"], test["p_value"]) == (20, pytest.approx(stats.logrank(*sides).pvalue))
    assert found.survival.groupby("group")["at_risk"].max().tolist() == [10, 10]
