"""Two single-thread workers against one, and the sizes that say where scaling stops."""

import time

import numpy as np
import psutil
from joblib import parallel_config
from local_cluster import local_cluster
from single_cells import UNEVEN, single_cells
from timing import seconds

from unshuffle import discover
from unshuffle._runtime.dask_cluster import Cluster
from unshuffle._runtime.dask_tasks import packed
from unshuffle._runtime.parallel import spread_map
from unshuffle.nmf import NMF

SHAPE, K, STARTS = (5000, 500), 5, 48
EMPTY_TASKS = 256


def cpu_seconds(processes):
    return sum(sum(psutil.Process(process.pid).cpu_times()[:2]) for process in processes)


def measured(cluster, work):
    """Wall seconds; CPU seconds on the workers; and here and on the scheduler together."""

    def clocks():
        central = time.process_time() + cpu_seconds([cluster.scheduler])
        return np.array([time.perf_counter(), cpu_seconds(cluster.workers.values()), central])

    with parallel_config(backend="dask", client=cluster.client):
        before = clocks()
        work()
        return clocks() - before


def print_sizes(cluster, fit):
    results = Cluster.results

    def weighing(self, function, tasks):
        parcel, arrays = packed(function)
        once = sum(array.nbytes for array in arrays.values())
        finished = list(results(self, function, tasks))
        back = sum(np.asarray(item).nbytes for item in finished[0][1])
        print(f"once to each worker {once / 1e6:.1f} MB")
        print(f"with each task {len(parcel) / 1e3:.1f} kB; back from it {back / 1e3:.0f} kB")
        return iter(finished)

    Cluster.results = weighing
    measured(cluster, fit)
    Cluster.results = results


def print_share_left_here(cluster, X, **options):
    measured(cluster, lambda: discover(X[:30], 2, runs=5))  # loads the kernels
    before = time.process_time()
    _, working, _ = measured(cluster, lambda: discover(X, **options))
    here = time.process_time() - before
    print(f"discover, {options}, {X.shape}: {working:.1f} CPU seconds spread, {here:.1f} left here")


def main():
    rng = np.random.default_rng(0)
    X = rng.poisson(rng.gamma(1, 1, (SHAPE[0], K)) @ rng.gamma(1, 1, (K, SHAPE[1]))).astype(float)

    def fit(**changes):
        return NMF(K, n_init=STARTS, n_jobs=1, random_state=0).set_params(**changes).fit(X)

    fit(max_iter=1)
    print(f"{STARTS} starts of NMF at k = {K} on {SHAPE[0]:,} × {SHAPE[1]:,}")
    print(f"no cluster, one thread: {seconds(fit):.2f} s")
    walls = []
    with local_cluster() as cluster:
        for count in (1, 2):
            cluster.keep_workers(count)
            measured(cluster, lambda: fit(max_iter=1))  # the workers import, and load the kernels
            wall, working, central = measured(cluster, fit)
            walls.append(wall)
            print(
                f"{count} worker(s): {wall:.2f} s; CPU seconds per start: {working / STARTS:.3f} "
                f"on the workers, {central / STARTS:.4f} in the client and the scheduler"
            )
        print(f"two workers over one: {walls[0] / walls[1]:.2f}×")
        empty = measured(cluster, lambda: list(spread_map(abs, range(EMPTY_TASKS), 1)))
        print(f"an empty task: {empty[2] / EMPTY_TASKS * 1e3:.1f} ms in client and scheduler")
        print_sizes(cluster, lambda: fit(max_iter=1))
        print_share_left_here(cluster, X[:500], k=range(2, 6), method="nmf")
        print_share_left_here(cluster, single_cells(10_000, 2000, UNEVEN)[0])


if __name__ == "__main__":
    main()
