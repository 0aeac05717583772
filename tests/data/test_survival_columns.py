"""Times and events of survival, as TCGA, GDC, cBioPortal and clinics write them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import unshuffle
from unshuffle import InputError
from unshuffle.data.annotations.checked import checked_annotations

IDS = pd.Index([f"TCGA-ZZ-A0{number:02}" for number in range(12)])
DAYS = pd.Series([445, 1607, 90, 2283, 718, 1990, 30, 902, 1754, 365, 640, 1210], IDS, float)
DEAD = pd.Series([True, False, True] * 4, IDS)
STATUS = DEAD.map({True: "Dead", False: "Alive"})
DEATH = DAYS.where(DEAD)
# For the dead, the last follow-up is earlier than their death, or absent.
FOLLOW_UP = DAYS.mask(DEAD, DAYS - 25).mask(DEAD & (DAYS > 700))
DIAGNOSIS = pd.Series(pd.date_range("2012-01-05", periods=12, freq="47D"), IDS)


def overall(columns, **options):
    known = checked_annotations([pd.DataFrame(columns)], IDS, **options)
    assert known.endpoints, known.notes
    return known.endpoints[0]


def assert_is_the_truth(found, left_out=()):
    kept = IDS.drop(list(left_out))
    pd.testing.assert_series_equal(found.time.dropna(), DAYS[kept], check_names=False)
    assert found.happened[kept].tolist() == DEAD[kept].tolist()


@pytest.mark.parametrize("missing", [np.nan, "'--", "--", "[Not Applicable]"])
@pytest.mark.parametrize(
    "names",
    [
        ("vital_status", "days_to_death", "days_to_last_follow_up"),
        (
            "demographic.vital_status",
            "demographic.days_to_death",
            "diagnoses.days_to_last_follow_up",
        ),
        (
            "vital_status.demographic",
            "days_to_death.demographic",
            "days_to_last_follow_up.diagnoses",
        ),
        ("vital_status", "death_days_to", "last_contact_days_to"),
        ("patient.vitalstatus", "patient.daystodeath", "patient.daystolastfollowup"),
        ("Status", "Time to death", "Follow-up time"),
        ("Outcome", "Death (days)", "Last follow-up (days)"),
        ("vital_status.x", "days_until_death.x", "Days from diagnosis to last contact"),
    ],
)
def test_the_time_is_that_of_death_for_the_dead_and_of_follow_up_for_the_rest(names, missing):
    decoys = {"year_of_death": DEATH / 100 + 2000, "days_to_lost_to_followup": DAYS + 1}
    cells = [STATUS, *(days.where(days.notna(), missing) for days in (DEATH, FOLLOW_UP))]
    assert_is_the_truth(overall(decoys | dict(zip(names[::-1], cells[::-1], strict=True))))


SPLIT = {"days_to_last_follow_up": FOLLOW_UP, "days_to_death": DEATH, "vital_status": STATUS}


@pytest.mark.parametrize(
    "time", ["days_to_death", "days_to_last_follow_up", "days_to_death,days_to_last_follow_up"]
)
def test_also_if_the_user_names_one_of_the_two(time):
    assert_is_the_truth(overall(SPLIT, survival=(time, "vital_status")))


def test_without_a_status_those_with_a_time_of_death_are_dead():
    assert_is_the_truth(overall({"days_to_death": DEATH, "days_to_last_followup": FOLLOW_UP}))


@pytest.mark.parametrize("name", ["days to death (registry)", "Deceased when"])
def test_follow_up_never_dates_deaths_beside_a_column_that_may(name):
    columns = {"status": STATUS, "days_to_last_follow_up": DAYS, name: DEATH}
    known = checked_annotations([pd.DataFrame(columns)], IDS)
    assert not known.endpoints
    assert f"'{name}' may hold the time of death" in known.notes[0]
    alone = "days_to_last_follow_up,days_to_last_follow_up"
    assert_is_the_truth(overall(columns, survival=(alone, "status")))


def test_an_event_that_is_not_death_keeps_its_own_time():
    relapse = {"time": DAYS / 2, "event": pd.Series([1, 0] * 6, IDS)}
    columns = relapse | {"days_to_death": DEATH, "days_to_last_follow_up": FOLLOW_UP}
    first, second = checked_annotations([pd.DataFrame(columns)], IDS).endpoints
    assert (first.name, first.happened.tolist()) == ("time", [True, False] * 6)
    assert_is_the_truth(second)


def test_a_time_of_death_for_everyone_does_not_make_everyone_dead():
    columns = {"days_to_death": DEATH.fillna(0), "days_to_last_follow_up": FOLLOW_UP}
    assert "does not show who died" in checked_annotations([pd.DataFrame(columns)], IDS).notes[0]
    assert_is_the_truth(overall(columns | {"Outcome": STATUS}))


def test_the_living_with_a_time_of_death_are_named():
    found = overall(SPLIT | {"days_to_death": DEATH.mask(IDS[1] == IDS, 5)})
    assert_is_the_truth(found)
    assert f"without an event in 'vital_status': {IDS[1]}" in found.notes[1]


def test_a_vital_status_without_a_time_is_mentioned():
    known = checked_annotations([pd.DataFrame({"Vital status": STATUS, "Überleben": DAYS})], IDS)
    assert "No time was recognised for 'Vital status'" in known.notes[0]


def test_two_units_become_one():
    columns = {"status": STATUS, "days to death": DEATH, "follow-up (weeks)": FOLLOW_UP / 7}
    assert_is_the_truth(overall(columns))


def test_a_ready_made_survival_time_wins_over_a_last_follow_up():
    columns = {"DAYS_LAST_FOLLOWUP": FOLLOW_UP, "OS_STATUS": STATUS, "OS_DAYS": DAYS}
    assert_is_the_truth(overall(columns))


def test_a_death_without_a_time_is_left_out_by_name():
    found = overall(SPLIT | {"days_to_death": DEATH.drop(IDS[0])})
    assert_is_the_truth(found, left_out=IDS[:1])
    assert f"1 sample with an event but no time: {IDS[0]}" in found.notes[1]


@pytest.mark.parametrize("time", [-7, -np.inf, 99999])
def test_so_is_an_impossible_time(time):
    found = overall({"OS": DEAD.astype(int), "OS.days": DAYS.mask(IDS[1] == IDS, time)})
    assert_is_the_truth(found, left_out=[IDS[1]])
    assert f"an impossible time: {IDS[1]} ({time:g})" in found.notes[1]


def test_a_typo_in_one_of_two_columns_never_leaves_the_other_to_stand_alone():
    known = checked_annotations(
        [pd.DataFrame(SPLIT | {"days_to_death": DEATH.replace(90, "9o")})], IDS
    )
    assert not known.endpoints
    assert f"it is '9o' for '{IDS[2]}'" in known.notes[0]


@pytest.mark.parametrize("mark", [",", ".", " ", "'"])
def test_thousands_may_be_marked(mark):
    times = DAYS.map("{:,.0f}".format).str.replace(",", mark)
    assert_is_the_truth(overall({"time": times, "event": DEAD}))


def test_where_nothing_shows_what_a_comma_is_the_cell_is_named():
    known = checked_annotations(
        [pd.DataFrame({"time": (DAYS + 1000).map("{:,.0f}".format), "event": DEAD})], IDS
    )
    assert "it is '1,445'" in known.notes[0]


def test_a_medical_history_is_not_taken_for_survival():
    columns = {"PANCREATITIS": DEAD, "PANCREATITIS_DAYS_TO": -DEATH, "OS_DAYS": DAYS, "OS": DEAD}
    known = checked_annotations([pd.DataFrame(columns)], IDS)
    assert [each.name for each in known.endpoints] == ["OS_DAYS"]
    assert "not analysed" not in " ".join(known.notes)


def dated(days, spelling="%Y-%m-%d"):
    return (DIAGNOSIS + pd.to_timedelta(days, "D")).dt.strftime(spelling)


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%d-%b-%Y", "%F %T"])
@pytest.mark.parametrize("layout", ["one end", "two ends", "no status"])
def test_dates_give_days_since_diagnosis(spelling, layout):
    columns = {"Date of birth": dated(-20_000), "Date of diagnosis": dated(0, spelling)}
    if layout == "one end":
        columns["last_contact"] = dated(DAYS, spelling)
    else:
        columns["Date of death"] = dated(DEATH, spelling)
        columns["Last follow-up date"] = dated(FOLLOW_UP, spelling)
    if layout != "no status":
        columns["Vital status"] = STATUS
    assert_is_the_truth(overall(columns))


def test_dates_of_any_name_can_be_named():
    columns = {"OP": dated(0), "Ende": dated(DAYS), "tot": DEAD}
    assert_is_the_truth(overall(columns, survival=("OP,Ende", "tot")))
    columns |= {"Date of death": dated(DEATH), "Last seen": dated(FOLLOW_UP)}
    assert_is_the_truth(overall(columns | {"dead": DEAD}, survival=("OP,Last seen", "dead")))
    with pytest.raises(InputError, match="START,END"):
        overall(columns, survival=("Ende", "tot"))


@pytest.mark.parametrize(
    ("ends", "cause"),
    [
        ([f"{day}/3/2020" for day in range(1, 13)], "whether the day or the month comes first"),
        (["13/3/2020", "3/13/2020"] * 6, "whether the day or the month comes first"),
        (["ongoing", *dated(DAYS)[1:]], "'ongoing', which is no date"),
    ],
)
def test_dates_that_are_in_doubt_are_never_guessed(ends, cause):
    sheet = pd.DataFrame({"diagnosis date": dated(0), "last seen": ends, "status": STATUS})
    known = checked_annotations([sheet], IDS)
    assert not known.endpoints
    assert cause in known.notes[0]


@pytest.mark.parametrize("date", ["31/2/2020", "3//2020", "1999-01-01"])
def test_an_impossible_date_leaves_out_its_patient(date):
    ends = [date, *dated(DAYS)[1:]]
    found = overall({"diagnosis date": dated(0), "last seen": ends, "status": STATUS})
    assert_is_the_truth(found, left_out=IDS[:1])
    assert f"an impossible time: {IDS[0]}" in found.notes[-1]


@pytest.mark.slow
@given(st.randoms(use_true_random=False), st.lists(st.sampled_from(list(IDS)), max_size=30))
def test_rows_of_earlier_visits_change_nothing_in_any_order(random, patients):
    visits = [
        (patient, random.randrange(int(DAYS[patient])), None, "Alive")
        for patient in [*IDS[:2], *patients]
    ]
    last = pd.DataFrame(SPLIT).itertuples(name=None)
    rows = [*visits, *last]
    random.shuffle(rows)
    sheet = pd.DataFrame(rows, columns=["bcr_patient_barcode", *SPLIT])
    assert_is_the_truth(checked_annotations([sheet], IDS).endpoints[0])


def test_of_several_relapses_the_first_counts():
    first = pd.DataFrame({"RFS_DAYS": DAYS, "RFS_STATUS": DEAD.astype(int)})
    later = first[DEAD].assign(RFS_DAYS=3000)
    sheet = pd.concat([later, first, later.assign(RFS_STATUS=0)]).rename_axis("patient")
    assert_is_the_truth(checked_annotations([sheet], IDS).endpoints[0])


def test_a_patient_with_neither_time_nor_status_is_named():
    found = overall(
        {"os_days": DAYS.drop(IDS[1]), "vital_status": STATUS.drop(IDS[1]), "age": DAYS}
    )
    assert_is_the_truth(found, left_out=[IDS[1]])
    assert f"leaves out 1 sample with an unknown status: {IDS[1]}." in found.notes[-1]


def test_time_and_status_may_come_from_two_sheets():
    sheet = pd.DataFrame(SPLIT)
    sheets = [sheet[["vital_status"]][::-1], sheet.drop(columns="vital_status")]
    assert_is_the_truth(checked_annotations(sheets, IDS).endpoints[0])


def by_pandas(shared_data, name):
    """Each endpoint of a published sheet, as a time and an event by id."""
    path = shared_data / name
    if "gdc" in name:
        sheet = pd.read_csv(path, sep="\t", na_values="'--", index_col="cases.submitter_id")
        dead = sheet["demographic.vital_status"] == "Dead"
        time = sheet["demographic.days_to_death"].where(
            dead, sheet["diagnoses.days_to_last_follow_up"].to_numpy()
        )
        return [(time.groupby(level=0).max(), dead.groupby(level=0).max())]
    if "cbioportal" in name:
        sheet = pd.read_csv(
            path, sep="\t", skiprows=4, na_values="[Not Available]", index_col="PATIENT_ID"
        )
        return [
            (sheet[f"{end}_MONTHS"], sheet[f"{end}_STATUS"].str[0] == "1") for end in ("OS", "DFS")
        ]
    sheet = pd.read_csv(path, sep="\t", index_col=0)
    if "xena" in name:
        return [(sheet["_TIME_TO_EVENT"], sheet["_EVENT"] == 1)]
    time = sheet["days_to_last_followup"]
    return [(time.where(time >= 0), sheet["Overall_Survival_Status"] == 1)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "barcode_end", "counts"),
    [
        ("gdc_clinical_2025.tsv", "", [(33, 8)]),
        ("gdc_clinical_2025.tsv", "-01A-11R-A41C-07", [(33, 8)]),
        ("cbioportal_data_clinical_patient.txt", "-01", [(185, 100), (141, 84)]),
        ("xena_TCGA-LUAD.survival.tsv", "", [(738, 269)]),
        ("tcga_laml_annot.tsv", "", [(188, 122)]),
    ],
)
def test_published_sheets_give_what_pandas_computes(shared_data, name, barcode_end, counts):
    expected = by_pandas(shared_data, f"more_files/{name}")
    samples = expected[0][0].index + barcode_end
    sheet = unshuffle.read_annotations(shared_data / "more_files" / name, samples)
    known = checked_annotations([sheet], samples)
    assert "not analysed" not in " ".join(known.notes)
    for found, (time, happened), count in zip(known.endpoints, expected, counts, strict=True):
        timed = time.notna().to_numpy()
        np.testing.assert_array_equal(found.time, time)
        np.testing.assert_array_equal(found.happened[timed], happened[timed])
        assert (timed.sum(), happened[timed].sum()) == count


@pytest.mark.parametrize(
    ("name", "events", "samples"),
    [
        ("tcga_clinical_truth.tsv", 14, 24),
        ("tcga_clinical_mixed.tsv", 14, 24),
        ("tcga_clinical.csv", 14, 24),
        ("gdc_one_row.tsv", 14, 24),
        ("gdc_two_rows.tsv", 14, 24),
        ("negative_followup.tsv", 14, 23),
        ("cbio_patients.tsv", 12, 24),
    ],
)
def test_sheets_like_those_that_users_reported(shared_data, run, name, events, samples):
    folder = shared_data / "reported"
    said = run("inspect", folder / "tcga_counts.csv", "--annotations", folder / name).stdout
    assert f"{events} events among {samples} samples" in said
    assert "not analysed" not in said


TIMES = [5, 8, 12, 20, 33, 41]
HAPPENED = [True, False, True, True, False, True]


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
