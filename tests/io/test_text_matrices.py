"""Matrices in delimited text, however they were saved."""

import gzip
import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import unshuffle
from unshuffle import InputError
from unshuffle.io import Request
from unshuffle.io._registry import read_file

CLEAN = "gene,01005,Bär,s#3\nNA,1.5,2,-3.25\nnan,4,,6e2\n007,7.125,8,9\n"
EXPECTED = pd.DataFrame(
    [[1.5, 4, 7.125], [2, np.nan, 8], [-3.25, 600, 9]],
    ["01005", "Bär", "s#3"],
    ["NA", "nan", "007"],
)
TABS = CLEAN.replace(",", "\t")
GCT = "#1.2\t\t\n3\t3\n" + "".join(
    line.replace("\t", f"\t{note}\t", 1) + "\n"
    for line, note in zip(TABS.splitlines(), ["Description", "12", "", '"a, b"'], strict=True)
)
FORMS = {
    "clean": CLEAN,
    "tabs": TABS,
    "european": CLEAN.replace(",", ";").replace(".", ","),
    "spaces": CLEAN.replace(",,", ",NA,").replace(",", "  "),
    "padded cells": CLEAN.replace(",", " , "),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "excel unicode": TABS.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Expression, as of May\n\n" + CLEAN,
    "padded title": "Expression,,,\n,,,\n" + CLEAN,
    "comments": "# made by a tool\n" + CLEAN.replace("\nnan", "\n# more\nnan"),
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "note below": CLEAN + "\nSource: the lab\n",
    "padded note below": CLEAN + ",,,\nSource: the lab,,,\n",
    "units under the header": CLEAN.replace("\nNA", "\n,(mg),,\nNA"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "short header": TABS.removeprefix("gene\t"),
    "empty corner": CLEAN.replace("gene", '""'),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "missing word": CLEAN.replace(",,", ",n/a,"),
    "totals": CLEAN + "Total,12.625,10,605.75\n",
    "annotation columns": "Symbol,Entrez_Gene_Id,Note,01005,Bär,s#3\n"
    "NA,1,a,1.5,2,-3.25\nnan,2,b,4,,6e2\n007,3,c,7.125,8,9\n",
    "samples in rows": EXPECTED.rename_axis("Sample ID").to_csv(),
    "row numbers before ids": EXPECTED.rename_axis("patient").reset_index().to_csv(),
    "ids last": EXPECTED.assign(sample=EXPECTED.index).to_csv(index=False),
    "statistics beside the samples": CLEAN.replace("\n", ",5\n").replace("s#3,5", "s#3,baseMean"),
    "totals of STAR": CLEAN.replace("\nNA", "\nN_unmapped,9,9,9\nNA"),
    "empty columns first": "".join(",," + line + "\n" for line in CLEAN.splitlines()),
    "decimal commas in quotes": re.sub(r"(-?\d)\.(\d+)", r'"\1,\2"', CLEAN),
    "conditions above the header": ",ill,ill,well\n" + CLEAN,
    "conditions under the header": CLEAN.replace("\nNA", "\ncondition,ill,ill,well\nNA"),
    "a line break in a note": CLEAN.replace("\n", ',"two\nlines, here"\n').replace(
        '"two\nlines, here"', "note", 1
    ),
    "old totals of HTSeq": CLEAN + "no_feature,1,2,3\nambiguous,1,2,3\n",
    "res": "Description\tAccession\t01005\t\tBär\t\ts#3\t\n\ta\t\tb\t\tc\n3\n"
    "x\tNA\t1.5\tP\t2\tA\t-3.25\tM\t\n\tnan\t4\tP\t\tA\t6e2\tP\nz\t007\t7.125\tP\t8\tP\t9\tP\n",
    "geo": '!Series_title\t"x"\n\n!series_matrix_table_begin\n'
    + TABS.replace("gene", '"ID_REF"').replace("\t\t", "\tnull\t")
    + "!series_matrix_table_end\n",
    "gct": GCT,
    "gct with stale counts": GCT.replace("3\t3", "9\t4"),
    "gct 1.3": "#1.3\n3\t3\t0\t1\n" + TABS.replace("\nNA", "\nage\t50\t60\t70\nNA"),
}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "matrix.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_like_the_clean_file(saved, form):
    pd.testing.assert_frame_equal(unshuffle.read(saved(FORMS[form])), EXPECTED)


@pytest.mark.parametrize("cell", ["1,200,000.5", "1.200.000,5", "1\xa0200\xa0000,5", "1'200'000.5"])
def test_thousands_separators_are_read_where_they_can_be_nothing_else(saved, cell):
    assert unshuffle.read(saved(TABS.replace("8", cell))).loc["Bär", "007"] == 1_200_000.5


def test_gct_descriptions_are_kept(saved):
    assert read_file(saved(GCT)).descriptions == ["12", "", "a, b"]


@pytest.mark.parametrize(
    ("text", "samples", "features"),
    [
        ("a,b\n1.5,2\n3.5,4\n5,6\n", ["1", "2", "3"], ["a", "b"]),
        ("cell_size,b,kind\n1.5,2,x\n3.5,4,x\n5,6,y\n", ["1", "2", "3"], ["cell_size", "b"]),
        ("1.5,2\n3.5,4\n5,6\n", ["1", "2", "3"], ["1", "2"]),
        ("0,1\n1.5,2\n3.5,4\n", ["1", "2"], ["0", "1"]),
        ("id,a,b\nx,1,2\ny,3,4\nz,5,6\n", ["a", "b"], ["x", "y", "z"]),
        ("PatientID,a,b\n17,1,2\n23,3,4\n", ["17", "23"], ["a", "b"]),
        ("gene,101,102\n7,1,2\n9,3,4\n", ["101", "102"], ["7", "9"]),
        ("X,a,b\n17,1,2\n9,3,4\n", ["a", "b"], ["17", "9"]),
        ("101\t102\ng1\t1.5\t2\ng2\t3\t4\n", ["101", "102"], ["g1", "g2"]),
        ("gene;a;b\nx;8,131;7,250\ny;9,001;6,500\n", ["a", "b"], ["x", "y"]),
        ("thrL,31,7,250,18\nthrA,3,4,5,6\n", ["1", "2", "3", "4"], ["thrL", "thrA"]),
        ("AAAS\t0\nAACS\t3\n", ["1"], ["AAAS", "AACS"]),
        (",one\ng1,1.5\ng2,3\n", ["one"], ["g1", "g2"]),
        ("Patient Nr,a,b\n1017,1,2\n2023,3,4\nMean,2,3\n", ["1017", "2023"], ["a", "b"]),
        ("m/z,a,Length (bp),b\n101.5,1,900,2\n230.25,3,70,4\n", ["a", "b"], ["101.5", "230.25"]),
        ("FID IID PAT MAT SEX PHENOTYPE a\nf 1 0 0 1 1 2\ng 1 0 0 2 1 0\n", ["f_1", "g_1"], ["a"]),
        ("g1,1.5,2\ng2,3,4\n", ["1", "2"], ["g1", "g2"]),
        (
            "FID IID PAT MAT SEX PHENOTYPE a_C\nf x 0 0 1 -9 2\nf y 0 0 2 -9 0\n",
            ["x", "y"],
            ["a_C"],
        ),
    ],
)
def test_which_way_round(saved, text, samples, features):
    data = unshuffle.read(saved(text))
    assert (data.index.tolist(), data.columns.tolist()) == (samples, features)


def test_the_way_round_can_be_given(saved):
    pd.testing.assert_frame_equal(unshuffle.read(saved(CLEAN), samples_in="rows"), EXPECTED.T)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        ("gene,a,b\n", "no table"),
        (CLEAN.replace("8", "high"), "line 4, row '007', column 'Bär': 'high'"),
        (CLEAN.replace("8", '"2,450"'), "'2,450' is not a number.*thousands"),
        ("gene\ta\tb\nx\t2,450\t7\ny\t1,200\t3\n", "'2,450' is not a number"),
        ("gene;a;b\nx;2.450;7\ny;1.200;3\n", "thousands separator"),
        (CLEAN.removesuffix(",9\n"), "line 4 has 3 cells"),
        (CLEAN.replace("-3.25", "low").replace("6e2", "low"), "column 's#3': 'low'"),
        (CLEAN + "x,1,2,3,4\n", "line 5 has 5 cells"),
        (CLEAN.replace("007", '"007'), "line 4 opens a quotation mark"),
        (CLEAN.replace("s#3", "Bär"), "repeat: Bär"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cut short"),
        (b"PK\x03\x04...", "damaged workbook"),
        (bytes(range(256)), "not text"),
        (GCT.replace("3\t3", "three"), "line 2"),
    ],
)
def test_refusals_name_the_cause_and_the_place(saved, content, cause):
    with pytest.raises(InputError, match=f"matrix.txt: .*{cause}"):
        unshuffle.read(saved(content))


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-be"])
def test_a_long_file_is_read_whole_whatever_comes_late(saved, encoding):
    values = np.random.default_rng(0).integers(0, 999, (3000, 200)).astype(float)
    data = pd.DataFrame(values, [*(f"g{i}" for i in range(2999)), "gène"]).add_prefix("s")
    data.iloc[2500, 7] = np.nan
    written = data.astype(object).assign(note="")
    written.iloc[2000, 100], written.iloc[-1, -1] = " TRUE ", "checked"
    data.iloc[2000, 100] = 1
    text = "\ufeff" * (encoding == "utf-16-be") + written.rename_axis("gene").to_csv()
    for n_jobs in (1, 3):
        table = read_file(saved(text.encode(encoding)), Request(n_jobs=n_jobs))
        pd.testing.assert_frame_equal(table.frame(), data.T)


@pytest.mark.parametrize("name", ["™", "±×", "½ ®", "Œ…"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_odd_sign_shows_the_encoding(saved, name, encoding):
    text = f"gene,{name},b\ng0,0.09,3\ng1,0.52,3\ng2,0.46,3\n"
    assert unshuffle.read(saved(text.encode(encoding))).index[0] == name


def test_too_many_cells_are_refused_before_any_is_parsed(saved, monkeypatch):
    monkeypatch.setattr("unshuffle.io._tables.fast_csv.MAX_CELLS", 100)
    with pytest.raises(InputError, match="over the limit of 100"):
        unshuffle.read(saved(CLEAN + "x,not,a,number\n" * 50))


def test_known_ids_show_which_way_round(saved):
    path = saved(CLEAN.replace("gene", ""))
    assert read_file(path, Request(samples={"na", "NAN", "age"})).frame().index[0] == "NA"
    assert read_file(path, Request(features={"01005", "Bär"})).frame().index[0] == "NA"
    assert read_file(path, Request(samples={"01005", "Bär"})).frame().index[0] == "01005"


def test_columns_about_the_samples_become_annotations(saved):
    table = read_file(saved("patient,a,batch,kind,b\nx,1,1,ill,2\ny,3,2,well,4\n"))
    assert table.frame().columns.tolist() == ["a", "b"]
    assert table.annotations[0].loc["y"].to_dict() == {"batch": "2", "kind": "well"}


def test_a_gzip_file_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr("unshuffle.io._stream.MAX_FILE_BYTES", 10_000)
    with pytest.raises(InputError, match="limit"):
        unshuffle.read(saved(gzip.compress(b"1," * 100_000)))


ids = st.text('abé01 ,;"<=$#_-', min_size=1, max_size=6).map(lambda text: f"x{text}x")


@given(
    samples=st.lists(ids, min_size=3, max_size=6, unique=True),
    features=st.lists(ids, min_size=3, max_size=6, unique=True),
    separator=st.sampled_from(",\t;"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    transposed=st.booleans(),
)
def test_what_pandas_writes_comes_back(
    tmp_path_factory, samples, features, separator, encoding, transposed
):
    values = np.random.default_rng(0).normal(0, 100, (len(samples), len(features)))
    data, path = pd.DataFrame(values, samples, features), tmp_path_factory.mktemp("any") / "a.csv"
    written = data.T.rename_axis("gene") if transposed else data.rename_axis("sample")
    written.to_csv(path, sep=separator, encoding=encoding, decimal=",."[separator != ";"])
    pd.testing.assert_frame_equal(unshuffle.read(path), data)


@pytest.mark.slow
@settings(max_examples=600)
@given(st.sampled_from([*FORMS.values()]), st.randoms(use_true_random=False))
def test_a_spoilt_file_is_read_or_refused_but_never_crashes(tmp_path_factory, form, random):
    content = bytearray(form if isinstance(form, bytes) else form.encode())
    for _ in range(random.randint(1, 4)):
        at = random.randrange(len(content) + 1)
        content[at : at + random.choice([0, 1, 5, 99])] = random.choice(
            [b"", *map(bytes, zip(b'\n\t,;" #!0x\xff'))]
        )
    (path := tmp_path_factory.getbasetemp() / "spoilt").write_bytes(content)
    with suppress(InputError):
        data = unshuffle.read(path)
        assert data.index.is_unique
        assert set(data.dtypes) <= {np.dtype(float)}
    with suppress(InputError):
        assert not unshuffle.read_annotations(path, ["NA", "007", "Bär"]).empty


def test_a_column_is_judged_by_all_its_rows(table):
    rows = [f"g{i},1.5,{'' if i < 1200 else 2.5},3" for i in range(1300)]
    assert table("\n".join(["gene,a,late,c", *rows])).frame().loc["late"].sum() == 250
    rows = [f"g{i},1.5,3,{'' if i < 1200 else 'checked'}" for i in range(1300)]
    assert table("\n".join(["gene,a,c,note", *rows])).frame().index.tolist() == ["a", "c"]


@pytest.mark.parametrize("cell", ['"2,450"', "high", "1.2.3", "5%"])
def test_a_cell_that_is_not_plainly_a_number_is_named(table, cell):
    with pytest.raises(InputError, match=f"line 3, row 'y', column 'b': '{cell.strip(chr(34))}'"):
        table(f"gene,a,b\nx,1,2\ny,3,{cell}\nz,5,6\n")


def test_a_gene_on_two_rows_is_kept_twice_and_reported(table):
    read = table("gene,a,b\nx,1,2\nx,3,4\ny,5,6\n")
    assert read.frame().loc["a", "x"].tolist() == [1, 3]
    assert "share an id were each kept: x." in read.notes[-1]


def test_genes_that_became_dates_are_kept_as_written_with_a_warning(table):
    ids = ["1-Mar", "1-Mar", "2-Sep", *(f"g{i}" for i in range(5))]
    read = table("gene,a,b\n" + "".join(f"{name},1,2\n" for name in ids))
    assert read.frame().columns.tolist() == ids
    assert "look like dates: 1-Mar, 1-Mar and 2-Sep" in read.notes[-1]


def test_numeric_annotation_columns_of_featurecounts_are_no_samples(table):
    header = (
        "# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\ta.bam\tb.bam\tc.bam\n"
    )
    read = table(header + "x\t1\t5\t90\t+\t86\t1\t2\t3\ny\t2;2\t7;50\t20;70\t-;-\t35\t4\t5\t6\n")
    assert read.frame().index.tolist() == ["a.bam", "b.bam", "c.bam"]
    assert "set aside: Chr, Start, End, Strand and Length." in read.notes[1]


@pytest.mark.parametrize("separator", "\t,; ")
def test_a_short_header_shifts_no_name(table, separator):
    data = table("a b c\nx 1 2 3\ny 4 5 6\n".replace(" ", separator)).frame()
    assert data.to_dict("index") == {
        "a": {"x": 1, "y": 4},
        "b": {"x": 2, "y": 5},
        "c": {"x": 3, "y": 6},
    }
