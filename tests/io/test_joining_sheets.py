"""Sheets whose ids are written otherwise than the matrix's, or that have more than a table."""

import json
from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import unshuffle
from unshuffle import InputError
from unshuffle.data.annotations.join import joined

KINDS = [*"aabbbabb"]
NAMES = [f"S{number:02}" for number in range(1, 9)]


def cells_of(tmp_path, sheet, samples):
    (tmp_path / "sheet").write_text(sheet, "utf-8")
    return joined(
        [unshuffle.read_annotations(tmp_path / "sheet", samples)], pd.Index(samples)
    ).cells


def sheet_of(ids, heading="run"):
    return pd.DataFrame({heading: ids, "kind": KINDS})[::-1].to_csv(index=False)


@pytest.mark.parametrize(
    "pattern",
    [
        r"D:\runs\{}.d",
        "/data/{0}/{0}.d/",
        r"\\server\ms\{0}\{0}.RAW",
        "{}.wiff",
        "{}.wiff.scan",
        "{}.raw.dia",
        "{}.mzML.gz",
        "{}_Grn.idat",
        "{}.fastq.gz",
        "LFQ intensity {}",
        "{}.AVG_Beta",
        "D..runs.2024_{}_DIA.d",
    ],
)
def test_what_surrounds_an_id_is_overlooked_on_either_side(tmp_path, pattern):
    long = list(map(pattern.format, NAMES))
    assert cells_of(tmp_path, sheet_of(NAMES), long)["kind"].tolist() == KINDS
    assert cells_of(tmp_path, sheet_of(long), NAMES)["kind"].tolist() == KINDS


@pytest.mark.parametrize(
    ("in_matrix", "in_sheet"),
    [
        (r"D:\a\{}.raw", "/b/{}.mzML"),
        (normalize("NFD", "Bär_{}"), "Bär_{}"),
        ("BÄR_{}.raw", normalize("NFD", "bär_{}")),
        ("liver\n{}", "liver {}"),
        ("liver {}", "liver\r\n{}"),
        ("liver\xa0{}", "liver  {}"),
    ],
)
def test_both_sides_may_be_stored_differently(tmp_path, in_matrix, in_sheet):
    samples = list(map(in_matrix.format, NAMES))
    matrix = pd.DataFrame(np.eye(8), [f"g{row}" for row in range(8)], samples)
    matrix.rename_axis("gene").to_csv(tmp_path / "matrix")
    (tmp_path / "sheet").write_text(
        sheet_of(list(map(in_sheet.format, NAMES))), "utf-8", newline=""
    )
    dataset = unshuffle.inspect(tmp_path / "matrix", annotations=tmp_path / "sheet").dataset
    assert joined(list(dataset.annotations), dataset.samples).cells["kind"].tolist() == KINDS


@pytest.mark.parametrize(
    ("in_matrix", "in_sheet", "heading"),
    [
        ("tumour_S{}", "normal_S{}", "id"),
        ("WT{}x", "T{}x", "id"),
        ("mouse_{}", "{}", "id"),
        ("{}", "mouse_{}", "id"),
        ("mouse_4{}", "4{}", "age"),
    ],
)
def test_but_not_what_may_tell_samples_apart(tmp_path, in_matrix, in_sheet, heading):
    sheet = sheet_of(list(map(in_sheet.format, range(1, 9))), heading)
    with pytest.raises(InputError, match="No sample of the matrix"):
        cells_of(tmp_path, sheet, list(map(in_matrix.format, range(1, 9))))


def test_whole_ids_win_over_parts_of_them(tmp_path):
    rows = [f"{name},{name}_{kind},{kind}\n" for name in NAMES for kind in "TN"]
    sheet = "patient,label,kind\n" + "".join(rows)
    assert set(cells_of(tmp_path, sheet, [f"{name}_N" for name in NAMES])["kind"]) == {"N"}


CHIPS = [(f"20999900000{chip}", f"R0{row}C01") for chip in (1, 2) for row in range(1, 5)]
ARRAYS = ["_".join(pair) for pair in CHIPS]
TABLE = "Sample_Name,Sample_Well,Sample_Group,Pool_ID,Sentrix_ID,Sentrix_Position\n" + "".join(
    f"{name},A{name[1:]},{kind},,{chip},{position}\n"
    for name, kind, (chip, position) in reversed([*zip(NAMES, KINDS, CHIPS, strict=True)])
)
SECTIONS = "[Header]\nInvestigator Name,A B\nProject Name,C D\nDate,1/2/2024\n\n[Reads]\n151\n\n"
ILLUMINA = {
    "bare": TABLE,
    "sections": f"{SECTIONS}[Data]\n{TABLE}",
    "padded": f"{SECTIONS}[Data]\n".replace("\n", ",,,,\n") + TABLE,
    "long header": f"{SECTIONS * 5}[Data]\n{TABLE}",
    "semicolons": f"{SECTIONS}[Data]\n{TABLE}".replace(",", ";"),
    "more below": f"{SECTIONS}[BCLConvert_Data]\n{TABLE}[Cloud_Data]\nKit,Lot\nx,1\n[End]\n",
    "minfi": TABLE.replace("Sentrix_ID,Sentrix_Position", "Slide,Array"),
    "GenomeStudio": TABLE.replace(
        "Sentrix_ID,Sentrix_Position", "SentrixBarcode_A,SentrixPosition_A"
    ),
    "no name": TABLE.replace("S03", ""),
    "saved by pandas": TABLE.replace(",R0", ".0,R0"),
}


@pytest.mark.parametrize("form", ILLUMINA)
@pytest.mark.parametrize(
    "pattern", ["{}_{}", "X{}_{}", "{}_{}.AVG_Beta", "idat/{}_{}_Grn.idat", "{}-{}"]
)
def test_a_chip_and_a_position_make_an_id(tmp_path, form, pattern):
    cells = cells_of(tmp_path, ILLUMINA[form], [pattern.format(*pair) for pair in CHIPS])
    assert cells["Sample_Group"].tolist() == KINDS
    assert cells.iloc[:, -1].tolist() == [position for _, position in CHIPS]


@pytest.mark.parametrize("form", ["sections", "padded", "long header", "more below"])
@pytest.mark.parametrize("samples", [NAMES, []])
def test_the_sections_above_the_table_are_skipped(tmp_path, form, samples):
    (tmp_path / "sheet").write_text(ILLUMINA[form])
    table = unshuffle.read_annotations(tmp_path / "sheet", samples)
    assert table["Sample_Group"].to_dict() == dict(zip(NAMES, KINDS, strict=True))


def test_any_two_columns_of_a_frame_make_an_id_unless_their_order_is_in_doubt():
    sheet = pd.DataFrame({"day": [1, 1, 2, 2], "dish": [1, 2, 1, 2], "kind": [*"wxyz"]})
    with pytest.raises(InputError, match="No sample of the matrix"):
        joined([sheet], pd.Index(["1_1", "1_2", "2_1", "2_2"]))
    found = joined([sheet.assign(day=[7, 7, 9, 9])], pd.Index(["1_7", "1_9", "2_7", "2_9"]))
    assert found.cells["kind"].tolist() == [*"wyxz"]
    assert "'dish + day'" in found.notes[0]


def test_chips_that_a_spreadsheet_rounded_are_named_as_the_cause(tmp_path):
    sheet = TABLE.replace("209999000001", "2.09999E+11").replace("209999000002", "2.09999E+11")
    with pytest.raises(InputError, match="rounded the numbers in 'Sentrix_ID'"):
        cells_of(tmp_path, sheet, ARRAYS)


@pytest.mark.parametrize("heading", ["#SampleID", "sample-id", "id"])
@pytest.mark.parametrize(
    "below", ["#q2:types\tcategorical\tnumeric\n", "#q2:types\t\t\n#A comment\n", "#A comment\n"]
)
@pytest.mark.parametrize("samples", [NAMES, []])
def test_qiimes_types_and_comments_are_no_samples(tmp_path, heading, below, samples):
    rows = "".join(f"{name}\t{kind}\t7\n" for name, kind in zip(NAMES, KINDS, strict=True))
    (tmp_path / "sheet").write_text(f"{heading}\tsite\tph\n{below}{rows}")
    table = unshuffle.read_annotations(tmp_path / "sheet", samples)
    assert (list(table), list(table.index), list(table["site"])) == (["site", "ph"], NAMES, KINDS)


@given(
    st.sampled_from([*ILLUMINA.values()]),
    st.integers(0, 500),
    st.integers(0, 400),
    st.text('\n,"#[]_1', max_size=4),
)
def test_a_spoilt_sheet_is_joined_or_refused(tmp_path_factory, sheet, at, cut, patch):
    try:
        cells = cells_of(
            tmp_path_factory.mktemp("any"), sheet[:at] + patch + sheet[at + cut :], ARRAYS
        )
        assert list(cells.index) == ARRAYS
    except InputError as error:
        assert "annotations" in str(error) or "sheet" in str(error)


@pytest.mark.parametrize(
    "sheet",
    [
        pd.Series(KINDS, range(1, 9)),
        pd.DataFrame({"id": range(1, 9), "kind": KINDS}),
        pd.Series(KINDS[:6], [*"123456"]),
        pd.Series(KINDS, [f"0{number}" for number in range(1, 9)]),
    ],
)
def test_an_array_is_not_joined_to_a_sheet_that_counts_from_1(sheet):
    with pytest.raises(InputError, match=r"numbered from 0 to 7.*neighbour's row"):
        unshuffle.cluster(np.eye(8), 2, method="ward", annotations=sheet)


def test_nor_the_reverse(tmp_path):
    with pytest.raises(InputError, match="numbered from 1 to 8"):
        cells_of(tmp_path, sheet_of(range(8), "id"), [*"12345678"])


def test_pandas_own_index_may_lack_its_first_row():
    cells = joined([pd.Series(KINDS, name="kind")[1:]], pd.RangeIndex(8)).cells
    assert cells["kind"].tolist()[1:] == KINDS[1:]


@pytest.mark.slow
def test_published_sheets_have_their_ids_and_columns(shared_data):
    folder = shared_data / "more_files"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        if "id_column" in expected:
            # Only the samples show that tximport's ids are the runs.
            samples = [path.name for path in (folder / "salmon").iterdir()] * ("tximport" in name)
            table = unshuffle.read_annotations(folder / name, samples)
            assert table.index.name == expected["id_column"].lstrip("#")
            assert table.index[0] == expected["first_sample"]
            size = table.index.nunique(), table.shape[1]
            assert size == (expected["n_samples"], expected["n_features"])
