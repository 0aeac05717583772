"""Orientation, refusals and published files, across the kinds of data."""

import pytest

from unshuffle._core.errors import InputError
from unshuffle.io import Request
from unshuffle.io._registry import read_file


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


@pytest.mark.parametrize(
    "kind", ["series", "phases", "spatial", "stream", "counts", "flows", "one-unit", "points"]
)
def test_samples_are_rows_for_these_kinds(table, kind):
    content = "name,u,v,w\na,1,5,2\nb,3,4,9\n"
    found = table(content, kind)
    assert list(found.frame().index) == ["a", "b"] and kind in found.notes[0]
    assert list(table(content, kind, samples_in="columns").frame().index) == ["u", "v", "w"]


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
