"""Matching the ids of a matrix with those of its annotations."""

import pandas as pd
import pytest
from helpers import TRUTH
from hypothesis import given, strategies as st

import unshuffle
from unshuffle import InputError
from unshuffle.data.annotations.checked import checked_annotations
from unshuffle.data.annotations.join import joined as join
from unshuffle.data.ids import FEATURE_SPELLINGS, SAMPLE_SPELLINGS, match_ids


def test_row_numbers_are_never_taken_for_ids():
    samples = pd.Index([str(number) for number in range(1, 10)])
    with pytest.raises(InputError, match="never by position"):
        checked_annotations([pd.DataFrame({"sex": [*"MFMFMFMFM"]})], samples)


@pytest.mark.parametrize(
    ("samples", "ids", "joined"),
    [
        (["X7b.1", "a.b"], ["a-b", "7b-1"], [1, 0]),
        (["a.b", "c"], ["a-b", "a b", "c"], [None, 2]),
        (["x/WT_1.sorted.bam", "x/WT_2.bam"], ["WT_2", "WT_1"], [1, 0]),
        (["TCGA-A1-A0SD-01", "TCGA.A1.A0SD.11"], ["x", "TCGA-A1-A0SD"], [1, 1]),
        (["TCGA-A1-A0SD-11", "c"], ["TCGA-A1-A0SD-01", "c"], [None, 1]),
        (["=1+1", "-dox", "+dox"], ["'+dox", "'-dox", "'=1+1"], [2, 1, 0]),
        (["01005", "01010"], ["1010", "1005"], [1, 0]),
        (["01005", "01010"], ["01010", "1005"], [None, 0]),
    ],
)
def test_ids_are_joined_only_where_one_can_be_meant(samples, ids, joined):
    found = join([pd.Series(range(len(ids)), ids, name="row")], pd.Index(samples))
    assert [None if pd.isna(row) else int(row) for row in found.cells["row"]] == joined
    assert found.notes


PATIENTS = [f"TCGA-ZZ-A00{number}" for number in range(9)]
TUMOURS = [f"{patient}-01" for patient in PATIENTS]
NORMALS = [f"{patient}-11" for patient in PATIENTS]


def sample_sheet(barcodes):
    patients = [barcode[:12] for barcode in barcodes]
    kinds = ["tumour" if barcode[13] == "0" else "normal" for barcode in barcodes]
    columns = {"PATIENT_ID": patients, "SAMPLE_ID": barcodes, "kind": kinds}
    return pd.DataFrame(columns).to_csv(index=False)


def kinds_of(tmp_path, sheet, samples):
    (tmp_path / "sheet").write_text(sheet)
    table = unshuffle.read_annotations(tmp_path / "sheet", samples)
    return join([table], pd.Index(samples)).cells["kind"].fillna("").tolist()


@pytest.mark.parametrize("n_normals", [1, 9])
@pytest.mark.parametrize(("in_matrix", "in_sheet"), [("", ""), ("A-11R-A00Z-07", ""), ("", "A")])
def test_a_normal_sample_never_takes_the_row_of_its_tumour(
    tmp_path, n_normals, in_matrix, in_sheet
):
    samples = [barcode + in_matrix for barcode in TUMOURS + NORMALS[:n_normals]]
    of_tumours = sample_sheet([barcode + in_sheet for barcode in TUMOURS])
    assert kinds_of(tmp_path, of_tumours, samples) == ["tumour"] * 9 + [""] * n_normals
    of_both = sample_sheet([barcode + in_sheet for barcode in NORMALS + TUMOURS])
    assert kinds_of(tmp_path, of_both, samples) == ["tumour"] * 9 + ["normal"] * n_normals


def test_not_even_if_no_tumour_is_in_the_matrix(tmp_path):
    with pytest.raises(InputError, match="No sample of the matrix"):
        kinds_of(tmp_path, sample_sheet(TUMOURS), NORMALS)


def test_nor_if_only_some_rows_name_their_sample(tmp_path):
    sheet = sample_sheet(TUMOURS)
    for barcode in TUMOURS[2:]:
        sheet = sheet.replace(barcode, "")
    assert kinds_of(tmp_path, sheet, TUMOURS[:2] + NORMALS) == ["tumour"] * 2 + [""] * 9


def test_a_column_of_matched_normals_leaves_it_a_sheet_of_patients(tmp_path):
    sheet = pd.DataFrame({"patient": PATIENTS, "matched_normal": NORMALS, "kind": "x"})
    assert kinds_of(tmp_path, sheet.to_csv(index=False), TUMOURS) == ["x"] * 9


def test_the_vials_of_a_sample_are_merged(tmp_path):
    sheet = sample_sheet([barcode + vial for barcode in TUMOURS for vial in "AB"])
    assert kinds_of(tmp_path, sheet, TUMOURS) == ["tumour"] * 9


ids = st.lists(st.text("aAX1.-_", min_size=1, max_size=3), max_size=8, unique=True)


@given(ids, ids, st.sampled_from([SAMPLE_SPELLINGS, FEATURE_SPELLINGS]))
def test_matching_is_one_to_one_exact_first_and_blind_to_order(wanted, offered, spellings):
    def pairs(wanted, offered):
        places = match_ids(wanted, offered, spellings).places
        return {name: offered[at] for name, at in zip(wanted, places, strict=True) if at >= 0}

    found = pairs(wanted, offered)
    assert len(set(found.values())) == len(found)
    assert all(found[name] == name for name in set(wanted) & set(offered))
    assert found == pairs(wanted[::-1], offered[::-1])


def test_ids_that_r_respelt_are_joined_and_never_altered(cohort):
    sheet = pd.Series(TRUTH, [f"{i}b-1" for i in range(30)], name="kind")[::-1]
    found = unshuffle.discover(cohort.set_axis([f"X{i}b.1" for i in range(30)]), annotations=sheet)
    assert (found.labels.index[7], found.associations["strength"][0]) == ("X7b.1", 1)
    assert "the changes that R makes to names ('X0b.1' is '0b-1')" in found.steps[0]
