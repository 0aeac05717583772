"""`unshuffle cluster` on a matrix, with every method."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import TRUTH

import unshuffle
from unshuffle.catalog import CATALOG


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [name for name, row in CATALOG.items() if not row.binary and row.needs != "network"]
)
def test_every_method_from_end_to_end(data, run, name):
    told = ["--annotations", "sheet.csv", "--classes", "kind"] * (
        CATALOG[name].needs in ("classes", "examples")
    )
    assert run("cluster", "data.csv", "--method", name, "--k", 2, "-o", "out", *told).exit_code == 0
    assert pd.read_csv("out/samples.csv")["group"].tolist() == TRUTH
    assert not json.loads(Path("out/summary.json").read_text())["failures"]
    assert Path("out/weights.csv").exists() == CATALOG[name].factorises
    assert unshuffle.load("out").predict(data[::29])["group"].tolist() == [1, 2]


def test_both_factors_are_labelled_drawn_and_those_of_the_estimator(data, run):
    run(
        "cluster",
        "data.csv",
        "--method",
        "nmf",
        "--no-prepare",
        "--k",
        2,
        "--seed",
        4,
        "--set",
        "n_init=3",
        "--set",
        "init=ica",
        "-o",
        "out",
    )
    weights, metagenes = (
        pd.read_csv(f"out/{name}.csv", index_col=0) for name in ("weights", "metagenes")
    )
    model = unshuffle.method("nmf", n_clusters=2, n_init=3, init="ica", random_state=4).fit(data)
    assert (list(weights.index), list(metagenes.index)) == (list(data.index), list(data))
    np.testing.assert_allclose(weights @ metagenes.T, model.inverse_transform(model.weights_), 1e-4)
    assert {path.stem for path in Path("out/figures").iterdir()} == {
        "matrix",
        "weights",
        "metagenes",
    }
    own = pd.read_csv("out/features.csv").query("selected and metagene == 2")["feature"]
    assert set(own) == set(data.columns[25:50])
    found = unshuffle.load("out")
    unshuffle.save(found, "again")
    assert Path("again/report.html").read_bytes() == Path("out/report.html").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("method", ["nmf", "hnmf"])
def test_without_k_the_test_for_groups_gives_it(data, run, method):
    assert "into 2 groups" in run("cluster", "data.csv", "--method", method).stdout


@pytest.mark.slow
@pytest.mark.parametrize("select", ["pam", "clanc"])
def test_markers_by_a_classifier(data, run, select):
    run("cluster", "data.csv", "--k", 2, "--select", select, "-o", "out")
    assert set(pd.read_csv("out/markers.csv")["feature"]) <= set(data.columns[:50])


def test_several_files_and_uncertainties(data, run):
    (1000 * data.iloc[::2, 5:].T[::-1]).to_csv("other.csv")
    result = run(
        "cluster",
        "data.csv",
        "other.csv",
        "--annotations",
        "sheet.csv",
        "--method",
        "joint-nmf",
        "--k",
        2,
        "-o",
        "out",
    )
    assert "go with kind." in result.stdout
    assert "share 115 features" in result.stderr
    assert unshuffle.load("out").labels.tolist() == TRUTH + TRUTH[::2]

    wild = np.outer(np.arange(30) % 2, np.arange(120) > 100)
    (data + 9000 * wild).T.to_csv("data.csv")
    (data * 0 + 1 + 1e5 * wild).T[::-1].to_csv("sd.csv")
    run(
        "cluster",
        "data.csv",
        "--method",
        "ls-nmf",
        "--k",
        2,
        "--uncertainty",
        "sd.csv",
        "-o",
        "out",
    )
    assert unshuffle.load("out").labels.tolist() == TRUTH


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (
            ["cluster", "signed.csv", "--method", "nmf", "-k", 2, "--no-prepare"],
            "no negative .* Leave out --no-prepare, or use convex-nmf",
        ),
        (["cluster", "data.csv", "--method", "consensus", "--no-prepare"], "prepares .* itself"),
        (["bicluster", "data.csv", "--k", 30, "--set", "n_init=1"], "no bicluster. Try a lower"),
        (["cluster", "data.csv", "--k", 31], "more groups than the 30 samples"),
        (["cluster", "data.csv", "--k", 0], "k = 0"),
        (["cluster", "data.csv", "--set", "thetta=1", "--method", "nsnmf"], "no setting 'thetta'"),
        (["cluster", "data.csv", "--k", 2, "--set", "theta=2", "--method", "nsnmf"], "theta"),
        (["cluster", "data.csv", "--k", 2, "--set", "momentum=no", "--method", "nmf"], "momentum"),
        (
            ["cluster", "data.csv", "--k", 2, "--set", "penalty=1e4", "--method", "snmf-hoyer"],
            "Lower penalty",
        ),
        (["cluster", "data.csv", "--set", "tol"], "NAME=VALUE"),
        (["cluster", "data.csv", "data.csv"], "Only joint-nmf"),
        (["cluster", "data.csv", "--method", "fisher-nmf"], "needs --classes"),
        (["bicluster", "data.csv", "--method", "ward"], "no biclusters"),
        (["discover", "data.csv", "--method", "fisher-nmf"], "Use unshuffle cluster"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(data, run, words, cause):
    (data - 20).T.to_csv("signed.csv")
    result = run(*words, "-o", "out")
    assert result.exit_code == 2
    assert re.search(cause, result.stderr)
    assert not list(Path().glob("out*"))


@pytest.mark.parametrize("words", [[], ["--prepare"]])
def test_prepared_values_suit_nmf_whatever_they_were(data, run, words):
    signed = np.log2(data) - np.log2(data).mean()
    signed.iloc[3, 4] = np.nan
    signed.T.to_csv("signed.csv")
    assert "of 18 and 12" in run("cluster", "signed.csv", "-k", 2, "--method", "nmf", *words).stdout


def test_without_k_one_partition_is_reported(data, run):
    result = run("cluster", "data.csv", "-o", "out")
    said = " ".join([result.output, *unshuffle.load("out").steps])
    assert re.findall(r"groups, of ([\d, and]+)", said) == ["18 and 12"]
