"""Saving a result to a folder, and loading it."""

import csv
import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from helpers import contents

import unshuffle
from unshuffle import InputError


def assert_same(ours, theirs):
    if isinstance(ours, pd.DataFrame):
        column_type = False if ours.empty else "equiv"
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True, check_column_type=column_type)
    elif isinstance(ours, dict):
        assert ours.keys() == theirs.keys()
        for key in ours:
            assert_same(ours[key], theirs[key])
    else:
        np.testing.assert_equal(ours, theirs)


@pytest.mark.slow
@pytest.mark.parametrize("case", ["groups", "no groups", "array with an outlier", "CPM"])
def test_save_and_load_round_trip(cohort, tmp_path, case):
    data = cohort.iloc[:, 30:] if case == "no groups" else cohort
    if case.startswith("array"):
        data = cohort.to_numpy() + np.outer(np.arange(30) == 3, np.resize([9, -9], 200))
    if case == "CPM":
        counts = np.random.default_rng(0).poisson(2 ** (cohort - 8))
        data = 1e6 * counts / counts.sum(axis=1, keepdims=True)
    sheet = pd.DataFrame({"sex": ["M", "F", None] * 10, "time": range(30), "event": [0, 1] * 15})
    sheet = sheet.assign(age=np.linspace(20, 80, 30)).set_axis(pd.DataFrame(data).index)
    found = unshuffle.discover(data, annotations=sheet)
    unshuffle.save(found, tmp_path / "a")
    loaded = unshuffle.load(tmp_path / "a")
    assert_same(asdict(found), asdict(loaded))
    unshuffle.save(loaded, tmp_path / "b")
    assert (tmp_path / "a/report.html").read_bytes() == (tmp_path / "b/report.html").read_bytes()


def test_layout(golub_found, tmp_path):
    unshuffle.save(golub_found, tmp_path / "deep/out")
    out = tmp_path / "deep/out"
    assert [path.name for path in out.parent.iterdir()] == ["out"]
    samples = pd.read_csv(out / "samples.csv")
    assert list(samples)[:5] == ["sample", "group", "confidence", "k2", "k3"]
    assert samples["group"].tolist() == samples["k3"].tolist() == golub_found.labels.tolist()
    assert list(pd.read_csv(out / "markers.csv"))[:3] == ["group", "feature", "rank"]
    assert pd.read_csv(out / "survey.csv")["k"].tolist() == list(range(2, 10))
    summary = json.loads((out / "summary.json").read_text())
    assert (summary["format"], summary["k"], summary["seed"]) == (1, 3, 0)
    with np.load(out / "model.npz", allow_pickle=False) as model:
        assert all(model[name].dtype != object for name in model)


def test_formulas_are_escaped_in_tables_and_load_unchanged(cohort, tmp_path):
    names = ["=1+1", "@sum", "-2+3", "-7", "01005", "NA", "a;=1"]
    cohort.index = [*names, *cohort.index[7:]]
    unshuffle.save(unshuffle.discover(cohort), tmp_path / "out")
    with (tmp_path / "out/samples.csv").open() as table:
        written = [row["sample"] for row in csv.DictReader(table)]
    assert written[:7] == ["'=1+1", "'@sum", "'-2+3", "-7", "01005", "NA", "a;'=1"]
    assert unshuffle.load(tmp_path / "out").labels.index[:7].tolist() == names


@pytest.mark.slow
def test_an_earlier_result_is_replaced_whole(cohort, golub_found, tmp_path):
    unshuffle.save(golub_found, tmp_path / "out")
    unshuffle.save(unshuffle.discover(cohort.iloc[:, 30:]), tmp_path / "out")
    assert unshuffle.load(tmp_path / "out").k == 1
    assert not (tmp_path / "out/figures/markers.svg").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["out/notes.txt", "out/samples.csv", "out/figures/mine.svg", "out.partial/a.txt"]
)
def test_files_added_to_or_edited_in_a_result_are_never_lost(golub_found, tmp_path, name):
    unshuffle.save(golub_found, tmp_path / "out")
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError):
        unshuffle.save(golub_found, tmp_path / "out")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["samples.csv", "summary.json"])
def test_a_users_file_under_one_of_our_names_is_not_ours(golub_found, tmp_path, name):
    (tmp_path / name).write_text('{"format": 1}')
    with pytest.raises(InputError, match=name):
        unshuffle.save(golub_found, tmp_path)


def test_unusable_folders_get_a_message(golub_found, tmp_path):
    with pytest.raises(InputError, match="not a result folder"):
        unshuffle.load(tmp_path)
    unshuffle.save(golub_found, tmp_path)
    model = tmp_path / "model.npz"
    model.write_bytes(model.read_bytes()[:5000])
    with pytest.raises(InputError, match="damaged"):
        unshuffle.load(tmp_path)
    (tmp_path / "summary.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="newer unshuffle"):
        unshuffle.load(tmp_path)
