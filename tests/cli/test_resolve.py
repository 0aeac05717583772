"""`unshuffle resolve`."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import summary

ROWS = ["0N10", "0110", "1N0N", "110N", "NNNN", "0011"]


def table(separator=",", gap="N", header="sample,a,b,c,d", ids=True):
    lines = [
        [f"s{i}"] * ids + [gap if cell == "N" else cell for cell in row]
        for i, row in enumerate(ROWS)
    ]
    return (
        "\n".join(filter(None, [header.replace(",", separator), *map(separator.join, lines)]))
        + "\n"
    )


def resolved(run, text, *words):
    Path("in.txt").write_text(text)
    result = run("resolve", "in.txt", *words, "-o", "out")
    assert result.exit_code == 0, result.stderr
    assert not summary()["failures"]
    return pd.read_csv("out/samples.csv")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "words"),
    [
        *((table(gap=gap), []) for gap in ("N", "n", "", "NA", "-99", "?")),
        (table(gap="9"), ["--missing", "9"]),
        (table("\t"), []),
        (table(" ", header="", ids=False), []),
        (table(header=""), []),
        (table(header="a,b,c,d", ids=False), []),
        (table(header="a,b,c,d"), ["--samples-in", "rows"]),
        ("My calls;;;;\n\n" + table(";").replace(";1", ";1,0") + ";;;;\n", []),
        ("\n".join(ROWS), []),
        ("clone\tcalls\n" + "".join(f"c{i}\t{row}\n" for i, row in enumerate(ROWS)), []),
        (
            "probe,s0,s1,s2,s3,s4,s5\n"
            + "".join(f"p{j},{','.join(c)}\n" for j, c in enumerate(zip(*ROWS, strict=True))),
            [],
        ),
        (table().translate(str.maketrans("01", "AT")).replace("sA", "s0").replace("sT", "s1"), []),
        (table(), ["--method", "resolve-lp"]),
    ],
)
def test_files_as_they_are_saved(run, text, words):
    samples = resolved(run, text, *words)
    groups = samples["group"]
    assert groups[0] == groups[1] != groups[2] == groups[3] != groups[5]
    assert samples["gaps"].tolist() == [1, 0, 2, 1, 4, 0]
    assert samples["ambiguous"].tolist() == [False] * 4 + [True, False]
    assert [summary()[key] for key in ("k", "lower_bound", "optimal")] == [3, 3, True]


def test_the_gaps_are_filled_and_nothing_is_invented(run):
    resolved(run, table(header="sample,=a,<b>,c,d"))
    lines = Path("out/filled.csv").read_text().splitlines()
    assert lines[:4] == ["sample,'=a,<b>,c,d", "s0,0,1,1,0", "s1,0,1,1,0", "s2,1,1,0,"]
    assert "<b>" not in Path("out/figures/matrix.svg").read_text("utf-8")
    assert "no model" in run("predict", "out", "in.txt").stderr


def test_diploid_loci_and_mismatches(run):
    text = "id,L1a,L1b,L2a,L2b\nx,182,186,90,94\ny,186,182,0,0\nz,182,188,94,90\nw,170,172,96,98\n"
    words = "--missing", 0, "--samples-in", "rows"
    assert resolved(run, text, *words)["group"].tolist() == [1, 1, 2, 3]
    assert resolved(run, text, *words, "--mismatches", 1)["group"].tolist() == [1, 1, 1, 2]
    assert pd.read_csv("out/survey.csv")["k"].tolist() == [3, 2]
    assert Path("out/consensus.csv").read_text().splitlines()[1] == "1,182,186,90,94"
    assert resolved(run, "animal,L1,L2\nx,182/186,A|T\ny,186/182,t|a\nz,./.,A|A\n")[
        "group"
    ].tolist() == [1, 1, 2]


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "id,locus0,locus1\na,3,7\nb,3,\nc,4,7\n",
        "FILE\tx.fasta\ty.fasta\na\t3\tINF-7\nb\t3\t7\nc\t4\tLNF\n",
        "pop,sample,a,b\nN1,x,0,1\nS1,y,0,N\nS1,z,1,1\n",
        ",sample,a,b,remark\n0,x,0,1,good\n1,y,0,N,poor\n2,z,1,1,good\n",
        "sample,100,150\nx,1,0\ny,1,N\nz,0,0\n",
        "sample,a,c\nx,A,C\nx,A,N\nz,C,C\n",
        "0???\n0101\n1?01\n",
        "7 01N1\n12 0101\n3 1101\n",
        "a ACGN\nb ACGT\nc NCTT\n",
        "m1,m2\n100,101\n100,101\n100,110\n",
        "sample,m,n,o\nx,101/103,0/0,-9/-9\ny,103/101,200/202,90/90\nz,105/105,NA/NA,90/90\n",
        "sample,m,n,o\nx,AG,NN,00\ny,GA,CC,TT\nz,AA,--,TT\n",
        "2,3,2,2,1\nTitle,,,A,B\nSample,Pop,L1,,L2\nx,A,101,103,0,0\ny,B,103,101,200,204\nz,B,101,101,200,204\n",
        "sample,L1a,L1b\nx,1,2\ny,2,1\nz,1,1\n",
        "sample,penA,penB,gyrA,gyrB\nx,1,2,3,4\ny,1,2,3,\nz,2,1,4,3\n",
    ],
)
def test_genotypes_as_their_programs_write_them(run, text):
    assert resolved(run, text)["group"].tolist() == [1, 1, 2]


def test_numbers_as_ids_and_an_allele_without_its_partner(run):
    text = "".join(f"{1000 + 7 * i},{i % 3},5\n" for i in range(15))
    assert resolved(run, "Tag,locus1,locus2\n" + text)["group"].max() == 3
    assert resolved(run, "locus1,locus2\n1,5\n2,5\n3,5\n4,5\n")["group"].max() == 4
    resolved(run, "id,L1a,L1b,L2a,L2b\na,101,,200,202\nb,105,107,200,202\n")
    assert Path("out/filled.csv").read_text().splitlines()[1] == "a,101,,200,202"


def test_a_word_can_mark_a_gap_among_intensities(run):
    text = "sample,a,b,c\nN,0.1,N,N\ny,n,0.8,N\nz,0.9,-1,N\n"
    found = resolved(run, text, "--thresholds", "0.5", "--missing", "N", "--missing", "-1")
    assert found["gaps"].tolist() == [2, 2, 2]


def test_intensities_by_thresholds_and_by_controls(run):
    text = "sample,a,b\nx,0.1,0.9\ny,0.5,0.8\nz,0.9,0.1\nplus,0.7,0.7\nminus,0.3,0.3\n"
    assert resolved(run, text, "--thresholds", "0.2,0.6")["gaps"].tolist() == [0, 1, 0, 0, 2]
    assert resolved(run, text, "--positive", "plus", "--negative", "minus")["group"].tolist() == [
        1,
        1,
        2,
    ]


@pytest.mark.parametrize(
    ("text", "words", "cause"),
    [
        (table().replace("s2,1,N", "s2,1"), [], r"row 3 \(line 4\) has 4 columns"),
        (table().replace("s2,1,N", "s2,1,0,N"), [], "row 3 .* column 6 is one too many"),
        (table().replace("s2,1,N", "s2,1,x"), [], r"row 3 \('s2'\), column 2 \('b'\).* 'X'"),
        (table().replace("s2,1,N", "s2,1,2"), [], "row 3 .* column 2 .* '2'"),
        (table().replace("s2,1,N", "s2,1,0.7"), [], "column 2 .*--thresholds"),
        ("0N10\n011\n1N0N\n110N\n", [], "row 2 .* column 4 is missing"),
        ("0N10\n01x0\n1N0N\n110N\n", [], "row 2 .* column 3 .* 'X'"),
        ("a,b\n", [], "no rows"),
        ("\n".join(["N" * 60, "01" * 30]), ["--method", "resolve-gcp"], "'resolve' takes any"),
        (table(), ["--mismatches", 4], "all samples are alike"),
        (table(), ["--method", "kmeans"], "does not resolve"),
        (table(), ["--positive", "s0"], "both --positive and --negative"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(run, text, words, cause):
    Path("in.txt").write_text(text)
    result = run("resolve", "in.txt", *words, "-o", "out")
    assert result.exit_code == 2
    assert re.search(cause, result.stderr)
    assert not list(Path().glob("out*"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "k"),
    [
        (["resolve", "house_votes_1984.csv"], 245),
        (["resolve", "soybean_large.csv"], 614),
        (["resolve", "wildlife_microsatellites.csv"], 175),
        (["bicluster", "access_healthcare.csv", "--method", "biclique-cover"], 14),
        (["bicluster", "access_firewall1.csv", "--method", "biclique-cover"], 64),
        (["bicluster", "access_healthcare.csv", "--method", "biclique-partition"], 3),
    ],
)
def test_published_optima(run, shared_data, words, k):
    run(words[0], shared_data / "binary" / words[1], *words[2:], "-o", "out")
    assert [summary()[key] for key in ("k", "lower_bound", "optimal", "failures")] == [
        k,
        k,
        True,
        [],
    ]


def test_numeric_formats_and_the_cluster_command(run):
    np.save("in.npy", [[0, np.nan, 1], [0, 1, 1], [1, 1, np.nan]])
    for words in (["resolve"], ["cluster", "--method", "resolve"]):
        run(*words, "in.npy", "-o", "out")
        assert pd.read_csv("out/samples.csv")["group"].tolist() == [1, 1, 2]
        assert summary()["optimal"]
