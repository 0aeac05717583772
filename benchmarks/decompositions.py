"""`bayesian-nmf` against samplers that walk the data, and it and `nca` on their published examples.

Usage: UNSHUFFLE_DATA=... python benchmarks/decompositions.py [speed] [alpha] [examples]
"""

import os
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from row_walk import across_rows, row_by_row

from unshuffle.io import read_network
from unshuffle.nmf import BayesianNMF, NetworkComponents
from unshuffle.nmf._atomic import Cells, Prior, chain, sweep

ITERATIONS = 30


def planted(n, p, k, seed):
    """Values with the default uncertainty, and their amplitudes."""
    rng = np.random.default_rng(seed)
    patterns = rng.gamma(2, 1, (n, k)) * (rng.random((n, k)) < 0.7)
    amplitudes = rng.gamma(2, 0.5, (k, p)) * (rng.random((k, p)) < 0.5)
    exact = patterns @ amplitudes
    return np.maximum(rng.normal(exact, 0.1 * np.maximum(exact, 1)), 0), amplitudes


def milliseconds(X, k, move):
    """CPU time of an iteration; the least of three runs, of which the first may compile."""
    task = Cells.of(X, (0.1 * np.maximum(X, 1)) ** -2), k, Prior(0.5, 0.5), ITERATIONS // 2
    times = []
    for _ in range(3):
        start = time.process_time()
        chain(*task, np.random.default_rng(0), move)
        times.append(time.process_time() - start)
    return 1000 * min(times) / ITERATIONS


def speed():
    print("| Samples × features, k | Ours, ms | Walk across rows | Walk row by row |")
    print("|---|---|---|---|")
    for n, p, k in [(200, 1363, 3), (200, 2000, 5), (200, 2000, 10), (200, 10_000, 5)]:
        X = planted(n, p, k, 0)[0]
        ours, *walks = (milliseconds(X, k, move) for move in (sweep, across_rows, row_by_row))
        ratios = " | ".join(f"{walk / ours:.1f}×" for walk in walks)
        print(f"| {n} × {p:,}, {k} | {ours:.2f} | {ratios} |")


def alpha():
    print("| alpha | Correlation with the planted amplitudes, 12 × 500 at k = 4 |\n|---|---|")
    for value in (0.01, 0.1, 0.5, 2):
        matches = []
        for seed in range(5):
            X, amplitudes = planted(12, 500, 4, seed)
            model = BayesianNMF(4, alpha=value, n_init=1, random_state=0).fit(X)
            matches.append(np.corrcoef(amplitudes, model.amplitudes_)[:4, 4:].max(axis=1))
        print(f"| {value} | {np.mean(matches):.3f} |")


def examples():
    folder = Path(os.environ["UNSHUFFLE_DATA"]) / "biology"
    gist = BayesianNMF(3, random_state=0).fit(pd.read_csv(folder / "gist.csv", index_col=0).T)
    print(f"GIST: χ² {gist.objective_:.0f} (CoGAPS 4474), chains {gist.chain_objectives_.round()}")
    print(f"agreement {gist.agreement_.round(3)}, patterns\n{gist.patterns_.T.round(2)}")
    kao = NetworkComponents(read_network(folder / "ecoli_kao_connectivity.csv"), random_state=0)
    kao.fit(pd.read_csv(folder / "ecoli_kao_expression.csv", index_col=0).T)
    print(f"Kao: unexplained {kao.unexplained_:.4f}, shuffled {kao.shuffled_.mean():.4f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, alpha, examples)}
    for name in sys.argv[1:] or parts:
        parts[name]()
