"""Files of sequences, texts, categories, series and counts."""

import csv
import gzip
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import unshuffle
from unshuffle._core.errors import InputError
from unshuffle.io import Request, read_sequences, read_texts
from unshuffle.io._registry import read_file

NAN = np.nan


@pytest.fixture
def table(tmp_path):
    def read(content, kind=None, **request):
        path = tmp_path / "input"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_file(path, Request(kind=kind, **request))

    return read


FASTA = ">a family=x\nMKV-LA\n>b family=y size=2\nMKI.LG\n"


@pytest.mark.parametrize(
    "content",
    [
        FASTA,
        gzip.compress(FASTA.encode()),
        FASTA.encode("utf-16"),
        "\ufeff" + FASTA.replace("\n", "\r\n"),
        "; made today\n\n> a family=x\nmkv\n; a remark\n-la*\n\n>b family=y size=2\nMKI.\nLG",
        ">a [family=x]\n1 MKV-LA\n>b words family=y size=2 more words\nMKI.LG 6\n",
    ],
)
def test_fasta_however_it_is_written(table, content):
    found = table(content)
    assert (found.kind, found.strings) == ("sequences", ["MKV-LA", "MKI.LG"])
    assert list(found.frame().index) == ["a", "b"] and found.frame().shape == (2, 0)
    assert found.annotations[0].to_dict("list") == {"family": ["x", "y"], "size": ["", "2"]}


def test_uniprot_headers(table):
    found = table(">sp|P1|A_HUMAN Kinase OS=Homo sapiens OX=9606\nMKV\n")
    assert found.annotations[0].loc["sp|P1|A_HUMAN"].tolist() == ["Homo sapiens", "9606"]


def test_fasta_ids_take_the_whole_header_if_they_must(table):
    assert list(table(">seq 1\nAC\n>seq 2\nAG\n").frame().index) == ["seq 1", "seq 2"]


@pytest.mark.parametrize(
    ("content", "kind", "message"),
    [
        (">a\nAC\n>a\nAG\n", None, "these repeat: a"),
        (">a\n>b\nAG\n", None, "no sequence under '>a'"),
        (">a\nAC\nAG>b\nAG\n", None, "line 3: '>'"),
        ("@r1\nACGT\n+\nIIII\n", "sequences", "FASTQ"),
        ("id,label,text\na,spam,\nb,ham,\n", "text", "no column holds texts"),
        ("x,y\n1,2\n3,4\n", "text", "no column holds texts"),
        ('id,text\na,"open the door\nb,shut it\n', "text", "line 2 opens a quotation"),
        ("id,text\na,one, two\nb,three\nc,four\n", "text", "line 2 has 3 cells"),
        (
            "id,before,after\na,too slow now,much quicker now\nb,it broke,it works\n",
            "text",
            "'before' and 'after'.*ignore=",
        ),
        ("id,x,y\na,1,u\nb,2,v\nc,oops,u\nd,4,v\n", "mixed", "line 4, row 'c', column 'x': 'oops'"),
        ("id,x,y\na,1,u\nb,inf,v\nc,3,u\n", "mixed", "row 'b', column 'x'"),
        ("time,id,y\n0,a,1\n0,b,2\n1,a,3\n1,b,4\n", "series", "long table"),
    ],
)
def test_refusals(table, content, kind, message):
    with pytest.raises(InputError, match=message):
        table(content, kind)


def test_commands_on_fasta(run, tmp_path):
    (tmp_path / "a.fa").write_text(FASTA)
    assert "2 sequences" in run("inspect", "a.fa").stdout
    facts = json.loads(run("inspect", "a.fa", "--json").stdout)
    assert (facts["n_samples"], facts["kind"], facts["total_length"]) == (2, "sequences", 12)
    refused = run("discover", "a.fa")
    assert refused.exit_code == 2 and "sequences" in refused.stderr
    assert read_sequences("a.fa").to_dict() == {"a": "MKV-LA", "b": "MKI.LG"}
    with pytest.raises(InputError, match="read_sequences"):
        unshuffle.read("a.fa")


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("ACGTAC\nGGTTAA\n\nACCA\n", "123"),
        ("sequence\nACGTAC\nGGTTAA\nACCA\n", "123"),
        ("name,reads,seq\na,5,ACGTAC\nb,7,GGTTAA\nc,9,ACCA\n", "abc"),
        ("Details,,Values\nid,seq,reads\na,ACGTAC,5\nb,GGTTAA,7\nc,ACCA,9\n", "abc"),
        ("id,seq,mass\n,,kDa\na,ACGTAC,5\nb,GGTTAA,7\nc,ACCA,9\nTotal,,21\n", "abc"),
        ("a\tACGTAC\nb\tGGTTAA\nc\tACCA\n", "abc"),
    ],
)
def test_sequences_outside_fasta(table, content, ids):
    found = table(content, "sequences")
    assert (found.strings, list(found.frame().index)) == (["ACGTAC", "GGTTAA", "ACCA"], list(ids))


TEXTS = ["Well, it rains today", "", 'He said "no, thanks"', "Yes, the café is shut"]
REVIEWS = pd.DataFrame({"stars": [1, 5, 5, 2], "words": TEXTS, "review_id": list("abcd")})


@pytest.mark.parametrize(
    "save",
    [
        lambda path: REVIEWS.to_csv(path, index=False),
        lambda path: REVIEWS.to_csv(path, index=False, sep=";", encoding="cp1252"),
        lambda path: REVIEWS.to_csv(path, index=False, sep="\t", quoting=csv.QUOTE_NONE),
        lambda path: REVIEWS.to_excel(path, index=False, engine="openpyxl"),
        lambda path: REVIEWS.set_index("review_id").to_parquet(path),
    ],
)
def test_a_column_of_texts(tmp_path, save):
    save(path := tmp_path / "reviews.xlsx")
    found = read_file(path, Request(kind="text"))
    assert (found.kind, found.strings, list(found.frame().index)) == ("text", TEXTS, list("abcd"))
    assert found.annotations[0].to_dict("list") == {"stars": list("1552")}


def test_one_text_a_line(table):
    assert table("\n".join(TEXTS) + "\n\n", "text").strings == TEXTS
    assert table(REVIEWS["words"].rename("text").to_csv(index=False), "text").strings == TEXTS
    assert table("a b\n\nc d\n\ne f\n", "text").strings == ["a b", "c d", "e f"]
    assert table('"Hi, she said\nand left"\n', "text").strings == ['"Hi, she said', 'and left"']


def test_labelled_texts_without_a_header(table):
    found = table('ham\tSee you at five\nspam\t"Win" a prize now\nham\tOn my way\n', "text")
    assert found.strings == ["See you at five", '"Win" a prize now', "On my way"]


def test_long_texts_over_several_lines(table):
    texts = ["one, two,\nthree, four", "word " * 40_000 + "end"]
    assert table(pd.DataFrame({"text": texts}).to_csv(), "text").strings == texts


def test_ignore_chooses_between_texts(table):
    content = "id,before,after\na,too slow now,much quicker now\nb,it broke,it works\n"
    found = table(content, "text", about_samples=["Before"])
    assert (found.strings[1], list(found.annotations[0])) == ("it works", ["before"])


@given(
    st.lists(st.text('ab ,;"\n|é', max_size=12).map(lambda s: f"a b{s}c"), min_size=2, max_size=6)
)
def test_texts_survive_csv(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "texts.csv"
    pd.DataFrame({"id": [f"d{i}" for i in range(len(texts))], "text": texts}).to_csv(
        path, index=False
    )
    assert read_texts(path).tolist() == texts


def test_a_folder_of_texts(tmp_path):
    for name, text in {"x/a.txt": "One,\ntwo", "y/b.txt": "", "c.md": "no", ".d.txt": "no"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert read_texts(tmp_path).to_dict() == {"x/a.txt": "One,\ntwo", "y/b.txt": ""}
    assert list(read_file(tmp_path, Request(kind="text")).annotations[0]["folder"]) == ["x", "y"]


MIXED = """Survey of 2024
patient;weight;smoker;marker;insured;visit;group;comment
p1;70,5;Light;+;TRUE;2024-01-03;1;came in late on a rainy day
p2;NA; light ;-;FALSE;2024-02-03;2;asked to see the nurse first
p3;81;none;+;TRUE;2024-02-09;1;left before the last test
p4;64,25;?;-;;2024-03-01;2;will come back in the spring
Total;215,75;;;;;;
"""


def test_numbers_and_categories(table):
    found = table(MIXED, "mixed")
    expected = pd.DataFrame(
        {
            "weight": [70.5, NAN, 81, 64.25],
            "smoker": pd.Categorical(["Light", "Light", "none", None]),
            "marker": pd.Categorical(list("+-+-")),
            "insured": pd.Categorical(["TRUE", "FALSE", "TRUE", None]),
        },
        pd.Index(["p1", "p2", "p3", "p4"], dtype=str),
    )
    pd.testing.assert_frame_equal(found.frame(), expected)
    assert (found.kind, list(found.annotations[0])) == ("mixed", ["visit", "group", "comment"])
    assert "weight" in table(MIXED, "mixed", about_samples=["weight"]).annotations[0]


def test_only_categories_with_or_without_a_header(table):
    rows = "red,2,low\nblue,more,high\nred,4,low\nblue,more,low\n"
    for content in (rows, "colour,doors,price\n" + rows):
        data = table(content, "mixed").frame()
        assert data.shape == (4, 3) and (data.dtypes == "category").all()


def test_mixed_in_python_and_by_inspect(run, tmp_path):
    frame = pd.DataFrame({"protein": [1.5, 2.5, 4], "strain": pd.Categorical(list("aba"))})
    frame.to_parquet("a.parquet")
    frame.to_csv("a.csv", index=False, sep=";")
    for name in ("a.parquet", "a.csv"):
        assert unshuffle.read(name, kind="mixed").to_dict("list") == frame.to_dict("list")
    assert "a (2) and b (1)" in run("inspect", "a.csv", "--kind", "mixed").stdout
    facts = json.loads(run("inspect", "a.csv", "--kind", "mixed", "--json").stdout)
    assert (facts["sum"], facts["categories"]) == (8, {"strain": ["a", "b"]})
    with pytest.raises(InputError, match="kind"):
        unshuffle.read("a.csv", kind="mxed")


@pytest.mark.parametrize(
    "kind", ["series", "phases", "spatial", "stream", "counts", "flows", "one-unit", "points"]
)
def test_samples_are_rows_for_these_kinds(table, kind):
    content = "name,u,v,w\na,1,5,2\nb,3,4,9\n"
    found = table(content, kind)
    assert list(found.frame().index) == ["a", "b"] and kind in found.notes[0]
    assert list(table(content, kind, samples_in="columns").frame().index) == ["u", "v", "w"]


@pytest.mark.parametrize(
    "content",
    [
        "0.5,1.5\n1.5,2.5,3.5,4.5,5.5,6.5\n2.5,3,4,5,6\n",
        "a 0.5 1.5\nb 1.5 2.5 3.5 4.5 5.5 6.5\nc 2.5 3 4 5 6\n",
        "id;t1;t2;t3;t4;t5;t6\na;0,5;1,5\nb;1,5;2,5;3,5;4,5;5,5;6,5\nc;2,5;3;4;5;6\n",
        "0.5,1.5,,,,\n1.5,2.5,3.5,4.5,5.5,6.5\n2.5,3,4,5,6,\n",
        "1\t0.5\t1.5\tNaN\tNaN\tNaN\tNaN\n2\t1.5\t2.5\t3.5\t4.5\t5.5\t6.5\n1\t2.5\t3\t4\t5\t6\tNaN\n",
    ],
)
def test_series_of_unequal_length(table, content):
    expected = [[0.5, 1.5, *[NAN] * 4], np.arange(1.5, 7), [2.5, 3, 4, 5, 6, NAN]]
    np.testing.assert_array_equal(table(content, "series").frame(), expected)


def test_a_long_series_far_down(table):
    data = table("0.5,1.5,2.5\n" * 300 + "0.5,1.5,2.5,3.5\n", "series").frame()
    assert data.shape == (301, 4) and data.iat[-1, -1] == 3.5


@pytest.mark.parametrize(("spelling", "mark"), [("{:g}", "\t"), ("{:g}", ","), ("{:16.7e}", "")])
def test_the_class_of_a_ucr_file_is_no_measurement(table, spelling, mark):
    rows = np.c_[[1, -1, 1, -1], np.random.default_rng(0).normal(size=(4, 6)).round(3)]
    found = table("\n".join(mark.join(map(spelling.format, row)) for row in rows), "series")
    np.testing.assert_allclose(found.frame(), rows[:, 1:])
    assert list(found.annotations[0]["label"].astype(float)) == [1, -1, 1, -1]


def test_series_of_counts_keep_their_first_value(table):
    assert table("3,4,6,5\n3,2,4,4\n5,6,4,3\n5,4,6,7\n", "series").frame().shape == (4, 4)


@pytest.mark.parametrize(
    "content",
    [
        "Time (s),u,v\n0,1,4\n0.5,2,5\n1,3,6\n",
        "u,v,date\n1,4,2024-01-01\n2,5,2024-01-02\n3,6,2024-01-03\n",
        ",u,v\n2024-01-01,1,4\n2024-01-02,2,5\n2024-01-03,3,6\n",
    ],
)
def test_a_column_of_times(table, content):
    assert table(content, "series").frame().T.to_dict("list") == {"u": [1, 2, 3], "v": [4, 5, 6]}
    assert table(content, "phases").frame().to_dict("list") == {"u": [1, 2, 3], "v": [4, 5, 6]}


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("4.5\n2\n7\n", ["1", "2", "3"]),
        ("flow\n4.5\n2\n7\n", ["1", "2", "3"]),
        ("flow\n4,5\n2\n7\n", ["1", "2", "3"]),
        ("flow,year\n4.5,1871\n2,1872\n7,1873\n", ["1871", "1872", "1873"]),
        ("year,month,flow\n1871,12,4.5\n1872,1,2\n1872,2,7\n", ["1871 12", "1872 1", "1872 2"]),
        ("time,flow\n10,4.5\n10,2\n11,7\n", ["1", "2", "3"]),
    ],
)
def test_one_channel(table, content, ids):
    data = table(content, "phases").frame()
    assert (data.to_numpy().tolist(), list(data.index)) == ([[4.5], [2], [7]], ids)


@pytest.mark.parametrize("name", ["Total", "All", "Row total", "Everyone"])
def test_totals_are_set_aside(table, name):
    counts = pd.DataFrame([[4, 9, 7], [8, 2, 6], [5, 5, 11]], ["SD", "ND", "MN"], list("uvw"))
    totalled = counts.assign(**{name: counts.sum(axis=1)})
    totalled.loc[name] = totalled.sum()
    found = table(totalled.assign(note=list("abcd")).to_csv(), "counts")
    assert found.frame().to_dict() == counts.to_dict() and name in " ".join(found.notes)


def test_flows_between_numbered_places(table):
    data = table(
        "from,101,102,103,104\n101,0,5,2,1\n102,3,0,9,1\n103,4,4,0,2\n104,1,1,1,0\n", "flows"
    ).frame()
    assert list(data.index) == list(data.columns) == ["101", "102", "103", "104"]


@pytest.mark.parametrize(
    ("name", "kind", "aside", "shape", "annotations"),
    [
        ("coffee.csv", "series", [], (56, 286), ["label"]),
        ("trace.csv", "series", ["label"], (200, 275), ["label"]),
        ("smoke.csv", "counts", [], (5, 4), []),
        ("protein_families.fasta", None, [], (321, 0), ["family"]),
        ("stackoverflow_titles.csv", "text", [], (2000, 0), ["source_line", "label"]),
        (
            "stackoverflow_titles.csv",
            "text",
            ["label", "source_line"],
            (2000, 0),
            ["source_line", "label"],
        ),
    ],
)
def test_published_files(shared_data, name, kind, aside, shape, annotations):
    found = read_file(shared_data / "structures" / name, Request(kind=kind, about_samples=aside))
    assert found.values.shape == shape
    assert [name for own in found.annotations for name in own] == annotations
