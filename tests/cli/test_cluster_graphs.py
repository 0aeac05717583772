"""`unshuffle cluster` on points, similarities and edges, where it is spectral."""

import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import agree, summary
from scipy.spatial.distance import cdist
from sklearn import datasets

import unshuffle

X, Y = datasets.make_circles(500, noise=0.04, factor=0.4, random_state=0)
NAMES = [f"n{i}" for i in range(11)]
EDGES = [*combinations(NAMES[:6], 2), *combinations(NAMES[6:], 2), ("n0", "n6")]


def groups(folder="out"):
    return pd.read_csv(f"{folder}/samples.csv", index_col=0, keep_default_na=False)["group"]


def lines(pattern, header=""):
    return header + "".join(pattern.format(a, b, i + 1) + "\n" for i, (a, b) in enumerate(EDGES))


def test_points_keep_their_shape_and_new_ones_are_placed_by_it(run):
    points = pd.DataFrame(X, columns=["east", "north"]).assign(ring=Y)
    points[:400].to_csv("points.csv", index=False)
    pd.concat([points[400:], points[:1] + 3]).to_csv("new.csv", index=False)
    result = run("cluster", "points.csv", "--ignore", "ring", "-o", "out")
    assert "spectral divided the 400 samples into 2 groups" in result.stdout
    assert "go with ring" in result.stdout
    assert not summary()["failures"]
    assert {path.stem for path in Path("out/figures").iterdir()} == {
        "samples",
        "affinity",
        "spectrum",
    }
    assert pd.read_csv("out/cuts.csv", index_col=0)["value"]["normalised_cut"] < 1e-4
    run("predict", "out", "new.csv", "-o", "placed.csv")
    placed = pd.read_csv("placed.csv")["group"]
    assert agree([*groups(), *placed[:100]], Y)
    assert placed.isna()[100]
    unshuffle.save(unshuffle.load("out"), "again")
    assert Path("again/report.html").read_bytes() == Path("out/report.html").read_bytes()


def test_features_in_different_units_are_evened_out(run):
    pd.DataFrame(X * [1, 1000], columns=["metres", "grams"]).to_csv("table.csv", index=False)
    assert "unit variance" in run("cluster", "table.csv", "--k", 2, "-o", "out").stderr
    assert agree(groups(), Y)
    run("cluster", "table.csv", "--k", 2, "--kind", "points", "-o", "out")
    assert not agree(groups(), Y)


@pytest.mark.parametrize("table", ["kernel", "distances", "correlations", "network", "no diagonal"])
def test_tables_of_all_pairs(run, table):
    lengths, truth = cdist(X[:200], X[:200]), Y[:200]
    signals = np.random.default_rng(0).normal(size=(202, 60))
    values = {
        "kernel": np.exp(-50 * lengths**2),
        "no diagonal": (0.4 + 0.2 * (truth[:, None] == truth) + lengths / 50) * (lengths > 0),
        "distances": lengths,
        "correlations": np.corrcoef(signals[truth] + signals[2:]),
        "network": (truth[:, None] == truth) * (1 - np.eye(200)),
    }[table]
    pd.DataFrame(values).add_prefix("s").add_prefix("s", axis=0).to_csv("pairs.csv")
    assert run("cluster", "pairs.csv", "--k", 2, "-o", "out").exit_code == 0
    assert agree(groups(), truth)
    assert not summary()["failures"]
    assert "no features" in run("predict", "out", "pairs.csv").stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "options"),
    [
        (lines("{},{}", "source,target\n"), []),
        (lines("{};{};1,5;", "My network, 2020\n\nFrom;To;Weight;\n"), []),
        (lines('"{2}","{0}","{1}"', '"","from","to"\n'), []),
        (lines('"{2}" "{0}" "{1}"', '"from" "to"\n'), []),
        (lines("{} {} 900", "protein1 protein2 combined_score\n"), []),
        (lines("{0}\t{1}\n{1}\t{0}\n{0}\t{0}", "# A graph\n# FromNodeId\tToNodeId\n"), []),
        (lines("{},{},Undirected,{}", "Source,Target,Type,Id\n"), []),
        (lines("3,{1},pp,{0}", "weight,target,interaction,source\n"), []),
        (lines("{} {}", "% a remark\n"), ["--kind", "edges"]),
        (lines("{}\t{}\t0.5"), ["--kind", "edges"]),
        (lines("{},{},2", "who,whom,weight\n"), ["--kind", "edges"]),
        (lines("{} pp {}"), ["--kind", "edges"]),
        (
            "".join(
                f"{a} pp {' '.join(b for s, b in EDGES if s == a)}\n"
                for a in NAMES
                if a in dict(EDGES)
            ),
            ["--kind", "edges"],
        ),
        (lines("{2},{0},{1},2", ",u,v,weight\n"), ["--kind", "edges"]),
        (lines("{},{}", "user,friend\n"), ["--kind", "edges"]),
        (lines("{} {} {{'weight': 4}}"), ["--kind", "edges"]),
    ],
)
def test_lists_of_edges_as_they_are_saved(run, text, options):
    Path("edges.txt").write_text(text)
    result = run("cluster", "edges.txt", *options, "-o", "out")
    assert "11 samples (n0, n1 and 9 more) and 26 edges" in result.stderr
    assert groups().to_dict() == dict(zip(NAMES, [1] * 6 + [2] * 5, strict=True))


def test_a_real_network_with_its_annotations(run, shared_data):
    edges, labels = (
        shared_data / "spectral" / f"football_{part}.csv" for part in ("edges", "labels")
    )
    result = run("cluster", edges, "--k", 12, "--annotations", labels, "-o", "out")
    assert "go with label" in result.stdout
    assert groups().index.tolist() == list(range(115))


def test_the_names_of_vertices_stay_text(run):
    text = (
        lines("{},{}", "from,to\n").replace("n3", "=1+1").replace("n4", "NA").replace("n1", "<b>n")
    )
    Path("edges.csv").write_text(text + "far,away\n")
    run("cluster", "edges.csv", "--k", 3, "-o", "out")
    assert {"'=1+1", "NA"} < set(groups().index)
    assert "<b>n" not in Path("out/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "words", "cause"),
    [
        ("from,to,weight\na,b,1\nb,c,-2\n", ["cluster"], "line 3 is '-2'"),
        ("from,to,weight\na,b,1\nb,c,\n", ["cluster"], "line 3 is ''"),
        ("from,to\na,b\nc\nb,c\n", ["cluster"], "line 3 does not name two"),
        ("from;to;weight\na;b;1,200\nb;c;800\n", ["cluster"], "line 2 is '1,200'"),
        ("who,whom\na,b\nb,c\n", ["cluster"], "--kind edges"),
        ("from,to\n", ["cluster"], "no edges"),
        ("a\nb\n", ["cluster", "--kind", "edges"], "two columns"),
        (lines("{},{}", "from,to\n"), ["discover"], "list of edges"),
        (
            lines("{},{}", "from,to\n"),
            ["cluster", "--method", "kmeans"],
            "does not suit a list of edges",
        ),
        (lines("{},{}", "from,to\n"), ["cluster", "--k", 12], "more groups than the 11 samples"),
        ("x,y\n1,2\n3,\n4,4\n", ["cluster", "--kind", "points"], "missing.*sample '2' at 'y'"),
        ("x,y\n1,2\n3,1\n4,4\n", ["cluster", "--kind", "similarity"], "must be square"),
        ("x,y\n1,2\n3,1\n4,4\n", ["cluster", "--ignore", "z"], "no such column"),
        ("x,y\n1,2\n3,1\n4,4\n", ["cluster", "--set", "affinity=rbf"], "one of: neighbours"),
        ("x,y\n1,2\n3,-1\n4,4\n", ["bicluster", "--method", "coclustering"], "negative.*--prepare"),
        ("not a picture", ["segment"], "no image in PNG"),
        ("not a picture", ["segment", "--k", 256], "up to 255"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(run, text, words, cause):
    Path("file").write_text(text)
    result = run(words[0], "file", *words[1:], "-o", "out")
    assert result.exit_code == 2
    assert re.search(cause, result.stderr)
    assert not list(Path().glob("out*"))
