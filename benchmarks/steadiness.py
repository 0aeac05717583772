"""How much the answer on real matrices depends on what should not matter.

Usage: UNSHUFFLE_DATA=... python benchmarks/steadiness.py [COLLECTION ...]

Each set is searched again with its rows and columns shuffled, with other seeds, and without 2% of
its samples. The collection "nested" takes ever larger subsamples of two sets of cells.
"""

import os
import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from labels_only import discovered_labels
from real_sets import agreement, real_sets
from sklearn.metrics import adjusted_rand_score

REPEATS = range(1, 3)
NESTED_SIZES = (500, 1000, 2000, 4000, 4900, 5100, None)


def trial(each):
    X = each.read()[0]
    n, p = X.shape
    rng = np.random.default_rng(0)
    first = discovered_labels(X, n_jobs=1)
    rows = rng.permutation(n)
    shuffled = discovered_labels(X[rows][:, rng.permutation(p)], n_jobs=1)
    reseeded = [discovered_labels(X, random_state=seed, n_jobs=1).max() for seed in REPEATS]
    kept = [np.sort(rng.permutation(n)[: n - round(0.02 * n)]) for _ in REPEATS]
    fewer = [discovered_labels(X[some], n_jobs=1).max() for some in kept]
    return {
        "same groups, shuffled": adjusted_rand_score(first[rows], shuffled) == 1,
        "same k, other seed": np.mean(np.equal(reseeded, first.max())),
        "same k, 2% fewer": np.mean(np.equal(fewer, first.max())),
    }


def nested(each):
    X, classes = each.read()
    order = np.random.default_rng(0).permutation(len(classes))
    subsamples = (order[:size] for size in NESTED_SIZES)
    scores = {len(s): agreement(classes[s], discovered_labels(X[s], n_jobs=1)) for s in subsamples}
    return f"{each.name}: " + ", ".join(f"{size:,}: {ari:.2f}" for size, ari in scores.items())


def main(*collections):
    collections = collections or ("bulk", "cohorts", "cells", "genotypes", "nested")
    if chosen := [name for name in collections if name != "nested"]:
        sets = real_sets(*chosen)
        table = pd.DataFrame(Parallel(n_jobs=-1)(delayed(trial)(each) for each in sets))
        table.index = pd.MultiIndex.from_tuples((each.collection, each.name) for each in sets)
        print(table[(table < 1).any(axis=1)].to_string())
        print(table.groupby(level=0, sort=False).mean().round(3).to_string())
        print(table.mean().round(3).to_string())
    if "nested" in collections:
        sets = [each for each in real_sets("cells") if each.name in ("cbmc", "zheng_sorted")]
        print(*Parallel(n_jobs=-1)(delayed(nested)(each) for each in sets), sep="\n")


if __name__ == "__main__":
    if "UNSHUFFLE_DATA" not in os.environ:
        print("Skipped: UNSHUFFLE_DATA is not set.")
    else:
        main(*sys.argv[1:])
