"""Lists of edges."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import unshuffle


@pytest.mark.parametrize(
    ("text", "ids", "total"),
    [
        ("source,target\n#ai,#ml\n# a remark\ncats,#ml\n", ["#ai", "#ml", "cats"], 2),
        ("1,2.0\n2,10.0\n", ["1", "2", "10"], 2),
        ("a b {'weight': 4}\nb c {'weight': 0.5}\n", ["a", "b", "c"], 4.5),
        (
            "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 4\n3 2 1\n",
            ["1", "2", "3"],
            5,
        ),
    ],
)
def test_odd_lists_of_edges(tmp_path, text, ids, total):
    (tmp_path / "edges").write_text(text)
    graph, found = unshuffle.read_edges(tmp_path / "edges")
    assert (list(found), graph.sum() / 2) == (ids, total)


@pytest.mark.parametrize(
    "text",
    [
        "protein_A,protein_B\n1.5,2.5\n3.5,1\n",
        "gene1,gene2,gene3\n1,2,3\n4,5,6\n",
        ",sample1,sample2\ng1,4,5\ng2,7,0\n",
    ],
)
def test_a_matrix_with_numbered_columns_is_no_list_of_edges(run, text):
    Path("matrix.csv").write_text(text)
    assert json.loads(run("inspect", "matrix.csv", "--json").stdout)["n_features"] >= 2


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12), st.integers(0, 9)), min_size=1))
def test_read_edges_gives_each_pair_its_mean_weight(tmp_path_factory, edges):
    path, table = (
        tmp_path_factory.mktemp("edges") / "e.csv",
        pd.DataFrame(edges, columns=["source", "target", "weight"]),
    )
    table.to_csv(path, index=False)
    graph, ids = unshuffle.read_edges(path)
    assert list(ids) == [str(i) for i in sorted({*table["source"], *table["target"]})]
    for (i, a), (j, b) in combinations(enumerate(map(int, ids)), 2):
        weights = [w for *ends, w in edges if set(ends) == {a, b}]
        assert graph[i, j] == graph[j, i] == pytest.approx(np.mean(weights or [0]))


@pytest.mark.parametrize(("header", "cell"), [("", ""), (",weight", ",2")])
def test_a_mean_weight_is_named_only_if_there_are_weights(run, header, cell):
    Path("in.csv").write_text(f"source,target{header}\na,b{cell}\nb,a{cell}\nb,c{cell}\n")
    said = run("inspect", "in.csv").output
    assert "counts once" in said
    assert ("mean weight" in said) == bool(header)


@pytest.mark.parametrize("n", [20, 1500])
@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ("how do I sort a list", "text"),
        ("ACGT" * 10, "sequences"),
        ("other", "edges"),
        ("red,round,sweet", "mixed"),
    ],
)
def test_a_table_of_words_is_pointed_to_its_own_kind(run, n, cells, kind):
    header = ",".join(["what", "how", "why"][: 1 + cells.count(",")])
    Path("in.csv").write_text(f"who,{header}\n" + "".join(f"v{i},{cells}\n" for i in range(n)))
    assert f"--kind {kind}." in run("cluster", "in.csv").stderr
