"""A killed run, a full disk and a damaged result."""

import errno
import os
import subprocess
import sys

import pandas as pd
import pytest
from helpers import TRUTH
from hypothesis import HealthCheck, given, settings, strategies as st

import unshuffle
from unshuffle import InputError

pytestmark = pytest.mark.slow

KILL = """
import os, pathlib, sys
import unshuffle.analyses.metagenes, unshuffle.report
from unshuffle.cli import main

def die(*_, **__):
    os._exit(9)

def dying_on_a_move_of(name, rename=pathlib.Path.rename):
    return lambda path, target: die() if path.match(name) else rename(path, target)

{}
main()
"""


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.fixture
def earlier(cohort, golub_found, run, tmp_path):
    """The contents of an earlier result in `out`, beside a new cohort."""
    cohort.T.to_csv("cohort.csv")
    unshuffle.save(golub_found, "out")
    return contents(tmp_path / "out")


@pytest.mark.parametrize(
    ("moment", "k"),
    [
        ("unshuffle.analyses.metagenes.best_divergence_fit = die", 3),
        ("unshuffle.report.render_report = die", 3),
        ("pathlib.Path.rename = dying_on_a_move_of('out/summary.json')", 3),
        ("pathlib.Path.rename = dying_on_a_move_of('out/model.npz')", 2),
        ("pathlib.Path.rename = dying_on_a_move_of('incoming/model.npz')", 2),
    ],
    ids=["after the search", "in the report", "before the exchange", "moving out", "moving in"],
)
def test_a_killed_run_leaves_a_whole_result_and_the_new_labels(earlier, run, moment, k):
    command = [sys.executable, "-c", KILL.format(moment), "discover", "cohort.csv", "-o", "out"]
    assert subprocess.run(command, capture_output=True).returncode == 9
    assert unshuffle.load("out").k == k
    assert pd.read_csv("out.partial/samples.csv")["group"].tolist() == TRUTH
    assert run("discover", "cohort.csv", "-o", "out").exit_code == 0
    assert (unshuffle.load("out").k, sorted(os.listdir())) == (2, ["cohort.csv", "out"])  # noqa: PTH208


def full(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    "write",
    [
        "unshuffle.store.format1.write_array",
        "pathlib.Path.write_text",
        "unshuffle.store.destination.flush_to_disk",
    ],
)
def test_a_full_disk_keeps_both_too(earlier, run, tmp_path, monkeypatch, write):
    monkeypatch.setattr(write, full)
    result = run("discover", "cohort.csv", "-o", "out")
    assert (result.exit_code, contents(tmp_path / "out")) == (1, earlier)
    assert "labels are in" in result.stderr
    assert "The disk is full" in result.stderr.splitlines()[-1]
    assert pd.read_csv("out.partial/samples.csv")["group"].tolist() == TRUTH


def test_with_no_room_at_all_the_labels_are_printed(earlier, run, tmp_path, monkeypatch):
    monkeypatch.setattr("pathlib.Path.touch", full)
    result = run("discover", "cohort.csv", "-o", "out")
    assert (result.exit_code, contents(tmp_path / "out")) == (1, earlier)
    assert [int(line.split(",")[1]) for line in result.stdout.splitlines()[1:]] == TRUTH


def test_a_page_that_fails_leaves_the_tables_and_the_model(earlier, run, monkeypatch):
    monkeypatch.setattr("unshuffle.report._pages.methods_paragraph", lambda _: 1 / 0)
    result = run("discover", "cohort.csv", "-o", "out")
    assert "The report failed" in result.stderr
    assert unshuffle.load("out").labels.tolist() == TRUTH


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["model.npz", "summary.json"]), st.floats(0, 1, exclude_max=True), st.booleans()
)
def test_a_damaged_result_loads_right_or_says_so(earlier, golub_found, tmp_path, name, place, cut):
    path = tmp_path / "out" / name
    whole = earlier[path.relative_to(tmp_path / "out")]
    at = int(place * len(whole))
    path.write_bytes(whole[:at] + (b"" if cut else bytes([whole[at] ^ 0x55]) + whole[at + 1 :]))
    try:
        assert unshuffle.load(tmp_path / "out").samples.equals(golub_found.samples)
    except InputError as error:
        assert "damaged" in str(error)
    finally:
        path.write_bytes(whole)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("summary.json", '{"format": 2}', "newer unshuffle"),
        ("summary.json", '{"format": "one"}', "damaged"),
        ("model.npz", "", "damaged"),
        ("model.npz", None, "has no model.npz"),
    ],
)
def test_predict_says_what_is_wrong_with_a_result(earlier, run, tmp_path, name, content, words):
    path = tmp_path / "out" / name
    path.unlink() if content is None else path.write_text(content)
    result = run("predict", "out", "cohort.csv")
    assert (result.exit_code, words in result.stderr) == (2, True)
