"""The formats that are not plain text tables, on small files written here."""

import datetime
import gzip
import json
import re
import sys
import tarfile
import zipfile
from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import ROOT
from optional import anndata, h5py
from PIL import Image
from scipy import sparse
from scipy.io import mmread, mmwrite

import unshuffle
from unshuffle import InputError
from unshuffle.data.codes import coded
from unshuffle.data.dataset import Dataset
from unshuffle.io import (
    AnnotationFile,
    Request,
    _formats,
    _registry,
    file_facts,
    file_summary,
    read_dataset,
    read_image,
)
from unshuffle.io._registry import read_file
from unshuffle.jobs.stacking import stacked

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
    assert "'small'; sheet=" in read_file(path).notes[-1]
    assert unshuffle.read(path, sheet="Small").shape == (2, 1)
    with pytest.raises(InputError, match="no sheet 'tpm', only counts and small"):
        unshuffle.read(path, sheet="tpm")


def test_a_sheet_is_picked_without_the_space_that_ends_its_name(tmp_path):
    path = workbook(tmp_path / "book.xlsx", **{"counts ": ROWS})
    same(unshuffle.read(path, sheet="counts"))


def test_a_second_sheet_of_annotations_is_not_dropped_silently(tmp_path):
    sheets = {
        "sites": [["id", "site"], ["a", "Oslo"], ["b", "Bern"]],
        "ages": [["id", "age"], ["a", 50], ["b", 61]],
        "readme": [["made", "by"], ["in", "2020"]],
    }
    table, notes = AnnotationFile(workbook(tmp_path / "book.xlsx", **sheets)).table(["a", "b"])
    assert list(table) == ["site"]
    assert ["its columns age were not taken" in note for note in notes] == [True]


def test_numbers_and_dates_as_ids_in_a_workbook(tmp_path):
    rows = [["gene", 1005, 7], *([f"g{i}", 1, 2] for i in range(3))]
    table = read_file(workbook(tmp_path / "b.xlsx", s=[*rows, [datetime.date(2020, 3, 1), 3, 4]]))
    assert table.frame().index.tolist() == ["1005", "7"]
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


def test_parquet_with_a_column_of_lists(tmp_path):
    frame = pd.DataFrame({"sample": ["a", "b"], "age": [50, None], "runs": [[1, 2], [3]]})
    frame.to_parquet(tmp_path / "sheet")
    read = unshuffle.read_annotations(tmp_path / "sheet")
    assert read.to_dict("list") == {"age": ["50", ""], "runs": ["[1 2]", "[3]"]}


def test_opendocument_whatever_the_order_of_its_parts(tmp_path):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string" office:string-value="{value}"/>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in ROWS)
    with zipfile.ZipFile(tmp_path / "book", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("content.xml", f'<table:table table:name="s">{rows}</table:table>')
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
    same(unshuffle.read(tmp_path / "book"))


def test_npz_gives_its_one_matrix_or_the_one_asked_for(tmp_path):
    path, values = tmp_path / "arrays.npz", DATA.to_numpy()
    np.savez_compressed(path, y=np.array([{}, 1, 2], object), X=values)
    table = read_file(path)
    np.testing.assert_array_equal(table.frame(), values)
    assert table.notes[-1] == "Used the array 'X', and not 'y'."
    assert read_file(path, Request(kind="codes")).frame().shape == (3, 3)
    np.savez(path, X=values, twice=2 * values)
    np.testing.assert_array_equal(unshuffle.read(path, layer="twice"), 2 * values)
    for layer, cause in [(None, "X and twice. layer="), ("Y", "no array 'Y', only X and twice")]:
        with pytest.raises(InputError, match=cause):
            unshuffle.read(path, layer=layer)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match="NumPy file is damaged"):
        unshuffle.read(path)


@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_a_sparse_npz_stays_sparse(tmp_path, container):
    values = DATA.to_numpy()[:2]
    sparse.save_npz(path := tmp_path / "matrix.npz", container(values))
    np.testing.assert_array_equal(unshuffle.read(path), values)
    np.testing.assert_array_equal(unshuffle.read(path, samples_in="columns"), values.T)
    assert unshuffle.read(path).sparse.density == 4 / 6


def test_sparse_indices_out_of_range_are_refused(tmp_path):
    matrix = sparse.csr_matrix(DATA.to_numpy())
    anndata.AnnData(matrix, {"age": [50, 60, 70]}).write_h5ad(cells := tmp_path / "cells.h5ad")
    with h5py.File(cells, "r+") as file:
        file["X/indices"][0] = matrix.indices[0] = 10**8
    sparse.save_npz(tmp_path / "matrix.npz", matrix)
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="damaged"):
            unshuffle.read(path)
    assert unshuffle.read_annotations(cells)["age"].tolist() == [50, 60, 70]  # X is not opened


def test_plinks_transposed_genotypes(tmp_path):
    header = "CHR\tSNP\t(C)M\tPOS\tCOUNTED\tALT\tf_a\tf_b\n"
    (path := tmp_path / "traw").write_text(
        header + "1\trs1\t0\t752\tA\tG\t0\t2\n1\trs2\t0.5\t901\tC\tT\t1\t0\n"
    )
    for data in (unshuffle.read(path), read_file(path, Request(kind="codes")).frame()):
        assert data.T.to_dict("list") == {"f_a": [0, 1], "f_b": [2, 0]}


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"\x6c\x1b\x10\0", "--export A"),
        (gzip.compress(b"^DATABASE = GeoMiame\n", mtime=0), "series matrix"),
        (gzip.compress(tarfile.TarInfo("matrix.mtx").tobuf(), mtime=0), "tar archive"),
        (b"\x89PNG\r\n", "unshuffle.segment"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_formats_that_are_not_read_get_advice(tmp_path, content, advice):
    (tmp_path / "file").write_bytes(content)
    for kind in (None, "codes"):
        with pytest.raises(InputError, match=advice):
            read_file(tmp_path / "file", Request(kind=kind))


@pytest.mark.slow
@pytest.mark.parametrize("start", ["", "{} ", "{},"])
@pytest.mark.parametrize("heading", [False, True])
def test_rows_written_as_strings_of_bits(run, tmp_path, start, heading):
    rows = {"w": "1100", "x": "0011", "y": "1110", "z": "0011"}
    top = start.format("clone") + "calls\n" if heading else ""
    text = top + "".join(f"{start.format(name)}{bits}\n" for name, bits in rows.items())
    (path := tmp_path / "bits").write_text(text.replace("1110", "11N0"))
    data = unshuffle.read(path)
    assert list(data.index) == list("wxyz" if start else "1234")
    np.testing.assert_array_equal(data[1:3], [[0, 0, 1, 1], [1, 1, np.nan, 0]])
    path.write_text(text)
    assert "of 2 × 2 and 2 × 2" in run("bicluster", path, "--method", "biclique-partition").stdout


def test_counts_of_ones_and_zeros_stay_numbers(tmp_path):
    (tmp_path / "counts").write_text("gene,a\ng1,100\ng2,110\ng3,101\n")
    assert unshuffle.read(tmp_path / "counts").iloc[0].tolist() == [100, 110, 101]


def test_a_tiff_that_points_to_a_broken_page_is_refused_or_read_rightly(tmp_path):
    """Which of the two depends on the version of Pillow."""
    Image.new("L", (8, 8), 7).save(path := tmp_path / "image.tif")
    content = bytearray(path.read_bytes())
    next_page = 10 + 12 * content[8]
    content[next_page] = len(content) - 10
    path.write_bytes(content)
    with suppress(InputError):
        assert read_image(path)[0].tolist() == [[7] * 8] * 8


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
    table = read_file(tmp_path)
    same(table.frame())
    assert table.frame().sparse.density == 6 / 9
    assert table.values.format == "csr"
    assert ("Antibody Capture (1)" in table.notes[-1]) == ("version" not in options)


def test_scipy_is_given_no_path_that_windows_would_misspell(tmp_path, monkeypatch):
    def without_path(source, **options):
        assert hasattr(source, "read")
        return mmread(source, **options)

    tenx(tmp_path / "Größe")
    monkeypatch.setattr("scipy.io.mmread", without_path)
    same(read_file(tmp_path / "Größe").frame())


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


@pytest.mark.parametrize("name", ["matrix.mtx", "matrix.mtx.gz"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("field", ["real", "integer"])
def test_a_10x_matrix_goes_by_its_content(tmp_path, name, pack, field):
    tenx(tmp_path, version=2)
    (tmp_path / "matrix.mtx").unlink()
    entries = "3 3 6\n1 1 1.5\n1 2 2\n2 1 4\n2 3 6e2\n3 2 8\n3\t3\t9.0"
    text = f"%%MatrixMarket matrix coordinate {field} general\n% made here.\n{entries}"
    (tmp_path / name).write_bytes(pack(text.encode()))
    same(unshuffle.read(tmp_path))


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
    assert read_file(path).annotations[0]["age"].tolist() == [50, 60, 70]
    with pytest.raises(InputError, match="no layer 'counts', only X, double and raw"):
        unshuffle.read(path, layer="counts")
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(InputError, match="damaged"):
        unshuffle.read(path)


@pytest.mark.parametrize(
    ("start", "module", "extra"), [(b"PAR1", "pyarrow", "parquet"), (b"\x89HDF", "h5py", "hdf5")]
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
    table = read_file(path)
    assert table.frame().columns.tolist() == ["007", "8"]
    assert table.annotations[0]["sex"].tolist() == ["M", "F"]
    path.write_text(GEO[: GEO.index("8\t3")])
    with pytest.raises(InputError, match="cut short"):
        unshuffle.read(path)


def test_gct_annotations_and_their_code_for_missing(tmp_path):
    text = "#1.3\n1\t2\t1\t2\nid\tlength\ta\tb\nage\tna\t50\t-666\nsex\tna\tM\tF\ng\t7\t1\t2\n"
    (path := tmp_path / "matrix").write_text(text)
    table = read_file(path)
    assert table.frame().to_dict() == {"g": {"a": 1, "b": 2}}
    assert table.annotations[0].to_dict("list") == {"age": ["50", ""], "sex": ["M", "F"]}


def test_options_that_do_not_fit_the_file_are_refused(tmp_path):
    DATA.to_csv(path := tmp_path / "matrix.csv")
    for option in ("layer", "sheet"):
        with pytest.raises(InputError, match=f"{option}=.* does not apply"):
            unshuffle.read(path, **{option: "counts"})


def test_sparse_files_are_inspected_and_stacked_without_a_frame(tmp_path, monkeypatch):
    tenx(tmp_path / "cells")
    DATA.T.add_prefix("x").iloc[::-1].to_csv(tmp_path / "dense.csv")
    monkeypatch.setattr(Dataset, "frame", lambda _: pytest.fail("a frame was built"))
    cells = read_dataset(tmp_path / "cells", Request())
    assert file_facts(cells)["sum"] == DATA.sum().sum()
    assert file_summary(cells)[-1] == "Values run from 0 to 600, with 0 missing cells."
    both = stacked([tmp_path / "cells", tmp_path / "dense.csv"], Request(), None)
    assert both.values.format == "csr"
    np.testing.assert_array_equal(both.values.toarray(), np.vstack([DATA, DATA]))
    assert both.sets.tolist() == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize(
    "text",
    [
        "id,pop,L1a,L1b,L2a,L2b\nw,n,186,182,90,94\nx,n,182,186,,\ny,s,190,190,0,94\n",
        "sample,m1,m2,m3\nw,AG,CC,NN\nx,GA,,TT\ny,AA,CT,TT\n",
        "sample,m1,m2,m3\nw,True,False,True\nx,False,,True\ny,True,True,False\n",
    ],
    ids=["fragments", "bases", "calls"],
)
def test_codes_in_memory_are_those_of_the_file(tmp_path, text):
    (path := tmp_path / "codes.csv").write_text(text)
    frame = pd.read_csv(path, index_col=0).rename_axis(None)
    given = Dataset(frame, frame.index, frame.columns)
    read = read_dataset(path, Request(kind="codes"))
    ours, symbols, loci = coded(given, (), alleles=False, diploid=False)
    theirs, *expected = coded(read, (), alleles=False, diploid=False)
    assert [symbols, loci] == expected
    pd.testing.assert_frame_equal(ours.frame(), theirs.frame())


def test_a_typing_error_among_codes_in_memory_is_refused():
    calls = np.eye(12, dtype=int)
    calls[3, 5] = 2
    given = Dataset(calls, pd.RangeIndex(12), pd.RangeIndex(12))
    with pytest.raises(InputError, match=r"row 4 .*column 6 .*'2'.*alleles=True"):
        coded(given, (), alleles=False, diploid=False)


def test_a_sheet_with_ids_down_and_across_is_turned_once_at_most(tmp_path):
    (path := tmp_path / "sheet.csv").write_text("group,1,2,3,4\n1,0,1,1,0\n2,1,1,0,\n3,0,0,1,1\n")
    assert unshuffle.read_annotations(path, ["group", "1", "2"]).shape[1] > 1


def test_a_format_takes_one_module_and_one_row(run, tmp_path, monkeypatch, cohort):
    page = (ROOT / "docs" / "contributing.md").read_text("utf-8")
    blocks = dict(re.findall(r'```python title="(.*?)"\n(.*?)```', page, re.S))
    (tmp_path / "split_json.py").write_text(blocks["split_json.py"])
    monkeypatch.setattr(_formats, "__path__", [*_formats.__path__, str(tmp_path)])
    names = dict(vars(_registry))
    exec("from unshuffle.io._formats import split_json", names)
    row = eval(blocks["_registry.py"], names)
    monkeypatch.setattr(_registry, "FORMATS", [row, *_registry.FORMATS])

    cohort.to_json("cohort.json.gz", orient="split")
    pd.testing.assert_frame_equal(unshuffle.read("cohort.json.gz"), cohort)
    pd.testing.assert_frame_equal(unshuffle.read("cohort.json.gz", samples_in="columns"), cohort.T)
    assert run("discover", "cohort.json.gz", "-k", 2, "-o", "out").exit_code == 0
    assert list(unshuffle.load("out").sizes) == [18, 12]
    with pytest.raises(InputError, match=r"layer=.* does not apply"):
        unshuffle.read("cohort.json.gz", layer="counts")
    (tmp_path / "cut.json").write_text(cohort.to_json(orient="split")[:-9])
    with pytest.raises(InputError, match=r"cut\.json: the JSON file is damaged"):
        unshuffle.read(tmp_path / "cut.json")


def test_sparse_files_reach_the_search_without_a_dataframe(run, counts, monkeypatch):
    anndata = pytest.importorskip("anndata")
    anndata.AnnData(sparse.csr_matrix(counts)).write_h5ad("cells.h5ad")
    monkeypatch.setattr("pandas.DataFrame.sparse", None)
    assert unshuffle.discover("cells.h5ad", runs=5).k == 2
