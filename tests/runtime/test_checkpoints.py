"""Finished work is reused after a kill, and stale or damaged work never is."""

import errno
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st
from scipy import sparse
from sklearn.cluster import KMeans

import unshuffle
from unshuffle._runtime.checkpoints import Checkpoints, checkpointing
from unshuffle._runtime.digests import digest
from unshuffle.nmf import NMF, LiuNMF, WeightedNMF
from unshuffle.search.method_runs import resampled_runs
from unshuffle.search.settings import check_settings

MATRIX = np.random.default_rng(0).gamma(1, 1, (20, 30))
COMMAND = "discover", "cohort.csv", "--method", "nmf", "--k", "2-3", "--runs", "8", "--jobs", "1"
STOP = """
import itertools, os, signal
from unshuffle.cli import main
from unshuffle.nmf import _base

def descend(*arguments, descend=_base.descend, count=itertools.count()):
    if next(count) == 11:
        os.kill(os.getpid(), signal.{})
    return descend(*arguments)

signal.signal(signal.SIGINT, signal.default_int_handler)
_base.descend = descend
main()
"""


@pytest.fixture
def saved(monkeypatch):
    """The keys of the pieces that were worked out, and not loaded."""
    keys, save = [], Checkpoints.save
    monkeypatch.setattr(Checkpoints, "save", lambda *given: keys.append(given[1]) or save(*given))
    return keys


@contextmanager
def interrupted(folder):
    with pytest.raises(KeyboardInterrupt), checkpointing(folder):
        yield
        raise KeyboardInterrupt


def fit(X=MATRIX, kind=NMF, **changes):
    return kind(**{"n_clusters": 2, "n_init": 3, "random_state": 0} | changes).fit(X)


def tables(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*.csv")}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it sends Unix signals")
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_the_same_command_goes_on_where_it_stopped(cohort, run, saved, monkeypatch, stop):
    monkeypatch.setattr("unshuffle.report.render_report", lambda *_: {})
    cohort.T.to_csv("cohort.csv")
    assert "Resuming" not in run(*COMMAND, "-o", "whole").stderr
    everything = set(saved)
    saved.clear()

    command = [sys.executable, "-c", STOP.format(stop), *COMMAND, "-o", "out"]
    status = subprocess.run(command, capture_output=True).returncode
    assert status == (-signal.SIGKILL if stop == "SIGKILL" else 130)
    kept = {path.stem for path in Path("out.partial").rglob("*-piece")}
    result = run(*COMMAND, "-o", "out")
    assert (result.exit_code, result.stderr.count("Resuming")) == (0, 1)
    assert (len(kept) >= 11, set(saved)) == (True, everything - kept)
    assert tables("out") == tables("whole")
    assert sorted(path.name for path in Path().iterdir()) == ["cohort.csv", "out", "whole"]


@pytest.mark.slow
@pytest.mark.parametrize("method", [None, "kmeans", "spectral", "hnmf", "nmf-frobenius"])
def test_no_fit_is_done_twice_whatever_the_threads(cohort, tmp_path, saved, monkeypatch, method):
    given = {"data": cohort[:20], "k": 2, "method": method, "runs": 5}
    keys, keys_of = [], Checkpoints.keys
    monkeypatch.setattr(Checkpoints, "keys", lambda *work: keys.append(keys_of(*work)) or keys[-1])
    with interrupted(tmp_path / "work"):
        first = unshuffle.discover(**given, n_jobs=1)
    assert all(keys) and saved
    saved.clear()
    again = unshuffle.discover(**given, n_jobs=2, checkpoints=tmp_path / "work")
    assert (saved, list(tmp_path.iterdir())) == ([], [])
    for table in ("samples", "survey", "evidence", "metagenes"):
        pd.testing.assert_frame_equal(
            getattr(first, table), getattr(again, table), check_exact=True
        )


def one_cell_changed():
    X = MATRIX.copy()
    X[7, 7] *= 1.001
    return X


@pytest.mark.parametrize(
    "change",
    [
        {"X": one_cell_changed()},
        {"X": MATRIX[::-1]},
        {"X": MATRIX.reshape(30, 20)},
        {"X": sparse.csr_array(MATRIX * (MATRIX > 2))},
        {"kind": LiuNMF},
        {"n_clusters": 3},
        {"random_state": 1},
        {"tol": 1e-2},
        {"max_iter": 7},
        {"momentum": False},
        {"init": "ica"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_change_reuses_nothing(tmp_path, saved, change):
    with interrupted(tmp_path):
        fit()
    with checkpointing(tmp_path):
        changed = fit(**change)
    assert len(set(saved)) == 6
    assert np.array_equal(changed.weights_, fit(**change).weights_)


def test_nor_does_other_data_beside_the_matrix_or_another_version(tmp_path, saved, monkeypatch):
    for sigma, version in [(1.0, "old"), (2.0, "old"), (2.0, "new")]:
        monkeypatch.setattr("unshuffle._runtime.checkpoints.versions", version.lower)
        with interrupted(tmp_path):
            WeightedNMF(n_init=1, random_state=0).fit(MATRIX, sigma=MATRIX + sigma)
    assert len(set(saved)) == 3


def test_values_that_look_alike_have_different_digests():
    values = [1, 1.0, True, "1", (1,), [1], ((1,), ()), ((), (1,)), np.ones(1), np.ones((1, 1))]
    values += [np.zeros(2), np.zeros(2, int), *map(np.random.default_rng, (0, 1))]
    assert len({digest(value) for value in values}) == len(values)


class OwnMethod(KMeans):
    pass


def test_the_users_own_code_is_never_taken_to_be_unchanged(tmp_path, saved):
    with checkpointing(tmp_path):
        (runs,) = resampled_runs(MATRIX, [2], check_settings(method=OwnMethod(), runs=5), 0)
    assert (len(runs.labels), saved) == (5, [])


def test_a_fit_that_failed_is_tried_again(tmp_path, monkeypatch):
    chosen = check_settings(method="kmeans", runs=5)
    with monkeypatch.context() as patch, interrupted(tmp_path):
        patch.setattr(
            "unshuffle.search.method_runs._fit_predict", lambda *_: np.empty(2**60, np.int8)
        )
        assert "MemoryError" in next(resampled_runs(MATRIX, [2], chosen, 0)).error
    with checkpointing(tmp_path):
        assert len(next(resampled_runs(MATRIX, [2], chosen, 0)).labels) == 5


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.floats(0, 1, exclude_max=True), st.sampled_from(["torn", "flipped", "swapped"]))
def test_a_damaged_piece_is_done_again(tmp_path, saved, place, harm):
    with interrupted(tmp_path):
        whole = fit()
    path, other, _ = sorted(tmp_path.iterdir())
    stored = path.read_bytes()
    at = int(place * len(stored))
    flipped = stored[:at] + bytes([stored[at] ^ 1]) + stored[at + 1 :]
    path.write_bytes({"torn": stored[:at], "flipped": flipped, "swapped": other.read_bytes()}[harm])
    saved.clear()
    with checkpointing(tmp_path):
        assert np.array_equal(fit().weights_, whole.weights_)
    assert saved == [path.stem]


@pytest.mark.parametrize(
    ("call", "code"),
    [("mkdir", errno.EROFS), ("write_bytes", errno.ENOSPC), ("replace", errno.EACCES)],
)
def test_a_disk_that_takes_nothing_costs_only_the_checkpoints(tmp_path, monkeypatch, call, code):
    def refuse(*_, **__):
        raise OSError(code, os.strerror(code))

    expected, notes = fit(), []
    monkeypatch.setattr(Path, call, refuse)
    with checkpointing(tmp_path / "work", notes.append):
        assert np.array_equal(fit(n_jobs=1).weights_, expected.weights_)
        assert not list(tmp_path.glob("work/*"))
    assert [os.strerror(code) in note for note in notes] == [True]


def test_room_is_left_for_the_result(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=4000))
    with pytest.warns(UserWarning, match="left for the result"), interrupted(tmp_path):
        fit(n_jobs=1)
    assert len(list(tmp_path.iterdir())) == 1


def test_other_files_in_the_folder_stay(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with checkpointing(tmp_path):
        fit()
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
