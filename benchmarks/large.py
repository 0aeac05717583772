"""Time, peak memory and accuracy on single cells, beside Scanpy. Runs on Linux.

Usage: python benchmarks/large.py [CELLSxGENES ...] [--design NAME ...] [--scanpy] [--real]

Each run has a process of its own, which holds the matrix too. A small run comes first in it, so
that neither tool is timed while it compiles. Scanpy goes from counts to Leiden's clusters and their
Wilcoxon markers. unshuffle is timed to its labels and markers, and "in full" with all its tables.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from peers import scanpy_leiden
from real_sets import real_sets
from scipy import sparse
from single_cells import UNEVEN, single_cells
from sklearn.metrics import adjusted_rand_score
from timing import seconds

import unshuffle

DESIGNS = {
    "even": {"shares": [1] * 8},
    "uneven": {"shares": UNEVEN, "programmes": 4},
    "tissue": {"shares": UNEVEN, "programmes": 4, "density": 0.05, "markers": 100, "depth": 0.6},
    "noise": {},
    "depth": {"depth": 1},
    "overdispersed": {"burst": 4},
    "programmes": {"programmes": 8},
    "gradient": {"path": 0.5},
    "trajectory": {"path": 0.1},
}


def ours(X):
    return unshuffle.discover(X).labels.fillna(0).to_numpy(int)


def ours_in_full(X):
    found = unshuffle.discover(X)
    len(found.tables)  # which runs the analyses that wait to be asked for
    return found.labels.fillna(0).to_numpy(int)


def leiden(X):
    return scanpy_leiden(X, markers=True)


OURS = {"unshuffle": ours, "in full": ours_in_full}


def simulate(folder, n, p, design):
    X, kinds = single_cells(n, p, **DESIGNS[design])
    sparse.save_npz(folder / "X.npz", X, compressed=False)
    np.save(folder / "kinds.npy", kinds)


def measure(tool, folder):
    tool(single_cells(9000, 200, [1, 1])[0])
    X, kinds = sparse.load_npz(folder / "X.npz"), np.load(folder / "kinds.npy")
    start, cpu = time.perf_counter(), time.process_time()
    labels = tool(X)
    cost = f"{time.perf_counter() - start:.1f} s ({time.process_time() - cpu:.1f} of CPU)"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return f"{cost}, {peak:.2f} GiB, {score(kinds, labels, tool)}"


def score(kinds, labels, tool):
    k = labels.max() + (tool is leiden)
    return f"k = {k} of {len(set(kinds))}, ARI {adjusted_rand_score(kinds, labels):.3f}"


def apart(work, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def real_cells():
    """The sets of 2,000 to 9,000 cells. Each tool's time is that of its second run."""
    for each in real_sets("cells"):
        X = each.read()[0]
        if 2000 <= X.shape[0] <= 9000:
            times = (
                f"{name} {[seconds(partial(tool, X)) for _ in range(2)][1]:.2f} s"
                for name, tool in (OURS | {"Scanpy": leiden}).items()
            )
            print(f"{each.name}, {X.shape}: {', '.join(times)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", default=["10000x2000", "100000x2000"])
    parser.add_argument("--design", nargs="+", choices=DESIGNS, default=["even"])
    parser.add_argument("--scanpy", action="store_true")
    parser.add_argument("--real", action="store_true", help="the real cells, in place of all else")
    options = parser.parse_args()
    if options.real:
        real_cells()
    tools = OURS | ({"Scanpy": leiden} if options.scanpy else {})
    for size in [] if options.real else options.sizes:
        for design in options.design:
            with TemporaryDirectory() as scratch:
                apart(simulate, Path(scratch), *map(int, size.split("x")), design)
                for name, tool in tools.items():
                    result = apart(measure, tool, Path(scratch))
                    print(f"{size}, {design}, {name}: {result}", flush=True)
