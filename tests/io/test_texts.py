"""Texts in a column, on lines or in a folder."""

import csv

import pandas as pd
import pytest
from hypothesis import given, strategies as st

from unshuffle.io import Request, read_texts
from unshuffle.io._registry import read_file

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
