"""The formats that are not plain text tables, on small files written here."""

import datetime
import gzip
import json
import sys
import zipfile

import anndata
import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite

import unshuffle
from unshuffle import InputError
from unshuffle.io import read_table

DATA = pd.DataFrame(
    [[1.5, 4, 0], [2, 0, 8], [0, 600, 9]], ["01005", "NA", "=1+1"], ["nan", "g2", "g3"], float
)
ROWS = [["gene", *DATA.index], *([name, *values] for name, values in DATA.items())]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if cell.value == "=1+1"):
            cell.data_type = "s"
    book.save(path)
    return path


def same(read):
    pd.testing.assert_frame_equal(pd.DataFrame(read.to_numpy(), read.index, read.columns), DATA)


@pytest.mark.parametrize(
    "sheets",
    [
        {"data": ROWS},
        {"data": [["Table S1"], [], *([None, None, *row] for row in ROWS), [], ["From the lab"]]},
        {"data": [[str(cell).replace(".", ",") for cell in row] for row in ROWS]},
        {"readme": [["Made in", 2020]], "empty": [], "data": ROWS, "samples": [["id", "age"]]},
    ],
    ids=["clean", "title and margins", "numbers as text", "several sheets"],
)
def test_workbooks(tmp_path, sheets):
    path = workbook(tmp_path / "book.xlsx", **sheets)
    same(unshuffle.read(path))
    (tmp_path / "zipped").write_bytes(gzip.compress(path.read_bytes()))
    same(unshuffle.read(tmp_path / "zipped"))


def test_other_sheets_are_named_and_can_be_picked(tmp_path):
    path = workbook(tmp_path / "book.xlsx", counts=ROWS, small=[["gene", "a", "b"], ["x", 1, 2]])
    assert "'small'; --sheet" in read_table(path).notes[-1]
    assert unshuffle.read(path, sheet="Small").shape == (2, 1)
    with pytest.raises(InputError, match="no sheet 'tpm', only counts and small"):
        unshuffle.read(path, sheet="tpm")


def test_numbers_and_dates_as_ids_in_a_workbook(tmp_path):
    rows = [["gene", 1005, 7], *([f"g{i}", 1, 2] for i in range(3))]
    table = read_table(workbook(tmp_path / "b.xlsx", s=[*rows, [datetime.date(2020, 3, 1), 3, 4]]))
    assert table.data.index.tolist() == ["1005", "7"]
    assert "look like dates: 2020-03-01" in table.notes[-1]


@pytest.mark.parametrize(
    ("cell", "value", "cause"),
    [
        ("C3", "=B3*2", "formula in cell C3 has no stored value"),
        ("C3", "#DIV/0!", "line 3, row 'g2', column 'NA': '#DIV/0!'"),
        ("XFD1048576", 1, "reaches to cell XFD1048576"),
    ],
)
def test_workbooks_that_would_be_misread_are_refused(tmp_path, cell, value, cause):
    book = openpyxl.load_workbook(path := workbook(tmp_path / "book.xlsx", data=ROWS))
    book.active[cell] = value
    book.save(path)
    with pytest.raises(InputError, match=cause):
        unshuffle.read(path)


def test_a_workbook_past_the_limit_is_refused_unopened(tmp_path, monkeypatch):
    monkeypatch.setattr("unshuffle.io._formats.workbook.MAX_WORKBOOK_BYTES", 10**6)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2 * 10**6)
    with pytest.raises(InputError, match="unpacks to more than"):
        unshuffle.read(tmp_path / "big.xlsx")


def test_one_workbook_holds_the_matrix_and_merged_annotations(tmp_path):
    samples = [["id", "batch"], ["01005", "early"], ["NA", None], ["=1+1", "late"]]
    book = openpyxl.load_workbook(path := workbook(tmp_path / "b.xlsx", m=ROWS, samples=samples))
    book["samples"].merge_cells("B2:B3")
    book.save(path)
    batch = unshuffle.read_annotations(path, unshuffle.read(path).index)["batch"]
    assert batch.to_dict() == {"01005": "early", "NA": "early", "=1+1": "late"}


@pytest.mark.parametrize(
    "frame", [DATA.T, DATA.rename_axis("sample"), DATA.T.rename_axis("gene").reset_index()]
)
def test_parquet(tmp_path, frame):
    frame.to_parquet(tmp_path / "matrix")
    same(unshuffle.read(tmp_path / "matrix"))


def tenx(folder, *, prefix="", version=3):
    folder.mkdir(parents=True, exist_ok=True)
    lines = [
        f"ENSG{i}\t{name}" + "\tGene Expression" * (version == 3) for i, name in enumerate(DATA)
    ]
    counts = DATA.T.to_numpy()
    if version == 3:
        lines, counts = [*lines, "CD3\tCD3\tAntibody Capture"], np.vstack([counts, [5, 5, 5]])
    mmwrite(folder / f"{prefix}matrix.mtx", sparse.coo_matrix(counts))
    (folder / f"{prefix}{'features' if version == 3 else 'genes'}.tsv").write_text("\n".join(lines))
    (folder / f"{prefix}barcodes.tsv").write_text("\r\n".join(DATA.index) + "\r\n\r\n")
    for path in list(folder.iterdir()) if version == 3 else []:
        path.with_name(path.name + ".gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()


@pytest.mark.parametrize(
    ("below", "options"), [("", {}), ("hg19", {"version": 2}), ("", {"prefix": "GSM1_a_"})]
)
def test_10x_folders_stay_sparse(tmp_path, below, options):
    tenx(tmp_path / below, **options)
    table = read_table(tmp_path)
    same(table.data)
    assert table.data.sparse.density == 6 / 9
    assert ("Antibody Capture (1)" in table.notes[-1]) == ("version" not in options)


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("barcodes.tsv", lambda text: text + "extra\n", "3 × 3, but .* 4 barcodes"),
        ("matrix.mtx", lambda text: text[:-14], "damaged or cut short"),
        ("matrix.mtx", lambda text: text.replace("3 3 9", "3 7 9"), "damaged"),
        ("genes.tsv", lambda _: "", "genes.tsv: the file is empty"),
    ],
)
def test_broken_10x_folders(tmp_path, name, spoil, cause):
    tenx(tmp_path, version=2)
    (tmp_path / name).write_text(spoil((tmp_path / name).read_text()))
    with pytest.raises(InputError, match=cause):
        unshuffle.read(tmp_path)


def test_of_cell_rangers_two_matrices_the_filtered_one_is_read(tmp_path):
    tenx(tmp_path / "outs/filtered_feature_bc_matrix")
    (tmp_path / "outs/raw_feature_bc_matrix").mkdir()
    (tmp_path / "outs/raw_feature_bc_matrix/matrix.mtx").touch()
    same(unshuffle.read(tmp_path))


def test_a_folder_of_htseq_files_is_one_matrix(tmp_path):
    for sample, order in zip(DATA.index, [1, -1, 1], strict=True):
        lines = [f"{gene}\t{value:g}\n" for gene, value in DATA.loc[sample][::order].items()]
        (tmp_path / f"{sample}.htseq.counts").write_text("".join(lines) + "__no_feature\t77\n")
    (tmp_path / "README.md").write_text("Counted in May.")
    same(unshuffle.read(tmp_path).loc[DATA.index])
    (tmp_path / "other.htseq.counts").write_text("g1\t1\ng2\t20\ng3\t3\n")
    with pytest.raises(InputError, match="do not list the same features"):
        unshuffle.read(tmp_path)


@pytest.mark.parametrize(
    ("ending", "start", "line"),
    [
        ("_ReadsPerGene.out.tab", "N_unmapped\t7\t7\t7\n", "{}\t{}\t0\t1\n"),
        (".sf", "Name\tLength\tTPM\tNumReads\n", "{}\t900\t0.5\t{}\n"),
    ],
)
def test_folders_of_star_and_salmon_files(tmp_path, ending, start, line):
    for sample, values in DATA.iterrows():
        (tmp_path / f"{sample}{ending}").write_text(
            start + "".join(line.format(*v) for v in values.items())
        )
    same(unshuffle.read(tmp_path).loc[DATA.index])


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_h5ad_and_its_layers(tmp_path, container):
    ids = {"obs": DATA.index, "var": DATA.columns}
    stored = anndata.AnnData(
        container(DATA.to_numpy(np.float32)),
        **{axis: pd.DataFrame(index=names.astype(object)) for axis, names in ids.items()},
    )
    stored.raw, stored.layers["double"], stored.obs["age"] = stored, stored.X * 2, [50, 60, 70]
    stored[:, :2].copy().write_h5ad(path := tmp_path / "cells.h5ad")
    same(unshuffle.read(path, layer="raw"))
    assert unshuffle.read(path, layer="double").iloc[0].tolist() == [3, 8]
    assert read_table(path).annotations["age"].tolist() == [50, 60, 70]
    with pytest.raises(InputError, match="no layer 'counts', only X, double and raw"):
        unshuffle.read(path, layer="counts")
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(InputError, match="damaged"):
        unshuffle.read(path)


@pytest.mark.parametrize(
    ("start", "module", "extra"), [(b"PAR1", "pyarrow", "parquet"), (b"\x89HDF", "anndata", "h5ad")]
)
def test_a_missing_extra_is_named(tmp_path, monkeypatch, start, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / "file").write_bytes(start)
    with pytest.raises(InputError, match=f"needs the extra '{extra}'"):
        unshuffle.read(tmp_path / "file")


@pytest.mark.parametrize(
    ("text", "labels", "warns"),
    [
        ("3 2 1\n# ALL AML\n0 0 1\n", ["ALL", "ALL", "AML"], False),
        ("3\t2\t1\r\n#ALL\tAML\t\r\nAML\tALL\tAML\r\n", ["AML", "ALL", "AML"], False),
        ("3 2 1\n# ALL AML\n1 1 2\n", ["ALL", "ALL", "AML"], False),
        ("3 2 1\n# ALL AML\n1 0 1\n", ["AML", "ALL", "AML"], True),
        ("#numeric\n#dose\n0.5 1 2\n", ["0.5", "1", "2"], False),
    ],
)
def test_cls(run, tmp_path, text, labels, warns):
    (tmp_path / "labels").write_text(text)
    result = run("inspect", "labels", "--json")
    assert json.loads(result.stdout)["labels"] == labels
    assert ("out of order" in result.stderr) == warns


GEO = """!Series_title\t"x"
!Sample_characteristics_ch1\t"age: 50"\t"sex: F"
!Sample_characteristics_ch1\t"sex: M"\t""
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"
007\t1\t2
8\t3\t4
!series_matrix_table_end
"""


def test_geo_characteristics_go_by_key_and_a_cut_file_is_refused(tmp_path):
    (path := tmp_path / "series").write_text(GEO)
    table = read_table(path)
    assert table.data.columns.tolist() == ["007", "8"]
    assert table.annotations["sex"].tolist() == ["M", "F"]
    path.write_text(GEO[: GEO.index("8\t3")])
    with pytest.raises(InputError, match="cut short"):
        unshuffle.read(path)


def test_gct_annotations_and_their_code_for_missing(tmp_path):
    text = "#1.3\n1\t2\t1\t2\nid\tlength\ta\tb\nage\tna\t50\t-666\nsex\tna\tM\tF\ng\t7\t1\t2\n"
    (path := tmp_path / "matrix").write_text(text)
    table = read_table(path)
    assert table.data.to_dict() == {"g": {"a": 1, "b": 2}}
    assert table.annotations.to_dict("list") == {"age": ["50", ""], "sex": ["M", "F"]}


def test_options_that_do_not_fit_the_file_are_refused(tmp_path):
    DATA.to_csv(path := tmp_path / "matrix.csv")
    for option in ("layer", "sheet"):
        with pytest.raises(InputError, match=f"a {option} was asked for"):
            unshuffle.read(path, **{option: "counts"})
