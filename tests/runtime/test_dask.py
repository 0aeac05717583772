"""The same results from a real scheduler and worker processes, whatever becomes of them."""

import gc
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from joblib import Parallel, cpu_count, delayed, parallel_config
from local_cluster import local_cluster

import unshuffle
from unshuffle._core.build import build
from unshuffle._core.errors import SchedulerError
from unshuffle._runtime.checkpoints import checkpointing
from unshuffle._runtime.dask_cluster import Cluster
from unshuffle._runtime.dask_tasks import work
from unshuffle._runtime.parallel import parallel_map, spread_map, thread_count
from unshuffle._runtime.row_split import RowSplit
from unshuffle.nmf import NMF
from unshuffle.spectral import build_graph, embed_graph

pytestmark = pytest.mark.slow

MATRIX = np.random.default_rng(0).gamma(1, 1, (300, 200))


@pytest.fixture(scope="module")
def shared():
    with local_cluster() as cluster:
        yield cluster


@pytest.fixture
def cluster(shared):
    shared.keep_workers(2)
    return shared


@pytest.fixture
def sent(monkeypatch):
    """The functions whose tasks went to the workers, a name for each result."""
    names, results = [], Cluster.results

    def noting(self, function, tasks):
        for result in results(self, function, tasks):
            names.append(function.__qualname__.partition(".<")[0])
            yield result

    monkeypatch.setattr(Cluster, "results", noting)
    return names


def on(cluster):
    return parallel_config(backend="dask", client=cluster.client)


def nmf(k=3):
    return NMF(k, n_init=12, max_iter=100, random_state=0).fit(MATRIX)


def assert_same_fit(first, second):
    assert np.array_equal(first.weights_, second.weights_)
    assert np.array_equal(first.start_labels_, second.start_labels_)


def test_the_command_writes_the_same_tables(cluster, cohort, run, sent, monkeypatch):
    monkeypatch.setattr("unshuffle.report.render_report", lambda *_: {})
    cohort.T.to_csv("cohort.csv")
    command = "discover", "cohort.csv", "--k", "2-3", "--runs", 10
    assert run(*command, "-o", "here").exit_code == 0
    result = run(*command, "-o", "there", "--scheduler", cluster.address)
    assert (result.exit_code, "Using 2 workers" in result.stderr) == (0, True)
    for table in Path("here").glob("*.csv"):
        assert table.read_bytes() == Path("there", table.name).read_bytes()
    assert {"Tightness._comparison", "BuiltInRuns._kmeans", "best_divergence_fit"} <= set(sent)


@pytest.mark.parametrize(
    ("method", "function"),
    [
        ("nmf-frobenius", "Factoriser._batches"),
        ("hnmf", "_tree_labels"),
        ("spectral", "shared_runs"),
        ("kmeans", "resampled_runs"),
    ],
)
def test_discover_finds_the_same(cluster, cohort, sent, method, function):
    here = unshuffle.discover(cohort[:24], 2, method=method, runs=6)
    with on(cluster):
        there = unshuffle.discover(cohort[:24], 2, method=method, runs=6)
    for table in ("samples", "survey", "evidence", "robustness"):
        pd.testing.assert_frame_equal(getattr(here, table), getattr(there, table), check_exact=True)
    assert (function in sent, there.failures) == (True, here.failures)


def test_decompose_finds_the_same(cluster, sent):
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.gamma(0.3, 9, (90, 3)) @ rng.gamma(0.3, 9, (3, 80)))
    here = unshuffle.decompose(counts, runs=6)
    with on(cluster):
        there = unshuffle.decompose(counts, runs=6)
    pd.testing.assert_frame_equal(here.usage, there.usage, check_exact=True)
    assert {"_trial", "Factoriser._batches"} <= set(sent)


@pytest.mark.parametrize("name", ["ssc-blocks", "s3comp", "subspace"])
def test_subspace_blocks_are_the_same(cluster, sent, name):
    rng, each = np.random.default_rng(0), 1100 if name == "subspace" else 50
    X = np.vstack([rng.normal(size=(each, 3)) @ rng.normal(size=(3, 20)) for _ in range(3)])
    here = unshuffle.method(name, n_clusters=3).fit(X)
    with on(cluster):
        there = unshuffle.method(name, n_clusters=3).fit(X)
    assert (here.affinity_matrix_ != there.affinity_matrix_).nnz == 0
    assert len(sent) > 1


def test_the_matrix_goes_to_each_worker_once_and_is_dropped_at_the_end(cluster):
    def arrays():
        return {key for key in cluster.client.who_has() if str(key).startswith("array-")}

    gc.collect()
    earlier = arrays()
    with on(cluster):
        nmf(2)
        first = arrays() - earlier
        cluster.client.amm.run_once()  # Dask now drops every copy that it thinks is spare
        there = nmf(3)
        assert (len(first), arrays() - earlier) == (2, first)
    assert_same_fit(there, nmf(3))
    gc.collect()
    for _ in range(500):
        time.sleep(0.01 * bool(arrays()))
    assert not arrays()


def test_fine_work_stays_here_and_workers_keep_to_one_thread(cluster):
    with on(cluster):
        assert set(parallel_map(lambda _: os.getpid(), range(4), -1)) == {os.getpid()}
        assert (thread_count(-1), thread_count(7)) == (cpu_count(), 7)
        seen = set(spread_map(lambda _: (os.getpid(), thread_count(-1)), range(20), 1))
    assert seen == {(worker.pid, 1) for worker in cluster.workers.values()}


def test_fits_inside_joblibs_own_tasks_do_not_wait_for_each_other(cluster):
    model = NMF(3, n_init=12, max_iter=100, random_state=0)
    with on(cluster):
        fits = Parallel(timeout=120)(delayed(model.fit)(MATRIX) for _ in range(3))
    assert_same_fit(fits[2], nmf())


def test_an_error_on_a_worker_is_raised_here(cluster):
    with on(cluster), pytest.raises(ZeroDivisionError):
        list(spread_map(lambda x: 1 / x, [1, 0, 2], 1))


def test_a_run_on_the_cluster_is_resumed_at_home(cluster, tmp_path, monkeypatch):
    with pytest.raises(KeyboardInterrupt), on(cluster), checkpointing(tmp_path):
        there = nmf()
        raise KeyboardInterrupt
    monkeypatch.setattr("unshuffle.nmf._base.descend", None)
    with checkpointing(tmp_path):
        assert_same_fit(nmf(), there)


def test_a_worker_that_has_gone_unnoticed_does_not_stop_a_delivery(cluster, monkeypatch):
    scatter, gone = cluster.client.scatter, [["tcp://127.0.0.1:0"]]

    def late(array, workers, **options):
        return scatter(array, workers=gone.pop() if gone else workers, **options)

    monkeypatch.setattr(cluster.client, "scatter", late)
    with on(cluster):
        there = nmf()
    assert_same_fit(there, nmf())
    assert not gone


def test_a_killed_worker_changes_nothing(cluster, monkeypatch):
    results = Cluster.results

    def killing(*arguments):
        for result in results(*arguments):
            if len(cluster.workers) == 2:
                cluster.kill(next(iter(cluster.workers)))
            yield result

    monkeypatch.setattr(Cluster, "results", killing)
    with on(cluster):
        there = NMF(3, n_init=40, random_state=0).fit(MATRIX)
    assert_same_fit(there, NMF(3, n_init=40, random_state=0).fit(MATRIX))


def test_a_newcomer_takes_over_when_all_workers_and_copies_are_gone(shared):
    shared.keep_workers(1)
    values = MATRIX
    with on(shared):
        sums = spread_map(lambda row: time.sleep(0.05) or values[row].sum(), range(20), 1)
        first = next(sums)
        shared.keep_workers(0)
        shared.keep_workers(1)
        assert [first, *sums] == [row.sum() for row in values[:20]]


def test_eigenvectors_by_rows_are_the_same_even_if_a_worker_dies(cluster, monkeypatch):
    graph = build_graph(np.random.default_rng(0).random((1500, 2)) * [3, 1])
    here, exact = (embed_graph(graph, 4, solver=solver) for solver in ("multilevel", "exact"))
    shares, placed, completes = [], RowSplit._placed, Cluster.completes

    def noting(self):
        parts = placed(self)
        shares.append([rows.stop - rows.start for rows, _, _ in parts])
        return parts

    def killing(self, futures):
        cluster.keep_workers(1)
        return completes(self, futures)

    monkeypatch.setattr(RowSplit, "_placed", noting)
    with on(cluster):
        whole = embed_graph(graph, 4, solver="distributed")
        monkeypatch.setattr(Cluster, "completes", killing)
        bereft = embed_graph(graph, 4, solver="distributed")
    assert (min(shares[0]) > 600, sum(shares[0]), shares[-1]) == (True, 1500, [1500])
    assert np.array_equal(whole.vectors, here.vectors)
    assert np.array_equal(bereft.vectors, here.vectors)
    cosines = np.linalg.svd((whole.vectors.T * whole.masses) @ exact.vectors, compute_uv=False)
    assert cosines.min() > 0.99


def test_a_worker_of_another_version_is_refused(shared, run, tmp_path):
    copy = tmp_path / "other" / "unshuffle"
    shutil.copytree(Path(unshuffle.__file__).parent, copy, ignore=shutil.ignore_patterns("__pyc*"))
    with (copy / "__init__.py").open("a") as file:
        file.write('__version__ = "0.0.other"\n')
    shared.keep_workers(0)
    shared.add_workers(1, PYTHONPATH=str(copy.parent))
    result = run("discover", "--example", "--scheduler", shared.address)
    with on(shared), pytest.raises(SchedulerError, match=r"has unshuffle 0\.0\.other"):
        nmf()
    shared.keep_workers(0)
    assert (result.exit_code, "has unshuffle 0.0.other" in result.stderr) == (2, True)


def test_a_worker_on_another_python_is_refused_and_runs_nothing(shared, run):
    def pretend_to_be_python_4():
        import types

        from unshuffle._core import build

        build.sys = types.SimpleNamespace(version_info=types.SimpleNamespace(major=4, minor=0))

    shared.keep_workers(1)
    shared.client.run(pretend_to_be_python_4)
    result = run("discover", "--example", "--scheduler", shared.address)
    # A worker that joins between two checks is handed tasks, and must not open them.
    outcome = shared.client.submit(work, build(), b"bytecode", b"").result()
    shared.keep_workers(0)
    ours = f"on Python {sys.version_info.major}.{sys.version_info.minor}, but the worker"
    assert result.exit_code == 2
    assert ours in result.stderr and "on Python 4.0" in result.stderr
    assert not outcome.done and outcome.error is None


def test_a_scheduler_without_workers_is_refused(shared, run, monkeypatch):
    monkeypatch.setattr("unshuffle._runtime.dask_cluster._FIRST_WAIT", 0.2)
    shared.keep_workers(0)
    result = run("discover", "--example", "--scheduler", shared.address)
    assert (result.exit_code, "has no workers" in result.stderr) == (2, True)


def test_an_unreachable_scheduler_is_refused(run, monkeypatch):
    monkeypatch.setattr("unshuffle._runtime.scheduler._CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        result = run("discover", "--example", "--scheduler", address)
    assert (result.exit_code, f"No Dask scheduler answers at {address}" in result.stderr) == (
        2,
        True,
    )
    assert not list(Path().iterdir())


def test_without_the_extra_the_command_names_it(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = run("discover", "--example", "--scheduler", "tcp://127.0.0.1:0")
    assert (result.exit_code, "the extra 'dask'" in result.stderr) == (2, True)


def test_local_work_imports_neither_dask_nor_cuda():
    code = """
import sys, numpy, unshuffle.cli
unshuffle.discover(numpy.random.default_rng(0).random((12, 30)), 2, method="nmf", runs=5)
sys.exit(any(name in sys.modules for name in ("dask", "distributed", "numba.cuda")))
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
