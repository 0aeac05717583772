"""Sheets of annotations, however they were saved, and their column of ids."""

import gzip
import io

import pandas as pd
import pytest

import unshuffle
from unshuffle import InputError
from unshuffle.data.annotations.checked import checked_annotations

SAMPLES = pd.Index(["01005", "NA", "Bär", "s4", "s5", "s6", "s7", "s8", "s9"])
CLEAN = """Sample ID,sex,age,scan date
s9,F,70.5,2020-03-14
01005,M,1.5,2020-03-14
NA,F,2,2020-03-14
Bär,M,,2020-11-02
s4,F,40,2020-11-02
s5,M,50,2020-11-02
s6,F,60,2020-03-14
s7,M,61,2020-11-02
s8,,62,2020-11-02
extra,M,3,2020-03-14
"""
SHEET = pd.read_csv(io.StringIO(CLEAN), dtype=str, keep_default_na=False)
TABS = CLEAN.replace(",", "\t")
FORMS = {
    "clean": CLEAN,
    "tabs": TABS,
    "european": CLEAN.replace(",", ";").replace(".", ","),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "excel unicode": TABS.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode("utf-8-sig")),
    "title": "Patients, as of May\n\n" + CLEAN,
    "padded title": "Patients,,,\n,,,\n" + CLEAN,
    "a title that fills its row": "Study X,,as of,2024-01-01\n,Person,Person,Lab\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "note below": CLEAN + "\nSource: the clinic\n",
    "padded cells": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "short header": TABS.removeprefix("Sample ID\t"),
    "row numbers": SHEET.to_csv(),
    "ids last": SHEET[[*SHEET.columns[1:], "Sample ID"]].to_csv(index=False),
    "transposed": SHEET.T.to_csv(header=False),
    "cbioportal": "#Id\tSex\tAge\tScan\n#STRING\tSTRING\tNUMBER\tSTRING\n" + TABS,
    "header as a remark": "#" + TABS,
    "letter case": CLEAN.replace("s4,F", "S4,f"),
    "words for missing": CLEAN.replace(",,2020", ",[Not Available],2020").replace("8,,", "8,N/A,"),
    "day first": CLEAN.replace("2020-03-14", "14.03.2020").replace("2020-11-02", "02.11.2020"),
    "mixed dates": CLEAN.replace("2020-03-14", "3/14/2020", 1).replace(
        "2020-11-02", "2 Nov 2020", 2
    ),
    "a row twice": CLEAN + "s4,F,40,2020-11-02\n",
}


def understood(tmp_path, content, samples=SAMPLES):
    path = tmp_path / "sheet"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return checked_annotations([unshuffle.read_annotations(path, samples)], samples)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_sheet(tmp_path, form):
    known = understood(tmp_path, FORMS[form])
    columns = known.columns.astype(object).where(known.columns.notna(), "")
    assert columns.to_dict("list") == {
        "sex": [*"MFMFMFM", "", "F"],
        "age": [1.5, 2, "", 40, 50, 60, 61, 62, 70.5],
        "scan date": [["2020-03-14", "2020-11-02"][day] for day in (0, 0, 1, 1, 1, 0, 1, 1, 0)],
    }
    assert known.technical == ["scan date"]


def test_a_sheet_without_a_header_keeps_its_first_row(tmp_path):
    assert understood(tmp_path, CLEAN.partition("\n")[2]).columns.loc["s9"].iloc[1] == 70.5


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN + "s4,M,40,2020-11-02\n", "differing rows for s4, in 'sex'"),
        (CLEAN.replace("s4,F", "s4,F, pregnant"), "row of 's4' has more cells"),
        (CLEAN.replace("s4,F", 's4,"F'), "quotation mark"),
        ("id,sex\nx,M\ny,F\n", "No sample of the matrix .* never by position"),
        ("sex\n" + "M\nF\n" * 4 + "M\n", "no annotations"),
    ],
)
def test_sheets_that_would_be_misread_are_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        understood(tmp_path, content)


NUMBERS = pd.Index([str(number) for number in range(1, 10)])
SHUFFLED = pd.DataFrame({"Patient ID": [3, 1, 2, 9, 8, 7, 4, 5, 6], "kind": [*"xxxzzzyyy"]})


@pytest.mark.parametrize("running", ["No", "", "index"])
def test_numeric_ids_win_over_a_running_number(tmp_path, running):
    sheet = SHUFFLED.set_axis(range(1, 10)).rename_axis(running).to_csv()
    known = understood(tmp_path, sheet, NUMBERS)
    assert known.columns["kind"].tolist() == [*"xxxyyyzzz"]
    assert "joined by their column 'Patient ID'" in known.notes[0]


@pytest.mark.parametrize("samples", [NUMBERS, NUMBERS.astype(int)])
@pytest.mark.parametrize("sheet", [SHUFFLED, SHUFFLED.sort_values("kind", ascending=False)])
def test_and_over_the_default_index(samples, sheet):
    assert checked_annotations([sheet], samples).columns["kind"].tolist() == [*"xxxyyyzzz"]


def test_ages_are_never_taken_for_ids(tmp_path):
    sheet = "Patient,age\n" + "".join(f"P{number},{number + 4}\n" for number in range(1, 10))
    with pytest.raises(InputError, match="never by position"):
        understood(tmp_path, sheet, NUMBERS)


def test_a_minus_beside_a_plus_is_a_result(tmp_path):
    columns = understood(tmp_path, CLEAN.replace(",F,", ",-,").replace(",M,", ",+,")).columns
    assert columns["sex"].value_counts().to_dict() == {"+": 4, "-": 4}


def test_one_patient_with_two_differing_rows_is_a_mistyped_id(tmp_path):
    with pytest.raises(InputError, match="differing rows for s4"):
        understood(tmp_path, CLEAN.replace("Sample ID", "Patient").replace("s5", "s4"))


def test_the_rows_of_a_patient_are_merged_where_they_agree(tmp_path):
    sheet = CLEAN.replace("Sample ID", "Patient") + "s4,F,41,\ns8,M,,2020-11-02\ns5,M,51,\n"
    known = understood(tmp_path, sheet)
    assert known.columns.loc["s4"].fillna("").tolist() == ["F", "", "2020-11-02"]
    assert known.columns.loc["s8"].tolist() == ["M", 62, "2020-11-02"]
    assert "differing rows for 2 samples (s4 and s5)" in known.notes[1]
    assert "in 'age'" in known.notes[1]
