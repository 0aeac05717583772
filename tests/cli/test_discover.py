"""`unshuffle discover`, and what the other commands share with it."""

import hashlib
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import unshuffle
from unshuffle.cli import app


@pytest.fixture
def matrix(cohort, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cohort.T.rename_axis("gene").to_csv("cohort.csv")
    return tmp_path / "cohort.csv"


def discover(*arguments):
    return CliRunner().invoke(app, ["discover", *arguments])


def test_a_file_from_end_to_end(matrix):
    result = discover("cohort.csv", "-o", "out", "--k", "2-4", "--seed", "3", "--runs", "20")
    assert result.exit_code == 0
    assert result.stderr.startswith("Samples are in columns")
    assert result.stdout.startswith("The 30 samples fall into 2 groups, of 18 and 12.")
    assert pd.read_csv("out/samples.csv")["group"].tolist() == [1] * 18 + [2] * 12
    summary = json.loads((matrix.parent / "out/summary.json").read_text())
    assert summary["input"]["sha256"] == hashlib.sha256(matrix.read_bytes()).hexdigest()
    assert (summary["seed"], summary["settings"]["k"]) == (3, [2, 3, 4])


def test_no_groups_is_a_result(matrix, cohort):
    cohort.iloc[:, 30:].to_csv(matrix)
    result = discover("cohort.csv", "-o", "out", "--samples-in", "Rows", "--scale", "LOG")
    assert result.exit_code == 0
    assert result.stdout.startswith("No groups")


@pytest.mark.slow
def test_the_example_shows_a_progress_bar_on_a_terminal(tmp_path):
    screen, terminal = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-m", "unshuffle", "discover", "--example", "-o", tmp_path / "out"]
    environment = os.environ | {"TERM": "xterm", "PYTHONIOENCODING": "utf-8"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=environment) as run:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux says that the terminal has closed
            while part := os.read(screen, 4096):
                shown += part
        assert b"3 groups" in run.stdout.read()
    assert "━" in shown.decode()
    assert "Writing the report" in shown.decode()


def set_cell(text):
    def spoil(path):
        table = pd.read_csv(path, index_col=0, dtype=str)
        table.loc["g7", "s3"] = text
        table.to_csv(path)

    return spoil


def add_own_file(path):
    (path.parent / "out").mkdir()
    (path.parent / "out/thesis.docx").write_text("mine")


@pytest.mark.parametrize(
    ("spoil", "options", "words"),
    [
        (lambda path: path.write_text(""), [], ["cohort.csv", "empty"]),
        (lambda path: path.unlink(), [], ["cohort.csv", "No such file"]),
        (set_cell("high"), [], ["line 9", "g7", "s3", "'high'"]),
        (set_cell("Inf"), [], ["g7", "s3", "infinite"]),
        (lambda path: path.write_text("gene,s1\na,1\nb,2\n"), [], ["1 sample", "at least 6"]),
        (None, ["--k", "31"], ["k = 31", "30 distinct samples"]),
        (None, ["--k", "6-2"], ["--k 6-2"]),
        (None, ["--runs", "1"], ["--runs 1"]),
        (None, ["--method", "magic"], ["'magic'", "nmf"]),
        (None, ["--example"], ["either"]),
        (None, ["--ignore", "age"], ["--ignore age", "no such column"]),
        (None, ["--ignore", "s3"], ["--ignore s3", "a sample"]),
        (None, ["-o", "cohort.csv"], ["is a file"]),
        (None, ["-o", "cohort.csv/out"], ["cohort.csv"]),
        (add_own_file, [], ["thesis.docx", "will not be replaced"]),
    ],
)
def test_bad_input_exits_2_and_touches_nothing(matrix, spoil, options, words):
    def everything():
        return {path: path.is_file() and path.read_bytes() for path in matrix.parent.rglob("*")}

    if spoil:
        spoil(matrix)
    before = everything()
    result = discover("cohort.csv", "-o", "out", *options)
    assert result.exit_code == 2
    assert all(word in result.stderr.splitlines()[-1] for word in words)
    assert "Testing for groups" not in result.stderr
    assert everything() == before


@pytest.mark.slow
@pytest.mark.parametrize("command", ["discover", "cluster", "bicluster", "compare"])
def test_an_ignored_column_is_tested_and_every_command_ends_alike(run, cohort, command):
    cohort.assign(weight=range(30)).rename_axis("sample").to_csv("cohort.csv")
    method = ["--method", "nmf"] * (command == "compare")
    result = run(command, "cohort.csv", "--ignore", "weight", "-k", 2, *method, "-o", "out")
    assert result.stdout.splitlines()[-2:] == [
        "The groups go with weight.",
        f"Report: {Path('out/report.html')}",
    ]
    summary = json.loads(Path("out/summary.json").read_text())
    assert summary["input"]["n_features"] == 200
    assert summary["settings"]["ignore"] == ["weight"]


@pytest.mark.slow
def test_a_table_the_wrong_way_round_shows_its_samples_and_the_way_out(run):
    values = np.random.default_rng(0).normal(size=(150, 4))
    pd.DataFrame(values, columns=[*"wxyz"]).add_prefix("flower", axis=0).to_csv("flowers.csv")
    error = run("discover", "flowers.csv").stderr.splitlines()[-1]
    assert "4 samples (w, x, y and z)" in error
    assert "transpose it (--samples-in" in error
    assert run("discover", "flowers.csv", "--samples-in", "rows").exit_code == 0


def test_leading_zeros_survive_from_input_to_output(cohort, run):
    ids = ["01005", *map(str, range(1, 29)), "1005"]
    cohort.set_axis(ids).T.rename_axis("gene").to_csv("cohort.csv")
    pd.Series(["ill"] * 18 + ["well"] * 12, ids, name="kind")[::-1].to_csv("sheet.csv")
    run("discover", "cohort.csv", "--annotations", "sheet.csv", "-o", "out")
    assert pd.read_csv("out/samples.csv", dtype=str)["sample"].tolist() == ids
    assert unshuffle.load("out").annotations["kind"][["01005", "1005"]].tolist() == ["ill", "well"]


@pytest.mark.slow
def test_genes_named_like_missing_values_are_kept(cohort, run):
    cohort.iloc[18:, :2] += 5
    cohort.rename(columns={"g0": "nan", "g1": "NA"}).T.to_csv("cohort.csv")
    run("discover", "cohort.csv", "-o", "out")
    assert set(unshuffle.load("out").markers.query("group == 2")["feature"][:2]) == {"nan", "NA"}
