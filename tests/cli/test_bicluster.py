"""`unshuffle bicluster` by NMF, by co-clustering and on 0/1 matrices."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import summary
from sklearn import datasets


def test_biclusters(data, run):
    assert "2 biclusters, of 18 ×" in run("bicluster", "data.csv", "--k", 2, "-o", "out").stdout
    members = (
        pd.read_csv("out/biclusters.csv").query("bicluster == 2").groupby("kind")["id"].agg(list)
    )
    assert set(members["sample"]) == set(data.index[18:])
    assert set(members["feature"][:25]) == set(data.columns[25:50])


def test_coclustering(run):
    values, rows, columns = datasets.make_biclusters((40, 70), 3, noise=3, random_state=0)
    table = pd.DataFrame(np.abs(values)).add_prefix("s", axis=0).add_prefix("g")
    table.loc["s0"], table["g0"], rows[:, 0], columns[:, 0] = 0, 0, False, False
    table.T.to_csv("table.csv")
    assert (
        "3 biclusters"
        in run("bicluster", "table.csv", "--method", "coclustering", "-o", "out").stdout
    )
    found = pd.read_csv("out/biclusters.csv").groupby("bicluster")["id"].agg(frozenset)
    assert set(found) == {
        frozenset([*table.index[r], *table.columns[c]]) for r, c in zip(rows, columns, strict=True)
    }
    assert not summary()["failures"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["biclique-partition"], "2 biclusters, of 2 × 2 and 2 × 2 .* proven to be the best"),
        (["biclique-partition", "--k", 1], "proved that there is no partition into 1"),
        (["quasi-biclique", "--set", "density=1"], "1 bicluster, of . × . "),
        (["quasi-biclique-partition", "--k", 2], "2 biclusters.* not proven"),
    ],
)
def test_blocks_of_ones(run, words, said):
    Path("in.csv").write_text("sample,a,b,c,d\nw,1,1,0,0\nx,0,0,1,1\ny,1,1,1,0\nz,0,0,1,1\n")
    assert re.search(said, run("bicluster", "in.csv", "--method", *words, "-o", "out").stdout)
    assert not summary()["failures"]
    assert Path("out/figures/matrix.svg").exists()


def test_blocks_name_a_cell_that_is_not_binary(run):
    Path("in.csv").write_text("sample,a,b\nw,1,0\nx,0,7\n")
    words = "bicluster", "in.csv", "--method", "biclique-cover"
    assert re.search("sample 'x' at 'b'.*--set binarize", run(*words).stderr)
    assert "2 biclusters" in run(*words, "--set", "binarize=0").stdout
