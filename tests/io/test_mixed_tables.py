"""Tables of numbers and categories."""

import json

import numpy as np
import pandas as pd
import pytest

import unshuffle
from unshuffle._core.errors import InputError

NAN = np.nan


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
